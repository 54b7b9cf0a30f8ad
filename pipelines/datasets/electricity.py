"""A pool of simple forecasts of an electricity load, to be combined."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from cogra.checks import check_choice

from .base import Dataset, Examples
from .ett import COLUMNS, ETT

_DAY, _WEEK = 24, 168


@dataclass(frozen=True)
class Electricity(Dataset):
    """The features are 24 forecasts of an ETT column's next hour, from the ninth day on."""

    name: str = "ETTh1"
    column: str = "HUFL"

    def __post_init__(self) -> None:
        ETT(self.name)
        check_choice("column", self.column, COLUMNS)

    @property
    def label(self) -> str:
        return f"{self.name} {self.column}"

    def files(self) -> list[Path]:
        return ETT(self.name).files()

    def load(self, seed: int = 0) -> Examples:
        load = pd.Series(ETT(self.name).load().rows[:, COLUMNS.index(self.column)])
        first = _WEEK + _DAY
        pool = forecast_pool(load).to_numpy()[first:]
        return Examples(pool.copy(order="C"), np.array(load[first:], dtype=float))


def forecast_pool(load: "pd.Series[float]") -> pd.DataFrame:
    """Row t holds forecasts of `load[t]` that use earlier rows only."""
    last, change = load.shift(1), load.diff()

    def at_this_hour(values: "pd.Series[float]", days: int) -> "pd.Series[float]":
        hours = values.shift(_DAY).groupby(values.index % _DAY)
        return hours.transform(lambda hour: hour.rolling(days, min_periods=1).mean())

    pool = {f"{lag} hours ago": load.shift(lag) for lag in (1, 2, _DAY, 2 * _DAY, _WEEK)}
    pool |= {f"mean of {n} hours": last.rolling(n).mean() for n in (3, 6, _DAY, _WEEK)}
    pool |= {f"smoothed at {rate}": last.ewm(alpha=rate).mean() for rate in (0.8, 0.5, 0.2, 0.05)}
    pool |= {f"this hour over {n} days": at_this_hour(load, n) for n in (3, 7, 28)}
    pool |= {f"usual change of {n} days": last + at_this_hour(change, n) for n in (1, 3, 7, 28)}
    pool |= {f"{share} of the trend": last + share * change.shift(1) for share in (0.5, 1.0)}
    pool["last week's change"] = last + change.shift(_WEEK)
    pool["median of 5 hours"] = last.rolling(5).median()
    return pd.DataFrame(pool)
