"""The leaderboards' published scores, and the check that the tasks here are theirs."""

from pathlib import Path

import pandas as pd

from benchmarks.leaderboard.scores import Errors

NAIVE = "Seasonal naive"
TOLERANCE = 0.0002


def _read() -> dict[str, dict[str, Errors]]:
    scores: dict[str, dict[str, Errors]] = {}
    for task, model, *errors in pd.read_csv(Path(__file__).with_suffix(".csv")).to_numpy():
        scores.setdefault(task, {})[model] = Errors(*errors)
    return scores


PUBLISHED = _read()
"""By task, then by model."""


def check_naive(task: str, measured: Errors) -> None:
    published = PUBLISHED[task][NAIVE].mase
    if not abs(measured.mase - published) <= TOLERANCE:
        raise ValueError(
            f"{task} is not the leaderboard's task: seasonal naive's MASE is {measured.mase:.5f} "
            f"here, and {published:.5f} as published. Check its data files"
        )
