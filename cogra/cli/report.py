"""A backtest as one HTML page that needs nothing else."""

import math
from importlib.resources import files
from pathlib import PurePath
from typing import Any

import jinja2
import numpy as np
import pandas as pd

from cogra.cli import findings as words
from cogra.cli.charts import Axis, Chart, axis_over, binned, chart_for
from cogra.cli.findings import Findings
from cogra.cli.output import next_stamps
from cogra.cli.scores import METHODS, Scores, share
from cogra.compiled.jit import Floats
from cogra.forecasting.forecaster import Forecaster
from cogra.tables.options import TableError
from cogra.tables.summary import describe
from cogra.tables.table import Blocks, Table

MOST_CHARTED = 40
_POINTS = 360
_DRIFT_SPANS = 120
_LEAST_AHEAD = 3
_LASTING = 6
_NOTABLE = 0.25


def render(
    findings: Findings,
    scores: Scores,
    table: Table,
    blocks: Blocks,
    rows: pd.DataFrame,
    model: Forecaster,
) -> str:
    """`model` has learned all of `rows`, which are those of `blocks`."""
    count, horizon = len(rows), model.horizon
    try:
        exog = table.future(blocks, horizon) if table.layout.exog else None
        bounds = model.forecast_interval(level=findings["level"], exog=exog)
        upcoming, obstacle = np.array([model.forecast(exog=exog), *bounds]), None
    except TableError as error:
        upcoming, obstacle = np.full((3, horizon, rows.shape[1]), np.nan), str(error)
    index = _extended_index(rows, table, blocks, max(horizon, _LEAST_AHEAD))
    shown = min(count, max(48, 4 * horizon, min(2 * (scores.period or 0), 400)))
    near = axis_over(index, count - shown, count + max(horizon, _LEAST_AHEAD) - 1)
    whole = axis_over(index, 0, count - 1)
    stamps = next_stamps(model, table.layout, blocks.grid, blocks.end, horizon)
    stamps = stamps or [f"row {count + step + 1:,}" for step in range(horizon)]
    size, period = math.ceil(count / _POINTS), scores.period or 1
    if 4 * size > period and size > 1:  # whole seasons, or their means would beat against them
        size = period * math.ceil(size / period)
    cards = []
    for i, column in enumerate(findings["columns"][:MOST_CHARTED]):
        values, track = rows.iloc[:, i].to_numpy(), scores.track[:, :, i]
        cards.append(
            column
            | {
                "near": _near(near, values, track, upcoming[:, :, i]),
                "whole": _whole(whole, values, track[0], size),
                "error": _error(whole, scores, i),
                "drift": _drift(whole, track[3], scores.warmup),
                "silent": table.silent.get(column["name"]),
                "next": [] if obstacle else list(zip(stamps, *upcoming[:, :, i], strict=True)),
            }
        )
    environment = jinja2.Environment(
        autoescape=True, trim_blocks=True, lstrip_blocks=True, undefined=jinja2.StrictUndefined
    )
    environment.filters |= {"figure": words.figure, "percent": words.percent}
    template = files("cogra.cli").joinpath("report.html.jinja").read_text(encoding="utf-8")
    return environment.from_string(template).render(
        findings,
        title=PurePath(findings["file"]).name,
        headline=words.headline(findings),
        remarks=words.remarks(findings),
        method=words.method_note(findings),
        baselines=words.BASELINES,
        clear_gain=words.CLEAR_GAIN,
        understood=describe(table, blocks),
        cards=cards,
        obstacle=obstacle,
        now=float(near.percent(count - 1)),
        scored_from=float(whole.percent(scores.warmup)),
        averaged=size > 1,
    )


def _extended_index(rows: pd.DataFrame, table: Table, blocks: Blocks, steps: int) -> pd.Index:
    """The rows' places in time, and those of the next forecast."""
    if table.layout.time is None or blocks.grid.step is None:
        return pd.RangeIndex(1, len(rows) + steps + 1)
    ahead = blocks.grid.after(blocks.end, steps)
    if not isinstance(rows.index, pd.DatetimeIndex):
        return rows.index.append(pd.Index(ahead / 1e6))
    past = rows.index.tz_localize(None) + pd.Timedelta(blocks.end.offset, "us")
    return past.append(pd.DatetimeIndex(ahead.astype("datetime64[us]")))


def _near(axis: Axis, values: Floats, track: Floats, upcoming: Floats) -> Chart:
    """The last rows with the forecasts that were made for them, and the next forecast."""
    count = len(values)
    past, ahead = np.arange(axis.start, count), count - 1 + np.arange(upcoming.shape[1] + 1)
    chart = chart_for(axis, values[past], track[0, past], upcoming)
    chart.band("past", past, track[1, past], track[2, past])
    chart.line("data", past, values[past])
    chart.line("model past", past, track[0, past])
    forecast, lower, upper = (np.append(values[-1], part) for part in upcoming)
    chart.band("next", ahead, lower, upper)
    chart.line("model next", ahead, forecast)
    chart.line("model", ahead[[-1, -1]], upcoming[1:, -1])
    chart.line("model dot", ahead[-1:], forecast[-1:])
    return chart


def _whole(axis: Axis, values: Floats, forecasts: Floats, size: int) -> Chart:
    rows, data = binned(values, size)
    # Means over the same cells, or a gap in the data would look like an error.
    _, made = binned(np.where(np.isnan(values), np.nan, forecasts), size)
    chart = chart_for(axis, values, lines=4)
    if size > 1:
        chart.band("range", rows, data["min"].to_numpy(), data["max"].to_numpy())
    chart.line("data", rows, data["mean"].to_numpy())
    chart.line("model past", rows, made["mean"].to_numpy())
    return chart


def _error(axis: Axis, scores: Scores, column: int) -> Chart:
    errors = np.sqrt(share(scores.squares[:, :, column], scores.cells[:, column]))
    rows = (scores.edges[:-1] + scores.edges[1:] - 1) / 2
    chart = chart_for(axis, errors, from_zero=True, lines=3)
    for method, error in reversed(list(zip(METHODS, errors, strict=False))):
        chart.line(method, rows, error)
    return chart


def _drift(axis: Axis, drift: Floats, warmup: int) -> list[dict[str, Any]]:
    """Stretches after the warm-up, each with the strongest drift that lasted a few rows."""
    lasting = pd.Series(drift).rolling(_LASTING, min_periods=1).mean().to_numpy()[warmup:]
    size = math.ceil(len(lasting) / _DRIFT_SPANS)
    rows, spans = binned(lasting, size)
    edges = axis.percent(np.minimum(warmup + size * np.arange(len(rows) + 1), axis.end))
    return [
        {"x": round(left, 2), "width": round(right - left, 2), "drift": round(level, 2)}
        for left, right, level in zip(edges[:-1], edges[1:], spans["max"], strict=True)
        if level >= _NOTABLE
    ]
