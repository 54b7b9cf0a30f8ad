"""The default forecaster."""

from typing import Any

import numpy as np
import pandas as pd

from cogra.checks import LARGEST_SQUARABLE
from cogra.compiled.jit import Floats, without_dispatch
from cogra.data.columns import Columns
from cogra.data.holidays import check_holidays
from cogra.forecasting.auto import engine
from cogra.forecasting.auto.grouping import GROUP_SIZE, GROUPING_ROW, fill_groups
from cogra.forecasting.auto.mixing import read_weights
from cogra.forecasting.auto.seasons import latest_changes
from cogra.forecasting.auto.settings import (
    Bounds,
    Period,
    bound_arrays,
    check_bounds,
    check_period,
    period_list,
    stored_bounds,
)
from cogra.forecasting.auto.state import MEMBERS, new_state
from cogra.forecasting.auto.stored import entries
from cogra.forecasting.drift import read_drift
from cogra.forecasting.forecaster import Forecaster, Transcript
from cogra.forecasting.intervals import (
    calibration_entries,
    new_calibration,
    score_weights,
    write_quantiles,
)

_NO_WEIGHTS = np.zeros(0)


class AutoForecaster(Forecaster):
    """Forecast with a pool of learners that forget at different speeds, mixed online.

    There is nothing to tune, and no need to scale the data. Seasonal periods are found as rows
    arrive. The pool holds the last value, seasonal profiles, a mean that SMT tracks, and recursive
    least squares on each column's own past and on its neighbours'. ML-Poly weighs them.

    Parameters
    ----------
    horizon
        The most steps ahead that it learns and can forecast.
    period
        A season's length in rows, whole or not, or a list of up to 8. Each is used from its second
        cycle, and the search for others goes on.
    bounds
        `(low, high)` for every column, or a dict of those by column name, or by position if the
        columns have no names. A side that is None is learned, and an infinite one is lifted.
    holidays
        A country or region whose public holidays matter, such as "US" or "DE-BY".

    References
    ----------
    Gaillard, Stoltz and van Erven (2014). A second-order bound with excess losses. COLT.

    Examples
    --------
    >>> model = AutoForecaster(horizon=4)
    >>> model.learn_many(np.tile([10.0, 30.0, 20.0, 50.0], 25))
    >>> model.forecast().round().ravel()
    array([10., 30., 20., 50.])
    >>> model.periods
    [(4,)]
    """

    _kind = "AutoForecaster"
    _largest_value = LARGEST_SQUARABLE  # it only squares its inputs

    def __init__(
        self,
        horizon: int = 1,
        *,
        period: Any = None,
        bounds: Any = None,
        holidays: str | None = None,
    ) -> None:
        super().__init__(horizon)
        self._period = check_period(period)
        self._bounds = check_bounds(bounds)
        self._holidays = None if holidays is None else check_holidays(holidays)

    @property
    def period(self) -> Period:
        """The hint, if one was given."""
        return check_period(self._period)  # a copy

    @property
    def bounds(self) -> Bounds:
        """The bounds that were given, if any."""
        return check_bounds(self._bounds)  # a copy

    @property
    def holidays(self) -> str | None:
        """The country or region whose holidays it follows, if any."""
        return self._holidays

    @property
    def periods(self) -> Any:
        """For each column, the periods in use: a list of tuples, or a dict by column name."""
        self._require_rows("period")
        pairs = self._parts.history.seasons.calendars[["short", "long"]].tolist()
        periods = [tuple(period for period in pair if period) for pair in pairs]
        return periods if self.columns is None else dict(zip(self.columns, periods, strict=True))

    @property
    def weights(self) -> pd.DataFrame:
        """The members' weights, with a row for each column of the data. Each row sums to 1."""
        weights = np.empty((self._require_rows("weight").width, len(MEMBERS)))
        read_weights(self._parts.mixer, weights)
        return pd.DataFrame(weights, index=self.columns and list(self.columns), columns=MEMBERS)

    def _begin(self, columns: Columns, exog_columns: Columns) -> None:
        self._stated_bounds = bound_arrays(self._bounds, columns.names, columns.width)
        super()._begin(columns, exog_columns)

    def _start(self, width: int, exog_width: int) -> None:
        period = round(min(period_list(self._period), default=0))
        self._parts = new_state(width, exog_width, self._horizon, period)
        self._calibration = new_calibration(self._horizon, width)

    def _learn(self, rows: Floats, exog: Floats, transcript: Transcript) -> bool:
        due = GROUPING_ROW - self.rows_seen
        if rows.shape[1] > GROUP_SIZE and 0 < due <= len(rows):
            self._run(rows[:due], exog, transcript)
            changes = latest_changes(self._parts.history.seasons, GROUPING_ROW)
            for member in self._parts.direct:
                if member.design.across:
                    fill_groups(member.groups, changes)
            self._run(rows[due:], exog[due:], transcript.after(due))
        else:
            self._run(rows, exog, transcript)
        return True

    def _run(self, rows: Floats, exog: Floats, transcript: Transcript) -> None:
        weights = score_weights(transcript.scores[1]) if len(transcript.bands) else _NO_WEIGHTS
        arguments = self._parts, self._calibration, self._counter, rows, exog, transcript, weights
        without_dispatch(engine.learn_rows, *arguments)(*arguments)

    def _predict(self, exog: Floats, out: Floats) -> bool:
        parts, slot = self._parts, self.rows_seen % self._horizon
        engine.predict(
            parts.forecasts, parts.recursive, parts.exogenous, slot, exog, parts.scratch.paths, out
        )
        return bool(np.isfinite(out).all())

    def _quantiles(self, scores: Floats, exog: Floats, out: Floats) -> bool:
        centre = np.empty(out.shape[1:])
        sound = self._predict(exog, centre)
        write_quantiles(self._calibration, self.rows_seen, scores, centre, out)
        return sound

    def _drift(self) -> Floats:
        drift = np.empty(len(self._parts.history.readings))
        read_drift(self._parts.drift, drift)
        return drift

    def _config(self) -> dict[str, Any]:
        optional = {"bounds": stored_bounds(self._bounds), "holidays": self._holidays}
        given = {name: value for name, value in optional.items() if value is not None}
        return {"horizon": self._horizon, "period": self.period} | given

    def _arrays(self) -> dict[str, Any]:
        return entries(self._parts) | calibration_entries(self._calibration)
