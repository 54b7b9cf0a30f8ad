"""What every part of the forecaster builds on."""

from typing import Any, Protocol

import numpy as np
from numpy.typing import DTypeLike

from cogra.compiled.jit import Floats, kernel


class Allocate(Protocol):
    """`np.zeros`, or a stand-in that only counts, so that a state is sized before it is made."""

    def __call__(self, shape: tuple[int, ...], dtype: DTypeLike = np.float64, /) -> Any: ...


def ring_size(entries: int) -> int:
    """Rings are a power of two long, so that `slot` needs no division."""
    return 1 << (entries - 1).bit_length()


@kernel
def slot(row: int, size: int) -> int:
    return row & (size - 1)


@kernel
def clip(value: float, limit: float) -> float:
    return min(max(value, -limit), limit)


@kernel
def between(low: float, high: float, share: float) -> float:
    return low + share * (high - low)


@kernel
def confine(value: float, low: float, high: float) -> float:
    return min(max(value, low), high)


@kernel
def clear(values: Floats) -> None:
    for i in range(len(values)):
        values[i] = 0.0
