"""The MetaGrad talk's two simulations, for the absolute loss on [−1, 1]."""

from dataclasses import dataclass

import numpy as np

from cogra.checks import check_choice, check_count

from .base import Dataset, Examples


@dataclass(frozen=True)
class Absolute(Dataset):
    """One feature that is always 1. The label is ¼, or ±½ with +½ in 60% of the rounds."""

    stochastic: bool = False
    length: int = 1_000_000

    def __post_init__(self) -> None:
        check_choice("stochastic", self.stochastic, (False, True))
        check_count("length", self.length, 1)

    @property
    def label(self) -> str:
        return "stochastic" if self.stochastic else "offline"

    def load(self, seed: int = 0) -> Examples:
        labels = np.full(self.length, 0.25)
        if self.stochastic:
            labels = np.where(np.random.default_rng(seed).random(self.length) < 0.6, 0.5, -0.5)
        return Examples(np.ones((self.length, 1)), labels)
