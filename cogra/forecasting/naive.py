"""Seasonal naive: each row is forecast as the latest value at its place in a season."""

import numpy as np

from cogra.compiled.jit import Floats, Ints
from cogra.data.schedule import LONGEST_GAP, infer_schedule
from cogra.data.timestep import DAY, WEEK, Monthly

_STAMPS_TO_JUDGE = 512


def grid_of(wall: Ints | None, count: int) -> tuple[Ints, list[int]]:
    """Each row's tick on the local clock, and the calendar's seasons, in ticks, that they span."""
    judged = None if wall is None or count < 2 else wall[-_STAMPS_TO_JUDGE:]
    schedule = None if judged is None else infer_schedule(judged, judged)
    if not (schedule and schedule.regular):
        return np.arange(count), []
    step = schedule.step
    distances = np.diff(step.ticks(wall))
    distances[distances > 100 * LONGEST_GAP] = 1  # a mistyped year must not fill the memory
    grid = np.append(0, distances.clip(0).cumsum())
    if isinstance(step, Monthly):
        lengths = [12 * len(step.days) / step.months]
    else:
        lengths = [span / step.length for span in (DAY, WEEK, 52 * WEEK, 365 * DAY)]
    return grid, sorted({round(rows) for rows in lengths if 2 <= rows <= grid[-1]})


def naive_forecasts(values: Floats, grid: Ints, origins: Ints, steps: int, period: int) -> Floats:
    """(origins, steps, columns), of the rows from each origin on and from those before it.

    A place that has had no value yet gets the last value, which is NaN until there is one.
    """
    last = _carried(values, 1)[origins - 1, None]
    if period == 1:
        return np.broadcast_to(last, (len(origins), steps, values.shape[1]))
    placed = np.full((grid[-1] + 1, values.shape[1]), np.nan)
    ticks, firsts = np.unique(grid, return_index=True)  # a later row of a tick may be the future
    placed[ticks] = values[firsts]
    targets, known = grid[origins[:, None] + np.arange(steps)], grid[origins - 1, None]
    sources = targets + (known - targets) // period * period
    seasonal = _carried(placed, period)[sources.clip(0)]
    return np.where((sources[..., None] < 0) | np.isnan(seasonal), last, seasonal)


def _carried(values: Floats, period: int) -> Floats:
    """With each missing cell as it last was a whole number of periods before."""
    count, width = values.shape
    if not np.isnan(values).any():
        return values
    cycles = np.vstack((values, np.full((-count % period, width), np.nan))).reshape(
        -1, period, width
    )
    latest = np.maximum.accumulate(~np.isnan(cycles) * np.arange(len(cycles))[:, None, None])
    return np.take_along_axis(cycles, latest, axis=0).reshape(-1, width)[:count]
