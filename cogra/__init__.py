"""Forecast data streams whose behaviour drifts, with no learning rate to tune."""

import importlib
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from cogra import optim
    from cogra.auto import AutoForecaster
    from cogra.checkpoint import load
    from cogra.errors import CheckpointError, DivergenceError
    from cogra.evaluation import BacktestResult, backtest
    from cogra.forecaster import Forecaster
    from cogra.hindsight import best_weights, regret
    from cogra.linear import LinearModel
    from cogra.smt import SMT
    from cogra.var import VAR

__all__ = [
    "SMT",
    "VAR",
    "AutoForecaster",
    "BacktestResult",
    "CheckpointError",
    "DivergenceError",
    "Forecaster",
    "LinearModel",
    "backtest",
    "best_weights",
    "load",
    "optim",
    "regret",
]

# Names load on first use, so that `cogra --help` does not wait for NumPy and Numba.
_HOMES = {
    "AutoForecaster": "auto",
    "BacktestResult": "evaluation",
    "CheckpointError": "errors",
    "DivergenceError": "errors",
    "Forecaster": "forecaster",
    "LinearModel": "linear",
    "SMT": "smt",
    "VAR": "var",
    "backtest": "evaluation",
    "best_weights": "hindsight",
    "load": "checkpoint",
    "regret": "hindsight",
}

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        if name == "optim":
            return importlib.import_module("cogra.optim")
        if name == "__version__":
            return importlib.import_module("importlib.metadata").version("cogra")
        if name not in _HOMES:
            raise AttributeError(f"module 'cogra' has no attribute {name!r}")
        globals()[name] = getattr(importlib.import_module(f"cogra.{_HOMES[name]}"), name)
        return globals()[name]


def __dir__() -> list[str]:
    return __all__
