from dataclasses import dataclass, field

import numpy as np

from cogra.checks import check_choice
from cogra.jit import Floats, flush_square, kernel
from cogra.optim.base import register
from cogra.optim.step import Needs, Rule, Step
from cogra.optim.variance_based import VarianceBased, iterate_power, optimal_rate
from cogra.smt import move_all_means, move_means, move_rate
from cogra.vectors import add_scaled, dot

_RATE, _VARIANCE, _MEAN_VARIANCE, _CURVATURE, _SQUARE = range(5)


@kernel
def _move_scalars(step: Step, block: int, surprise: float, lag: float) -> float:
    """Finish a block's SMT update, and return its σ²."""
    scalars = step.scalars
    rate, variance, mean_variance = move_rate(
        scalars[_RATE, block], scalars[_VARIANCE, block], scalars[_MEAN_VARIANCE, block],
        surprise, lag,
    )  # fmt: skip
    scalars[_RATE, block] = rate
    scalars[_VARIANCE, block] = variance
    scalars[_MEAN_VARIANCE, block] = mean_variance
    return variance


@kernel
def _average(step: Step, row: int, block: int, rate: float, value: float) -> float:
    average = flush_square(rate * step.scalars[row, block] + (1 - rate) * value)
    step.scalars[row, block] = average
    return average


@kernel
def _block_step(step: Step) -> None:
    if step.needs == Needs.HESSIAN_PRODUCT:
        iterate_power(step)
    for block in range(len(step.edges) - 1):
        start, stop = step.edges[block], step.edges[block + 1]
        gradient, rate = step.gradient[start:stop], step.scalars[_RATE, block]
        surprise, lag, mean_norm = move_all_means(
            rate, gradient, step.vectors[-1, start:stop], step.vectors[-2, start:stop]
        )
        square = _move_scalars(step, block, surprise, lag) + mean_norm
        if step.settings[0]:
            rate = step.scalars[_RATE, block] if step.clock[0] > 1 else 0.0
            square = _average(step, _SQUARE, block, rate, dot(gradient, gradient))
        curvature = _average(step, _CURVATURE, block, rate, step.curvature[block])
        add_scaled(step.params[start:stop], -optimal_rate(mean_norm, square, curvature), gradient)


@kernel
def _local_step(step: Step) -> None:
    """The block step for blocks of one, as a single loop that vectorizes."""
    if step.needs == Needs.HESSIAN_PRODUCT:
        iterate_power(step)
    means, slow = step.vectors[-1], step.vectors[-2]
    for i in range(len(step.params)):
        g, rate = step.gradient[i], step.scalars[_RATE, i]
        mean, slow[i], surprise, lag = move_means(rate, g, means[i], slow[i])
        means[i] = mean
        square = _move_scalars(step, i, surprise, lag) + mean * mean
        curvature = _average(step, _CURVATURE, i, rate, step.curvature[i])
        step.params[i] -= optimal_rate(mean * mean, square, curvature) * g


@register("cogra")
@dataclass(frozen=True)
class Cogra(VarianceBased):
    """Concept-drift-aware SGD (Miyaguchi and Kajino, 2019): vSGD with SMT as its moment tracker.

    Each block pushes its gradient to a `cogra.SMT`, which gives ḡ and σ². With `a` the rate at
    which SMT just averaged,

        h̄ = a h̄ + (1−a) h      v̄ = σ² + ‖ḡ‖²
        θ −= ‖ḡ‖² / (h̄ v̄) · g

    `as_printed` follows the letter of the paper's Algorithm 2, which averages v̄ and h̄ at SMT's
    next rate. Then ‖ḡ‖² can exceed v̄, and steps can overshoot.
    """

    as_printed: bool = field(default=False, kw_only=True)

    def __post_init__(self) -> None:
        super().__post_init__()
        check_choice("as_printed", self.as_printed, (False, True))

    def rule(self) -> Rule:
        return _local_step if self.sharing == "local" and not self.as_printed else _block_step

    def settings(self) -> tuple[float]:
        return (self.as_printed,)

    def memory(self, size: int, blocks: int) -> tuple[Floats, Floats]:
        return self._vectors(2, size), np.zeros((5, blocks))
