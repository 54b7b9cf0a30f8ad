"""Find the step of a run of time stamps, and continue it."""

import numpy as np
import pandas as pd
from pandas.tseries import offsets
from pandas.tseries.frequencies import to_offset

_DAY = pd.Timedelta(days=1)
_ROUND_UNITS = [pd.Timedelta(1, unit) for unit in ("D", "h", "min", "s", "ms", "us")]


def infer_step(stamps: pd.DatetimeIndex) -> offsets.BaseOffset | None:
    """Return the usual step between `stamps`, or None if fewer than two of them differ.

    Gaps, jitter and daylight-saving changes do not disturb it.

    >>> infer_step(pd.to_datetime(["2024-01-31", "2024-02-29", "2024-03-31", "2024-06-30"]))
    <MonthEnd>
    """
    stamps = stamps.dropna().unique().sort_values()
    if len(stamps) < 2:
        return None
    distance = _usual_distance(stamps)
    days = stamps.tz_localize(None).normalize().unique()
    # Daily stamps lie 23 hours apart when the clocks go forward.
    if distance < _DAY - pd.Timedelta(hours=1) or len(days) < 2:
        return to_offset(distance)
    if distance < 7 * _DAY and pd.Timedelta(hours=1) < distance % _DAY < pd.Timedelta(hours=23):
        return to_offset(distance)
    return _month_step(days) or _day_step(days)


def following(last: pd.Timestamp, step: offsets.BaseOffset, count: int) -> pd.DatetimeIndex:
    """Return the `count` stamps after `last`.

    Steps of a day or more keep the time on the clock through a daylight-saving change.

    >>> list(following(pd.Timestamp("2024-03-01"), offsets.BusinessDay(), 2).strftime("%a %d"))
    ['Mon 04', 'Tue 05']
    """
    if is_elapsed_time(step):
        return pd.date_range(last, periods=count + 1, freq=step)[1:]
    clock = [last.tz_localize(None)]
    for _ in range(count):
        clock.append(clock[-1] + step)
    return pd.DatetimeIndex(clock)[1:].tz_localize(
        last.tz, ambiguous=np.ones(count, dtype=bool), nonexistent="shift_forward"
    )


def is_elapsed_time(step: offsets.BaseOffset) -> bool:
    """Tell a fixed length of time from a step through the calendar."""
    return isinstance(step, offsets.Tick) and not isinstance(step, offsets.Day)


def _usual_distance(stamps: pd.DatetimeIndex) -> pd.Timedelta:
    distances = pd.Series(stamps[1:] - stamps[:-1])
    commonest = pd.Timedelta(distances.mode().iloc[0])
    median = pd.Timedelta(distances.quantile(0.5, interpolation="lower"))
    on_grid = (distances % commonest == pd.Timedelta(0)).mean() >= 0.75
    usual = commonest if on_grid and (distances == commonest).mean() >= 0.25 else median
    if (distances == usual).mean() > 0.75:
        return usual
    # A logger that jitters around a round interval means that interval.
    rounded = (usual.round(to_offset(unit)) for unit in _ROUND_UNITS)
    return next((near for near in rounded if abs(near - usual) <= usual / 25), usual)


def _commonest(counts: "np.ndarray | pd.Index") -> int:
    return int(pd.Series(counts).mode().iloc[0])


def _month_step(days: pd.DatetimeIndex) -> offsets.BaseOffset | None:
    months = np.diff(days.year * 12 + days.month)
    if len(days) >= 4 and (months == 0).any():
        halves = (offsets.SemiMonthBegin(), offsets.SemiMonthBegin(day_of_month=16))
        return next(
            (
                half
                for half in (*halves, offsets.SemiMonthEnd())
                if all(map(half.is_on_offset, days))
            ),
            None,
        )
    if (months == 0).any() or _commonest((days[1:] - days[:-1]).days) < 26:
        return None
    count = _commonest(months)
    if days.is_month_start.all():
        return offsets.MonthBegin(count)
    if days.is_month_end.all():
        return offsets.MonthEnd(count)
    day = int(days.day.max())
    if (days.day == np.minimum(day, days.days_in_month)).all():
        return offsets.DateOffset(months=count, day=day)
    for business in (offsets.BusinessMonthEnd, offsets.BusinessMonthBegin):
        # Holidays move a few of them.
        if np.mean([business().is_on_offset(day) for day in days]) >= 0.75:
            return business(count)
    if len(set((days[1:] - days[:-1]).days)) == 1 or _commonest((days[1:] - days[:-1]).days) == 28:
        return None
    return offsets.DateOffset(months=count, day=_commonest(days.day))


def _day_step(days: pd.DatetimeIndex) -> offsets.BaseOffset:
    count = _commonest((days[1:] - days[:-1]).days)
    weekdays = set(days.dayofweek)
    span = (days[-1] - days[0]).days
    if count > 1 or len(weekdays) == 7:
        return offsets.Day(count)
    if weekdays <= {0, 1, 2, 3, 4} and days[0].dayofweek + span >= 7:
        return offsets.BusinessDay()
    if span >= 21:
        return offsets.CustomBusinessDay(weekmask="".join("01"[i in weekdays] for i in range(7)))
    return offsets.Day()
