"""Time the river adapter row by row on dicts, beside river's own learners."""

import time

import numpy as np

import cogra
from benchmarks import speed, speed_peers
from benchmarks.report import markdown_table
from cogra.adapters.river import Forecaster
from pipelines.writers.markdown import three_digits

ROWS, LAGS, ROUNDS = 10_000, 3, 15


def section() -> str:
    rows = speed.stream(3, ROWS)
    dicts = [dict(zip("abc", row, strict=True)) for row in rows.tolist()]

    def adapter() -> None:
        model = Forecaster(cogra.VAR(LAGS))
        for row in dicts:
            model.learn_one(row)
            model.forecast(1)

    contenders = {"cogra's adapter with a `VAR`": adapter, "river": speed_peers.river(rows, LAGS)}
    times = np.empty((1 + ROUNDS, len(contenders)))
    for own in times:
        for place, run in enumerate(contenders.values()):
            start = time.perf_counter()
            run()
            own[place] = (time.perf_counter() - start) / ROWS * 1e6
    times = times[1:]  # the first round loads compiled code
    medians, ratios = np.median(times, axis=0), np.median(times[:, 1:] / times, axis=0)
    table = [
        [name, three_digits(median), f"{ratio:.2f}"]
        for name, median, ratio in zip(contenders, medians, ratios, strict=True)
    ]
    return f"""\
## Row by row in river

`learn_one` and then `forecast(1)`, with dicts in and out, on {ROWS:,} rows of 3 columns with {LAGS}
lags. river has a `LinearRegression` for each column. The two take turns for {ROUNDS} rounds, and
the ratio is the median of the rounds' own.

{markdown_table(["", "µs a row", "river's time over this"], table)}"""
