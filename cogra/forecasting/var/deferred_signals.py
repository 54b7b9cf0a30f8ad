"""Drift and the anomaly score, worked out only when someone reads them.

Tracking them costs more than a small VAR's whole step. So a VAR only stores its latest errors,
and the trackers run over those on demand, from a start that moves up once in each `_STRIDE` rows.
The signals are therefore the same however often they were read before.
"""

import math
from typing import NamedTuple

import numpy as np

from cogra.compiled.jit import Floats, Ints, kernel
from cogra.compiled.records import Records
from cogra.forecasting.alerts import WATCH, watch_row
from cogra.forecasting.drift import new_drift_state, read_drift, track_drift
from cogra.forecasting.signals import DRIFT, read_watch

_STRIDE = 512  # longer than the drift tracker's memory
ERRORS_KEPT = 2 * _STRIDE


class Replay(NamedTuple):
    drift: Floats
    watches: Records
    """One for each column, and a last one that stays as new."""
    rows: Ints
    """The first row that those have seen, and the next."""


def new_replay(width: int) -> Replay:
    return Replay(new_drift_state(width), np.zeros(width + 1, WATCH), np.zeros(2, dtype=np.int64))


@kernel
def replay_signals(replay: Replay, errors: Floats, rows_seen: int, out: Floats) -> None:
    """Write the signals after `rows_seen` rows. `errors` is a ring, with NaN for a missing cell."""
    drift, watches, rows = replay
    start, width = max(rows_seen // _STRIDE - 1, 0) * _STRIDE, errors.shape[1]
    if rows[0] != start:
        drift[:] = 0.0
        rows[:] = start
        for column in range(width):
            watches[column] = watches[width]
    for row in range(rows[1], rows_seen):
        for column, error in enumerate(errors[row % ERRORS_KEPT]):
            watch_row(watches[column], math.nan, error, math.nan)
            if not math.isnan(error):
                track_drift(drift, column, error)
    rows[1] = rows_seen
    read_drift(drift, out[DRIFT])
    for column in range(width):
        read_watch(watches[column], column, out)
