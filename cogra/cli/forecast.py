"""`cogra forecast`."""

import sys
from pathlib import Path

from cogra.cli.arguments import Modelling, name_of
from cogra.cli.console import announcing_compilation, progress, say
from cogra.cli.inputs import open_table
from cogra.cli.memory import remembering
from cogra.cli.output import Spread, header_csv, next_stamps, rows_csv
from cogra.tables.options import Options
from cogra.tables.summary import describe, describe_waiting


def run(
    file: Path | None,
    options: Options,
    modelling: Modelling,
    spread: Spread,
    state: Path | None,
    complete: bool,
) -> None:
    with (
        remembering(state, options, modelling, intervals=bool(spread.suffixes)) as memory,
        announcing_compilation(),
    ):
        table = open_table(file, memory.options, memory.hints, bool(state) and not complete)
        memory.adopt(table.layout, table)
        blocks = table.blocks(memory.position)
        with progress("learning", table.rows, " rows") as bar:
            for block in blocks.rows:
                memory.learn(block)
                bar.update(len(block))
        memory.position = blocks.end
        say(f"{name_of(file)}: {describe(table, blocks)}")
        if table.waiting_line:
            say(describe_waiting(table.waiting_line))
        future = table.future(blocks, memory.steps) if table.layout.exog else None
        forecast = memory.forecast(spread, future)
        stamps = next_stamps(memory.model, table.layout, blocks.grid, blocks.end, memory.steps)
        memory.save()
    sys.stdout.write(header_csv(table.layout, memory.targets, spread))
    sys.stdout.write(rows_csv(stamps, forecast))
