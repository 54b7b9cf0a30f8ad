"""Each way to use an optimizer, behind one interface: learn rows, and show the parameters."""

import copy
from abc import ABC, abstractmethod
from collections.abc import Iterator
from typing import Any, Self

import numpy as np

from cogra.compiled.jit import Floats
from cogra.convex.linear import LinearModel
from cogra.forecasting.var.model import VAR
from cogra.optim.base import Optimizer

# Few and small, so that even a rate at which the models diverge does not overflow.
ROWS = 0.3 * np.random.default_rng(0).standard_normal((40, 2)) + 0.5


class Learner(ABC):
    def __init__(self, name: str, model: Any) -> None:
        self._name, self.model = name, model

    @abstractmethod
    def learn(self, rows: Floats) -> Floats:
        """Learn rows of two columns, and return a copy of the parameters."""

    def using(self, model: Any) -> Self:
        """This learner as it stands, with a copy of its model."""
        other = copy.copy(self)
        other.model = model
        return other

    def __str__(self) -> str:
        return self._name


class _Forecasting(Learner):
    def learn(self, rows: Floats) -> Floats:
        self.model.learn_many(rows)
        return np.append(self.model.weights, self.model.bias)


class _Regression(Learner):
    """The second column is the label."""

    def learn(self, rows: Floats) -> Floats:
        self.model.learn_many(rows[:, :1] ** [1, 2, 3], rows[:, 1])
        return np.array(self.model.weights)


class _OwnParameters(Learner):
    """The parameters estimate the rows' mean."""

    params = np.zeros(2)

    def learn(self, rows: Floats) -> Floats:
        params = self.params.copy()
        for row in rows:
            self.model.step(params, params - row, curvature=lambda vector: vector)
        self.params = params
        return params


def learners(optimizer: Optimizer) -> Iterator[Learner]:
    """New models, with blocks of several numbers and sizes."""
    yield _Forecasting("VAR(lags=2)", VAR(2, optimizer))
    yield _Forecasting("VAR(lags=0)", VAR(0, optimizer))
    yield _Regression("LinearModel", LinearModel("squared", optimizer))
    yield _OwnParameters("optimizer.init", optimizer.init(np.zeros(2), blocks=[1, 0]))
