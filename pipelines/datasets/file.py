"""A user's own table."""

import inspect
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from cogra.checks import check_choice
from cogra.tables import read_table

from .base import Dataset, Examples, Series, UnavailableError


@dataclass(frozen=True)
class File(Dataset):
    """Any file that the `cogra` command reads. `options` go to `cogra.tables.read_table`.

    With a `target`, that column is the label and the others are features, for `model=linear`.
    """

    path: str
    target: str | None = None
    options: Mapping[str, Any] = field(default_factory=dict)

    def __post_init__(self) -> None:
        if not isinstance(self.path, str):
            raise ValueError(f"path must be text, not {self.path!r}; put it in quotes")
        for name in self.options:
            check_choice("options", name, list(inspect.signature(read_table).parameters)[1:])

    @property
    def label(self) -> str:
        return Path(self.path).name

    def files(self) -> list[Path]:
        if not Path(self.path).is_file():
            raise UnavailableError(f"dataset.path: there is no file {self.path}")
        return [Path(self.path)]

    def load(self, seed: int = 0) -> Series | Examples:
        table = read_table(self.path, **self.options)
        if self.target is None:
            return Series(table.to_numpy())
        if self.target not in table:
            raise ValueError(f"dataset.target must be one of {list(table)}, not {self.target!r}")
        table = table.dropna(subset=self.target)
        return Examples(table.drop(columns=self.target).to_numpy(), table[self.target].to_numpy())
