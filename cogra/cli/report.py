"""A backtest as one HTML page that needs nothing else."""

from pathlib import PurePath
from typing import Any

import jinja2
import numpy as np
import pandas as pd

from cogra.cli import findings as words
from cogra.cli.cards import Cards, parts_of
from cogra.cli.events import strongest
from cogra.cli.findings import Findings
from cogra.cli.output import next_stamps
from cogra.cli.scores import Scores
from cogra.forecasting.forecaster import Forecaster
from cogra.tables.options import TableError
from cogra.tables.summary import describe
from cogra.tables.table import Blocks, Table

MOST_CHARTED = 40
MOST_EVENTS = 12


def render(
    findings: Findings,
    scores: Scores,
    table: Table,
    blocks: Blocks,
    rows: pd.DataFrame,
    model: Forecaster,
) -> str:
    """`model` has learned all of `rows`, which are those of `blocks`."""
    horizon = model.horizon
    try:
        exog = table.future(blocks, horizon) if table.layout.exog else None
        bounds = model.forecast_interval(level=findings["level"], exog=exog)
        upcoming, obstacle = np.array([model.forecast(exog=exog), *bounds]), None
    except TableError as error:
        upcoming, obstacle = np.full((3, horizon, rows.shape[1]), np.nan), str(error)
    stamps = next_stamps(model, table.layout, blocks.grid, blocks.end, horizon)
    cards = Cards(rows, scores, upcoming, stamps, table.layout, blocks.grid, blocks.end)
    return fill(
        "report.html.jinja",
        findings,
        headline=words.headline(findings),
        remarks=words.remarks(findings),
        method=words.method_note(findings),
        understood=describe(table, blocks),
        cards=[
            column
            | cards.of(i)
            | {"silent": table.silent.get(column["name"]), "parts": parts_of(column["split"])}
            for i, column in enumerate(findings["columns"][:MOST_CHARTED])
        ],
        obstacle=obstacle,
        shown_alerts=strongest(findings["alerts"], MOST_EVENTS),
        shown_drifts=strongest(findings["drifts"], MOST_EVENTS),
    )


def fill(template: str, findings: Findings, **more: Any) -> str:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("cogra.cli", "."),
        autoescape=True,
        trim_blocks=True,
        lstrip_blocks=True,
        undefined=jinja2.StrictUndefined,
    )
    environment.filters |= {"figure": words.figure, "percent": words.percent}
    return environment.get_template(template).render(
        findings,
        title=PurePath(findings["file"]).name,
        baselines=words.BASELINES,
        clear_gain=words.CLEAR_GAIN,
        **more,
    )
