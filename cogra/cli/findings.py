"""A backtest's findings: as the JSON that programs read, and in words."""

import operator
from typing import Any

import numpy as np
import pandas as pd

from cogra.cli.console import printable
from cogra.cli.output import Part
from cogra.cli.scores import METHODS, Scores, share
from cogra.compiled.jit import Floats
from cogra.forecasting.forecaster import Forecaster
from cogra.tables.options import count_of, listing
from cogra.tables.summary import describe_step, span_of
from cogra.tables.table import Table

Findings = dict[str, Any]
CLEAR_GAIN = 0.98
"""The model beats a naive forecast if its error is below this share of that forecast's."""
_FEW_FORECASTS = 30
BASELINES = {"last_value": "last value", "seasonal_naive": "seasonal naive"}


def find(name: str, table: Table, model: Forecaster, scores: Scores, level: float) -> Findings:
    rmse, mae, cells = scores.rmse, scores.mae, scores.cells.sum(axis=0)
    coverage = share(scores.covered.sum(axis=0), cells)
    columns = [
        {
            "name": column_name,
            "scored": int(cells[i]),
            "rmse": _by_method(rmse[:, i]),
            "mae": _by_method(mae[:, i]),
            "coverage": _finite(coverage[i]),
            "beats_naive": bool(rmse[0, i] < CLEAR_GAIN * rmse[1:, i].min()) if cells[i] else None,
        }
        for i, column_name in enumerate(table.layout.targets)
    ]
    ratios = [r[~np.isnan(r)] for r in share(rmse[0], rmse[1:])]
    relative = _by_method(np.array([1, *(r.mean() if len(r) else np.nan for r in ratios)]))
    del relative["model"]
    known = [ratio for ratio in relative.values() if ratio is not None]
    start, end = span_of(table, table.grid) if table.layout.time else (None, None)
    findings = {
        "version": 1,
        "file": name,
        "rows": table.rows,
        "start": start,
        "end": end,
        "step": describe_step(table.grid, table.layout),
        "model": repr(model),
        "horizon": model.horizon,
        "warmup": scores.warmup,
        "forecasts": int(scores.edges[-1] - scores.edges[0]),
        "period": scores.period,
        "level": level,
        "coverage": float(scores.covered.sum() / cells.sum()),
        "relative_rmse": relative,
        "beats_naive": bool(known) and max(known) < CLEAR_GAIN,
        "columns": columns,
    }
    return findings | {"verdict": " ".join([headline(findings), *remarks(findings)])}


def headline(findings: Findings) -> str:
    verdicts = [c["beats_naive"] for c in findings["columns"] if c["beats_naive"] is not None]
    if not any(verdicts):
        return "The model is no better than a naive forecast."
    if not all(verdicts):
        return f"The model beats naive forecasts in {sum(verdicts)} of {len(verdicts)} columns."
    return f"The model beats naive forecasts{' in every column' if len(verdicts) > 1 else ''}."


def remarks(findings: Findings) -> list[str]:
    columns = findings["columns"]
    sentences = []
    gains = [
        f"{abs(1 - ratio):.0%} {'below' if ratio <= 1 else 'above'} that of {BASELINES[method]}"
        for method, ratio in findings["relative_rmse"].items()
        if ratio is not None
    ]
    if gains:
        sentences.append(f"Its error is {' and '.join(gains)}.")
    weak = [column["name"] for column in columns if column["beats_naive"] is False]
    if weak and any(column["beats_naive"] for column in columns):
        sentences.append(f"It is no better than naive for {listing(weak)}.")
    if unscored := [column["name"] for column in columns if column["beats_naive"] is None]:
        sentences.append(f"There was nothing to score in {listing(unscored)}.")
    sentences.append(
        f"Its {percent(findings['level'])} intervals held {findings['coverage']:.0%} of the values."
    )
    if findings["forecasts"] < _FEW_FORECASTS:
        sentences.append(f"With only {count_of(findings['forecasts'], 'forecast')}, luck counts.")
    return sentences


def method_note(findings: Findings) -> str:
    horizon, period = findings["horizon"], findings["period"]
    ahead = "1 step" if horizon == 1 else f"1 to {horizon:,} steps"
    seasonal = (
        f"Seasonal naive repeats the value {period:,} rows earlier."
        if period
        else "No season is known, or the file is shorter than two; --period names one."
    )
    return (
        f"Root mean squared error of {count_of(findings['forecasts'], 'forecast')}, {ahead} ahead, "
        f"each made from earlier rows only. {seasonal} "
        f"To beat naive is to be at least {1 - CLEAR_GAIN:.0%} below each naive error."
    )


def as_table(findings: Findings) -> str:
    rows = [["column", "model", *BASELINES.values(), "coverage", "beats naive"]]
    for column in findings["columns"]:
        coverage = "-" if column["coverage"] is None else f"{column['coverage']:.0%}"
        verdict = {True: "yes", False: "no", None: "-"}[column["beats_naive"]]
        errors = map(figure, column["rmse"].values())
        rows.append([printable(column["name"]), *errors, coverage, verdict])
    return "\n".join([*aligned(rows, 1), "", method_note(findings), findings["verdict"], ""])


def aligned(rows: list[list[str]], labels: int) -> list[str]:
    """Lines in which the first columns, the `labels`, keep left, and the others right."""
    widths = [max(map(len, cells)) for cells in zip(*rows, strict=True)]
    pads = [str.ljust if column < labels else str.rjust for column in range(len(widths))]
    return ["  ".join(map(operator.call, pads, row, widths)) for row in rows]


def as_results(findings: Findings) -> tuple[list[str], Part]:
    """The columns' scores, for --output."""
    scores = pd.json_normalize(findings["columns"], sep="_")
    columns = scores.pop("name").tolist()
    return ["column", *scores], Part([columns], scores.to_numpy(float, na_value=np.nan))


def figure(value: float | None) -> str:
    """Four digits, and no exponent for everyday sizes."""
    if value is None:
        return "-"
    return f"{value:,.0f}" if 1e3 <= abs(value) < 1e12 else f"{value:#.4g}".rstrip(".")


def percent(level: float) -> str:
    return f"{100 * level:g}%"


def _by_method(values: Floats) -> dict[str, float | None]:
    return dict.fromkeys(METHODS) | dict(zip(METHODS, map(_finite, values), strict=False))


def _finite(value: float) -> float | None:
    return float(value) if np.isfinite(value) else None
