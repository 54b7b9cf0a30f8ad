"""A backtest's intervals at further levels, where `cogra.backtest` gives those of one."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from cogra.compiled.jit import Floats
from cogra.forecasting.auto.model import AutoForecaster
from cogra.forecasting.exchange import NO_TRANSCRIPT, Transcript
from cogra.forecasting.forecaster import Forecaster
from cogra.forecasting.levels import interval_scores

LEVELS = (0.5, 0.8, 0.9, 0.95)


class Twins:
    """Untrained copies of a model, which learn the same rows as it does."""

    def __init__(self, model: Forecaster, levels: list[float]) -> None:
        # A VAR's loop writes one interval, and an AutoForecaster's any number of them.
        groups = [levels] if isinstance(model, AutoForecaster) else [[level] for level in levels]
        self._twins = [(model._unlearned(), group) for group in groups if group]

    def intervals(
        self, rows: pd.DataFrame, exog: pd.DataFrame | None
    ) -> Iterator[tuple[float, Floats, Floats]]:
        """Learn `rows`, and yield each level with its lower and upper ends before each row."""
        for twin, levels in self._twins:
            count, shape = len(rows), (twin.horizon, rows.shape[1])
            scores = np.concatenate([interval_scores(level) for level in levels])
            means, bands = np.empty((count, *shape)), np.empty((count, len(scores), *shape))
            batch = twin._prepare(rows, exog, ahead=twin.horizon - 1)
            twin._accept(batch, Transcript(means, bands, NO_TRANSCRIPT.signals, scores))
            for i, level in enumerate(levels):
                yield level, bands[:, 2 * i], bands[:, 2 * i + 1]
