"""The time and peak memory of `cogra forecast --id` against the number of series."""

import multiprocessing
import tempfile
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import pyarrow.csv

from benchmarks.command import Cost, measure
from benchmarks.fleet.series import DAYS, HORIZON, sales
from benchmarks.report import markdown_table

COUNTS = (10_000, 100_000)
_SERIES_AT_ONCE = 2_000


def write_file(path: Path, count: int) -> None:
    schema = pyarrow.schema({"unique_id": "int64", "ds": "date32", "y": "float64"})
    with pyarrow.csv.CSVWriter(path, schema) as writer:
        for first in range(0, count, _SERIES_AT_ONCE):
            table = sales(min(_SERIES_AT_ONCE, count - first), first=first)
            writer.write(pyarrow.Table.from_pandas(table).cast(schema))


def cost_of(count: int) -> Cost:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "sales.csv")
        write_file(path, count)
        return measure("forecast", str(path), "--id", "unique_id", "--horizon", str(HORIZON))


def section(counts: tuple[int, int] = COUNTS) -> str:
    # A child's peak memory starts from its parent's, and this process may have held a fleet.
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as fresh:
        _, few, many = fresh.map(cost_of, (10, *counts))  # the first run compiles
    table = markdown_table(
        ["Series", "Seconds", "Processor seconds", "Peak MB"],
        [[f"{count:,}", *cost] for count, cost in zip(counts, (few, many), strict=True)],
    )
    return (
        f"## The command\n\n"
        f"`cogra forecast --id` without `--state`, on a CSV file of daily series of {DAYS} rows, "
        f"at horizon {HORIZON}. Times include starting, reading and writing.\n\n{table}\n\n"
        f"{counts[1] / counts[0]:g} times the series take {many.seconds / few.seconds:.1f} times "
        f"as long, and {many.megabytes / few.megabytes:.2f} times the memory."
    )
