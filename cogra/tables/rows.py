"""Rows of numbers with their time stamps."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from cogra.tables.cells import Ints, Mask


@dataclass(frozen=True)
class Rows:
    values: NDArray[np.float64]
    lines: Ints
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

    def with_values(self, values: NDArray[np.float64]) -> "Rows":
        return replace(self, values=values)

    @staticmethod
    def join(chunks: Sequence["Rows"]) -> "Rows":
        parts = zip(*((c.values, c.lines, c.wall, c.offset) for c in chunks), strict=True)
        return Rows(*map(np.concatenate, parts))
