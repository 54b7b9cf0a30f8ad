"""Other forecasters behind one interface, each with a small grid of settings."""

from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import padasip
import vowpalwabbit
from river import linear_model, optim, preprocessing, time_series
from statsmodels.tsa.api import VAR, AutoReg

import cogra
from cogra.compiled.jit import Floats
from cogra.forecasting.var.explosion import ExplosionError

_REFIT_EVERY = 100
_SEASONAL_SMOOTHING = ((0.05, 0.002, 0.1), (0.3, 0.002, 0.1), (0.7, 0.002, 0.1), (0.5, 0.02, 0.3))


class Peer(ABC):
    scaled = True
    """Whether it needs standardized rows. The others give the same forecasts at any scale."""

    @abstractmethod
    def learn(self, row: Floats) -> None: ...

    @abstractmethod
    def forecast(self, steps: int) -> Floats:
        """(steps, columns)"""


class Naive(Peer):
    scaled = False

    def __init__(self, columns: int, period: int) -> None:
        self.recent = deque([np.zeros(columns)] * period, maxlen=period)

    def learn(self, row: Floats) -> None:
        self.recent.append(row)

    def forecast(self, steps: int) -> Floats:
        return np.array([self.recent[h % len(self.recent)] for h in range(steps)])


class CograBlock(Peer):
    def __init__(self, columns: int, lags: int, horizon: int) -> None:
        self.model = cogra.VAR(lags, cogra.optim.Cogra("block"), horizon)

    def learn(self, row: Floats) -> None:
        self.model.learn_one(row)

    def forecast(self, steps: int) -> Floats:
        try:
            return np.asarray(self.model.forecast(steps))
        except ExplosionError as error:  # scored as it stands, as the other peers' are
            return np.asarray(error.forecast)


class River(Peer):
    """One river model for each column."""

    def __init__(self, columns: int, make: Callable[[], Any], scaled: bool) -> None:
        self.models, self.scaled = [make() for _ in range(columns)], scaled

    def learn(self, row: Floats) -> None:
        for model, value in zip(self.models, row.tolist(), strict=True):
            model.learn_one(value)

    def forecast(self, steps: int) -> Floats:
        return np.array([model.forecast(steps) for model in self.models]).T


class Autoregression(Peer):
    """A regression on the last rows, which makes later steps by feeding forecasts back."""

    def __init__(self, columns: int, lags: int) -> None:
        self.window = np.zeros((lags, columns))  # newest first

    @abstractmethod
    def fit(self, row: Floats) -> None: ...

    @abstractmethod
    def predict(self, window: Floats) -> Floats: ...

    def learn(self, row: Floats) -> None:
        self.fit(row)
        self.window = np.vstack([row, self.window[:-1]])

    def forecast(self, steps: int) -> Floats:
        window, rows = self.window, []
        for _ in range(steps):
            rows.append(self.predict(window))
            window = np.vstack([rows[-1], window[:-1]])
        return np.array(rows)


def _inputs(window: Floats, across: bool) -> Floats:
    """For each column, its own lags or everyone's, and a constant."""
    columns = window.shape[1]
    lags = np.tile(window.ravel(), (columns, 1)) if across else window.T
    return np.hstack([lags, np.ones((columns, 1))])


class PadasipRLS(Autoregression):
    def __init__(self, columns: int, lags: int, across: bool, forgetting: float) -> None:
        super().__init__(columns, lags)
        size, self.across = _inputs(self.window, across).shape[1], across
        make = partial(padasip.filters.FilterRLS, size, mu=forgetting, eps=1.0, w="zeros")
        self.filters = [make() for _ in range(columns)]

    def fit(self, row: Floats) -> None:
        for rls, value, x in zip(self.filters, row, _inputs(self.window, self.across), strict=True):
            rls.adapt(value, x)

    def predict(self, window: Floats) -> Floats:
        inputs = _inputs(window, self.across)
        return np.array([rls.predict(x) for rls, x in zip(self.filters, inputs, strict=True)])


class VowpalWabbit(Autoregression):
    """Learns the next change from the last changes, which suits a first-order method best."""

    def __init__(self, columns: int, lags: int, across: bool, options: str) -> None:
        super().__init__(columns, lags)
        arguments = f"--quiet -b 12 --min_prediction -100 --max_prediction 100 {options}"
        self.workspaces = [vowpalwabbit.Workspace(arguments) for _ in range(columns)]
        self.across = across
        self.template = "| " + " ".join(f"{i}:%.6g" for i in range(lags * columns**across))

    def _examples(self, window: Floats) -> list[str]:
        window = np.vstack([window[:1], window[:-1] - window[1:]])
        if self.across:
            return [self.template % tuple(window.ravel())] * window.shape[1]
        return [self.template % tuple(lags) for lags in window.T.tolist()]

    def fit(self, row: Floats) -> None:
        examples, changes = self._examples(self.window), row - self.window[0]
        for workspace, change, example in zip(self.workspaces, changes, examples, strict=True):
            workspace.learn(f"{change:.6g} {example}")

    def predict(self, window: Floats) -> Floats:
        pairs = zip(self.workspaces, self._examples(window), strict=True)
        changes = [workspace.predict(example) for workspace, example in pairs]
        return np.asarray(window[0] + changes)


