"""The time to compile AutoForecaster and to run a small command, beside the released commit."""

import statistics
import tempfile
import time
from pathlib import Path

import numpy as np

import cogra
from benchmarks.command import measure
from benchmarks.released import COMMIT, ROOT, process_in, released_source
from benchmarks.report import hardware, markdown_table, save

FIRST_RUNS, LATER_RUNS_EACH = 3, 5


def first_forecast_seconds() -> float:
    rows, make = np.random.default_rng(0).normal(size=(50, 2)), cogra.AutoForecaster
    start = time.process_time()
    model = make()
    model.learn_many(rows)
    model.forecast()
    return time.process_time() - start


def main() -> None:
    with released_source() as released:
        compiling: dict[Path, list[float]] = {ROOT: [], released: []}
        first: dict[Path, list[float]] = {ROOT: [], released: []}
        later: dict[Path, list[float]] = {ROOT: [], released: []}
        for _ in range(FIRST_RUNS):
            for source, seconds in compiling.items():
                with (
                    tempfile.TemporaryDirectory() as cache,
                    process_in(source, NUMBA_CACHE_DIR=cache) as call,
                ):
                    seconds.append(call(first_forecast_seconds))
            with tempfile.TemporaryDirectory() as cache:
                for times in (first, *[later] * LATER_RUNS_EACH):
                    for source, seconds in times.items():
                        cost = measure("forecast", "--example", cache=cache, source=source)
                        seconds.append(cost.seconds)
    rows = []
    for name, times in (
        ("AutoForecaster's first `learn_many` and `forecast`", compiling),
        ("The command's first run", first),
        ("A later run of the command", later),
    ):
        now, then = map(statistics.median, times.values())
        rows.append([name, now, then, now / then])
    save(
        "startup.md",
        f"# Start-up\n\n"
        f"From `make benchmark BENCHMARKS=startup`, on {hardware('pandas', 'pyarrow')}.\n"
        f"First runs start with an empty cache, so they compile. AutoForecaster's is in processor "
        f"time, without imports. The command is `cogra forecast --example`, in wall time.\n"
        f"The two versions take turns, and the figures "
        f"are medians of {FIRST_RUNS} first runs and {FIRST_RUNS * LATER_RUNS_EACH} later ones.\n\n"
        + markdown_table(["", "Seconds", f"Seconds at commit {COMMIT}", "Ratio"], rows),
    )


if __name__ == "__main__":
    main()
