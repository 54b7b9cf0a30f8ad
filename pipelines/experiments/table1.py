"""Every optimizer on the real data sets, under each protocol."""

from typing import Any

from cogra.checks import check_choice

from ..config import choose, grid
from ..records import Record, Run
from ..runner import Runner
from .common import Entry, check_keys, paper_settings, seed_range

_KINDS = {"activity", "eeg", "gas"}  # a protocol may name one that was taken out of `datasets`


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
    check_keys("experiment.table1.protocols", protocols, ["published"], protocols)
    runs = []
    for name, protocol in protocols.items():
        check_keys(f"experiment.table1.protocols.{name}", protocol, ["model"], _KINDS | {*datasets})
        groups = [("exact", optimizers, range(1))]
        if name == "published":
            groups += [("variant", variants, range(1)), ("power", power, seed_range(seeds))]
        model = choose("model", protocol["model"])
        entries = {key: {**entry, **protocol.get(key, {})} for key, entry in datasets.items()}
        if "activity" in entries:
            entries["activity"]["participant"] = list(range(1, participants + 1))
        for dataset in grid("dataset", entries.values()):
            runs += [
                Run(dataset, model, optimizer, seed, tags={"protocol": name, "part": part} | tags)
                for part, group, group_seeds in groups
                for seed in group_seeds
                for optimizer, tags in paper_settings(group)
            ]
    return runner(runs, "Table 1")
