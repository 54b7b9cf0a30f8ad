"""Rows whose time stamps leave gaps: spread them over the grid, and gather the transcript back."""

import numpy as np

from cogra.compiled.jit import Floats, Ints
from cogra.forecasting.exchange import Transcript


def spread(rows: Floats, at: Ints, ahead: int = 0) -> Floats:
    """Put the first rows `at` their places, between empty ones. Up to `ahead` more follow."""
    if not len(rows):
        return rows
    following = rows[len(at) :][:ahead]
    grid = np.full((at[-1] + 1 + len(following), rows.shape[1]), np.nan)
    grid[at], grid[at[-1] + 1 :] = rows[: len(at)], following
    return grid


def blank(like: Transcript, rows: int) -> Transcript:
    arrays = (np.empty((rows, *array.shape[1:])) if len(array) else array for array in like[:3])
    return Transcript(*arrays, like.scores)  # type: ignore[call-arg]


def collect(out: Transcript, grid: Transcript, at: Ints) -> None:
    for wanted, written in zip(out[:3], grid[:3], strict=True):
        if len(wanted):
            wanted[: len(at)] = written[at]


def aim_at_rows(transcript: Transcript, positions: Ints) -> None:
    """Step h of a transcript is for the given row h further on, which a gap puts at a later step.

    A row beyond the horizon gets the furthest forecast. `positions` are the rows' on the grid.
    """
    count, steps = len(positions), transcript.forecasts.shape[1]
    positions = np.append(positions, positions[-1] + np.arange(1, steps))
    for t in np.flatnonzero(positions[steps - 1 :] - positions[:count] >= steps):
        chosen = np.minimum(positions[t : t + steps] - positions[t], steps - 1)
        transcript.forecasts[t] = transcript.forecasts[t, chosen]
        if len(transcript.bands):
            transcript.bands[t] = transcript.bands[t][:, chosen]
