"""The optimizers that only these experiments run: a published rival, and a remedy."""

from dataclasses import dataclass, field
from typing import Any

from cogra import optim
from cogra.checks import check_positive
from cogra.compiled.jit import kernel
from cogra.optim.cogra import _block_step, _Scalar


@dataclass(frozen=True)
class Prodigy:
    """Mishchenko and Defazio's tuning-free Adam, from their package and at its defaults."""

    radius: None = field(default=None, init=False, repr=False)

    def on(self, params: Any) -> Any:
        import prodigyopt

        return prodigyopt.Prodigy(params)


@kernel
def _step_with_fixed_memory(step: optim.Step) -> None:
    _block_step(step)
    step.scalars[_Scalar.RATE, :] = min(step.settings[-1], 1 - 1 / (step.clock[0] + 1))


@dataclass(frozen=True)
class FixedMemoryCogra(optim.Cogra):
    """Cogra whose averages remember `memory_steps`, whatever SMT would choose."""

    memory_steps: float = field(default=10, kw_only=True)

    def __post_init__(self) -> None:
        super().__post_init__()
        check_positive("memory_steps less 1", self.memory_steps - 1)

    def rule(self) -> optim.Rule:
        return _step_with_fixed_memory

    def settings(self) -> tuple[float, ...]:
        return (*super().settings(), 1 - 1 / self.memory_steps)
