"""Rows of many series that arrive one at a time."""

import itertools
from collections.abc import Callable, Iterator

from cogra.tables.cells import Cells
from cogra.tables.feed import Feed
from cogra.tables.notes import Notes
from cogra.tables.options import NotANumberError, TableError
from cogra.tables.rows import Rows
from cogra.tables.series import Id, SeriesParser


class LiveLongTable:
    """Iterate for runs of rows in which no id comes twice.

    The series of a row with a value that is no number is passed to `on_fault`.
    """

    def __init__(self, feed: Feed, on_fault: Callable[[Id], object]) -> None:
        self._feed, self._on_fault = feed, on_fault
        self._parser = SeriesParser(feed.layout)
        parsed = feed.parsed(self._parse, self._blame)
        first = list(itertools.islice(parsed, 1))  # it shows the kind of stamps
        self._parsed = itertools.chain(first, parsed)

    def __iter__(self) -> Iterator[tuple[list[Id], Rows]]:
        for ids, rows in self._parsed:
            start, run = 0, dict[Id, None]()
            for row, key in enumerate(ids):
                if key in run:
                    yield list(run), rows[start:row]
                    start, run = row, {}
                run[key] = None
            yield list(run), rows[start:]

    def _parse(self, cells: Cells, notes: Notes) -> tuple[list[Id], Rows]:
        layout = self._parser.layout = self._feed.layout
        long = self._parser.parse(cells, self._parser.number(cells, notes), notes, Notes())
        return list(map(tuple, cells.text[:, layout.id_columns])), long.rows

    def _blame(self, cells: Cells, error: TableError) -> None:
        if isinstance(error, NotANumberError):
            self._on_fault(tuple(cells.text[0, self._feed.layout.id_columns]))
