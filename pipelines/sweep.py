"""What happens when a sweep ends: reference runs, the summary, and the exit code."""

import json
import sys
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from hydra.experimental.callback import Callback
from omegaconf import DictConfig

from .config import grid
from .records import Record, Run
from .run import RECORD_NAME, attempt
from .writers.sweep import write_sweep


class Summary(Callback):
    """Hydra turns a callback's exceptions into warnings, so these exit instead."""

    def on_multirun_end(self, config: DictConfig, **kwargs: Any) -> None:
        try:
            records = _read(Path(config.hydra.sweep.dir))
            references = _references(records, config.references)
            print(write_sweep(records + references, Path(config.hydra.sweep.dir)))
        except Exception as error:
            sys.exit(f"error: the runs are recorded, but their summary failed: {error}")
        if lost := [record for record in records if record.status in ("failed", "unavailable")]:
            for record in lost:
                print(f"job {record.labels['job']}: {record.message}", file=sys.stderr)
            sys.exit(f"error: {len(lost)} of {len(records)} jobs failed")


def _read(folder: Path) -> list[Record]:
    """The records in job order, without those that an earlier sweep left in the same folder."""
    began = (folder / "multirun.yaml").stat().st_mtime
    paths = sorted(folder.rglob(RECORD_NAME), key=lambda path: path.parent.name.zfill(12))
    return [
        Record.read(path).tagged({"job": path.parent.name})
        for path in paths
        if path.stat().st_mtime >= began
    ]


def _references(records: list[Record], names: Iterable[str]) -> list[Record]:
    """The tuning-free methods on each swept problem, where they apply and were not swept."""
    swept = [record for record in records if record.status in ("ok", "diverged")]
    done = {_identity(record) for record in swept}
    problems = {_problem(r): r.config for r in swept if "lr" in (r.config["optimizer"] or {})}
    references = [
        attempt(Run(config["dataset"], config["model"], optimizer, config["seed"]))
        for config in problems.values()
        for optimizer in grid("optimizer", [{"use": name} for name in names])
    ]
    return [
        record.tagged({"job": "reference"})
        for record in references
        if record.status != "failed" and _identity(record) not in done
    ]


def _problem(record: Record) -> str:
    return json.dumps([record.config[name] for name in ("dataset", "model", "seed")])


def _identity(record: Record) -> tuple[str, str]:
    return _problem(record), json.dumps(record.config["optimizer"])
