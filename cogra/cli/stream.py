"""`cogra stream` on one series."""

from pathlib import Path

import numpy as np

from cogra.cli.arguments import Modelling
from cogra.cli.checkpoints import holding
from cogra.cli.console import announcing_compilation, say, signals
from cogra.cli.live import (
    Faults,
    Saver,
    Streaming,
    Writer,
    check_streamable,
    say_summary,
    say_understood,
    standard_input,
)
from cogra.cli.memory import Memory
from cogra.cli.output import Spread, forecast_names, forecast_part
from cogra.compiled.jit import Floats, Ints
from cogra.forecasting.exchange import NO_EXOG
from cogra.forecasting.signals import alerts_in, anomalies_in
from cogra.forecasting.var.explosion import ExplosionError
from cogra.tables.feed import Feed
from cogra.tables.gate import Learned, New, Retraction
from cogra.tables.live import Announced, LiveTable
from cogra.tables.options import Options, TableError, count_of
from cogra.tables.rows import Rows
from cogra.tables.summary import spell_stamps

# A signal waits for the rows in hand.
_ROWS_AT_ONCE, _CELLS_AT_ONCE = 2**10, 2**14
_UNANNOUNCED = "forecast(s) lacked exogenous values, and took the last ones"


def run(
    options: Options,
    modelling: Modelling,
    spread: Spread,
    state: Path | None,
    complete: bool,
    streaming: Streaming,
) -> None:
    with holding(state) as saved, announcing_compilation():
        memory = Memory(state, saved, options, modelling, intervals=bool(spread.suffixes))
        check_streamable(memory.options)
        saver, faults = Saver(memory.save, streaming.save_every), Faults()
        blocks = standard_input(while_idle=saver.save_if_due)
        feed = Feed(blocks, memory.options, memory.hints, bool(state) and not complete, faults, say)
        table = LiveTable(feed, memory.position, memory.options.repeated, say)
        if not feed.has_rows:
            raise TableError("none of its lines can be read")
        memory.adopt(feed.layout)
        say_understood(feed.layout, feed.text)
        memory.notes, stream = feed.notes, _Stream(feed, table, memory, saver, spread, streaming)
        try:
            with saver.at_the_end():
                stream.follow()
                saver.has_news |= table.position != memory.position  # a row may be held
                memory.position = table.position
        finally:
            say_summary([f"learned {count_of(stream.learned, 'row')}"], feed)
    for message in memory.advice(stream.learned):
        say(message)
    if error := stream.explosion or faults.bad_value:
        raise error


