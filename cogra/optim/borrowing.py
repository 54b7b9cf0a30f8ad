"""Step a caller's vector where it lies, in its own precision. The rule's memory stays float64."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from cogra.checks import LARGEST_SQUARABLE
from cogra.compiled.jit import kernel, without_dispatch
from cogra.compiled.vectors import dot
from cogra.optim.base import Optimizer
from cogra.optim.calling import take_one_step
from cogra.optim.step import Step
from cogra.optim.workspace import address_for, follows_edits, is_built_in

Vector = NDArray[Any]
_LARGEST_SQUARE = LARGEST_SQUARABLE**2


def can_borrow(optimizer: Optimizer) -> bool:
    """A user's rule may count on float64, and one that follows edits needs its own copy."""
    return is_built_in(optimizer) and not follows_edits(optimizer)


def borrower(
    optimizer: Optimizer, step: Step, dtype: np.dtype[Any]
) -> Callable[[Vector, Vector], None]:
    """A function of the parameters and their gradient, in place of `step`'s.

    Nothing checks them: both must be contiguous, of `dtype`, and as long as `step.params`.
    """
    example = step._replace(params=np.zeros(1, dtype), gradient=np.zeros(1, dtype))
    _, _, *rest = example._replace(address=address_for(optimizer, example))
    take = without_dispatch(take_one_step, example, variant=dtype.name)
    return lambda params, gradient: take(Step._make((params, gradient, *rest)))


@kernel
def is_squarable(vector: Vector) -> bool:
    """In its own precision."""
    return dot(vector, vector) < _LARGEST_SQUARE
