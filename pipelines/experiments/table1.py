"""Every optimizer on the real data sets, under each protocol."""

from typing import Any

from cogra.checks import check_choice

from ..config import choose, grid
from ..records import Record, Run
from ..runner import Runner
from .common import Entry, paper_settings, seed_range


def run(
    runner: Runner,
    participants: int,
    datasets: dict[str, Entry],
    protocols: dict[str, dict[str, Any]],
    optimizers: list[Entry],
    variants: list[Entry],
    power: list[Entry],
    seeds: int,
) -> list[Record]:
    """`variants`, and `power` at each of `seeds`, run under the `published` protocol alone."""
    check_choice("participants", participants, range(1, 16))
    runs = []
    for name, protocol in protocols.items():
        groups = [("exact", optimizers, range(1))]
        if name == "published":
            groups += [("variant", variants, range(1)), ("power", power, seed_range(seeds))]
        model = choose("model", protocol["model"])
        entries = {key: {**entry, **protocol.get(key, {})} for key, entry in datasets.items()}
        entries["activity"]["participant"] = list(range(1, participants + 1))
        for dataset in grid("dataset", entries.values()):
            runs += [
                Run(dataset, model, optimizer, seed, tags={"protocol": name, "part": part} | tags)
                for part, group, group_seeds in groups
                for seed in group_seeds
                for optimizer, tags in paper_settings(group)
            ]
    return runner(runs, "Table 1")
