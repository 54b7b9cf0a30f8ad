"""Which columns hold the time, and the stamps that they spell."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
import pyarrow.compute as pc

from cogra.tables import dates
from cogra.tables.cells import Cells, Ints, Mask, Texts, matches
from cogra.tables.dates import DAY, NO_DATE, SECOND
from cogra.tables.numbers import NUMBER, is_marker, normalized, parse_numbers
from cogra.tables.options import Options, TableError, listing, quote

TIME_NAME = re.compile(
    r"(?i:(?:unix|epoch)?[ _]?(?:date|time|date[ _]?time|time[ _]?stamp|epoch|unix|ts|ds"
    r"|year|month|week|day|period|datum|zeit|jahr|fecha)(?:[ _]?(?:\(.*\)|\[.*\]|utc|m?s))?)|t"
)
_DATE_PARTS = ("year|yr", "month|mo|quarter", "day|dy")
_CLOCK_PARTS = ("hour|hr|time|hh", "minute|min", "second|sec")
_HOUR = r"(?:[01]?\d|2[0-4])(?:[.:h]?[0-5]\d.*)?"
_SERIAL_ORIGIN = -25_569 * DAY
# Each way to spell time as one number: the range it is recognized by, and its unit.
_NUMERIC = {
    "serial": (1e4, 8e4, DAY),
    "s": (1e8, 5e9, SECOND),
    "ms": (1e11, 5e12, 1e3),
    "us": (1e14, 5e15, 1),
    "ns": (1e17, 5e18, 1e-3),
    "count": (-1e9, 1e9, SECOND),
}
_MONTH = "(?:0[1-9]|1[0-2])"
_COMPACT = (
    rf"(?:1[6-9]|2[01])\d\d(?:{_MONTH}(?:[0-3]\d)?)?"
    rf"|(?:19|20)\d\d{_MONTH}[0-3]\d[0-2]\d(?:[0-5]\d){{0,2}}"
)


@dataclass(frozen=True)
class TimeColumns:
    """`date` has one column, or year, month and day. `clock` has none, one, or hour and minute."""

    name: str
    date: tuple[int, ...]
    clock: tuple[int, ...] = ()
    spelling: str = "text"
    """"text", a key of `_NUMERIC`, or a `strptime` format. A "count" is no date, but has order."""
    quarters: bool = False
    order: str | None = None

    @property
    def columns(self) -> tuple[int, ...]:
        return self.date + self.clock

    def settled(
        self, chunks: Iterable[Cells], order: str | None, hint: str | None
    ) -> "TimeColumns":
        """With the order of day and month that is given, or that the dates show."""
        if order is None and self.spelling == "text":
            days = ((self._split(chunk.text)[0], chunk.lines) for chunk in chunks)
            order = dates.find_date_order(days, hint)
        return replace(self, order=order)

    def parse(self, cells: Cells) -> tuple[Ints, Ints, Mask]:
        """Each row's time on the clock, that clock's offset from UTC, and whether it gave one."""
        offset, zoned = np.zeros(len(cells), np.int64), np.zeros(len(cells), bool)
        if self.spelling in _NUMERIC:
            wall = _from_numbers(cells.text[:, self.date[0]], self.spelling)
            zoned[:] = self.spelling != "serial"
        elif self.spelling == "text":
            date, clock = self._split(cells.text)
            days = dates.parse_dates(date, self.order or "dmy")
            since_midnight, offset, zoned, valid = dates.parse_times_of_day(clock)
            wall = np.where(valid & (days != NO_DATE), days + since_midnight, NO_DATE)
        else:
            text = pd.Index(_joined(cells.text, self.columns, " ").to_pylist())
            try:
                read = pd.to_datetime(text, format=self.spelling, errors="coerce", utc=True)
            except (ValueError, re.error) as error:
                raise TableError(f"--time-format cannot be used: {error}") from error
            wall = read.as_unit("us").tz_localize(None).to_numpy().view(np.int64)
            zoned[:] = "%z" in self.spelling
        if (wall == NO_DATE).any():
            raise self._error(cells, int((wall == NO_DATE).argmax()))
        return wall, offset, zoned

    def _split(self, text: Texts) -> tuple[Any, Any]:
        date = _joined(text, self.date, "-")
        if self.quarters:
            date = pc.replace_substring_regex(date, r"-(\d)$", r"q\1")
        date, clock = dates.split_stamps(date)
        if not self.clock:
            return date, clock
        clock = pc.replace_substring_regex(_joined(text, self.clock, ":"), r":(\d)\b", r":0\1")
        return date, pc.replace_substring_regex(clock, r"^(\d\d?)(\d\d)$", r"\1:\2")

    def _error(self, cells: Cells, row: int) -> TableError:
        text = " ".join(cells.text[row, list(self.columns)]).strip()
        if not text:
            message = f"{quote(self.name)} is empty; fill it in, or go by row order with --no-time"
        else:
            order = f" in {self.order} order" if self.order else ""
            message = (
                f"{quote(text)} in {quote(self.name)} is not a time stamp{order}; correct it, "
                "or give the spelling with --time-format, such as '%d.%m.%Y %H:%M'"
            )
        return TableError(message, int(cells.lines[row]))


def find_time(
    head: Cells, names: Sequence[str], chosen: Sequence[int] | None, options: Options
) -> TimeColumns | None:
    """Find the time columns from a table's first rows, among `chosen` if the caller chose."""
    free = list(range(len(names))) if chosen is None else list(chosen)
    samples = {column: _sample(head.text[:, column], options.missing) for column in free}
    free = [column for column in free if len(samples[column]) or chosen]

    def mostly(column: int, pattern: str) -> bool:
        return bool(2 * matches(samples[column], pattern).sum() > len(samples[column]))

    def named(patterns: Sequence[str]) -> list[int]:
        """The columns with these names, as far as they go."""
        found = [[c for c in free if re.fullmatch(p, names[c], re.I)] for p in patterns] + [[]]
        return [columns[0] for columns in found[: found.index([])]]

    def found(date: list[int], clock: list[int], spelling: str = "text") -> TimeColumns:
        quarters = len(date) == 2 and names[date[1]].lower() == "quarter"
        name = " ".join(names[column] for column in date + clock)
        return TimeColumns(name, (*date,), (*clock,), options.time_format or spelling, quarters)

    def with_clock(date: list[int]) -> TimeColumns:
        others = [column for column in free if column not in date]
        clock = dates.parse_times_of_day(dates.split_stamps(samples[date[0]])[1])
        if chosen or clock.since_midnight.any():
            return found(date, others if chosen else [])
        for column in by_name:
            if column in others and mostly(column, dates.CLOCK):
                is_named = TIME_NAME.fullmatch(names[column])
                if is_named or _tells_apart(head.text, date, [column]):
                    return found(date, [column])
        parts = [column for column in named(_CLOCK_PARTS) if column in others]
        fits = parts and mostly(parts[0], _HOUR) and _tells_apart(head.text, date, parts)
        return found(date, parts if fits else [])

    if chosen and options.time_format:
        return found(free, [])
    by_name = sorted(free, key=lambda column: not TIME_NAME.fullmatch(names[column]))
    for column in by_name:
        if (
            mostly(column, dates.DATE)
            and not mostly(column, NUMBER)
            and _are_dates(samples[column])
        ):
            return with_clock([column])
    parts = named(_DATE_PARTS)
    if len(parts) > 1 and mostly(parts[0], r"\d{4}"):
        return with_clock(parts) if len(parts) == 3 else found(parts, [])
    for column in free[:1] if chosen else by_name:
        if not (chosen or TIME_NAME.fullmatch(names[column])) or len(names) == 1:
            continue
        if options.time_format or (not chosen and mostly(column, r"\d\d?\.\d{4}") and column == 0):
            return found([column], [])
        if mostly(column, NUMBER):
            spelling = _numeric_spelling(samples[column], names[column], bool(chosen), column)
            if spelling:
                return with_clock([column]) if spelling == "text" else found([column], [], spelling)
        elif chosen or (mostly(column, r".*\d.*") and not mostly(column, dates.CLOCK)):
            return found([column], [])  # parsing it will say what is wrong
    if chosen:
        raise TableError(f"--time: {listing([names[c] for c in chosen])} holds no time stamps")
    return None


