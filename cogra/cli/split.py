"""The parts of the forecast that follows a backtest."""

from contextlib import suppress

from cogra.cli.findings import Findings
from cogra.forecasting.auto.model import AutoForecaster
from cogra.forecasting.forecaster import Forecaster
from cogra.tables.options import TableError
from cogra.tables.table import Blocks, Table


def add_split(findings: Findings, model: Forecaster, table: Table, blocks: Blocks) -> None:
    """Give each column its `split`: None if the model has none, or the future exog is unknown."""
    parts = None
    if isinstance(model, AutoForecaster):
        with suppress(TableError):
            exog = table.future(blocks, model.horizon) if table.layout.exog else None
            parts = model.explain(exog=exog)
    for column in findings["columns"]:
        column["split"] = None if parts is None else parts[column["name"]].to_dict("list")
