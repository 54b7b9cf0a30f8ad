"""Electricity transformer loads and temperature, by the hour (Zhou et al.; CC BY-ND 4.0)."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from cogra.checks import check_choice, check_count

from .base import Dataset, Series
from .store import Download

COLUMNS = ("HUFL", "HULL", "MUFL", "MULL", "LUFL", "LULL", "OT")
_CHECKSUMS = {
    "ETTh1": "f18de3ad269cef59bb07b5438d79bb3042d3be49bdeecf01c1cd6d29695ee066",
    "ETTh2": "a3dc2c597b9218c7ce1cd55eb77b283fd459a1d09d753063f944967dd6b9218b",
}


@dataclass(frozen=True)
class ETT(Dataset):
    """The seven raw columns of the first `rows` rows, or of all 17,420."""

    name: str = "ETTh1"
    rows: int | None = None
    urls: Sequence[str] = (
        "https://raw.githubusercontent.com/zhouhaoyi/ETDataset/main/ETT-small/{name}.csv",
    )

    def __post_init__(self) -> None:
        check_choice("name", self.name, _CHECKSUMS)
        if self.rows is not None:
            check_count("rows", self.rows, 1)

    @property
    def label(self) -> str:
        return self.name

    def files(self) -> list[Path]:
        return [self._download().fetch(f"{self.name}.csv")]

    def load(self, seed: int = 0) -> Series:
        table = self._download().read(
            f"{self.name}.csv",
            lambda path: pd.read_csv(path, usecols=COLUMNS, dtype=float, nrows=self.rows),
        )
        return Series(table.to_numpy().copy(order="C"))

    def _download(self) -> Download:
        urls = [url.format(name=self.name) for url in self.urls]
        return Download("ett", urls, {f"{self.name}.csv": _CHECKSUMS[self.name]})
