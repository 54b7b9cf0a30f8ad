"""Backtest a model beside two naive forecasts, a block of rows at a time."""

import warnings
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd

import cogra
from cogra.compiled.jit import Floats, Ints
from cogra.data.places import cycles_of
from cogra.errors import DivergenceError
from cogra.forecasting.forecaster import Forecaster
from cogra.forecasting.var.explosion import ExplosionError, ruined_by_explosions
from cogra.tables.options import TableError, count_of, quote
from cogra.tables.rows import in_local_time
from cogra.tables.timeline import Grid

METHODS = ("model", "last_value", "seasonal_naive")
_SPANS = 60
_CELLS_IN_A_BLOCK = 2**19


@dataclass(frozen=True)
class Scores:
    """Sums over each of a few spans of time. Every method is scored on the same cells."""

    warmup: int
    period: int | None
    edges: np.ndarray
    """The rows at which the spans start, and at which the last ends."""
    cells: Floats
    """(spans, columns)"""
    squares: Floats
    """(methods, spans, columns), without the seasonal method if there is no period."""
    sizes: Floats
    covered: Floats
    """(spans, columns)"""
    track: Floats
    """(4, rows, columns): forecasts made every horizon, their bounds, and drift, if kept."""

    @property
    def rmse(self) -> Floats:
        """(methods, columns)"""
        return np.sqrt(share(self.squares.sum(axis=1), self.cells.sum(axis=0)))

    @property
    def mae(self) -> Floats:
        return share(self.sizes.sum(axis=1), self.cells.sum(axis=0))


def share(part: Floats, whole: Floats) -> Floats:
    """A ratio that is NaN where there is no whole."""
    return np.asarray(part / np.where(whole > 0, whole, np.nan))


def usual_period(grid: Grid, rows: int) -> int | None:
    """The rows in a day, a week or a year: the shortest that the step divides and `rows` repeat."""
    if not (grid.schedule and grid.regular):
        return None
    for cycle in cycles_of(grid.schedule):
        period = round(cycle.rows)
        if period >= 2 and abs(period / cycle.rows - 1) <= (0.01 if cycle.name == "year" else 0):
            return period if 2 * period <= rows else None
    return None


def score(
    model: Forecaster,
    rows: pd.DataFrame,
    offsets: Ints,
    exog: pd.DataFrame | None,
    period: int | None,
    warmup: int | None,
    level: float,
    keep_track: bool,
    on_rows: Callable[[int], object],
) -> Scores:
    """Score each forecast made from row `warmup` on whose steps all lie within `rows`."""
    values, horizon = rows.to_numpy(), model.horizon
    count, width = values.shape
    if warmup is None:
        warmup = max(min(count // 10, 1_000), period or 0, min(count // 2, 10), 1)
    end = count - horizon + 1
    if end <= warmup:
        raise TableError(
            f"its {count_of(count, 'row')} leave nothing to score after a warm-up of {warmup:,} "
            f"with a horizon of {horizon:,}; lower --horizon or --warmup"
        )
    spans = int(np.clip((end - warmup) // 4, 1, _SPANS))
    methods = 3 if period else 2
    scores = Scores(
        warmup=warmup,
        period=period,
        edges=np.linspace(warmup, end, spans + 1).round().astype(np.int64),
        cells=np.zeros((spans, width)),
        squares=np.zeros((methods, spans, width)),
        sizes=np.zeros((methods, spans, width)),
        covered=np.zeros((spans, width)),
        track=np.full((4, count if keep_track else 0, width), np.nan),
    )
    latest = rows.ffill().to_numpy()
    in_phase = rows.groupby(np.arange(count) % period).ffill().to_numpy() if period else latest
    if not isinstance(rows.index, pd.DatetimeIndex):  # counts could seem to contradict `known`
        rows = rows.reset_index(drop=True)
    known = None if exog is None else exog.reset_index(drop=True)
    size = max(1, _CELLS_IN_A_BLOCK // (horizon * width))
    first_steps, stop = [], 0
    for block in in_local_time(rows, offsets, size):
        start, stop = stop, stop + len(block)
        ahead = None if known is None else known.reindex(range(start, stop + horizon - 1))
        with warnings.catch_warnings(action="ignore", category=RuntimeWarning):
            # Its own score is not wanted: it knows neither the warm-up nor the next block.
            result = cogra.backtest(
                model, block, warmup=len(block), exog=ahead, level=level, drift=keep_track
            )
        if result.diverged_at is not None:
            raise DivergenceError(f"{model!r} diverged at row {start + result.diverged_at + 1}")
        made = np.array([result.forecasts, result.lower, result.upper])
        origins = np.arange(max(start, warmup), min(stop, end))
        first_steps.append(np.abs(result.forecasts[:, 0]).max(axis=0))
        with np.errstate(over="ignore"):
            _add(scores, made[:, origins - start], origins, values, latest, in_phase)
        if keep_track:
            scores.track[3, start:stop] = result.drift
            for origin in origins[(count - origins) % horizon == 0]:
                scores.track[:3, origin : origin + horizon] = made[:, origin - start]
        on_rows(len(block))
    if not scores.cells.any():
        raise TableError(f"it has no values to score after a warm-up of {count_of(warmup, 'row')}")
    if model._feeds_back and horizon > 1:
        rmse = np.where(scores.cells.any(axis=0), scores.rmse[0], 0)
        ruined = np.isfinite(ruined_by_explosions(rmse, values, np.array(first_steps)))
        if ruined.any():
            raise ExplosionError(
                f"{model!r} diverged: its forecasts of {quote(rows.columns[ruined][0])} "
                "explode as they are fed back"
            )
    if np.isinf(scores.rmse[0]).any():
        raise DivergenceError(f"{model!r} diverged, and its error overflows")
    return scores


def _add(
    scores: Scores,
    made: Floats,
    origins: np.ndarray,
    values: Floats,
    latest: Floats,
    in_phase: Floats,
) -> None:
    forecasts, lower, upper = made
    steps = np.arange(forecasts.shape[1])
    truth = values[origins[:, None] + steps]
    last = latest[origins - 1][:, None]
    methods = [forecasts, last]
    if scores.period:
        earlier = origins[:, None] + steps % scores.period - scores.period
        seasonal = np.where((earlier >= 0)[..., None], in_phase[np.maximum(earlier, 0)], np.nan)
        methods.append(np.where(np.isnan(seasonal), last, seasonal))
    scored = ~np.isnan(truth) & ~np.isnan(last)
    span = np.searchsorted(scores.edges, origins, side="right") - 1
    np.add.at(scores.cells, span, scored.sum(axis=1))
    np.add.at(scores.covered, span, (scored & (lower <= truth) & (truth <= upper)).sum(axis=1))
    for method, forecast in enumerate(methods):
        errors = np.where(scored, np.abs(forecast - truth), 0)
        np.add.at(scores.sizes[method], span, errors.sum(axis=1))
        np.add.at(scores.squares[method], span, np.square(errors).sum(axis=1))
