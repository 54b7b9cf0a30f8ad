from dataclasses import dataclass, field
from enum import IntEnum

from cogra.checks import check_positive
from cogra.compiled.jit import Floats, flush, kernel
from cogra.compiled.vectors import dot
from cogra.optim.base import MetaTunedOptimizer, register
from cogra.optim.layout import in_order, rows
from cogra.optim.step import PROBE, Needs, Rule, Step


class _Setting(IntEnum):
    LR = 0
    HYPER_LR = 1
    MIN_LR = 2
    MAX_LR = 3


class _Vector(IntEnum):
    SENSITIVITY = PROBE  # V


class _Scalar(IntEnum):
    RATE = 0  # η


@kernel
def _step(step: Step) -> None:
    min_lr, max_lr = step.settings[_Setting.MIN_LR], step.settings[_Setting.MAX_LR]
    hyper_lr, sensitivity = step.settings[_Setting.HYPER_LR], step.vectors[_Vector.SENSITIVITY]
    rate = step.scalars[_Scalar.RATE, 0] - hyper_lr * dot(step.gradient, sensitivity)
    rate = step.scalars[_Scalar.RATE, 0] = min(max(rate, min_lr), max_lr)
    for i in range(len(step.params)):
        step.params[i] -= rate * step.gradient[i]
        sensitivity[i] = flush(sensitivity[i] - rate * step.curvature[i] - step.gradient[i])


@register("adaptive_sa")
@dataclass(frozen=True)
class AdaptiveSA(MetaTunedOptimizer):
    """Adaptive stochastic approximation: one learning rate, learned through V = dθ/dη.

    From V = 0, and with H the example's Hessian,

        η = clip(η − hyper_lr·gᵀV, min_lr, max_lr)
        θ −= η g
        V −= η H V + g

    On your own parameters, `step` takes a function for the product H V as its `curvature`.

    Parameters
    ----------
    lr
        The first η.
    hyper_lr
        The rate at which η is learned. Zero holds it still.
    radius
        Keeps ‖θ‖ within `radius`. Unbounded by default.
    min_lr
        The least η.
    max_lr
        The greatest η.

    Examples
    --------
    It recovers from a rate that is far too small:

    >>> from cogra import VAR, optim
    >>> for hyper_lr in (0.0, 0.001):
    ...     model = VAR(lags=0, optimizer=optim.AdaptiveSA(lr=0.001, hyper_lr=hyper_lr))
    ...     model.learn_many([5.0] * 100)
    ...     print(model.forecast().round(1))
    [[0.5]]
    [[5.]]

    References
    ----------
    .. [1] Kushner, H. J. and Yang, J. (1995). Analysis of adaptive step-size SA algorithms for
       parameter tracking. IEEE Transactions on Automatic Control 40(8).
    """

    min_lr: float = field(default=1e-10, kw_only=True)
    max_lr: float = field(default=0.1, kw_only=True)

    def __post_init__(self) -> None:
        super().__post_init__()
        check_positive("min_lr", self.min_lr, or_zero=True)
        if check_positive("max_lr", self.max_lr) < self.min_lr:
            raise ValueError(f"max_lr ({self.max_lr}) must be at least min_lr ({self.min_lr})")

    def rule(self) -> Rule:
        return _step

    def settings(self) -> tuple[float, ...]:
        return in_order(
            {
                _Setting.LR: self.lr,
                _Setting.HYPER_LR: self.hyper_lr,
                _Setting.MIN_LR: self.min_lr,
                _Setting.MAX_LR: self.max_lr,
            }
        )

    def memory(self, size: int, blocks: int) -> tuple[Floats, Floats]:
        return rows(_Vector, size), rows(_Scalar, 1, {_Scalar.RATE: self.lr})

    def needs(self) -> Needs:
        return Needs.HESSIAN_PRODUCT
