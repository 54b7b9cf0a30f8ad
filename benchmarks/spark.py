"""What a million series cost on Spark, scaled up from a few thousand on a local cluster."""

import os
import statistics
import sys
import tempfile
import time
from pathlib import Path

from pyspark.sql import SparkSession

import cogra
from benchmarks.fleet.series import DAYS, HORIZON, sales
from benchmarks.report import hardware, markdown_table, save
from cogra.adapters.spark import forecast

FEW, SERIES, BUCKETS, EXECUTORS, ROUNDS = 100, 2000, 16, 2, 3
MILLION = 1_000_000


def start_cluster() -> SparkSession:
    os.environ.update(SPARK_LOCAL_IP="127.0.0.1", PYSPARK_PYTHON=sys.executable)
    settings = {
        "spark.driver.host": "127.0.0.1",
        "spark.driver.bindAddress": "127.0.0.1",
        "spark.ui.enabled": "false",
        "spark.ui.showConsoleProgress": "false",
        # Spark would merge partitions this small, and leave an executor idle.
        "spark.sql.adaptive.coalescePartitions.enabled": "false",
        "spark.sql.shuffle.partitions": str(BUCKETS),
    }
    master = f"local-cluster[{EXECUTORS},1,1024]"
    return SparkSession.builder.master(master).config(map=settings).getOrCreate()


def run(spark: SparkSession, rows: Path, states: Path | None, keep: bool, result: Path) -> float:
    """The seconds that a job takes, from Parquet to Parquet."""
    start = time.perf_counter()
    forecast(
        spark.read.parquet(str(rows)),
        cogra.AutoForecaster(HORIZON),
        states=states and spark.read.parquet(str(states)),
        return_states=keep,
        buckets=BUCKETS,
    ).write.parquet(str(result), mode="overwrite")
    return time.perf_counter() - start


def measure(
    spark: SparkSession, folder: Path, count: int, rounds: int
) -> tuple[dict[str, float], dict[str, int]]:
    """Each job's seconds for `count` series, and the states' bytes."""
    history, day, first, last = (folder / name for name in ("history", "day", "first", "last"))
    table = sales(count, DAYS + 1)
    is_new = table["ds"] == table["ds"].max()
    for path, rows in ((history, table[~is_new]), (day, table[is_new])):
        rows.to_parquet(path, index=False, coerce_timestamps="us", row_group_size=100 * DAYS)
    jobs = {
        "A first run, forecasts only": (history, None, False, last),
        "A first run that saves states": (history, None, True, first),
        "A nightly run: load states, learn a day, save states": (day, first, True, last),
    }
    timed = [{name: run(spark, *job) for name, job in jobs.items()} for _ in range(rounds)]
    seconds = {name: statistics.median(each[name] for each in timed) for name in jobs}

    totals = "count(state)", "count(error)", "sum(length(state))"
    states, errors, size = spark.read.parquet(str(last)).selectExpr(*totals).first()
    if (states, errors) != (count, 0):
        raise RuntimeError(f"the nightly run gave {states} states and {errors} errors")
    on_disk = sum(path.stat().st_size for path in last.glob("*.parquet"))
    return seconds, {"The column `state`": size, "The whole result in Parquet": on_disk}


def main() -> None:
    with tempfile.TemporaryDirectory() as folder, start_cluster() as spark:
        measure(spark, Path(folder), FEW, 1)  # compiles, and starts the workers
        fixed, _ = measure(spark, Path(folder), FEW, ROUNDS)
        seconds, sizes = measure(spark, Path(folder), SERIES, ROUNDS)
    core_hours = EXECUTORS * MILLION / (SERIES - FEW) / 3600
    times = [
        [name, f"{fixed[name]:.1f} s", f"{wall:.1f} s", f"{(wall - fixed[name]) * core_hours:.2f}"]
        for name, wall in seconds.items()
    ]
    heads = ["Job", f"{FEW:,} series", f"{SERIES:,} series", "Core-hours for a million, scaled up"]
    space = [
        [name, f"{size / SERIES / 1e3:,.1f} KB", f"{size / SERIES * MILLION / 1e9:,.1f} GB"]
        for name, size in sizes.items()
    ]
    save(
        "spark.md",
        f"""# Spark

From `make benchmark BENCHMARKS=spark`, on {hardware("pyspark")}.

Generated daily series of {DAYS} rows are learned by `AutoForecaster` and forecast
{HORIZON} steps ahead, from Parquet to Parquet, in {BUCKETS} buckets, on {EXECUTORS} executors of
one core. Wall times are medians of {ROUNDS} rounds, after one that warms up.

**The figures for a million are scaled up, not measured.** Core-hours come from the difference
between the two wall times, on all {EXECUTORS} cores. They leave out a job's fixed cost, a cluster's
start-up, its network and remote storage.

{markdown_table(heads, times)}

{markdown_table(["Size of", "Measured, for one series", "For a million, scaled up"], space)}""",
    )


if __name__ == "__main__":
    main()
