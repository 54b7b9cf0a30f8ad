"""Processor time for a series, of AutoForecaster and of statsforecast's models."""

import statistics
import time
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from benchmarks.leaderboard.forecasters import AUTO, PEERS, auto, peer
from benchmarks.leaderboard.protocol import Forecaster, Problem, Task

REPEATS = 3
SAMPLES = {
    "bizitobs_l2c/H/short": 1,
    "bizitobs_l2c/H/long": 1,
    "m4_hourly/H/short": 20,
    "car_parts/M/short": 50,
    "us_births/D/short": 1,
    "us_births/W/short": 1,
    "us_births/M/short": 1,
    "monash_m3_monthly": 100,
    "monash_m3_quarterly": 50,
    "monash_m3_yearly": 50,
    "monash_tourism_monthly": 20,
    "monash_tourism_quarterly": 20,
}
"""How many of a task's tables are timed. These take statsforecast about two minutes in all."""


class Timing(NamedTuple):
    seconds: dict[str, list[float]]
    """By forecaster, then by table."""

    def typical(self, name: str) -> float:
        return statistics.median(self.seconds[name])

    def speedup(self, name: str) -> float:
        """The median over tables of that forecaster's time over AutoForecaster's."""
        return float(np.median(np.divide(self.seconds[name], self.seconds[AUTO])))


def time_task(task: Task, problems: Sequence[Problem], size: int) -> Timing:
    """Time the last window of `size` tables, from nothing. The forecasters take turns."""
    from threadpoolctl import threadpool_limits

    peers = {name: peer(name, task.season) for name in PEERS}
    chosen = np.random.default_rng(0).choice(len(problems), size, replace=False)
    seconds: dict[str, list[float]] = {name: [] for name in (AUTO, *PEERS)}
    with threadpool_limits(1):
        for forecaster in (auto, *peers.values()):
            forecaster(_warm_up(task))
        for problem in (problems[index]._replace(windows=1) for index in chosen):
            seconds[AUTO].append(statistics.median(_time(auto, problem) for _ in range(REPEATS)))
            for name, forecaster in peers.items():
                seconds[name].append(_time(forecaster, problem))
    return Timing(seconds)


def _warm_up(task: Task) -> Problem:
    """A short seasonal series, on which whatever is compiled at first use gets compiled."""
    rows = np.arange(4 * task.season + 20)
    values = np.random.default_rng(0).normal(100 + 20 * (rows % task.season == 0))
    return Problem(pd.DataFrame({"value": values}), horizon=2, windows=1)


def _time(forecaster: Forecaster, problem: Problem) -> float:
    start = time.process_time()
    forecaster(problem)
    return time.process_time() - start
