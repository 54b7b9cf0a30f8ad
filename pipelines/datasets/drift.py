"""The stream of the Cogra paper's Figure 1."""

from dataclasses import dataclass

import numpy as np

from cogra.checks import check_count

from .base import Dataset, Series


@dataclass(frozen=True)
class Drift(Dataset):
    """Unit noise around a mean that moves from −1 to 1 in `transition` steps from `change`."""

    length: int = 20_000
    change: int = 10_000
    transition: int = 100

    def __post_init__(self) -> None:
        check_count("length", self.length, 1)
        check_count("change", self.change, 0)
        check_count("transition", self.transition, 1)

    def load(self, seed: int = 0) -> Series:
        mean = np.interp(
            np.arange(self.length), [self.change, self.change + self.transition], [-1.0, 1.0]
        )
        noise = np.random.default_rng(seed).standard_normal((self.length, 1))
        return Series(mean[:, None] + noise, noise)
