"""Whatever curvature a rule needs, from products with a Hessian that is never formed."""

import math
from collections.abc import Callable
from itertools import pairwise

import numpy as np

from cogra.compiled.jit import Floats
from cogra.optim.step import PROBE, Needs, Step

Product = Callable[[slice, Floats], Floats]
"""`H[block, block] @ vector`, for a block of `Step.params`."""


def curvature_for(step: Step, gradient: Floats, multiply: Product) -> Floats:
    """The numbers that `Step.curvature` begins with. It takes one product for each block."""
    if step.needs == Needs.HESSIAN_PRODUCT:
        return multiply(slice(0, len(gradient)), step.vectors[PROBE])
    if step.needs == Needs.DIAGONAL:
        return np.abs([multiply(slice(i, i + 1), np.ones(1))[0] for i in range(len(gradient))])
    blocks = [slice(*ends) for ends in pairwise(step.edges.tolist())]
    if step.needs == Needs.BLOCK_HESSIAN_PRODUCT:
        return np.concatenate([multiply(block, step.vectors[PROBE, block]) for block in blocks])
    return np.array([_length(multiply(block, _unit(gradient[block]))) for block in blocks])


def _unit(gradient: Floats) -> Floats:
    """Where a power step starts. In a linear model the gradient is the leading eigenvector."""
    start = gradient.astype(np.float64)
    if not (length := _length(start)):
        return np.full(len(start), len(start) ** -0.5)
    start /= length
    return start


def _length(vector: Floats) -> float:
    """Without BLAS, whose idle threads would slow those of the caller's model."""
    return math.sqrt(np.einsum("i,i", vector, vector))
