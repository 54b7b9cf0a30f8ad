"""`cogra backtest`."""

import json
import sys
from pathlib import Path

from typer import format_filename

from cogra.cli.arguments import Modelling, name_of
from cogra.cli.console import announcing_compilation, progress, say
from cogra.cli.destination import check_destinations, write_results
from cogra.cli.findings import as_results, as_table, find
from cogra.cli.inputs import check_calendar, new_model, one_series, open_source, parse_period
from cogra.cli.scores import score, usual_period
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
    rows = frame[table.layout.targets]
    exog = frame[table.layout.exog] if table.layout.exog else None
    given = parse_period(modelling.period)
    first = given[0] if isinstance(given, list) else given
    period = round(first) if first else usual_period(blocks.grid, len(rows))
    with announcing_compilation(), progress("testing", len(rows), " rows") as bar:
        scores = score(
            model, rows, placed.offset, exog, period, warmup, level, bool(report), bar.update
        )
        findings = find(format_filename(name_of(file)), table, model, scores, level)
        if report:
            from cogra.cli.report import render

            page = render(findings, scores, table, blocks, rows, model)
            with atomic_write(report) as out:
                out.write(page.encode())
    if output:
        names, part = as_results(findings)
        write_results(output, names, [part])
    sys.stdout.write(json.dumps(findings, indent=2) + "\n" if as_json else as_table(findings))
