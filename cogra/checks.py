"""Checks of arguments, whose errors name the argument."""

import math
from collections.abc import Collection
from numbers import Integral, Real

MEMORY_LIMIT = 2 * 2**30
"""The most bytes that one model's state may take."""
LARGEST_SQUARABLE = 1e150
"""Below this size, sums of squares stay finite."""


def check_count(name: str, value: object, least: int) -> int:
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < least:
        raise ValueError(f"{name} must be a whole number of at least {least}, not {value!r}")
    return int(value)


def check_positive(name: str, value: object, *, or_zero: bool = False) -> float:
    if isinstance(value, Real) and not isinstance(value, bool):
        number = float(value)
        if 0 < number < math.inf or (or_zero and number == 0):
            return number
    kind = "zero or a positive number" if or_zero else "a positive number"
    raise ValueError(f"{name} must be {kind}, not {value!r}")


def check_choice(name: str, value: object, choices: Collection[object]) -> None:
    if value not in list(choices):
        raise ValueError(f"{name} must be one of {', '.join(map(repr, choices))}, not {value!r}")


def check_memory(what: str, numbers: int, remedy: str) -> None:
    """Refuse a state of this many float64 numbers if it would pass the limit."""
    if 8 * numbers > MEMORY_LIMIT:
        raise ValueError(
            f"{what} would take {8 * numbers / 2**30:,.1f} GiB, "
            f"and the limit is {MEMORY_LIMIT / 2**30:g} GiB; {remedy}"
        )
