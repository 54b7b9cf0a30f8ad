"""Rows that arrive one at a time, and must be understood without looking ahead."""

import itertools
from collections.abc import Iterable, Iterator
from dataclasses import replace

from cogra.tables.body import Body
from cogra.tables.cells import Cells
from cogra.tables.layout import Hints, Layout
from cogra.tables.notes import Notes
from cogra.tables.options import Options, TableError
from cogra.tables.rows import Rows
from cogra.tables.text import Text
from cogra.tables.timeline import RECENT, Grid, Position, Timeline


class LiveTable:
    """Waits for the first row of data. Iterate for each row, and pass it to `blocks`."""

    def __init__(
        self,
        blocks: Iterable[bytes],
        options: Options,
        hints: Hints,
        position: Position,
        growing: bool,
    ) -> None:
        self.text = Text(blocks, options, live=True, growing=growing)
        self.notes = Notes()
        chunks = iter(self.text)
        start = list(itertools.islice(chunks, 1))
        self._body = body = Body(start, options)
        head = body.data_in(start[0])
        self.layout = Layout([head], body.header, options, hints, self.text.separator, live=True)
        self._parsed = self._parse_all(itertools.chain([head], map(body.data_in, chunks)))
        self._first = list(itertools.islice(self._parsed, 1))  # it shows the kind of stamps
        zoned = bool(self.layout.zoned)
        track = position.followed((), zoned) if self.layout.is_dated else None
        grid = Grid(position.recent, position.offset, track)
        self._timeline = Timeline(position, grid, zoned, options.repeated, self.notes)

    @property
    def grid(self) -> Grid:
        return self._timeline.grid

    @property
    def position(self) -> Position:
        """The position after the last row that was passed to `blocks`."""
        return self._timeline.position

    def phrases(self) -> list[str]:
        """What has been noticed so far."""
        return self.notes.phrases() + [f"left out {p}" for p in self._body.left_out.phrases()]

    def __iter__(self) -> Iterator[Rows]:
        for rows in itertools.chain(self._first, self._parsed):
            rows = self._timeline.unlearned(rows)
            yield from (rows[row : row + 1] for row in range(len(rows)))

    def blocks(self, row: Rows) -> list[Rows]:
        """Move past `row`, and return it after the missing rows of any gap before it."""
        timeline, placed = self._timeline, [row]
        if self.layout.time:
            position, wall, track = timeline.position, int(row.wall[0]), None
            if self.layout.is_dated:
                track = position.followed([row], bool(self.layout.zoned))
                timeline.position = replace(position, track=track.to_json())
            if position.recent and wall != timeline.grid.after(position, 1)[0]:
                timeline.grid = Grid([*position.recent, wall][-RECENT:], int(row.offset[0]), track)
            placed = list(timeline.advance(row))
        timeline.position = replace(timeline.position, rows=timeline.position.rows + 1)
        return placed

    def _parse_all(self, chunks: Iterable[Cells]) -> Iterator[Rows]:
        for cells in chunks:
            yield from self._parse(cells)

    def _parse(self, cells: Cells) -> Iterator[Rows]:
        """The rows before a bad line are good, and come before its error."""
        if not len(cells):
            return
        try:
            fitted = self._body.fitted(cells)
            self.layout.settle([fitted])
            rows = self.layout.parse(fitted, self.notes, self._body.left_out)
        except TableError as error:
            yield from self._parse(cells[cells.lines < (error.line or 0)])
            raise
        yield rows
