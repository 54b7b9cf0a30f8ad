"""What a regression remembers of a series of changes: three fading sums, then the latest ones.

A fading sum of changes is the level's distance from its moving average. Entries are clipped, so
that a level shift is soon taken for the new normal. A shorter memory is a prefix of a longer one.
"""

import functools

import numpy as np

from cogra.compiled.jit import Floats, exact
from cogra.forecasting.auto.basics import clip

# A column's two memories: of its changes, and of its changes less their season.
RAW, ADJUSTED = range(2)

_FADING = (0.8, 0.95, 0.995)
SUMS = len(_FADING)

_LAG_LIMIT = 4.0
_SUM_LIMIT = 6.0

# The prior variance of the latest change's coefficient, and of the others relative to it.
_PRIOR = 0.1
_SUM_PRIOR = 0.3


@exact
def push(memory: Floats, change: float, scale: float) -> None:
    for i in range(len(memory) - 1, SUMS, -1):
        memory[i] = memory[i - 1]
    memory[SUMS] = clip(change, _LAG_LIMIT * scale)
    for i in range(SUMS):
        memory[i] = clip(_FADING[i] * memory[i] + change, _SUM_LIMIT * scale)
        if abs(memory[i]) < 1e-30 * scale:  # or it would fade into slow subnormal numbers
            memory[i] = 0.0


@exact
def standardize(features: Floats, memory: Floats, scale: float, room: float) -> None:
    """Fill `features` with as much of `memory` as fits, in units of `scale`."""
    unit = 1 / scale if scale > 0 else 0.0
    for i in range(len(features)):
        features[i] = clip(memory[i] * unit, room * _SUM_LIMIT)


def memory_prior(lags: int) -> Floats:
    """Relative prior variances of a memory's coefficients: older changes should matter less."""
    return np.concatenate([np.full(SUMS, _SUM_PRIOR), 1 / np.arange(1, lags + 1)])


@functools.cache
def regression_prior(lags: tuple[int, ...]) -> Floats:
    """The prior variances for memories with these many lags and a constant. Models share them."""
    return np.asarray(_PRIOR * np.hstack([*map(memory_prior, lags), 1.0]))
