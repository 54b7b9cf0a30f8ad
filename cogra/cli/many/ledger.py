"""What each series has learned, in a few numbers by which a revision shows."""

from collections.abc import Iterator, Sequence
from itertools import pairwise

import numpy as np

from cogra.cli.ledger import hashes_of
from cogra.storage.checkpoint import State
from cogra.tables.cells import Ints
from cogra.tables.series import Id, LongRows

_RECENT = 32
_ENTRY = np.dtype(
    [
        *((name, "i8") for name in ("first", "rows")),
        ("digest", "u8"),
        ("stamps", "i8", (_RECENT,)),
        ("hashes", "u8", (_RECENT,)),
    ]
)


class SeriesLedger:
    """Rows have the fleet's order of columns, and the series one after another."""

    def __init__(self, entries: State) -> None:
        ids = map(tuple, entries.get("ids", ()))
        self._entries: dict[Id, np.void] = dict(zip(ids, entries.get("series", ()), strict=True))

    def to_entries(self) -> State:
        series = np.array(list(self._entries.values()), _ENTRY)
        return {"ids": list(self._entries), "series": series}

    def add(self, ids: Sequence[Id], long: LongRows) -> None:
        for series, _, stamps, hashes in _by_series(long):
            if (entry := self._entries.get(ids[series])) is None:
                entry = self._entries[ids[series]] = np.zeros(1, _ENTRY)[0]
                entry["first"] = entry["stamps"] = stamps[0]
            entry["rows"] += len(stamps)
            entry["digest"] = np.append(entry["digest"], hashes).sum()
            _keep(entry, np.append(entry["stamps"], stamps), np.append(entry["hashes"], hashes))

    def review(self, ids: Sequence[Id], old: LongRows) -> tuple[list[int], list[int]]:
        """The series that differ and are whole, which are forgotten, and others' lines that do."""
        whole, lines = list[int](), list[int]()
        for series, own_lines, stamps, hashes in _by_series(old):
            if (entry := self._entries.get(ids[series])) is None:
                continue
            if entry["first"] in stamps and (stamps >= entry["first"]).sum() >= entry["rows"]:
                if hashes.sum() != entry["digest"]:
                    whole.append(series)
                    del self._entries[ids[series]]
                continue
            differs = (
                (stamps >= entry["stamps"][0]) & ~np.isin(hashes, entry["hashes"]) & (hashes != 0)
            )
            if differs.any():  # and is reported once
                lines += own_lines[differs].tolist()
                kept = ~np.isin(entry["stamps"], stamps[differs]) | (entry["hashes"] == 0)
                joined = np.append(entry["stamps"][kept], stamps[differs])
                order = joined.argsort(kind="stable")
                _keep(
                    entry, joined[order], np.append(entry["hashes"][kept], hashes[differs])[order]
                )
        return whole, lines


def _keep(entry: np.void, stamps: Ints, hashes: np.ndarray) -> None:
    entry["stamps"], entry["hashes"] = stamps[-_RECENT:], hashes[-_RECENT:]


def _by_series(long: LongRows) -> Iterator[tuple[int, Ints, Ints, np.ndarray]]:
    """Each one's number, and its rows' lines, stamps and hashes."""
    rows = long.rows
    odd = 2 * np.arange(rows.values.shape[1], dtype=np.uint64) + np.uint64(1)
    hashes, instants = (hashes_of(rows) * odd).sum(axis=1), rows.instants
    edges = np.flatnonzero(np.diff(long.series, prepend=-1, append=-1)).tolist()
    for start, stop in pairwise(edges):
        own = slice(start, stop)
        yield int(long.series[start]), rows.lines[own], instants[own], hashes[own]
