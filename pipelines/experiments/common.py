"""Labels that the experiments give their runs."""

from collections.abc import Iterable, Mapping
from typing import Any

from cogra.checks import check_count

from ..config import Node, grid

Entry = Mapping[str, Any]
"""`use` names a config of the group. Other keys change it, and a list is a grid of values."""


def seed_range(count: int) -> range:
    return range(check_count("seeds", count, 1))


def paper_settings(entries: Iterable[Entry]) -> list[tuple[Node, dict[str, Any]]]:
    """Each optimizer of the grid, tagged with the setting that heads its column in the paper."""
    tagged = []
    for node in grid("optimizer", entries):
        key = next((key for key in ("sharing", "hyper_lr", "lr") if key in node), None)
        tagged.append((node, {"setting": str(node[key]) if key else "default"}))
    return tagged


def families(entries: Mapping[str, Entry]) -> list[tuple[Node, dict[str, Any]]]:
    """Each optimizer of each named grid, tagged with that name."""
    return [
        (node, {"family": name}) for name, entry in entries.items()
        for node in grid("optimizer", [entry])
    ]  # fmt: skip
