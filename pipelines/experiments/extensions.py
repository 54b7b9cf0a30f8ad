"""The Cogra paper's open questions: does it work for recurrent networks, and for SARSA?"""

from typing import Any

from ..config import ConfigError, Node, choose
from ..records import Record, Run
from ..runner import Runner
from .common import Entry, families, seed_range

_HOME = "cogra.pipelines.extensions"


def networks(
    runner: Runner, streams: list[Entry], rows: int, kinds: list[str], hidden: int, lags: int,
    optimizers: dict[str, Entry], published: Node, seeds: int, bins: int,
) -> list[Record]:  # fmt: skip
    """A seed draws the first weights and a generated stream. Linear models run for scale."""
    methods, runs = _methods(optimizers, published), []
    linear = {
        f"VAR({lags}) under Cogra": choose("model", {"use": "var", "lags": lags}),
        "AutoForecaster": choose("model", {"use": "auto"}),
    }
    for stream in (choose("dataset", entry) for entry in streams):
        for seed in seed_range(seeds):
            measure = {"_target_": f"{_HOME}.networks.online", "rows": rows}
            measure |= {"seed": seed, "bins": bins}
            for kind in kinds:
                model: Node = {"_target_": f"{_HOME}.networks.Network", "kind": kind}
                model |= {"hidden": hidden, "lags": lags}
                runs += [
                    Run(stream, model, optimizer, seed, measure, tags | {"model": kind})
                    for optimizer, tags in methods
                ]
            runs += [
                Run(stream, model, None, seed, measure, {"family": name, "model": "linear"})
                for name, model in linear.items()
            ]
    return runner(runs, "Networks")


def sarsa(
    runner: Runner, tasks: list[Entry], agent: Entry, optimizers: dict[str, Entry], published: Node,
    seeds: int, bins: int,
) -> list[Record]:  # fmt: skip
    """A seed draws the episodes' starts and the exploration."""
    model, methods = {"_target_": f"{_HOME}.sarsa.Sarsa", **agent}, _methods(optimizers, published)
    runs = [
        Run(
            {"_target_": f"{_HOME}.sarsa.MountainCar", **task}, model, optimizer, seed,
            {"_target_": f"{_HOME}.sarsa.control", "seed": seed, "bins": bins}, tags,
        )
        for task in tasks
        for seed in seed_range(seeds)
        for optimizer, tags in methods
    ]  # fmt: skip
    return runner(runs, "SARSA")


def _methods(optimizers: dict[str, Entry], published: Node) -> list[tuple[Node, dict[str, Any]]]:
    methods = [(node, tags | {"lr": node.get("lr")}) for node, tags in families(optimizers)]
    if not methods or methods[0][1]["lr"] or not any(tags["lr"] for _, tags in methods):
        raise ConfigError("optimizers must begin with one that has no lr, and include one that has")
    return [*methods, (published, {"family": published["_target_"].rpartition(".")[2]})]
