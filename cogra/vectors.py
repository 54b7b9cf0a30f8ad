"""Vector operations for kernels: they vectorize, and unlike NumPy's they allocate nothing."""

from cogra.jit import Floats, kernel


@kernel
def dot(left: Floats, right: Floats) -> float:
    total = 0.0
    for i in range(len(left)):
        total += left[i] * right[i]
    return total


@kernel
def add_scaled(target: Floats, scale: float, source: Floats) -> None:
    for i in range(len(target)):
        target[i] += scale * source[i]


@kernel
def set_scaled(target: Floats, scale: float, source: Floats) -> None:
    for i in range(len(target)):
        target[i] = scale * source[i]


@kernel
def copy(target: Floats, source: Floats) -> None:
    for i in range(len(target)):
        target[i] = source[i]
