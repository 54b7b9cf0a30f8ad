"""A table's rows of data, without what stands above, between and below them."""

import re
from collections.abc import Iterable, Iterator

import numpy as np

from cogra.tables.cells import Cells, Texts
from cogra.tables.header import HEAD_ROWS, Header, Kind, classify, find_columns, find_header
from cogra.tables.notes import Notes
from cogra.tables.options import Options, TableError
from cogra.tables.stamps import TIME_NAME

_FOOTER_ROWS = 20
_TOTAL = re.compile(
    r"(?:grand |sub)?(?:totals?|sum|summe|gesamt|average|avg|mean|median|(?:min|max)(?:imum)?)\b",
    re.I,
)


class Body:
    """The data in `chunks`, as wide as the header. `left_out` describes the latest pass."""

    def __init__(self, chunks: Iterable[Cells], options: Options) -> None:
        self._chunks, self._options = chunks, options
        head = first_rows(chunk[(chunk.text != "").any(axis=1)] for chunk in chunks)
        if head is None:
            raise TableError("it is empty")
        self.header: Header = find_header(head, options)
        self.left_out = Notes()

    def __iter__(self) -> Iterator[Cells]:
        self.left_out = Notes()
        held: list[Cells] = []
        for chunk in self._chunks:
            cells = Cells.join([*held, self.data_in(chunk)])
            held = [cells[-_FOOTER_ROWS:]]
            if len(cells) > _FOOTER_ROWS:
                yield self.fitted(cells[:-_FOOTER_ROWS])
        last = held[0]
        end = len(last)
        while end and self._is_footer(last.text[end - 1], last.text[: end - 1]):
            end -= 1
        self.left_out.add_lines("line(s) of totals or remarks", last.lines[end:])
        if end:
            yield self.fitted(last[:end])

    def data_in(self, chunk: Cells) -> Cells:
        header = self.header
        chunk = chunk.widened(len(header.labels))
        empty = (chunk.text == "").all(axis=1)
        above = chunk.lines < header.first_data_line
        again = np.zeros(len(chunk), dtype=bool)
        if header.line is not None and any(re.search(r"[^\W\d]", name) for name in header.labels):
            again = ~above & (chunk.text[:, 0] == header.labels[0])
            again[again] = (chunk.text[again, : len(header.labels)] == header.labels).all(axis=1)
        skipped = above & ~empty & (chunk.lines != header.line)
        self.left_out.add_lines("line(s) above the data", chunk.lines[skipped])
        self.left_out.add("empty row(s)", np.count_nonzero(empty & ~above))
        self.left_out.add_lines("repeated header(s)", chunk.lines[again])
        return chunk.without(empty | above | again)

    def fitted(self, cells: Cells) -> Cells:
        """Cut rows to the header's width, which must lose nothing."""
        width = len(self.header.labels)
        too_wide = (cells.text[:, width:] != "").any(axis=1)
        if too_wide.any():
            row = int(too_wide.argmax())
            others = f"the header on line {self.header.line}" if self.header.line else "other rows"
            raise TableError(
                f"it has {np.flatnonzero(cells.text[row] != '')[-1] + 1} fields, against {width} "
                f"in {others}; quote values that contain the separator, or set --separator or "
                "--header",
                int(cells.lines[row]),
            )
        return Cells(cells.text[:, :width], cells.lines, cells.fields)

    def _is_of_a_series(self, row: Texts) -> bool:
        """Among many series, one may well be called "Total" or "Max", or have no values."""
        header, options = self.header, self._options
        try:
            ids = find_columns("--id", options.id, header.names)
            times = find_columns("--time", options.time or (), header.names)
        except TableError:  # a row of years passes for data, so the names are not known yet
            ids, times = [0], []
        if header.stamp_column is not None:
            times = times or [header.stamp_column]
        times = times or [c for c, name in enumerate(header.names) if TIME_NAME.fullmatch(name)][:1]
        if (row != "").all():
            return True
        if (row[ids] == "").all() or not all(re.search(r"\d", cell) for cell in row[times]):
            return False
        has_number = Kind.NUMBER in classify(np.delete(row, ids), options.missing)
        # Without a number, only its being one word tells an id from a remark.
        return has_number or all(re.fullmatch(r"(?:\w(?:\S*\w)?)?", cell) for cell in row[ids])

    def _is_footer(self, row: Texts, above: Texts) -> bool:
        if self._options.id and self._is_of_a_series(row[: len(self.header.labels)]):
            return False
        stamp = "" if self.header.stamp_column is None else row[self.header.stamp_column]
        row = row[row != ""]
        kinds = classify(row, self._options.missing)
        if re.fullmatch(r"\D+", stamp):  # words in its place, in whatever language
            return Kind.TIME not in kinds or Kind.NUMBER not in kinds
        if kinds[0] != Kind.TEXT or Kind.TIME in kinds:
            return False
        # A lone word may be a bad value, where the table has one column.
        is_remark = len(row) < len(self.header.labels) or " " in row[0] or not row[0][0].isalnum()
        # In official statistics, "Total" may be the category of every row.
        is_total = _TOTAL.match(row[0]) and row[0] not in above[:1]
        return bool(is_total) or (Kind.NUMBER not in kinds and is_remark)


def first_rows(chunks: Iterable[Cells], most: int = HEAD_ROWS) -> Cells | None:
    """The rows that a layout is judged by, or None if there are no rows."""
    taken: list[Cells] = []
    for chunk in chunks:
        taken.append(chunk[:most])
        if sum(map(len, taken)) >= most:
            break
    return Cells.join(taken)[:most] if any(map(len, taken)) else None
