"""What a report draws for each column of one series."""

import math
from typing import Any

import numpy as np
import pandas as pd

from cogra.cli.charts import Axis, Chart, axis_over, binned, chart_for
from cogra.cli.scores import METHODS, Scores, share
from cogra.compiled.jit import Floats
from cogra.tables.layout import Layout
from cogra.tables.timeline import Grid, Position

_POINTS = 360
_DRIFT_SPANS = 120
_LEAST_AHEAD = 3
_LASTING = 6
_NOTABLE = 0.25


class Cards:
    """`upcoming` is the next forecast and its bounds, (3, steps, columns), or NaN if unknown."""

    def __init__(
        self,
        rows: pd.DataFrame,
        scores: Scores,
        upcoming: Floats,
        stamps: list[str] | None,
        layout: Layout,
        grid: Grid,
        end: Position,
    ) -> None:
        self._rows, self._scores, self._upcoming = rows, scores, upcoming
        count, horizon = len(rows), upcoming.shape[1]
        index = _extended_index(rows, layout, grid, end, max(horizon, _LEAST_AHEAD))
        shown = min(count, max(48, 4 * horizon, min(2 * (scores.period or 0), 400)))
        self._near = axis_over(index, count - shown, count + max(horizon, _LEAST_AHEAD) - 1)
        self._whole = axis_over(index, 0, count - 1)
        self._stamps = stamps or [f"row {count + step + 1:,}" for step in range(horizon)]
        size, period = math.ceil(count / _POINTS), scores.period or 1
        if 4 * size > period and size > 1:  # whole seasons, or their means would beat against them
            size = period * math.ceil(size / period)
        self._size = size

    def of(self, column: int) -> dict[str, Any]:
        scores, upcoming = self._scores, self._upcoming[:, :, column]
        values, track = self._rows.iloc[:, column].to_numpy(), scores.track[:, :, column]
        known = not np.isnan(upcoming).all()
        return {
            "near": _near(self._near, values, track, upcoming),
            "whole": _whole(self._whole, values, track[0], self._size),
            "error": _error(self._whole, scores, column),
            "drift": _drift(self._whole, track[3], scores.warmup),
            "next": list(zip(self._stamps, *upcoming, strict=True)) if known else [],
            "now": float(self._near.percent(len(values) - 1)),
            "scored_from": float(self._whole.percent(scores.warmup)),
            "averaged": self._size > 1,
            "seasonal": bool(scores.period),
        }


def _extended_index(
    rows: pd.DataFrame, layout: Layout, grid: Grid, end: Position, steps: int
) -> pd.Index:
    """The rows' places in time, and those of the next forecast."""
    if layout.time is None or grid.step is None:
        return pd.RangeIndex(1, len(rows) + steps + 1)
    ahead = grid.after(end, steps)
    if not isinstance(rows.index, pd.DatetimeIndex):
        return rows.index.append(pd.Index(ahead / 1e6))
    past = rows.index.tz_localize(None) + pd.Timedelta(end.offset, "us")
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
