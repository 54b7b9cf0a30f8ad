"""The memory of the exogenous columns. A missing value stays as it last was."""

import math
from typing import NamedTuple

from cogra.auto.basics import Allocate, Records, clip
from cogra.auto.lags import push, standardize
from cogra.auto.readings import JUMP, READING, rescale, start
from cogra.auto.recursive import INPUT
from cogra.jit import Floats, kernel

# An input's large moves are its informative ones, so it is clipped later than a column's own past.
_ROOM = 3.0


class Exogenous(NamedTuple):
    readings: Records  # (exogenous columns,) of READING
    memories: Floats  # (exogenous columns, INPUT)
    features: Floats  # (exogenous columns × INPUT,): the memories in scales


def new_exogenous(allocate: Allocate, columns: int) -> Exogenous:
    return Exogenous(
        allocate((columns,), READING), allocate((columns, INPUT)), allocate((columns * INPUT,))
    )


@kernel
def take_exog(exogenous: Exogenous, values: Floats, learning: bool) -> None:
    """Move on by one row. A forecast keeps the scales that its coefficients were learned in."""
    for i in range(len(exogenous.readings)):
        reading, change = exogenous.readings[i], 0.0
        if not reading["started"]:
            start(reading, values[i])
        elif not math.isnan(values[i]):
            change, reading["level"] = values[i] - reading["level"], values[i]
        if learning:
            rescale(reading, change)
        scale = reading["scale"]
        push(exogenous.memories[i], clip(change, JUMP * scale), _ROOM * scale)
        standardize(exogenous.features[i * INPUT : (i + 1) * INPUT], exogenous.memories[i], scale)


@kernel
def copy_exogenous(target: Exogenous, source: Exogenous) -> None:
    for i in range(len(source.readings)):
        target.readings[i] = source.readings[i]
        for k in range(INPUT):
            target.memories[i, k] = source.memories[i, k]
