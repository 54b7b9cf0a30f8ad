"""`cogra-reproduce`: run every experiment, and write its figures, tables and report."""

import sys
from pathlib import Path

from hydra.core.hydra_config import HydraConfig
from omegaconf import DictConfig

from .config import ConfigError, Node, build, locate, plain
from .entry import launch_app
from .records import Record, tidy
from .runner import Runner
from .writers.report import write_report


def reproduce(experiments: dict[str, Node], runner: Runner, out: Path) -> list[Record]:
    """Run the experiments in order, and write their results into `out`."""
    (out / "records").mkdir(parents=True, exist_ok=True)
    everything, sections = [], []
    for name, config in experiments.items():
        key, settings = f"experiment.{name}", dict(config)
        write = locate(settings.pop("writer", None), f"{key}.writer")
        records = build(settings, key, runner=runner)
        table = tidy(records).drop(columns="message")
        table.to_csv(out / "records" / f"{name}.csv", index=False, float_format="%.7g")
        sections.append(write(records, out))
        everything += records
    write_report(sections, everything, out)
    return everything


def _task(config: DictConfig) -> None:
    settings = plain(config)
    out, workers = Path(str(settings["out"])), settings["workers"]
    try:
        if not isinstance(settings["strict"], bool):
            raise ConfigError(f"strict must be true or false, not {settings['strict']!r}")
        if type(workers) is not int or (workers < 1 and workers != -1):
            raise ConfigError(f"workers must be a positive whole number or -1, not {workers!r}")
        runner = Runner(Path(str(settings["cache"])), plain(HydraConfig.get().launcher), workers)
        records = reproduce(settings["experiment"], runner, out)
    except ConfigError as error:
        sys.exit(f"error: {error}")
    absent = {r.labels["dataset"]: r.message for r in records if r.status == "unavailable"}
    for dataset, message in absent.items():
        print(f"{dataset} is unavailable: {message}", file=sys.stderr)
    print(f"Wrote {out / 'README.md'}")
    if absent and settings["strict"]:
        sys.exit("error: strict=true, and a data set is unavailable")


def main() -> None:
    launch_app("reproduce", _task)
