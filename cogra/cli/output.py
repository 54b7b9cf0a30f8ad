"""Forecasts as CSV."""

import csv
import io
import math
from typing import Any

from cogra.tables.layout import Layout
from cogra.tables.summary import spell_stamps
from cogra.tables.timeline import Grid, Position

_SUFFIXES = ("", "_lower", "_upper")


def header_csv(layout: Layout, targets: list[str], intervals: bool) -> str:
    names = [layout.time.name] if layout.time else []
    names += [name + suffix for name in targets for suffix in _SUFFIXES[: 3 if intervals else 1]]
    line = io.StringIO()
    # A spreadsheet would run a name that starts like a formula.
    csv.writer(line, lineterminator="\n").writerow(
        "'" + name if name.startswith(("=", "+", "-", "@")) else name for name in names
    )
    return line.getvalue()


def rows_csv(stamps: list[str] | None, tables: list[Any]) -> str:
    """`tables` has the forecasts, and perhaps their bounds, which go beside each forecast."""
    lines = []
    for step, rows in enumerate(zip(*(table.tolist() for table in tables), strict=True)):
        cells = [_number(value) for values in zip(*rows, strict=True) for value in values]
        lines.append(",".join(cells if stamps is None else [stamps[step], *cells]) + "\n")
    return "".join(lines)


def next_stamps(layout: Layout, grid: Grid, position: Position, steps: int) -> list[str] | None:
    """The forecasts' stamps: None without a time column, and empty while its step is unknown."""
    if layout.time is None:
        return None
    if grid.step is None:
        return [""] * steps
    return spell_stamps(grid.after(position, steps), position.offset, layout, grid)


def _number(value: float) -> str:
    """Ten digits, and more where a large level would hide the changes."""
    digits = 10 if abs(value) < 1e6 else min(17, int(math.log10(abs(value))) + 5)
    return f"{value + 0.0:.{digits}g}"
