"""Series that fail: each is named, and the others go on."""

import warnings
from collections.abc import Mapping
from contextlib import AbstractContextManager

from cogra.cli.console import SeriesError, say
from cogra.tables.options import TableError
from cogra.tables.series import Id, spell_id

NO_VALUES = "it has no values"


def unwarned() -> AbstractContextManager[None]:
    """A fleet's warning names only a few of the failures that the command names."""
    return warnings.catch_warnings(action="ignore", category=RuntimeWarning)


def say_failed(key: Id, reason: str) -> None:
    say(f"series {spell_id(key)} failed: {reason}")


def name_failures(failures: Mapping[Id, str], count: int) -> None:
    """If all `count` series failed, that is an error of the input."""
    for key in sorted(failures):
        say_failed(key, failures[key])
    if len(failures) == count:
        raise TableError("every series failed")


def exit_if_failed(failed: int, count: int) -> None:
    if failed:
        raise SeriesError(
            f"{failed:,} of {count:,} series failed, and the others' results were written"
        )
