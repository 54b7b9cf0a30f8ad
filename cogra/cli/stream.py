"""`cogra stream`."""

import sys
from pathlib import Path

import numpy as np

from cogra.cli.arguments import Modelling
from cogra.cli.console import Interrupted, announcing_compilation, say, signals
from cogra.cli.live import Saver, check_streamable, say_understood, standard_input
from cogra.cli.memory import Memory, holding
from cogra.cli.output import (
    Spread,
    forecast_names,
    forecast_part,
    header_csv,
    next_stamps,
    rows_csv,
)
from cogra.compiled.jit import Floats
from cogra.forecasting.var.explosion import ExplosionError
from cogra.tables.live import LiveTable
from cogra.tables.options import Options, TableError, count_of
from cogra.tables.summary import describe_waiting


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
    with holding(state) as saved, announcing_compilation():
        memory = Memory(state, saved, options, modelling, intervals=bool(spread.suffixes))
        check_streamable(memory.options, state)
        saver, forecasts = Saver(memory.save, save_every), _Forecasts(memory, spread)
        blocks = standard_input(while_idle=saver.save_if_due)
        growing = bool(state) and not complete
        table = LiveTable(blocks, memory.options, memory.hints, memory.position, growing)
        memory.adopt(table.layout)
        say_understood(table.layout, table.text)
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


def _forecast_each(table: LiveTable, memory: Memory, forecasts: _Forecasts, saver: Saver) -> int:
    sys.stdout.write(header_csv(forecast_names(table.layout, memory.targets, forecasts.spread)))
    count = 0
    for row in table:
        with signals.held():
            for block in table.blocks(row):
                memory.learn(block)
            memory.position, saver.has_news = table.position, True
            forecast = forecasts.next()
        saver.save_if_due()
        stamps = next_stamps(memory.model, table.layout, table.grid, memory.position, memory.steps)
        sys.stdout.write(rows_csv(forecast_part(stamps, forecast)))
        sys.stdout.flush()
        count += 1
    return count
