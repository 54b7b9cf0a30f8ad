"""`cogra forecast`."""

from pathlib import Path

import cogra
from cogra.cli.arguments import Modelling, name_of
from cogra.cli.checkpoints import holding
from cogra.cli.console import announcing_compilation, progress, say
from cogra.cli.destination import check_destinations, write_results
from cogra.cli.inputs import one_series, open_source
from cogra.cli.many.forecast import forecast_many
from cogra.cli.many.memory import FleetMemory
from cogra.cli.memory import Memory
from cogra.cli.output import Spread, forecast_names, forecast_part, next_stamps
from cogra.cli.plot import Plot
from cogra.forecasting.exchange import NO_EXOG
from cogra.tables.options import Options
from cogra.tables.summary import describe, describe_waiting
from cogra.tables.table import Table


def run(
    file: Path | None,
    options: Options,
    modelling: Modelling,
    spread: Spread,
    state: Path | None,
    complete: bool,
    output: Path | None,
    picture: Path | None,
) -> None:
    if output or picture:
        check_destinations(file, {"--state": state, "--output": output, "--plot": picture})
    growing, intervals = bool(state) and not complete, bool(spread.suffixes or picture)
    with holding(state) as saved, announcing_compilation():
        source = None
        if not options.id and not isinstance(saved.thing, cogra.Fleet):
            memory = Memory(state, saved, options, modelling, intervals)
            source = open_source(file, memory.options, growing)
            if table := one_series(source, memory.options, memory.hints):
                _forecast_one(name_of(file), table, memory, spread, output, picture)
                return
        many = FleetMemory(state, saved, options, modelling, intervals)
        source = source or open_source(file, many.options, growing)
        forecast_many(name_of(file), source, many, spread, output, picture)


def _forecast_one(
    name: str,
    table: Table,
    memory: Memory,
    spread: Spread,
    output: Path | None,
    picture: Path | None,
) -> None:
    memory.adopt(table.layout, table)
    blocks = table.blocks(memory.position)
    with progress("learning", table.rows, " rows") as bar:
        for block in blocks.rows:
            memory.learn(block)
            bar.update(len(block))
    learned, memory.position = blocks.end.rows - memory.position.rows, blocks.end
    blocks.notes.take_in(memory.notes)
    say(f"{name}: {describe(table, blocks)}")
    for message in memory.advice(learned):
        say(message)
    if table.waiting_line:
        say(describe_waiting(table.waiting_line))
    future = NO_EXOG
    if table.layout.exog:
        future = memory.exog_in_order(table.future(blocks, memory.steps).to_numpy())
    forecast = memory.forecast(spread, future)
    stamps = next_stamps(memory.model, table.layout, blocks.grid, blocks.end, memory.steps)
    memory.save()
    if picture:
        plot = Plot(picture, spread, table.layout, memory.model)
        drawn = forecast_part(stamps, memory.forecast(plot.spread, future))
        plot.add(Path(name).name, table.learned(blocks.end), drawn)
        plot.save()
    names = forecast_names(table.layout, table.layout.targets, spread)
    write_results(output, names, [forecast_part(stamps, forecast)], table.layout)
