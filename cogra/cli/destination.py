"""Where results go: standard output, or a CSV or Parquet file that appears only when whole."""

import os
import sys
from collections.abc import Iterable
from itertools import chain
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from cogra.cli.output import Part, header_csv, rows_csv
from cogra.storage.atomic import atomic_write
from cogra.tables.layout import Layout

_SUFFIXES = {"--output": (".csv", ".parquet"), "--plot": (".png", ".svg", ".pdf")}


def check_folder(option: str, path: Path) -> None:
    """Refuse a path that cannot be written, before the work and not after it."""
    if path.is_dir():
        raise ValueError(f"{option} {path} is a folder; name a file")
    if not path.resolve().parent.is_dir():
        raise ValueError(f"{option} {path}: its folder does not exist")


def check_destinations(file: Path | None, paths: dict[str, Path | None]) -> None:
    """The files to be written, by option, must not be the input or each other."""
    taken: dict[Path, str] = {}
    for option, path in paths.items():
        if path is None:
            continue
        check_folder(option, path)
        if file and path.exists() and _is_input(path, file):
            raise ValueError(f"{option} {path} would overwrite the input")
        if (other := taken.setdefault(path.resolve(), option)) != option:
            raise ValueError(f"{option} {path} would overwrite the file of {other}")
        if option in _SUFFIXES and path.suffix.lower() not in _SUFFIXES[option]:
            *others, last = _SUFFIXES[option]
            raise ValueError(f"{option} {path} must end in {', '.join(others)} or {last}")


def write_results(
    path: Path | None, names: list[str], parts: Iterable[Part], layout: Layout | None = None
) -> None:
    """With the `layout` that forecasts are for, Parquet has their stamps as times."""
    text = chain([header_csv(names)], map(rows_csv, parts))
    if path is None:
        sys.stdout.writelines(text)
        sys.stdout.flush()
        return
    with atomic_write(path) as file:
        if path.suffix.lower() == ".csv":
            file.writelines(map(str.encode, text))
            return
        tables = (_as_arrow(names, part, layout) for part in parts)
        first = next(tables)
        with pq.ParquetWriter(file, first.schema) as writer:
            for table in chain([first], tables):
                writer.write_table(table)


def _is_input(path: Path, file: Path) -> bool:
    if str(file) == "-":
        return os.path.samestat(path.stat(), os.fstat(sys.stdin.fileno()))
    return file.exists() and path.samefile(file)


def _as_arrow(names: list[str], part: Part, layout: Layout | None) -> Any:
    labels = [pa.array(column, pa.string()) for column in part.labels]
    if layout and layout.time:
        stamps = pd.Series(part.labels[-1], dtype=object)
        if layout.is_dated:
            times = pd.to_datetime(stamps, format="ISO8601", utc=bool(layout.zoned))
            labels[-1] = pa.array(times.dt.as_unit("us"))
        else:
            labels[-1] = pa.array(pd.to_numeric(stamps))
    numbers = [pa.array(column, from_pandas=True) for column in part.values.T]
    return pa.table(labels + numbers, names=names)