class RollingVAR(Autoregression):
    """Least squares on the last `rows` rows, and the last value until there are enough."""

    scaled = False

    def __init__(self, columns: int, lags: int, rows: int) -> None:
        super().__init__(columns, lags)
        self.recent: deque[Floats] = deque(maxlen=rows)
        self.params = np.eye(1 + lags * columns, columns, k=-1)  # the constant comes first
        self.wait = 2 * len(self.params) + lags

    def fit(self, row: Floats) -> None:
        self.recent.append(row)
        self.wait -= 1
        if self.wait:
            return
        self.wait = min(_REFIT_EVERY, len(self.recent) // 10 + 1)
        rows, lags = np.array(self.recent), len(self.window)
        if rows.shape[1] == 1:
            self.params = AutoReg(rows[:, 0], lags).fit().params[:, None]
        elif np.ptp(rows[lags:-lags], axis=0).all():  # statsmodels refuses a constant column
            self.params = VAR(rows).fit(lags).params

    def predict(self, window: Floats) -> Floats:
        return np.asarray(self.params[0] + window.ravel() @ self.params[1:])


def _snarimax(p: int, d: int, q: int, period: int, optimizer: str, rate: float) -> Any:
    regressor = preprocessing.StandardScaler() | linear_model.LinearRegression(
        getattr(optim, optimizer)(rate), intercept_lr=0.001
    )
    seasonal = int(period > 1)
    return time_series.SNARIMAX(p, d, q, period, 2 * seasonal, 0, seasonal, regressor)


def grids(period: int | None, horizon: int) -> dict[str, dict[str, Callable[[int], Peer]]]:
    """For each peer and each of its settings, how to make it for a number of columns."""
    season, long = period or 1, 2 * period if period and period <= 24 else period or 12
    smoothing: list[dict[str, float]] = [{"alpha": alpha} for alpha in (0.1, 0.4, 0.9)]
    smoothing.append({"alpha": 0.5, "beta": 0.05})
    if period:  # river wants a trend wherever there is a season
        smoothing += [
            {"alpha": alpha, "beta": beta, "gamma": gamma, "seasonality": period}
            for alpha, beta, gamma in _SEASONAL_SMOOTHING
        ]

    def settings(peer: Callable[..., Peer], *grid: dict[str, Any]) -> dict[str, Any]:
        return {_label(setting): partial(peer, **setting) for setting in grid}

    def river(make: Callable[..., Any], scaled: bool) -> Callable[..., Peer]:
        return lambda columns, **setting: River(columns, partial(make, **setting), scaled)

    return {
        "Last value": {"": partial(Naive, period=1)},
        "Seasonal naive": settings(Naive, {"period": period}) if period else {},
        "Cogra-block": settings(
            partial(CograBlock, horizon=horizon), *({"lags": lags} for lags in (1, 3, long))
        ),
        "river SNARIMAX": settings(
            river(partial(_snarimax, period=season), scaled=True),
            {"p": 3, "d": 0, "q": 1, "optimizer": "SGD", "rate": 0.003},
            {"p": 3, "d": 1, "q": 1, "optimizer": "SGD", "rate": 0.001},
            {"p": 8, "d": 1, "q": 2, "optimizer": "SGD", "rate": 0.005},
            {"p": 8, "d": 1, "q": 2, "optimizer": "SGD", "rate": 0.0005},
            {"p": 8, "d": 1, "q": 2, "optimizer": "AdaGrad", "rate": 0.05},
        ),
        "river Holt-Winters": settings(river(time_series.HoltWinters, scaled=False), *smoothing),
        "padasip RLS": settings(
            PadasipRLS,
            {"lags": 2, "across": True, "forgetting": 0.99},
            {"lags": 3, "across": True, "forgetting": 0.997},
            {"lags": 6, "across": True, "forgetting": 0.9995},
            {"lags": long, "across": False, "forgetting": 0.9995},
        ),
        "Vowpal Wabbit": settings(
            VowpalWabbit,
            {"lags": 6, "across": True, "options": "-l 0.5"},
            {"lags": long, "across": False, "options": "-l 0.5"},
            {"lags": long, "across": False, "options": "--coin"},
        ),
        "statsmodels rolling VAR": settings(
            RollingVAR,
            {"lags": 1, "rows": 300},
            {"lags": 3, "rows": 500},
            {"lags": 8, "rows": 3000},
            {"lags": max(season + 1, 12), "rows": 3000},
        ),
    }


def _label(setting: dict[str, Any]) -> str:
    return ", ".join(f"{name}={value}" for name, value in setting.items())
