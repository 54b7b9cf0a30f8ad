"""How well vSGD and Cogra track the mean gradient through a drift."""

from ..config import Node, choose
from ..records import Record, Run
from ..runner import Runner
from .common import Entry, paper_settings, seed_range


def run(
    runner: Runner, dataset: Entry, model: Entry, optimizers: list[Entry], measure: Node, seeds: int
) -> list[Record]:
    runs = [
        Run(choose("dataset", dataset), choose("model", model), optimizer, seed, measure, tags)
        for seed in seed_range(seeds)
        for optimizer, tags in paper_settings(optimizers)
    ]
    return runner(runs, "Figure 1")
