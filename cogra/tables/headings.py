"""A header that comes again further down, perhaps with other columns or in another order."""

import dataclasses
import re
from collections.abc import Sequence

import numpy as np
import pandas as pd

from cogra.tables.cells import Cells, Ints, Texts
from cogra.tables.header import Header, Kind, classify
from cogra.tables.json_lines import HEADER_LINE


class Headings:
    """Keeps each column in its first place. `header` grows by those that come later."""

    def __init__(self, header: Header, markers: Sequence[str]) -> None:
        self.header, self._first, self._markers = header, header, markers
        self.rewind()

    def rewind(self) -> None:
        self._places = list(range(len(self._first.labels)))

    def rows_in(self, chunk: Cells) -> Ints:
        """Those that are headers."""
        header = self._first
        if header.line == HEADER_LINE:
            return np.flatnonzero(chunk.lines == HEADER_LINE)
        if header.line is None or not any(re.search(r"[^\W\d]", name) for name in header.labels):
            return np.zeros(0, np.int64)
        names = {label for label in self.header.labels if label}
        named = np.any([pd.Index(cells).isin(names) for cells in chunk.text.T[:2]], axis=0)
        rows = np.flatnonzero(named & (chunk.lines >= header.first_data_line))
        return np.array([row for row in rows if self._is_header(chunk.text[row], names)], np.int64)

    def follow(self, row: Texts) -> None:
        labels, known = _trimmed(row), list(self.header.labels)
        if labels == _trimmed(self._first.labels):
            self.rewind()
            return
        self._places = []
        for label in labels:
            free = (c for c, name in enumerate(known) if name == label and c not in self._places)
            self._places.append(next(free, len(known)))
            known += [label] * (self._places[-1] == len(known))
        self.header = dataclasses.replace(self.header, labels=known)

    def placed(self, cells: Cells) -> Cells:
        """Under `header`. Cells beyond their own header stay beyond that one."""
        places, width = self._places, len(self.header.labels)
        if places == list(range(width)):
            return cells.widened(width)
        cells = cells.widened(len(places))
        text = np.full((len(cells), width), "", dtype=object)
        text[:, places] = cells.text[:, : len(places)]
        fields = np.where(cells.fields < len(places), cells.fields, width)
        return Cells(np.hstack([text, cells.text[:, len(places) :]]), cells.lines, fields)

    def _is_header(self, row: Texts, names: set[str]) -> bool:
        if _trimmed(row) == _trimmed(self._first.labels):
            return True
        kinds = classify(row, self._markers)
        is_typed = Kind.NUMBER in kinds or Kind.TIME in kinds
        return not is_typed and len(names & set(row)) >= max(len(names) / 2, min(len(names), 2))


def _trimmed(labels: Sequence[str] | Texts) -> list[str]:
    return list(labels[: max((c + 1 for c, label in enumerate(labels) if label), default=0)])
