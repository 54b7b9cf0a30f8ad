"""A long table's time column, as whole numbers that sort as it does."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from cogra.compiled.jit import Ints
from cogra.data.clock import zone_name
from cogra.data.schedule import LONGEST_GAP, index_of, microseconds

UNKNOWN = pd.NaT.value


class Axis(NamedTuple):
    """Stamps count microseconds, periods their ordinals, and plain numbers themselves."""

    kind: str = "whole numbers"
    detail: str | None = None
    """The stamps' zone, or the periods' frequency."""
    unit: Any = "us"

    @property
    def is_dated(self) -> bool:
        return self.kind != Axis().kind

    def labels(self, times: Ints) -> pd.Index:
        if not self.is_dated:
            return pd.Index(times)
        if self.kind == "periods":
            return pd.PeriodIndex.from_ordinals(times, freq=str(self.detail))
        index = index_of(times)
        return index.tz_localize("UTC").tz_convert(self.detail) if self.detail else index

    def column(self, times: Ints) -> pd.Index:
        """`labels`, in the unit that the caller's stamps have."""
        index = self.labels(times)
        return index.as_unit(self.unit) if isinstance(index, pd.DatetimeIndex) else index

    def spell(self, time: Any) -> str:
        return str(self.labels(np.array([time]))[0])


def read_times(column: pd.Series, known: Axis | None) -> tuple[Ints, Axis]:
    """A time that is missing is `UNKNOWN`."""
    index = _as_index(column)
    if isinstance(index, pd.PeriodIndex):
        axis = Axis("periods", index.freqstr)
    elif isinstance(index, pd.DatetimeIndex):
        zone = zone_name(pd.Timestamp(0, tz=index.tz))
        axis = Axis("stamps with a zone" if zone else "stamps without a zone", zone, index.unit)
    else:
        axis = Axis()
    if known and (known.kind != axis.kind or (axis.kind == "periods" and known != axis)):
        before, now = (f"{a.kind} {a.detail or ''}".strip() for a in (known, axis))
        raise ValueError(f"the time column {column.name!r} had {before}, and now has {now}")
    return integers(index), known or axis


def integers(index: Any) -> Ints:
    if isinstance(index, pd.DatetimeIndex):
        return microseconds(index)
    if isinstance(index, pd.PeriodIndex):
        return np.asarray(index.asi8)
    return np.asarray(index.to_numpy(np.int64, na_value=UNKNOWN))


def _as_index(column: pd.Series) -> pd.Index:
    if isinstance(column.dtype, pd.CategoricalDtype):
        column = pd.Series(np.asarray(column), name=column.name)
    column = column.infer_objects()
    try:
        if isinstance(column.dtype, pd.PeriodDtype):
            return pd.PeriodIndex(column)
        if column.dtype.kind in "iuf":
            return pd.Index(column.astype("Int64"))
        return pd.DatetimeIndex(pd.to_datetime(column, format="ISO8601"))
    except (TypeError, ValueError, OverflowError) as error:
        raise ValueError(
            f"the time column {column.name!r} must hold time stamps in one zone, periods, ISO "
            f"dates or whole numbers; convert it with pandas.to_datetime ({error})".split("\n")[0]
        ) from None


def count_rows(times: Ints, last: int, step: int) -> tuple[Ints, int]:
    """Each whole number's row after that of `last`, gaps included, and the step after them.

    The step is the least distance so far, and 0 until there is one.
    """
    distances = np.diff(times, prepend=times[0] if last == UNKNOWN else last)
    unknown = np.iinfo(np.int64).max
    steps = np.minimum.accumulate(np.where(distances > 0, distances, unknown))
    steps = np.minimum(steps, step or unknown)
    rows = np.rint(distances / steps).astype(np.int64)
    rows[(rows < 1) | (rows > LONGEST_GAP + 1)] = 1
    return rows.cumsum() - 1, int(steps[-1] % unknown)
