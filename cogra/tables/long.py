"""A file of many series: understood once, then passed on a few whole series at a time."""

import dataclasses
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from itertools import pairwise

import numpy as np

from cogra.tables.across import find_across
from cogra.tables.body import Body
from cogra.tables.cells import Cells, Ints, Spool
from cogra.tables.layout import Hints, Layout
from cogra.tables.notes import Notes
from cogra.tables.options import Options, TableError
from cogra.tables.rows import Rows
from cogra.tables.series import Batch, Id, LongRows, SeriesParser
from cogra.tables.sources import Source
from cogra.tables.tidying import tidy
from cogra.tables.timeline import RECENT, Grid

CELLS_IN_A_BATCH = 2**20
MOST_UNREADABLE = 100
"""If more series than this have a cell that cannot be read, the fault is the whole file's."""


class LongTable:
    """Checks all of `source`. Memory grows with the number of series, and not with their rows."""

    def __init__(
        self,
        source: Source,
        options: Options,
        hints: Hints | None = None,
        on_rows: Callable[[int], object] = lambda count: None,
    ) -> None:
        self.source, options = source, source.completed(options)
        # In a table with dates across, too, a last row may have any name.
        body = Body(
            source.cells, dataclasses.replace(options, id=options.id or ["1"]), source.width
        )
        hints = hints or Hints()
        across = find_across(body, options, hints)
        if not (across or options.id):
            raise TableError("it has no dates across its columns; name its series with --id")
        self.across, self._repeated = bool(across), options.repeated
        self.has_ids = across is None or across.has_ids
        """If not, the series are called by their lines."""
        self.header = (across or body).header
        separator = source.text.separator if source.text else None
        options = across.options if across else options
        self.layout = Layout(across or body, self.header, options, hints, separator)
        if across:
            self.layout.values.named_by = across.header.stamp_column
        if across and across.left_out:
            self.layout.left_out["undated"] = across.left_out
        unfinished = source.text and source.text.unfinished
        self.waiting_line = unfinished[1] if unfinished else None
        self.notes = Notes()
        """What was noticed in the table, and in the batches so far."""
        self._parser, self._parsed = SeriesParser(self.layout), Spool[LongRows]()
        self._unreadable: dict[int, TableError] = {}
        for cells in across or body:
            if len(long := self._parse(cells, body.left_out)):
                self._parsed.append(long)
            on_rows(len(cells))
        self.left_out, self.ids = body.left_out, list(self._parser.numbers)
        self._take_stock()

    def batches(self, ids: list[Id], most_series: int) -> Iterator[Batch]:
        """The series with these `ids`, in that order. One that the table lacks has no rows."""
        numbers = np.array([self._parser.numbers.get(key, -1) for key in ids], dtype=np.int64)
        places = np.full(len(self.ids), -1)
        places[numbers[numbers >= 0]] = np.flatnonzero(numbers >= 0)
        places[list(self._unreadable)] = -1
        cells = np.where(numbers >= 0, self._lengths[numbers], 0) * self.first_row.values.size
        fullness = np.maximum(cells / CELLS_IN_A_BATCH, 1 / most_series).cumsum()
        edges = [0, *(np.flatnonzero(np.diff(np.ceil(fullness))) + 1).tolist(), len(ids)]
        spool, pieces = self._sorted_into(places, edges)
        nothing = LongRows(numbers[:0], self.first_row[:0])
        for (start, stop), own in zip(pairwise(edges), pieces, strict=True):
            long = LongRows.join([nothing, *(spool[piece] for piece in own)])
            batch = tidy(ids[start:stop], long, self.layout, self._repeated, self.notes)
            for number in self._unreadable.keys() & numbers[start:stop].tolist():
                batch.faults[self.ids[number]] = str(self._unreadable[number])
            yield batch

    def _parse(self, cells: Cells, left_out: Notes) -> LongRows:
        """A cell that cannot be read takes its own series out, and no other."""
        series = self._parser.number(
            self.source.as_typed(cells, self.layout.id_columns), self.notes
        )
        while True:
            failed = np.isin(series, list(self._unreadable))
            cells, series = cells.without(failed), series[~failed]
            try:
                return self._parser.parse(cells, series, self.notes, left_out)
            except TableError as error:
                if error.line is None:
                    raise
                self._unreadable[int(series[cells.lines == error.line][0])] = error
                if len(self._unreadable) > MOST_UNREADABLE:
                    raise next(iter(self._unreadable.values())) from None

    def _take_stock(self) -> None:
        self._lengths, self.missing_cells = np.zeros(len(self.ids), np.int64), 0
        self.suspects: Counter[float] = Counter()
        ends = []
        for long in self._parsed:
            rows = long.rows
            np.add.at(self._lengths, long.series, 1)
            self.missing_cells += int(np.isnan(rows.values).sum())
            self.suspects.update(rows.suspects())
            ends.append(rows[np.array([rows.instants.argmin(), rows.instants.argmax()])])
        self.rows = int(self._lengths.sum())
        if len(self._unreadable) == len(self.ids) or not ends:
            raise next(iter(self._unreadable.values()), TableError("it has no rows of numbers"))
        span = Rows.join(ends)
        span = span[span.instants.argsort()]
        self.first_row, self.last_row = span[:1], span[-1:]
        longest = self._lengths.argmax()
        stamps = np.concatenate([long.rows.wall[long.series == longest] for long in self._parsed])
        self.grid = Grid(np.unique(stamps)[-RECENT:])

    def _sorted_into(
        self, places: Ints, edges: list[int]
    ) -> tuple[Spool[LongRows], list[list[int]]]:
        """The rows in pieces, and which pieces each batch has. Series count within their batch."""
        spool, pieces = Spool[LongRows](), [list[int]() for _ in edges[1:]]
        placed = (LongRows(places[long.series], long.rows) for long in self._parsed)
        for long in _gathered(long[long.series >= 0] for long in placed):
            long = long[long.series.argsort(kind="stable")]
            for batch, (start, stop) in enumerate(pairwise(long.series.searchsorted(edges))):
                if len(piece := long[start:stop]):
                    pieces[batch].append(len(spool))
                    spool.append(LongRows(piece.series - edges[batch], piece.rows))
        return spool, pieces


def _gathered(chunks: Iterable[LongRows]) -> Iterator[LongRows]:
    """Larger chunks, since each may have a piece for every batch."""
    held: list[LongRows] = []
    for chunk in chunks:
        held.append(chunk)
        if sum(long.rows.values.size for long in held) >= CELLS_IN_A_BATCH:
            yield LongRows.join(held)
            held = []
    if held:
        yield LongRows.join(held)
