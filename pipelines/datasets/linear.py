"""Independent examples from a fixed linear model."""

import math
from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from cogra.checks import check_choice, check_count

from .base import Dataset, Examples


@dataclass(frozen=True)
class Linear(Dataset):
    """Uniform features of unit variance, and true weights u that are equal and have norm 1.

    A label is uᵀx plus unit noise, or with `classes` it is ±1 with log-odds uᵀx.
    """

    dimension: int = 10
    classes: bool = False
    length: int = 100_000

    def __post_init__(self) -> None:
        check_count("dimension", self.dimension, 1)
        check_choice("classes", self.classes, (False, True))
        check_count("length", self.length, 1)

    def load(self, seed: int = 0) -> Examples:
        random = np.random.default_rng(seed)
        features = math.sqrt(3) * random.uniform(-1, 1, (self.length, self.dimension))
        scores = features.sum(axis=1) / math.sqrt(self.dimension)
        if self.classes:
            return Examples(features, np.where(random.random(self.length) < expit(scores), 1.0, -1))
        return Examples(features, scores + random.standard_normal(self.length))
