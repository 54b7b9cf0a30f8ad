"""The drift signal: one minus the forgetting rate of an SMT on each column's forecast error."""

import numpy as np

from cogra.jit import Floats, kernel
from cogra.smt import move_means, move_rate

_RATE, _MEAN, _SLOW, _VARIANCE, _MEAN_VARIANCE = range(5)


def new_drift_state(width: int) -> Floats:
    return np.zeros((5, width))


@kernel
def track_drift(state: Floats, column: int, error: float) -> None:
    rate = state[_RATE, column]
    state[_MEAN, column], state[_SLOW, column], surprise, lag = move_means(
        rate, error, state[_MEAN, column], state[_SLOW, column]
    )
    state[_RATE, column], state[_VARIANCE, column], state[_MEAN_VARIANCE, column] = move_rate(
        rate, state[_VARIANCE, column], state[_MEAN_VARIANCE, column], surprise, lag
    )


@kernel
def read_drift(state: Floats, out: Floats) -> None:
    for column in range(len(out)):
        seen_errors = state[_VARIANCE, column] > 0
        out[column] = 1 - state[_RATE, column] if seen_errors else 0.0
