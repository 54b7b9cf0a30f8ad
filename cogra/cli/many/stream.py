"""`cogra stream` on many series."""

import dataclasses
import sys
from collections import deque
from pathlib import Path

import numpy as np

from cogra.cli.arguments import Modelling
from cogra.cli.console import Interrupted, SeriesError, announcing_compilation, say, signals
from cogra.cli.live import Saver, check_streamable, say_understood, standard_input
from cogra.cli.many.failures import NO_VALUES, say_failed
from cogra.cli.many.memory import FleetMemory
from cogra.cli.memory import holding
from cogra.cli.output import Spread, forecast_names, header_csv, rows_csv
from cogra.data.timestep import SECOND
from cogra.forecasting.fleet.outlooks import NO_VALUE_YET
from cogra.tables.dates import NO_DATE
from cogra.tables.live_long import LiveLongTable
from cogra.tables.options import Options, TableError, count_of
from cogra.tables.rows import Rows
from cogra.tables.series import Id, LongRows
from cogra.tables.summary import describe_waiting
from cogra.tables.timeline import Grid

_STAMPS_FOR_THE_STEP = 8


def run(
    options: Options,
    modelling: Modelling,
    spread: Spread,
    state: Path | None,
    save_every: float,
    complete: bool,
) -> None:
    failed: set[Id] = set()
    empty: set[Id] = set()  # no failure while a value may still come

    def fail(key: Id, reason: str) -> None:
        failed.add(key)
        say_failed(key, reason)

    with holding(state) as saved, announcing_compilation():
        memory = FleetMemory(state, saved, options, modelling, intervals=bool(spread.suffixes))
        check_streamable(memory.options, state)
        saver = Saver(memory.save, save_every)
        blocks = standard_input(while_idle=saver.save_if_due)
        growing = bool(state) and not complete
        table = LiveLongTable(blocks, memory.options, memory.hints, growing, fail)
        memory.adopt(table.layout)
        say_understood(table.layout, table.text)
        sys.stdout.write(header_csv(forecast_names(table.layout, memory.targets, spread)))
        ends, count = _Ends(memory, table), 0
        try:
            for ids, rows in table:
                ids, rows = ends.new_rows(ids, rows)
                with signals.held():
                    failures = memory.learn(ids, LongRows(np.arange(len(ids)), rows))
                    learned = np.array([key not in failures for key in ids], dtype=bool)
                    ids = [key for key in ids if key not in failures]
                    ends.move(ids, rows[learned])
                    saver.has_news, count = saver.has_news or bool(ids), count + len(ids)
                saver.save_if_due()
                if ids:
                    part, unanswered = memory.forecast(ids, spread, ends.grid)
                    waiting = {key for key, why in unanswered.items() if why == NO_VALUE_YET}
                    empty.difference_update(ids)
                    empty.update(waiting)
                    failures |= {key: why for key, why in unanswered.items() if key not in waiting}
                    sys.stdout.write(rows_csv(part))
                    sys.stdout.flush()
                for key, reason in failures.items():
                    fail(key, reason)
        except (Interrupted, TableError, OSError):
            saver.save()
            raise
        saver.save()
    for key in sorted(empty):
        fail(key, NO_VALUES)
    learned_rows = f"learned {count_of(count, 'row')}, and has {len(memory.fleet):,} series"
    say(", ".join([learned_rows, *table.phrases()]))
    if table.text.unfinished:
        say(describe_waiting(table.text.unfinished[1]))
    if failed:
        raise SeriesError(f"{len(failed):,} series failed at some row")


class _Ends:
    """How far each series has got. `grid` has the step of the latest stamps of all."""

    def __init__(self, memory: FleetMemory, table: LiveLongTable) -> None:
        self._memory, self._last, self._table = memory, memory.ends(), table
        self._stamps = deque[int](maxlen=_STAMPS_FOR_THE_STEP)
        self.grid = Grid(())

    def new_rows(self, ids: list[Id], rows: Rows) -> tuple[list[Id], Rows]:
        """Without a time column every row is new, and counts on from its series' last."""
        if self._table.layout.time is None:
            counts = np.array([self._last.get(key, 0) + SECOND for key in ids])
            return ids, dataclasses.replace(rows, wall=counts)
        last = np.array([self._last.get(key, NO_DATE) for key in ids])
        new = self._memory.are_new(ids, LongRows(np.arange(len(ids)), rows), last)
        self._table.notes.add_lines("row(s) skipped as late or already learned", rows.lines[~new])
        return [ids[row] for row in np.flatnonzero(new)], rows[new]

    def move(self, ids: list[Id], rows: Rows) -> None:
        stamps = rows.wall.tolist()
        if ids and stamps[0] not in self._stamps:
            self._stamps.append(stamps[0])
            self.grid = Grid([self._last.get(ids[0], stamps[0]), *self._stamps])
        self._last.update(zip(ids, stamps, strict=True))
