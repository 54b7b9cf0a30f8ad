"""Forecasts as CSV."""

import csv
import io
import math
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

import cogra
from cogra.cli.console import say
from cogra.data.clock import as_integers
from cogra.tables.layout import Layout
from cogra.tables.summary import spell_stamps
from cogra.tables.timeline import Grid, Position


class Spread(NamedTuple):
    """What is written after each forecast: the ends of an interval, and then quantiles."""

    level: float | None
    quantiles: list[float]

    @property
    def suffixes(self) -> list[str]:
        ends = [] if self.level is None else ["_lower", "_upper"]
        return ends + [f"_q{np.format_float_positional(level)}" for level in self.quantiles]


def header_csv(layout: Layout, targets: list[str], spread: Spread) -> str:
    """The input's own names stay. One that is made from them yields to those, and gets a number."""
    names = [layout.time.name] if layout.time else []
    taken, suffixes = {*names, *targets}, spread.suffixes
    for target in targets:
        names.append(target)
        for wanted in (target + suffix for suffix in suffixes):
            names.append(_claim(wanted, taken))
            if names[-1] != wanted:
                say(f"the name {wanted!r} is taken, so {target!r} gets {names[-1]!r}")
    line = io.StringIO()
    # A spreadsheet would run a name that starts like a formula.
    csv.writer(line, lineterminator="\n").writerow(
        _claim("'" + name, taken) if name.startswith(("=", "+", "-", "@")) else name
        for name in names
    )
    return line.getvalue()


def rows_csv(stamps: list[str] | None, tables: list[Any]) -> str:
    """`tables` has the forecasts, and then their `Spread`, which goes beside each forecast."""
    lines = []
    for step, rows in enumerate(zip(*(table.tolist() for table in tables), strict=True)):
        cells = [_number(value) for values in zip(*rows, strict=True) for value in values]
        lines.append(",".join(cells if stamps is None else [stamps[step], *cells]) + "\n")
    return "".join(lines)


def keeps_calendar(model: object, layout: Layout) -> bool:
    """Whether the model finds the gaps itself, and so knows best which times it forecasts."""
    return layout.is_dated and not isinstance(model, cogra.VAR)


def next_stamps(
    model: "cogra.Forecaster", layout: Layout, grid: Grid, position: Position, steps: int
) -> list[str] | None:
    """The forecasts' stamps: None without a time column, and empty while its step is unknown."""
    if layout.time is None:
        return None
    if not keeps_calendar(model, layout):
        wall = grid.after(position, steps) if grid.step else None
    else:
        index = model._clock.upcoming(model.rows_seen, steps)
        wall = None if isinstance(index, pd.RangeIndex) else as_integers(index)[1] + position.offset
    return [""] * steps if wall is None else spell_stamps(wall, position.offset, layout, grid)


def _claim(wanted: str, taken: set[str]) -> str:
    name, number = wanted, 1
    while name in taken:
        number += 1
        name = f"{wanted}_{number}"
    taken.add(name)
    return name


def _number(value: float) -> str:
    """Ten digits, and more where a large level would hide the changes."""
    if math.isnan(value):
        return ""
    digits = 10 if abs(value) < 1e6 else min(17, int(math.log10(abs(value))) + 5)
    return f"{value + 0.0:.{digits}g}"
