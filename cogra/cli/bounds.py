"""`--bounds`: from its text to the bounds of a file's columns."""

import re
from collections.abc import Hashable

from cogra.forecasting.auto.settings import Bounds, Range, check_bounds
from cogra.tables.header import find_columns
from cogra.tables.layout import Layout
from cogra.tables.options import TableError, listing, quote

# A name may hold commas, colons and equals signs, so it ends only where a range follows.
_ENTRY = re.compile(r"(?:(?P<names>.+?)=)??(?P<low>[^,:=]*):(?P<high>[^,:=]*)(?:,(?!$)|$)")

Stated = list[tuple[str | None, Range]]
"""Ranges, each with the columns that it is for, or with None if it is for all others."""


def parse_bounds(texts: list[str] | None) -> Stated:
    stated: Stated = []
    for text in texts or ():
        start = 0
        while start < len(text) or not start:
            entry = _ENTRY.match(text, start)
            if entry is None:
                raise _misspelled(text)
            try:
                low, high = (float(end) if end.strip() else None for end in entry.groups()[1:])
                check_bounds((low, high))
            except ValueError:
                raise _misspelled(text) from None
            stated.append((entry["names"], (low, high)))
            start = entry.end()
    if sum(names is None for names, _ in stated) > 1:
        raise ValueError("--bounds has two ranges for all columns; name their columns: NAME=0:100")
    return stated


def bounds_for(stated: Stated, layout: Layout) -> Bounds:
    """What `AutoForecaster` takes as `bounds`, under the file's spelling of each name."""
    general = next((ends for names, ends in stated if names is None), None)
    header, own = layout.all_names, dict[Hashable, Range]()
    for names, ends in stated:
        for column in find_columns("--bounds", [] if names is None else [names], header):
            name = header[column]
            if name not in layout.targets:
                raise TableError(
                    f"--bounds: {quote(name)} is not forecast, only {listing(layout.targets)}"
                )
            if own.setdefault(name, ends) != ends:
                raise ValueError(f"--bounds has two ranges for {quote(name)}")
    if own and general:
        return {name: own.get(name, general) for name in layout.targets}
    return own or general


def _misspelled(text: str) -> ValueError:
    return ValueError(
        "--bounds takes LOW:HIGH with the lower number first, such as 0:100, 0: or "
        f"load=0:,share=0:100, not {quote(text)}"
    )
