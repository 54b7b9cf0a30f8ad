"""Families of optimizers on named problems: the form of each of the talk's experiments."""

from typing import Any

from ..config import Node, choose
from ..records import Record, Run
from ..runner import Runner
from .common import Entry, check_keys, families, seed_range


def run(
    runner: Runner,
    title: str,
    problems: dict[str, dict[str, Any]],
    optimizers: dict[str, Entry],
    measure: Node | None = None,
) -> list[Record]:
    """A problem has a `dataset` and a `model`, and may set `seeds` and change `optimizers`."""
    runs = []
    for name, problem in problems.items():
        check_keys(f"problems.{name}", problem, ("dataset", "model"), ("seeds", "optimizers"))
        dataset, model = choose("dataset", problem["dataset"]), choose("model", problem["model"])
        changes = problem.get("optimizers", {})
        check_keys(f"problems.{name}.optimizers", changes, (), optimizers)
        entries = {key: {**entry, **changes.get(key, {})} for key, entry in optimizers.items()}
        runs += [
            Run(dataset, model, optimizer, seed, measure, {"problem": name} | tags)
            for seed in seed_range(problem.get("seeds", 1))
            for optimizer, tags in families(entries)
        ]
    return runner(runs, title)
