"""Backtest a model beside two naive forecasts, a block of rows at a time."""

import warnings
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
import pandas as pd

import cogra
from cogra.cli.coverage import Twins
from cogra.cli.sums import METHODS, Sums
from cogra.compiled.jit import Floats, Ints
from cogra.errors import DivergenceError
from cogra.forecasting import naive
from cogra.forecasting.forecaster import Forecaster
from cogra.forecasting.var.explosion import ExplosionError, ruined_by_explosions
from cogra.tables.layout import Layout
from cogra.tables.options import TableError, count_of, quote
from cogra.tables.rows import Rows, in_local_time

_CELLS_IN_A_BLOCK = 2**19


class Trial(NamedTuple):
    warmup: int
    level: float
    periods: tuple[float, ...]
    """Seasons that the user named."""
    more_levels: tuple[float, ...]
    in_detail: bool
    """Whether to keep the track and the signals."""


class Signals(NamedTuple):
    """Each is (rows, columns)."""

    drift: Floats
    alerts: Floats
    """The anomaly score where it gave an alert, and 0 elsewhere."""
    expected: Floats
    """The forecast from one row before."""


class Seasonal(NamedTuple):
    rows: int
    borrowed: float
    """The share of the scored cells in which a stand-in forecast."""


@dataclass(frozen=True)
class Scores:
    warmup: int
    sums: Sums
    covered: dict[float, Floats]
    """By level, how many of each column's cells lay within their interval."""
    track: Floats
    """(3, rows, columns): forecasts made every horizon, and their bounds."""
    signals: Signals
    found: list[tuple[float, ...]] = field(default_factory=list)
    """For each column, the periods that the model ended with."""
    seasonal: list[Seasonal | None] = field(default_factory=list)
    """For each column, the season of seasonal naive."""

    @property
    def period(self) -> int | None:
        """The season of the most columns, and of those the shortest."""
        votes = Counter(sorted(season.rows for season in self.seasonal if season))
        return votes.most_common(1)[0][0] if votes else None


def score(
    model: Forecaster, placed: Rows, layout: Layout, trial: Trial, on_rows: Callable[[int], object]
) -> Scores:
    """Score each forecast made after the warm-up whose steps all lie within the rows."""
    frame, horizon, warmup = layout.frame(placed), model.horizon, trial.warmup
    rows, exog = frame[layout.targets], frame[layout.exog] if layout.exog else None
    values = rows.to_numpy()
    count, width = values.shape
    end = count - horizon + 1
    if end <= warmup:
        raise TableError(
            f"its {count_of(count, 'row')} leave nothing to score after a warm-up of {warmup:,} "
            f"with a horizon of {horizon:,}; lower --horizon or --warmup"
        )
    kept = np.full((6, count if trial.in_detail else 0, width), np.nan)
    covered = {level: np.zeros(width) for level in (trial.level, *trial.more_levels)}
    sums = Sums(values, warmup, end, horizon)
    scores = Scores(warmup, sums, covered, kept[:3], Signals(*kept[3:]))
    largest_steps = _test_model(scores, model, rows, placed.offset, exog, trial, on_rows)
    if not sums.cells.any():
        raise TableError(f"it has no values to score after a warm-up of {count_of(warmup, 'row')}")
    if model._feeds_back and horizon > 1:
        rmse = np.where(sums.cells.any(axis=0), sums.rmse[0], 0)
        ruined = np.isfinite(ruined_by_explosions(rmse, values, largest_steps))
        if ruined.any():
            raise ExplosionError(
                f"{model!r} diverged: its forecasts of {quote(rows.columns[ruined][0])} "
                "explode as they are fed back"
            )
    if np.isinf(sums.rmse[0]).any():
        raise DivergenceError(f"{model!r} diverged, and its error overflows")
    calendar = naive.calendar_seasons(placed.wall if layout.is_dated else None)
    for column, found in enumerate(naive.found_periods(model, width)):
        seasons = naive.plausible_seasons(calendar, (*trial.periods, *found), np.arange(count))
        scores.found.append(found)
        scores.seasonal.append(_test_naive(sums, values, column, seasons, horizon))
    return scores


def _test_model(
    scores: Scores,
    model: Forecaster,
    rows: pd.DataFrame,
    offsets: Ints,
    exog: pd.DataFrame | None,
    trial: Trial,
    on_rows: Callable[[int], object],
) -> Floats:
    """Returns the largest forecast of a first step in each block, as (blocks, columns)."""
    values, horizon, detail = rows.to_numpy(), model.horizon, trial.in_detail
    (count, width), first_rows = values.shape, naive.first_values(values)
    if not isinstance(rows.index, pd.DatetimeIndex):  # counts could seem to contradict `known`
        rows = rows.reset_index(drop=True)
    known = None if exog is None else exog.reset_index(drop=True)
    twins = Twins(model, [level for level in trial.more_levels if level != trial.level])
    largest_steps, stop = [], 0
    for block in in_local_time(rows, offsets, max(1, _CELLS_IN_A_BLOCK // (horizon * width))):
        start, stop = stop, stop + len(block)
        ahead = None if known is None else known.reindex(range(start, stop + horizon - 1))
        with warnings.catch_warnings(action="ignore", category=RuntimeWarning):
            # Its own score is not wanted: it knows neither the warm-up nor the next block.
            result = cogra.backtest(
                model,
                block,
                None,
                len(block),
                ahead,
                level=trial.level,
                drift=detail,
                alerts=detail,
            )
            if result.diverged_at is not None:
                raise DivergenceError(f"{model!r} diverged at row {start + result.diverged_at + 1}")
            made = np.array([result.forecasts, result.lower, result.upper])
            intervals = [(trial.level, made[1], made[2]), *twins.intervals(block, ahead)]
        largest_steps.append(np.abs(result.forecasts[:, 0]).max(axis=0))
        origins = np.arange(max(start, trial.warmup), min(stop, count - horizon + 1))
        truth, at = naive.targets(values, origins, horizon, first_rows), origins - start
        scores.sums.count(origins, truth)
        scores.sums.add(0, slice(None), origins, made[0, at], truth)
        for level, lower, upper in intervals:
            scores.covered[level] += ((lower[at] <= truth) & (truth <= upper[at])).sum(axis=(0, 1))
        if result.alert is not None and result.anomaly is not None:
            scores.signals.drift[start:stop] = result.drift
            scores.signals.alerts[start:stop] = result.alert * result.anomaly
            scores.signals.expected[start:stop] = result.forecasts[:, 0]
            for origin in origins[(count - origins) % horizon == 0]:
                scores.track[:, origin : origin + horizon] = made[:, origin - start]
        on_rows(len(block))
    return np.array(largest_steps)


def _test_naive(
    sums: Sums, values: Floats, column: int, seasons: list[naive.Season], horizon: int
) -> Seasonal | None:
    origins, own = np.arange(sums.edges[0], sums.edges[-1]), values[:, [column]]
    last, seasonal = naive.rivals(own[:, 0], seasons, origins, horizon)
    first_rows = naive.first_values(own)
    for block in naive.in_blocks(origins, horizon):
        truth = naive.targets(own, block, horizon, first_rows)
        for method, rival in enumerate(filter(None, (last, seasonal)), 1):
            forecasts = rival.naive.forecasts(block, horizon)[..., None]
            sums.add(method, slice(column, column + 1), block, forecasts, truth)
    if seasonal is None:
        sums.leave_out(METHODS.index("seasonal_naive"), column)
        return None
    return Seasonal(seasonal.naive.season.rows, seasonal.borrowed)
