"""Rows of many series that arrive one at a time."""

import itertools
from collections.abc import Callable, Iterable, Iterator

import numpy as np

from cogra.tables.body import Body
from cogra.tables.cells import Cells, Ints
from cogra.tables.layout import Hints, Layout
from cogra.tables.notes import Notes
from cogra.tables.options import Options, TableError
from cogra.tables.rows import Rows
from cogra.tables.series import Id, SeriesParser
from cogra.tables.text import Text


class LiveLongTable:
    """Waits for the first row of data. Iterate for runs of rows in which no id comes twice.

    A row with a cell that cannot be read is left out, and passed to `on_fault`.
    """

    def __init__(
        self,
        blocks: Iterable[bytes],
        options: Options,
        hints: Hints,
        growing: bool,
        on_fault: Callable[[Id, str], object],
    ) -> None:
        self.text, self._on_fault = Text(blocks, options, live=True, growing=growing), on_fault
        self.notes = Notes()
        chunks = iter(self.text)
        start = list(itertools.islice(chunks, 1))
        self._body = body = Body(start, options)
        head = body.data_in(start[0])
        self.layout = Layout([head], body.header, options, hints, self.text.separator, live=True)
        self._parser = SeriesParser(self.layout)
        rest = itertools.chain([head], map(body.data_in, chunks))
        self._parsed = itertools.chain.from_iterable(map(self._parse, rest))
        self._first = list(itertools.islice(self._parsed, 1))  # it shows the kind of stamps

    def phrases(self) -> list[str]:
        """What has been noticed so far."""
        return self.notes.phrases() + [f"left out {p}" for p in self._body.left_out.phrases()]

    def __iter__(self) -> Iterator[tuple[list[Id], Rows]]:
        for ids, rows in itertools.chain(self._first, self._parsed):
            start, run = 0, dict[Id, None]()
            for row, key in enumerate(ids):
                if key in run:
                    yield list(run), rows[start:row]
                    start, run = row, {}
                run[key] = None
            yield list(run), rows[start:]

    def _parse(self, cells: Cells) -> Iterator[tuple[list[Id], Rows]]:
        """The rows before a line that belongs to no series are good, and come before its error."""
        if not len(cells):
            return
        try:
            fitted = self._body.fitted(cells)
            self.layout.settle([fitted])
            series = self._parser.number(fitted, self.notes)
        except TableError as error:
            yield from self._parse(cells[cells.lines < (error.line or 0)])
            raise
        yield from self._readable(fitted, series)

    def _readable(self, cells: Cells, series: Ints) -> Iterator[tuple[list[Id], Rows]]:
        ids, sound = cells.text[:, self.layout.id_columns], np.ones(len(cells), dtype=bool)
        while sound.any():
            try:
                long = self._parser.parse(cells[sound], series[sound], self.notes, Notes())
            except TableError as error:
                if error.line is None:
                    raise
                sound[row := cells.lines.searchsorted(error.line)] = False
                self._on_fault(tuple(ids[row]), str(error))
            else:
                yield list(map(tuple, ids[sound])), long.rows
                return
