from dataclasses import dataclass
from enum import IntEnum

from cogra.compiled.jit import Floats, flush, flush_square, kernel
from cogra.compiled.vectors import add_scaled, span
from cogra.optim.base import register
from cogra.optim.layout import rows
from cogra.optim.step import Needs, Rule, Step
from cogra.optim.variance_based import MEAN_GRADIENT, VarianceBased, iterate_power, optimal_rate


class _Vector(IntEnum):
    MEAN = MEAN_GRADIENT  # ḡ


class _Scalar(IntEnum):
    MEAN_SQUARE = 0  # v̄
    CURVATURE = 1  # h̄
    TIME = 2  # τ


@kernel
def _move_mean(weight: float, g: float, mean: float) -> float:
    return flush(mean + weight * (g - mean))


@kernel
def _learning_rate(
    step: Step, squares: Floats, curvatures: Floats, times: Floats, block: int,
    norm: float, mean_norm: float,
) -> float:  # fmt: skip
    """Update a block's v̄, h̄ and τ from ‖g‖² and ‖ḡ‖², and return its η.

    The caller picks the rows, once: picked inside its loop, they would keep that loop scalar.
    """
    time = times[block]
    weight = 1 / time
    v = squares[block] = flush_square((1 - weight) * squares[block] + weight * norm)
    h = flush_square((1 - weight) * curvatures[block] + weight * step.curvature[block])
    curvatures[block] = h
    times[block] = max(2.0, (1 - mean_norm / v) * time + 1) if v > 0 else time
    return optimal_rate(mean_norm, v, h)


@kernel
def _block_step(step: Step) -> None:
    if step.needs >= Needs.HESSIAN_PRODUCT:
        iterate_power(step)
    squares, curvatures = step.scalars[_Scalar.MEAN_SQUARE], step.scalars[_Scalar.CURVATURE]
    times = step.scalars[_Scalar.TIME]
    for block in range(len(step.edges) - 1):
        start, stop = step.edges[block], step.edges[block + 1]
        gradient = span(step.gradient, start, stop)
        means = span(step.vectors[_Vector.MEAN], start, stop)
        weight = 1 / times[block]
        norm = mean_norm = 0.0
        for i in range(len(gradient)):
            g = gradient[i]
            mean = means[i] = _move_mean(weight, g, means[i])
            norm += g * g
            mean_norm += mean * mean
        rate = _learning_rate(step, squares, curvatures, times, block, norm, mean_norm)
        add_scaled(span(step.params, start, stop), -rate, gradient)


@kernel
def _local_step(step: Step) -> None:
    """The block step for blocks of one, as a single loop that vectorizes."""
    if step.needs >= Needs.HESSIAN_PRODUCT:
        iterate_power(step)
    squares, curvatures = step.scalars[_Scalar.MEAN_SQUARE], step.scalars[_Scalar.CURVATURE]
    means, times = step.vectors[_Vector.MEAN], step.scalars[_Scalar.TIME]
    for i in range(len(step.params)):
        g = step.gradient[i]
        mean = means[i] = _move_mean(1 / times[i], g, means[i])
        rate = _learning_rate(step, squares, curvatures, times, i, g * g, mean * mean)
        step.params[i] -= rate * g


@register("vsgd")
@dataclass(frozen=True)
class VSGD(VarianceBased):
    """Variance-based SGD: the rate comes from the gradient's mean, variance and curvature.

    From ḡ = 0, v̄ = 0, h̄ = 1 and τ = 2, and with a = 1 − 1/τ, each block takes

        ḡ = a ḡ + (1−a) g      v̄ = a v̄ + (1−a) ‖g‖²      h̄ = a h̄ + (1−a) h
        τ = max(2, (1 − ‖ḡ‖²/v̄) τ + 1)
        θ −= ‖ḡ‖² / (h̄ v̄) · g

    The floor on τ is the Cogra paper's.

    Parameters
    ----------
    sharing
        Which parameters share a rate: each block's (`block`), all (`global`), or none (`local`).
    curvature
        Where h comes from: the example's Hessian (`exact`), or one step of power iteration a row:
        on each block's own Hessian (`block_power`, the nearest to the Cogra paper's runs), or on
        the whole (`power`).
    radius
        Keeps ‖θ‖ within `radius`, or under local sharing each parameter. Unbounded by default.
    seed
        Draws the standard normal vector from which `power` starts.

    Examples
    --------
    It finds the weights behind a stream of examples, with no rate to tune:

    >>> import numpy as np
    >>> from cogra import LinearModel, optim
    >>> X = np.random.default_rng(0).standard_normal((2000, 2))
    >>> model = LinearModel("squared", optim.VSGD())
    >>> scores = model.learn_many(X, X @ [0.6, -0.3])
    >>> model.weights.round(2)
    array([ 0.6, -0.3])

    References
    ----------
    .. [1] Schaul, T., Zhang, S. and LeCun, Y. (2013). No more pesky learning rates. ICML.
    .. [2] Miyaguchi, K. and Kajino, H. (2019). Cogra: Concept-drift-aware stochastic gradient
       descent for time-series forecasting. AAAI.
    """

    def rule(self) -> Rule:
        return _local_step if self.sharing == "local" else _block_step

    def memory(self, size: int, blocks: int) -> tuple[Floats, Floats]:
        starts = {_Scalar.CURVATURE: 1.0, _Scalar.TIME: 2.0}
        return self._vectors(_Vector, size), rows(_Scalar, blocks, starts)

    def forgetting_rate(self, scalars: Floats) -> Floats:
        times: Floats = scalars[_Scalar.TIME]
        return 1 - 1 / times
