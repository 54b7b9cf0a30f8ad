"""A backtest of many series as one HTML page: their ranking, and charts of a few."""

import math
from collections import defaultdict
from typing import Any

import numpy as np

from cogra.cli.arguments import Modelling
from cogra.cli.cards import Cards
from cogra.cli.findings import Findings
from cogra.cli.inputs import new_model
from cogra.cli.many import findings as words
from cogra.cli.many.findings import Score
from cogra.cli.output import next_stamps
from cogra.cli.report import fill
from cogra.cli.scores import Trial, score
from cogra.errors import DivergenceError
from cogra.forecasting.auto.settings import period_list
from cogra.tables.long import LongTable
from cogra.tables.notes import Notes
from cogra.tables.options import TableError
from cogra.tables.rows import Rows
from cogra.tables.series import Batch
from cogra.tables.timeline import RECENT, Grid, Position, Timeline

CHARTED = 3
"""Of the best, of the worst and of the largest."""
LISTED = 15
"""From each end of the ranking, and of the failures."""
_NEGLIGIBLE = 0.01


def render(findings: Findings, understood: str, table: LongTable, modelling: Modelling) -> str:
    scored = sorted((s for s in findings["series"] if s["scored"]), key=_badness)
    several = len(table.layout.targets) > 1
    ranking = [
        entry | {"rank": rank, "name": _name(entry, several), "card": None}
        for rank, entry in enumerate(scored, 1)
    ]
    half = len(ranking) // 2
    typical = float(np.median([entry["size"] for entry in ranking if entry["size"]] or [0]))
    poor = [e for e in ranking[len(ranking) - half :] if not _is_negligible(e, typical)]
    groups = {
        "best": ranking[: len(ranking) - half][:CHARTED],
        "worst": poor[::-1][:CHARTED],
        "largest": sorted(ranking, key=lambda entry: -entry["size"])[:CHARTED],
    }
    reasons: dict[int, list[str]] = defaultdict(list)
    for reason, entries in groups.items():
        for entry in entries:
            reasons[entry["rank"]].append(reason)
    cards = []
    for rank in reasons:
        entry = ranking[rank - 1]
        if charts := _charts(entry, findings, table, modelling):
            cards.append(entry | charts | {"reasons": reasons[rank], "silent": None})
            entry["card"] = len(cards)
    return fill(
        "ranking.html.jinja",
        findings,
        headline=words.headline(findings),
        remarks=words.remarks(findings),
        method=words.method_note(findings),
        understood=understood,
        tally=words.tally(findings),
        ranking=[
            e for e in ranking if e["card"] or not LISTED < e["rank"] <= len(ranking) - LISTED
        ],
        listed=LISTED,
        cards=cards,
    )


def _badness(entry: Score) -> float:
    """There is no ratio where naive makes no error."""
    return math.inf if entry["relative_rmse"] is None else float(entry["relative_rmse"])


def _is_negligible(entry: Score, typical_size: float) -> bool:
    """On a dead or stuck series naive is exact, and the least error ranks last."""
    tolerance = _NEGLIGIBLE * (entry["size"] or typical_size)
    return bool(entry["rmse"] <= tolerance and entry["naive_rmse"] <= _NEGLIGIBLE * entry["rmse"])


def _name(entry: Score, with_column: bool) -> str:
    return " / ".join(entry["id"].values()) + (f": {entry['column']}" if with_column else "")


def _charts(
    entry: Score, findings: Findings, table: LongTable, modelling: Modelling
) -> dict[str, Any] | None:
    """A fleet keeps no past forecasts, so the series is tested again by itself."""
    layout, batch = table.layout, next(table.batches([tuple(entry["id"].values())], 1))
    placed, grid, end = _on_a_grid(batch, table)
    rows, model = layout.frame(placed)[layout.targets], new_model(modelling, True, layout)
    horizon, level = model.horizon, findings["level"]
    warmup = findings["warmup"] or math.ceil(len(rows) / 5)
    periods = period_list(getattr(model, "period", None))  # as for its place in the ranking
    trial = Trial(warmup, level, periods, (), in_detail=True)
    future = layout.frame(batch.future.rows)[layout.exog][:horizon] if layout.exog else None
    upcoming = np.full((3, horizon, len(layout.targets)), np.nan)
    try:
        scores = score(model, placed, layout, trial, int)
        if future is None or len(future) == horizon:
            future = None if future is None else future.reset_index(drop=True)
            bounds = model.forecast_interval(level=level, exog=future)
            upcoming = np.array([model.forecast(exog=future), *bounds])
    except (DivergenceError, TableError):
        return None  # its figures are in the ranking
    stamps = next_stamps(model, layout, grid, end, horizon)
    cards = Cards(rows, scores, upcoming, stamps, layout, grid, end)
    return cards.of(layout.targets.index(entry["column"]))


def _on_a_grid(batch: Batch, table: LongTable) -> tuple[Rows, Grid, Position]:
    """The series with its gaps as missing rows, their step, and the position after them."""
    rows, zoned = batch.past.rows, bool(table.layout.zoned)
    track = Position().followed([rows], zoned) if table.layout.is_dated else None
    grid = Grid(rows.wall[-RECENT:], int(rows.offset[-1]), track)
    timeline = Timeline(Position(), grid, zoned, "keep", Notes())
    return Rows.join(list(timeline.advance(rows))), grid, timeline.position
