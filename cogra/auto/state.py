"""The pool of members, and all the arrays of one forecaster."""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import DTypeLike

from cogra.auto.basics import Allocate, Records
from cogra.auto.direct import Design, Direct, new_direct
from cogra.auto.exogenous import Exogenous, new_exogenous
from cogra.auto.forecasts import Forecasts, new_forecasts
from cogra.auto.grouping import group_shape
from cogra.auto.lags import SUMS
from cogra.auto.mixing import Mixer, new_mixer
from cogra.auto.readings import READING
from cogra.auto.recursive import Recursive, new_recursive
from cogra.auto.seasons import Seasons, new_seasons
from cogra.auto.tracker import TRACKER
from cogra.checks import check_memory
from cogra.drift import new_drift_state
from cogra.jit import Floats, Ints

DESIGNS = {
    "own_fast": Design(lags=3, forgetting=0.02, prior=0.1),
    "own_slow": Design(lags=24, forgetting=0.002, prior=0.1),
    "adjusted": Design(lags=24, forgetting=0.0005, prior=0.1, adjusted=True),
    "across_fast": Design(lags=2, forgetting=0.01, prior=0.1, across=True),
    "across_slow": Design(lags=6, forgetting=0.001, prior=0.03, across=True),
}
MEMBERS = ("last", "mean", "season", "recursive", *DESIGNS)
MEAN, SEASON, RECURSIVE, FIRST_DIRECT = range(1, 5)

# A column's two memories: of its changes, and of its changes less their season.
RAW, ADJUSTED = range(2)


class State(NamedTuple):
    readings: Records  # (columns,) of READING
    memories: Floats  # (columns, 2, the longest memory)
    trackers: Records  # (columns,) of TRACKER
    exogenous: Exogenous
    seasons: Seasons
    recursive: Recursive
    direct: tuple[Direct, ...]
    groups: Ints  # (groups, size): their columns, then −1
    forecasts: Forecasts
    mixer: Mixer
    drift: Floats
    # Nothing from here on carries over from one row to the next.
    alone: Ints  # (columns, 1): each column as a group
    future: Exogenous
    errors: Floats  # (steps, columns)
    paths: Floats  # (columns, steps)
    work: Floats


def new_state(columns: int, exog_columns: int, horizon: int, hint: int) -> State:
    sizes = []

    def count(shape: tuple[int, ...], dtype: DTypeLike = np.float64, /) -> None:
        sizes.append(math.prod(shape) * np.dtype(dtype).itemsize // 8)

    _lay_out(count, columns, exog_columns, horizon, hint)
    check_memory(
        f"an AutoForecaster with {columns:,} columns, {exog_columns:,} exogenous columns "
        f"and a horizon of {horizon:,}",
        sum(sizes),
        "shorten the horizon or the period, or split the columns between several models",
    )
    state = _lay_out(np.zeros, columns, exog_columns, horizon, hint)
    for member in (state.recursive, *state.direct):
        np.einsum("gii->gi", member.covariance)[:] = member.prior
    state.groups[:] = np.arange(columns) if len(state.groups) == 1 else -1
    return state


def _lay_out(allocate: Allocate, columns: int, exog_columns: int, horizon: int, hint: int) -> State:
    groups = group_shape(columns)
    recursive = new_recursive(allocate, columns, horizon, exog_columns)
    direct = tuple(
        new_direct(allocate, design, columns, horizon, *(groups if design.across else (columns, 1)))
        for design in DESIGNS.values()
    )
    lags = max(design.lags for design in DESIGNS.values())
    return State(
        readings=allocate((columns,), READING),
        memories=allocate((columns, 2, SUMS + lags)),
        trackers=allocate((columns,), TRACKER),
        exogenous=new_exogenous(allocate, exog_columns),
        seasons=new_seasons(allocate, columns, hint),
        recursive=recursive,
        direct=direct,
        groups=allocate(groups, np.int64),
        forecasts=new_forecasts(allocate, columns, horizon, len(MEMBERS)),
        mixer=new_mixer(allocate, columns, horizon, len(MEMBERS)),
        drift=new_drift_state(columns),
        alone=np.arange(columns).reshape(-1, 1),
        future=new_exogenous(allocate, exog_columns),
        errors=allocate((horizon, columns)),
        paths=allocate((columns, horizon)),
        work=allocate((3, max(len(member.prior) for member in (recursive, *direct)))),
    )


def learned_arrays(state: State) -> dict[str, Any]:
    """The arrays that carry over from one row to the next, by dotted name."""
    learned = State._fields[: State._fields.index("alone")]
    parts = {name: getattr(state, name) for name in learned if name != "direct"}
    return _flatten(parts | dict(zip(DESIGNS, state.direct, strict=True)))


def _flatten(parts: dict[str, Any], prefix: str = "") -> dict[str, Any]:
    arrays = {}
    for name, part in parts.items():
        if isinstance(part, tuple):
            arrays |= _flatten(part._asdict(), f"{prefix}{name}.")  # type: ignore[attr-defined]
        elif isinstance(part, np.ndarray) and part.dtype.names:
            arrays |= {f"{prefix}{name}.{field}": part[field] for field in part.dtype.names}
        elif isinstance(part, np.ndarray):
            arrays[prefix + name] = part
    return arrays
