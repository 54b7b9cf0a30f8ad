"""`cogra stream`."""

import os
import queue
import sys
import threading
import time
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np

from cogra.cli.arguments import Modelling
from cogra.cli.console import Interrupted, announcing_compilation, say, signals
from cogra.cli.memory import Memory, remembering
from cogra.cli.output import Spread, header_csv, next_stamps, rows_csv
from cogra.compiled.jit import Floats
from cogra.forecasting.var.explosion import ExplosionError
from cogra.tables.live import LiveTable
from cogra.tables.options import Options, TableError, count_of
from cogra.tables.summary import (
    describe_columns,
    describe_encoding,
    describe_left_out,
    describe_waiting,
)

_IDLE_SECONDS = 0.2


class _Saver:
    """Saves after the first row, and then when `interval` has passed and there is news."""

    def __init__(self, memory: Memory, interval: float) -> None:
        self._memory, self._interval = memory, interval
        self._saved_rows, self._due = memory.position.rows, 0.0

    def save(self) -> None:
        if self._memory.position.rows != self._saved_rows:
            with signals.held():
                self._memory.save()
                self._saved_rows = self._memory.position.rows
            self._due = time.monotonic() + self._interval

    def save_if_due(self) -> None:
        if time.monotonic() >= self._due:
            self.save()


class _Forecasts:
    """A forecast that explodes keeps its first step, for the next rows may steady the model."""

    def __init__(self, memory: Memory, spread: Spread) -> None:
        self._memory, self.spread = memory, spread
        self.exploded = 0
        self.latest_error: ExplosionError | None = None

    def next(self) -> list[Floats]:
        self.latest_error = None
        try:
            return self._memory.forecast(self.spread)
        except ExplosionError as error:
            if not self.exploded:
                say(f"{error.args[0]}; such a forecast is left empty after its first step")
            self.exploded, self.latest_error = self.exploded + 1, error
        empty = ((0, self._memory.steps - 1), (0, 0))
        first = self._memory.forecast(self.spread, steps=1)
        return [np.pad(table, empty, constant_values=np.nan) for table in first]


def run(
    options: Options,
    modelling: Modelling,
    spread: Spread,
    state: Path | None,
    save_every: float,
    complete: bool,
) -> None:
    with (
        remembering(state, options, modelling, intervals=bool(spread.suffixes)) as memory,
        announcing_compilation(),
    ):
        if memory.options.exog:
            raise ValueError(f"{state} needs future --exog values; use cogra forecast")
        if memory.options.repeated in ("last", "mean"):
            raise ValueError("a stream cannot wait for later rows; use --repeated first or keep")
        saver, forecasts = _Saver(memory, save_every), _Forecasts(memory, spread)
        blocks = _standard_input(while_idle=saver.save_if_due)
        growing = bool(state) and not complete
        table = LiveTable(blocks, memory.options, memory.hints, memory.position, growing)
        memory.adopt(table.layout)
        understood = (
            describe_columns(table.layout),
            describe_encoding(table.text),
            describe_left_out(table.layout, []),
        )
        say("standard input: " + "; ".join(filter(None, understood)))
        try:
            count = _forecast_each(table, memory, forecasts, saver)
        except (Interrupted, TableError, OSError):
            saver.save()  # the model is sound, as it would not be after diverging
            raise
        saver.save()
    exploded = [f"{count_of(forecasts.exploded, 'forecast')} exploded"] * bool(forecasts.exploded)
    say(", ".join([f"learned {count_of(count, 'row')}", *table.phrases(), *exploded]))
    if table.text.unfinished:
        say(describe_waiting(table.text.unfinished[1]))
    if forecasts.latest_error:
        raise forecasts.latest_error


def _forecast_each(table: LiveTable, memory: Memory, forecasts: _Forecasts, saver: _Saver) -> int:
    sys.stdout.write(header_csv(table.layout, memory.targets, forecasts.spread))
    count = 0
    for row in table:
        with signals.held():
            for block in table.blocks(row):
                memory.learn(block)
            memory.position = table.position
            forecast = forecasts.next()
        saver.save_if_due()
        stamps = next_stamps(memory.model, table.layout, table.grid, memory.position, memory.steps)
        sys.stdout.write(rows_csv(stamps, forecast))
        sys.stdout.flush()
        count += 1
    return count


def _standard_input(while_idle: Callable[[], None]) -> Iterator[bytes]:
    """Bytes as they arrive. A thread waits for them, so that a quiet stream still gets saved."""
    arrived: queue.Queue[bytes | OSError] = queue.Queue(maxsize=4)
    descriptor = sys.stdin.fileno()

    def read() -> None:
        try:
            while block := os.read(descriptor, 2**16):
                arrived.put(block)
            arrived.put(b"")
        except OSError as error:
            arrived.put(error)

    threading.Thread(target=read, daemon=True).start()
    while True:
        try:
            block = arrived.get(timeout=_IDLE_SECONDS)
        except queue.Empty:
            with signals.held():  # its end raises an interruption that a library swallowed
                while_idle()
            continue
        if isinstance(block, OSError):
            raise block
        if not block:
            return
        yield block