class _Stream:
    def __init__(
        self, feed: Feed, table: LiveTable, memory: Memory, saver: Saver, spread: Spread,
        streaming: Streaming,
    ) -> None:  # fmt: skip
        self._feed, self._table, self._memory, self._saver = feed, table, memory, saver
        self._spread, self._streaming = spread, streaming
        self._writer = Writer(streaming.format, feed.text)
        self.learned = 0
        self.explosion: ExplosionError | None = None
        """Of the latest forecast."""

    def follow(self) -> None:
        self._begin()
        table, memory = self._table, self._memory
        for arrival in table:
            if self._feed.layout is not self._layout:
                with signals.held():
                    memory.follow(self._feed.layout)
                self._begin()
            match arrival:
                case New(rows):
                    self._learn(rows)
                case Announced(rows):
                    self._announce(rows)
                case Learned(rows):
                    with signals.held():
                        self._saver.has_news |= memory.revise(rows)
                case Retraction(count):
                    with signals.held():
                        table.retract(count)
                        memory.retract(table.position)

    def _begin(self) -> None:
        earlier, self._layout = getattr(self, "_layout", None), self._feed.layout
        layout, alerts = self._layout, self._streaming.alerts
        if earlier is None or earlier.targets != layout.targets:
            self._writer.begin(forecast_names(layout, layout.targets, self._spread, alerts), layout)

    def _learn(self, given: Rows) -> None:
        table, memory = self._table, self._memory
        if not self.learned and len(given) > 1:  # the first save comes before its answers
            self._learn(given[:1])
            given = given[1:]
        cells = memory.steps * given.values.shape[1]
        for rows in table.place(given, min(_CELLS_AT_ONCE // cells + 1, _ROWS_AT_ONCE)):
            with signals.held():  # until they are answered, or a signal would save them unanswered
                answers = [self._answer(rows, row, True) for row in memory.learn_each(rows)]
                memory.position, self._saver.has_news = table.position, True
                self.learned += len(answers)
                memory.forget_announced()
                self._write(answers)

    def _announce(self, rows: Rows) -> None:
        """Each gives the forecast anew, from the last row that was learned."""
        memory, position = self._memory, self._memory.position
        for row in range(len(rows)):
            if not memory.announce(rows[row : row + 1]):
                continue
            self._feed.notes.add("future row(s) of exogenous values", 1)
            if memory.model.rows_seen:
                self._saver.has_news = True
                wall, offset = np.array(position.recent[-1:] or [0]), np.array([position.offset])
                self._write([self._answer(Rows(rows.values[:1], wall, wall, offset), 0, False)])

    def _answer(self, rows: Rows, row: int, is_news: bool) -> tuple[Ints | None, int, Floats]:
        """The times that follow a row, their offset from UTC, and what is said of them."""
        memory, grid = self._memory, self._table.grid
        wall, offset = int(rows.wall[row]), int(rows.offset[row])
        ahead = grid.around(wall, offset, 1, memory.steps + 1) if grid.step else None
        tables = self._forecast(self._future(ahead, offset) if self._layout.exog else NO_EXOG)
        if self._streaming.alerts:
            said = np.zeros((2, *tables.shape[1:]))
            threshold = self._streaming.alert_threshold or memory.model.alert_threshold
            judged = memory.signals() * is_news
            said[0], said[1, 0] = anomalies_in(judged, threshold), alerts_in(judged, threshold)
            self._feed.notes.add("alert(s)", said[1, 0].sum())
            tables = np.concatenate((tables, said))
        return ahead, offset, tables

    def _future(self, ahead: Ints | None, offset: int) -> Floats:
        future = self._memory.announced_for(None if ahead is None else ahead - offset)
        if np.isnan(future).any():
            if _UNANNOUNCED not in self._feed.notes.counts:
                say("--exog values that no row has given ahead of their time are taken to stay")
            self._feed.notes.add(_UNANNOUNCED, 1)
        return future

    def _forecast(self, future: Floats) -> Floats:
        """One that explodes keeps its first step, for the next rows may steady the model."""
        memory, notes, self.explosion = self._memory, self._feed.notes, None
        try:
            return memory.forecast(self._spread, future)
        except ExplosionError as error:
            if "forecast(s) exploded" not in notes.counts:
                say(f"{error.args[0]}; such a forecast is left empty after its first step")
            notes.add("forecast(s) exploded", 1)
            self.explosion = error
        empty = ((0, 0), (0, memory.steps - 1), (0, 0))
        return np.pad(memory.forecast(self._spread, future, 1), empty, constant_values=np.nan)

    def _write(self, answers: list[tuple[Ints | None, int, Floats]]) -> None:
        """They share a grid. Saving comes after, so that a kill repeats an alert and loses none."""
        times, offsets, tables = zip(*answers, strict=True)
        layout, steps, stamps = self._layout, self._memory.steps, None
        if layout.time:
            stamps = np.full(steps * len(answers), "", dtype=object)
            for offset in set(offsets) if times[0] is not None else ():
                own = np.repeat(np.equal(offsets, offset), steps)
                wall = np.concatenate(times)[own]
                stamps[own] = spell_stamps(wall, offset, layout, self._table.grid)
        self._saver.save_if_first()
        self._writer.write(forecast_part(stamps, np.concatenate(tables, axis=1)))
        self._saver.save_if_due()
