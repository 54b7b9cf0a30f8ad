"""Finished runs on disk, keyed by their config, their data and the code that made them."""

import functools
import hashlib
import importlib
import inspect
import json
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

import cogra

from .config import target_of
from .execution import versions
from .records import Record, Run

# Code that cannot change a result: editing a writer redraws without running anything.
_BYSTANDERS = {"cli", "conf", "experiments", "writers", "reproduce.py", "run.py", "sweep.py"}


def cache_path(folder: Path, run: Run, data: dict[str, str]) -> Path:
    nodes = {key: node for key, node in run.config().items() if isinstance(node, dict)}
    sources = [_outside_digest(target_of(node, key).__module__) for key, node in nodes.items()]
    key = json.dumps([run.config(), data, versions(), _own_digest(), sources], sort_keys=True)
    return folder / f"{hashlib.sha256(key.encode()).hexdigest()[:32]}.json"


def read_cached(path: Path) -> Record | None:
    with suppress(OSError, ValueError, TypeError):  # absent or damaged: run it again
        return Record.read(path)
    return None


@functools.cache
def _own_digest() -> str:
    roots = (Path(cogra.__file__).parent, Path(__file__).parent)
    return _digest(
        path
        for root in roots
        for path in sorted(root.rglob("*.py"))
        if _BYSTANDERS.isdisjoint(path.relative_to(root).parts)
    )


@functools.cache
def _outside_digest(module: str) -> str:
    """Hash a user's own code: its whole package, or a lone module with those beside it."""
    if module.startswith("cogra."):
        return ""
    top = importlib.import_module(module.partition(".")[0])
    if hasattr(top, "__path__"):
        return _digest(sorted(path for root in top.__path__ for path in Path(root).rglob("*.py")))
    return _digest(sorted(Path(inspect.getfile(top)).parent.glob("*.py")))


def _digest(paths: Iterable[Path]) -> str:
    return hashlib.sha256(b"".join(path.read_bytes() for path in paths)).hexdigest()
