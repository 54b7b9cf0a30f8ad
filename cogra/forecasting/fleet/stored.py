"""Series as a fleet's checkpoint holds them, and one series as bytes.

A series is a cohort's record and its own numbers: its rows while it is young, and then its state.
"""

import json
import struct
import zlib
from collections.abc import Hashable, Iterable, Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np

from cogra.compiled.jit import Floats
from cogra.errors import CheckpointError
from cogra.forecasting.fleet import ids
from cogra.forecasting.fleet.bench import bench_for
from cogra.forecasting.fleet.cohorts import Cohort, Series
from cogra.forecasting.fleet.long_table import Rows
from cogra.forecasting.forecaster import Forecaster
from cogra.storage import upgrades
from cogra.storage.archive import Pieces
from cogra.storage.checkpoint import State

_SERIES_IN_AN_ENTRY = 64
_MAGIC, _BYTES_VERSION = b"cogra", 1
_PREFIX = struct.Struct("<5sBIII")  # with the checksum of the rest, and the sizes of two parts


class Stored(NamedTuple):
    key: Hashable
    record: dict[str, Any]
    """Of its cohort, whose members share the one object."""
    shared: Floats
    numbers: Floats


def to_stored(series: Mapping[Hashable, Series]) -> Iterator[Stored]:
    records: dict[Cohort, dict[str, Any]] = {}
    for key, (cohort, numbers, cells) in series.items():
        if cohort not in records:
            records[cohort] = _record_of(cohort)
        if cells is None:
            yield Stored(key, records[cohort], cohort.shared, numbers)
        else:
            yield Stored(key, records[cohort], cohort.shared[:0], cells.ravel())


def _record_of(cohort: Cohort) -> dict[str, Any]:
    if cohort.times is not None:
        return {"times": cohort.times.tolist()}
    fields = {k: v for k, v in vars(cohort).items() if k not in ("shared", "times")}
    return fields | {"version": upgrades.FORMAT_VERSION}


def from_stored(
    stored: Iterable[Stored], template: Forecaster
) -> tuple[dict[Hashable, Series], list[tuple[Hashable, Rows]]]:
    """The series that have a state, and the rows of those that are young."""
    cohorts: dict[int, Cohort] = {}
    grown, young = {}, []
    for key, record, shared, numbers in stored:
        if "times" in record:
            times = np.array(record["times"], np.int64)
            young.append((key, Rows(times, numbers.reshape(len(times), -1))))
            continue
        if id(record) not in cohorts:
            fields = {name: value for name, value in record.items() if name != "version"}
            cohorts[id(record)] = Cohort(shared=shared, **fields)
        grown[key] = Series(cohorts[id(record)], numbers)
        if record["version"] != upgrades.FORMAT_VERSION:
            grown[key] = _upgraded(grown[key], record["version"], template)
    return grown, young


def _upgraded(series: Series, version: int, template: Forecaster) -> Series:
    if version > upgrades.FORMAT_VERSION:
        raise CheckpointError(f"the state has format version {version}; upgrade cogra")
    state, model = series.state(), template._unlearned()
    upgrades.upgrade(version, template._description(), state)
    model._restore(state)
    bench = bench_for(model)
    position = {name: getattr(series.cohort, name) for name in ("last", "before_last", "step")}
    cohort = bench.cohort(**position)
    return Series(cohort, bench.numbers())


def to_entries(stored: list[Stored]) -> State:
    cohorts = {id(one.record): one for one in stored}
    numbers = dict(zip(cohorts, range(len(cohorts)), strict=True))
    state = {
        "ids": [ids.to_json(one.key) for one in stored],
        "cohorts": [one.record for one in cohorts.values()],
        "shared": Pieces(one.shared for one in cohorts.values()),
        "shared_lengths": np.array([len(one.shared) for one in cohorts.values()], np.int64),
        "members": np.array([numbers[id(one.record)] for one in stored], np.int64),
        "lengths": np.array([len(one.numbers) for one in stored], np.int64),
    }
    for start in range(0, len(stored), _SERIES_IN_AN_ENTRY):
        some = stored[start : start + _SERIES_IN_AN_ENTRY]
        state[f"numbers.{start}"] = Pieces(one.numbers for one in some)
    return state


def from_entries(state: State) -> Iterator[Stored]:
    shared = _split(state["shared"], state["shared_lengths"])
    for start in range(0, len(state["ids"]), _SERIES_IN_AN_ENTRY):
        some = slice(start, start + _SERIES_IN_AN_ENTRY)
        numbers = _split(state[f"numbers.{start}"], state["lengths"][some])
        for key, at, own in zip(state["ids"][some], state["members"][some], numbers, strict=True):
            yield Stored(ids.from_json(key), state["cohorts"][at], shared[at], own)


def _split(joined: Any, lengths: Any) -> list[Floats]:
    if isinstance(joined, Pieces):  # a copy may share them, since they are never written to
        return list(joined)
    if len(joined) != lengths.sum():
        raise ValueError("the series' numbers do not match their lengths")
    ends = np.cumsum(lengths).tolist()
    return [joined[start:stop] for start, stop in zip([0, *ends], ends, strict=False)]


def to_bytes(stored: Iterable[Stored], fleet: str) -> Iterator[bytes]:
    """`fleet` is JSON that says what each series needs of the fleet that takes it in."""
    heads: dict[int, bytes] = {}
    for _, record, shared, numbers in stored:
        if id(record) not in heads:
            heads[id(record)] = zlib.compress(json.dumps([fleet, record]).encode())
        head = heads[id(record)]
        body = b"".join((head, shared.tobytes(), numbers.tobytes()))
        yield _PREFIX.pack(_MAGIC, _BYTES_VERSION, zlib.crc32(body), len(head), len(shared)) + body


def from_bytes(states: Iterable[tuple[Hashable, bytes]]) -> Iterator[tuple[str, Stored]]:
    heads: dict[bytes, Any] = {}
    for key, state in states:
        if not isinstance(state, bytes | bytearray) or len(state) < _PREFIX.size:
            raise CheckpointError(f"the state of {key!r} is not one of cogra's")
        magic, version, checksum, head_size, shared_size = _PREFIX.unpack_from(state)
        body = memoryview(state)[_PREFIX.size :]
        if magic == _MAGIC and version > _BYTES_VERSION:
            raise CheckpointError(f"the state of {key!r} is of a later cogra; upgrade cogra")
        if magic != _MAGIC or zlib.crc32(body) != checksum:
            raise CheckpointError(f"the state of {key!r} is not one of cogra's, or is damaged")
        common = bytes(body[: head_size + 8 * shared_size])
        if common not in heads:
            heads[common] = json.loads(zlib.decompress(common[:head_size]))
        numbers = np.frombuffer(body[head_size:]).copy()
        fleet, record = heads[common]
        yield fleet, Stored(key, record, numbers[:shared_size], numbers[shared_size:])
