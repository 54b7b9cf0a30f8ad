"""A checkpoint's file: a NumPy archive of arrays with one JSON header, and never a pickle."""

import json
import os
import zipfile
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any, cast

import numpy as np

from cogra.errors import CheckpointError
from cogra.storage.atomic import atomic_write, remove_leftovers
from cogra.storage.upgrades import FORMAT_VERSION, UPGRADES, State

_HEADER = "cogra.json"
MALFORMED = (AttributeError, EOFError, LookupError, OSError, RuntimeError, TypeError, ValueError)
"""What reading wrong bytes or wrong contents can raise."""


class Pieces(list[Any]):
    """Flat arrays that are stored as one, and joined only while it is written."""

    def __array__(self, dtype: Any = None, copy: Any = None) -> Any:
        return np.concatenate([(), *self])


def write_archive(
    path: str | os.PathLike[str], thing: object, state: State, describe: Callable[[Any], object]
) -> None:
    """`describe` gives what JSON can hold in place of `thing`, and of whatever else it cannot."""
    arrays = {name: each for name, each in state.items() if isinstance(each, np.ndarray | Pieces)}
    rest = {name: value for name, value in state.items() if name not in arrays}
    text = json.dumps({"version": FORMAT_VERSION, "object": thing, "state": rest}, default=describe)
    remove_leftovers(path)
    with atomic_write(path) as file:
        np.savez(file, allow_pickle=False, **arrays, **{_HEADER: np.array(text.encode())})


def read_archive(path: str | os.PathLike[str]) -> tuple[int, dict[str, Any], State]:
    """The format's version, and the object's description and state as that version has them."""
    with Path(path).open("rb") as file:
        try:
            with np.lib.npyio.NpzFile(file, allow_pickle=False) as archive:
                # NumPy would trust an array's header before the checksum at its end is reached.
                if damaged := cast(zipfile.ZipFile, archive.zip).testzip():
                    raise ValueError(f"the checksum of {damaged} is wrong")
                header = json.loads(archive[_HEADER].item())
                # A later version promises nothing but its number.
                if (version := header["version"]) in (*UPGRADES, FORMAT_VERSION):
                    arrays = {name: archive[name] for name in archive if name != _HEADER}
                    return version, header["object"], header["state"] | arrays
        except (zipfile.BadZipFile, zlib.error, *MALFORMED) as error:
            raise CheckpointError(
                f"{path} is not a cogra checkpoint, or is cut off or damaged ({error})"
            ) from error
    raise CheckpointError(
        f"{path} has format version {version}, and this cogra reads up to {FORMAT_VERSION}; "
        "upgrade cogra"
    )
