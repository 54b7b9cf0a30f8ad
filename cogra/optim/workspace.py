"""The arrays on which one optimizer works for one set of parameters."""

import math
from collections.abc import Sequence

import numpy as np

from cogra.checkpoint import State
from cogra.optim.base import Optimizer
from cogra.optim.step import Step, address_of


def allocate(optimizer: Optimizer, block_sizes: Sequence[int]) -> Step:
    """Parameters at zero and a fresh memory, for consecutive blocks of these sizes."""
    edges = optimizer.regroup(np.unique(np.cumsum([0, *block_sizes], dtype=np.int64)))
    size = int(edges[-1])
    vectors, scalars = optimizer.memory(size, len(edges) - 1)
    return Step(
        params=np.zeros(size),
        gradient=np.zeros(size),
        curvature=np.zeros(size),
        edges=edges,
        vectors=np.ascontiguousarray(np.atleast_2d(vectors), dtype=np.float64),
        scalars=np.ascontiguousarray(np.atleast_2d(scalars), dtype=np.float64),
        settings=np.array(optimizer.settings(), dtype=np.float64),
        clock=np.zeros(1, dtype=np.int64),
        radius=math.inf if optimizer.radius is None else float(optimizer.radius),
        box=bool(optimizer.coordinatewise()),
        needs=int(optimizer.needs()),
        address=address_of(optimizer.rule()),
    )


def learned_arrays(step: Step) -> State:
    """The arrays that carry over from one step to the next."""
    return {name: getattr(step, name) for name in ("params", "vectors", "scalars", "clock")}
