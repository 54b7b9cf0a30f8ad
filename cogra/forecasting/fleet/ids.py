"""Ids as JSON, from which they come back with their types."""

import datetime
import decimal
import uuid
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from cogra.data.clock import zone_name

# A subclass comes before its base. Each has a type, a way to JSON and a way back.
_TYPES: dict[str, tuple[type, Callable[[Any], Any], Callable[[Any], Any]]] = {
    "tuple": (tuple, lambda key: [*map(to_json, key)], lambda key: tuple(map(from_json, key))),
    "stamp": (
        datetime.datetime,
        lambda key: [key.isoformat(), zone_name(pd.Timestamp(key))],
        lambda key: pd.Timestamp(key[0]).tz_convert(key[1]) if key[1] else pd.Timestamp(key[0]),
    ),
    "date": (datetime.date, str, datetime.date.fromisoformat),
    "time": (datetime.time, str, datetime.time.fromisoformat),
    "duration": (datetime.timedelta, str, pd.Timedelta),
    "period": (
        pd.Period,
        lambda key: [key.ordinal, key.freqstr],
        lambda key: pd.Period(ordinal=key[0], freq=key[1]),
    ),
    "interval": (
        pd.Interval,
        lambda key: to_json((key.left, key.right, key.closed)),
        lambda key: pd.Interval(*from_json(key)),
    ),
    "bytes": (bytes, bytes.hex, bytes.fromhex),
    "decimal": (decimal.Decimal, str, decimal.Decimal),
    "uuid": (uuid.UUID, str, uuid.UUID),
}


def to_json(key: Any) -> Any:
    key = key.item() if isinstance(key, np.generic) else key
    if isinstance(key, str | int | float):
        return key
    for name, (kind, write, _) in _TYPES.items():
        if isinstance(key, kind):
            return {name: write(key)}
    raise TypeError(f"a checkpoint cannot hold the id {key!r}; use text, numbers or dates")


def from_json(stored: Any) -> Any:
    if not isinstance(stored, dict):
        return stored
    [(name, written)] = stored.items()
    return _TYPES[name][2](written)
