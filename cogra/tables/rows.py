"""Rows of numbers with their time stamps."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import timedelta, timezone
from itertools import pairwise

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from cogra.tables.cells import Ints, Mask

_SUSPECTS = (-99, -99.9, -200, -999, -999.9, -9999, -99999, 9999, 99999)


@dataclass(frozen=True)
class Rows:
    values: NDArray[np.float64]
    lines: Ints
    """Where each row is in the file. Zero for an empty row that fills a gap."""
    wall: Ints
    """The time on the clock, in microseconds. Zero in a table without time."""
    offset: Ints
    """How far that clock is ahead of UTC, where the file says."""

    @property
    def instants(self) -> Ints:
        return self.wall - self.offset

    def __len__(self) -> int:
        return len(self.lines)

    def __getitem__(self, rows: slice | Mask | Ints) -> "Rows":
        return Rows(self.values[rows], self.lines[rows], self.wall[rows], self.offset[rows])

    def suspects(self) -> list[float]:
        """The values that instruments and exports often write where they have none."""
        return list(self.values[np.isin(self.values, _SUSPECTS)].tolist())

    @staticmethod
    def none(width: int) -> "Rows":
        nothing = np.zeros(0, np.int64)
        return Rows(np.zeros((0, width)), nothing, nothing, nothing)

    def with_values(self, values: NDArray[np.float64]) -> "Rows":
        return replace(self, values=values)

    def numbered(self, first: int) -> "Rows":
        """With numbers for stamps."""
        return replace(self, wall=first + np.arange(len(self)))

    @staticmethod
    def join(chunks: Sequence["Rows"]) -> "Rows":
        parts = zip(*((c.values, c.lines, c.wall, c.offset) for c in chunks), strict=True)
        return Rows(*map(np.concatenate, parts))


def in_local_time(frame: pd.DataFrame, offsets: Ints, most: int) -> Iterator[pd.DataFrame]:
    """Parts of at most `most` rows, whose stamps show the local time as well as the instant.

    An index has one zone, and a file names none, so a part also ends where the offset changes.
    """
    changes = np.flatnonzero(offsets[1:] != offsets[:-1]) + 1
    starts = sorted({*range(0, len(frame), max(most, 1)), *changes.tolist()})
    for start, stop in pairwise([*starts, len(frame)]):
        part = frame.iloc[start:stop] if len(starts) > 1 else frame
        if getattr(part.index, "tz", None):
            part = part.tz_convert(timezone(timedelta(microseconds=int(offsets[start]))))
        yield part
