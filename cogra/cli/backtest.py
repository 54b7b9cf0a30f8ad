"""`cogra backtest`."""

import json
import sys
from pathlib import Path

from typer import format_filename

from cogra.cli.arguments import Modelling, name_of
from cogra.cli.console import announcing_compilation, progress, say
from cogra.cli.coverage import LEVELS
from cogra.cli.destination import check_destinations, write_results
from cogra.cli.events import list_events
from cogra.cli.findings import as_results, as_table, find
from cogra.cli.inputs import check_calendar, new_model, one_series, open_source, parse_period
from cogra.cli.scores import Trial, score
from cogra.cli.split import add_split
from cogra.cli.warmup import usual_warmup
from cogra.forecasting.auto.settings import period_list
from cogra.storage.atomic import atomic_write
from cogra.tables.options import Options
from cogra.tables.rows import Rows
from cogra.tables.summary import describe
from cogra.tables.timeline import Position


def run(
    file: Path | None,
    options: Options,
    modelling: Modelling,
    level: float,
    warmup: int | None,
    report: Path | None,
    as_json: bool,
    output: Path | None,
) -> None:
    new_model(modelling, intervals=True)  # a wrong option need not wait for the file
    check_destinations(file, {"--report": report, "--output": output})
    source = open_source(file, options)
    table = one_series(source, options)
    if table is None:
        from cogra.cli.many.backtest import backtest_many

        name = name_of(file)
        backtest_many(name, source, options, modelling, level, warmup, report, as_json, output)
        return
    check_calendar(modelling, table.layout)
    model = new_model(modelling, True, table.layout)
    blocks = table.blocks(Position())
    placed = Rows.join(list(blocks.rows))
    frame = table.layout.frame(placed)
    say(f"{name_of(file)}: {describe(table, blocks)}")
    rows, given = frame[table.layout.targets], parse_period(modelling.period)
    if warmup is None:
        warmup = usual_warmup(blocks.grid, len(rows), given)
    in_detail = as_json or bool(report)
    trial = Trial(warmup, level, period_list(given), LEVELS if in_detail else (), in_detail)
    with announcing_compilation(), progress("testing", len(rows), " rows") as bar:
        scores = score(model, placed, table.layout, trial, bar.update)
        findings = find(format_filename(name_of(file)), table, model, scores, level)
        if in_detail:
            findings |= list_events(scores, placed, table.layout, blocks.grid)
            add_split(findings, model, table, blocks)
        if report:
            from cogra.cli.report import render

            page = render(findings, scores, table, blocks, rows, model)
            with atomic_write(report) as out:
                out.write(page.encode())
    if output:
        names, part = as_results(findings)
        write_results(output, names, [part])
    sys.stdout.write(json.dumps(findings, indent=2) + "\n" if as_json else as_table(findings))
