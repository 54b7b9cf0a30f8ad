"""Finished runs on disk, keyed by their config, their data and the code that made them."""

import functools
import hashlib
import inspect
import json
from contextlib import suppress
from pathlib import Path

import cogra

from .config import locate
from .execution import versions
from .records import Record, Run

# Code that cannot change a result: editing a writer redraws without running anything.
_BYSTANDERS = {"cli", "conf", "experiments", "writers", "reproduce.py", "run.py", "sweep.py"}


def cache_path(folder: Path, run: Run, data: dict[str, str]) -> Path:
    nodes = [node for node in run.config().values() if isinstance(node, dict)]
    sources = [_outside_digest(node["_target_"]) for node in nodes]
    key = json.dumps([run.config(), data, versions(), _own_digest(), sources], sort_keys=True)
    return folder / f"{hashlib.sha256(key.encode()).hexdigest()[:32]}.json"


def read_cached(path: Path) -> Record | None:
    with suppress(OSError, ValueError, TypeError):  # absent or damaged: run it again
        return Record.read(path)
    return None


@functools.cache
def _own_digest() -> str:
    digest = hashlib.sha256()
    for root in (Path(cogra.__file__).parent, Path(__file__).parent):
        for path in sorted(root.rglob("*.py")):
            if _BYSTANDERS.isdisjoint(path.relative_to(root).parts):
                digest.update(path.read_bytes())
    return digest.hexdigest()


@functools.cache
def _outside_digest(target: str) -> str:
    """Hash the file of a user's own optimizer, data set or measure."""
    if target.startswith("cogra."):
        return ""
    return hashlib.sha256(Path(inspect.getfile(locate(target, target))).read_bytes()).hexdigest()
