"""A series' backtest, as a few scores for each of its columns."""

import math
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from cogra.compiled.jit import Floats, Ints
from cogra.data.clock import as_integers
from cogra.errors import DivergenceError
from cogra.forecasting.exchange import NO_TRANSCRIPT, Transcript
from cogra.forecasting.forecaster import Forecaster
from cogra.forecasting.naive import grid_of, naive_forecasts

SCORES = ("scored", "mse", "mae", "bias", "size", "naive_mse", "naive_period", "coverage")
_UNSCORED_SHARE = 0.2


class Exam(NamedTuple):
    steps: int
    warmup: int | None
    scores: Floats
    """The standard normal scores of an interval's ends, or none."""


class Marker:
    """For series of `count` rows with these stamps, one after another."""

    def __init__(self, exam: Exam, model: Forecaster, stamps: pd.Index | None, count: int) -> None:
        shape = exam.steps, len(model.columns or ())
        bands = np.empty((count, 2, *shape)) if len(exam.scores) else NO_TRANSCRIPT.bands
        self.transcript = Transcript(
            np.empty((count, *shape)), bands, NO_TRANSCRIPT.signals, exam.scores
        )
        warmup = math.ceil(_UNSCORED_SHARE * count) if exam.warmup is None else exam.warmup
        self._origins = np.arange(min(max(warmup, 1), count), count - exam.steps + 1)
        self._steps = exam.steps
        wall = None if stamps is None else as_integers(stamps)[0]
        grid, seasons = grid_of(wall, count)
        hints = {round(hint) for hint in np.ravel(getattr(model, "period", None) or ())}
        self._rivals = [(grid, period) for period in sorted({1, *seasons, *hints})]
        self._rivals += [(np.arange(count), hint) for hint in hints]  # closed times are no rows

    def with_unknown_future(self, exog: Floats) -> Floats:
        return np.vstack((exog, np.full((self._steps - 1, exog.shape[1]), np.nan)))

    def mark(self, values: Floats, positions: Ints | None) -> Floats:
        """(columns, SCORES). A cell counts if its column had a value before it was forecast.

        It does not if absent rows, which `positions` show, put it beyond the steps forecast.
        """
        origins, (forecasts, bands, _, _) = self._origins, self.transcript
        naive = [naive_forecasts(values, grid, origins, self._steps, p) for grid, p in self._rivals]
        rows = origins[:, None] + np.arange(self._steps)
        targets = values[rows]
        scored = ~np.isnan(targets - naive[0])
        if positions is not None:
            scored &= (positions[rows] - positions[origins, None] < self._steps)[..., None]
        count = scored.sum(axis=(0, 1))

        def mean(cells: Any) -> Any:
            return np.where(scored, cells, 0.0).sum(axis=(0, 1)) / count

        with np.errstate(all="ignore"):
            errors = forecasts[origins] - targets
            mse = mean(errors**2)
            if not np.isfinite(mse[count > 0]).all():
                raise DivergenceError("its model diverged, and the forecasts overflow")
            rivals = np.array([mean((forecast - targets) ** 2) for forecast in naive])
            best = np.nan_to_num(rivals).argmin(axis=0)
            coverage = np.full(len(count), np.nan)
            if len(bands):
                coverage = mean((bands[origins, 0] <= targets) & (targets <= bands[origins, 1]))
            own = mse, mean(abs(errors)), mean(errors), mean(abs(targets))
            rival = rivals.min(axis=0), np.take([period for _, period in self._rivals], best)
            return np.column_stack((count, *own, *rival, coverage))