def _sample(text: Texts, markers: Sequence[str]) -> Any:
    cells = normalized(text)
    return cells.filter(~is_marker(cells, markers))


def _joined(text: Texts, columns: Sequence[int], between: str) -> Any:
    return pc.binary_join_element_wise(*(normalized(text[:, c]) for c in columns), between)


def _tells_apart(text: Texts, date: list[int], clock: list[int]) -> bool:
    """Whether `clock` separates rows of one date, as a duration or a count called "HR" does not."""
    same_date, same_clock = ((text[1:, c] == text[:-1, c]).all(axis=1) for c in (date, clock))
    return len(text) == 1 or bool((same_date & ~same_clock).sum() > 0.8 * same_date.sum())


def _are_dates(sample: Any) -> bool:
    days = dates.split_stamps(sample)[0]
    read = (dates.parse_dates(days, order) != NO_DATE for order in ("dmy", "mdy", "ymd"))
    return any(valid.mean() >= 0.5 for valid in read)


def _numeric_spelling(sample: Any, name: str, chosen: bool, column: int) -> str | None:
    values = _numbers(np.array(sample.to_pylist(), dtype=object))
    values = values[~np.isnan(values)]
    counts = bool(re.match("t$|time(?!.?stamp)|zeit|period", name, re.I))
    years = matches(sample, r"\d{4}").all()
    if matches(sample, _COMPACT).mean() > 0.9 and not (years and counts):
        return "text"
    for spelling, (least, most, _) in _NUMERIC.items():
        if len(values) and least <= values.min() and values.max() < most:
            if spelling == "serial" and counts and not chosen:
                continue
            # A column of durations may be called "time" too, but does not keep rising.
            rising = len(set(np.sign(np.diff(values)))) <= 1 and (column == 0 or len(values) > 9)
            steady = rising and len(set(values)) == len(values)
            return spelling if spelling != "count" or chosen or steady else None
    return None


def _numbers(text: Texts) -> Any:
    point, comma = (parse_numbers(text, decimal, ())[0] for decimal in ".,")
    return np.where(np.isnan(point), comma, point)


def _from_numbers(text: Texts, spelling: str) -> Ints:
    ticks = _numbers(text) * _NUMERIC[spelling][2]
    if spelling == "serial":  # a fraction of a day rarely has the digits for more than seconds
        ticks = np.round(ticks / SECOND) * SECOND + _SERIAL_ORIGIN
    valid = np.abs(ticks) < 9e15
    return np.where(valid, np.round(np.where(valid, ticks, 0)).astype(np.int64), NO_DATE)
