"""What an optimizer did to one block, at a sample of its steps."""

import math
from typing import Any

import numpy as np

from cogra import optim
from cogra.compiled.jit import Floats

_SAMPLES_IN_A_BIN = 25


class Probe:
    """Call `begin` before each step, and `end` after it if `begin` says so."""

    def __init__(self, params: Floats, steps: int, bins: int) -> None:
        self._params, self._steps, self._bins = params, steps, bins
        self._stride = max(steps // (bins * _SAMPLES_IN_A_BIN), 1)
        self._samples: list[tuple[int, float, float]] = []

    def begin(self, t: int) -> bool:
        if is_due := t % self._stride == 0:
            self._before = self._params.copy()
        return is_due

    def end(self, t: int, gradient: float, rule: Any, scalars: Any) -> None:
        """`gradient` is the length of the block's, and the block comes first in `scalars`."""
        moved, memory = (self._params - self._before).ravel(), math.nan
        if isinstance(rule, optim.Cogra | optim.VSGD):
            memory = 1 / (1 - rule.forgetting_rate(np.asarray(scalars)[:, None])[0, 0])
        if gradient:
            self._samples.append((t, math.sqrt(moved @ moved) / gradient, memory))

    def curves(self) -> dict[str, list[float]]:
        """In each bin, the medians of ‖Δθ‖/‖g‖ and of the memory 1/(1 − a), and their extremes."""
        steps, rates, memories = np.reshape(self._samples, (-1, 3)).T
        bins = [steps * self._bins // self._steps == number for number in range(self._bins)]
        middles = (np.arange(self._bins) + 0.5) * self._steps / self._bins
        wanted = {
            "learning_rate": (rates, 50),
            "high_learning_rate": (rates, 90),
            "memory": (memories, 50),
            "low_memory": (memories, 10),
        }
        return {"step": middles.tolist()} | {
            name: [float(np.percentile(values[own], at)) if own.any() else math.nan for own in bins]
            for name, (values, at) in wanted.items()
        }
