"""Ids stay as they were written, and a stored fleet goes on as an unbroken one would."""

import copy
import datetime
import decimal
import pickle
import uuid

import pandas as pd
import pytest

import cogra
from cogra.storage import upgrades

from forecasting.long_tables import assert_same, auto, fleet_of, ragged, sales, var


def through_a_file(fleet, folder):
    fleet.save(folder / "fleet.cogra")
    return cogra.load(folder / "fleet.cogra")


def through_bytes(fleet, _):
    other = cogra.Fleet(fleet.template)
    for _, state in fleet.export_states().groupby("unique_id"):
        other.import_states(state)
    return other


def through_a_pickle(fleet, _):
    return copy.deepcopy(pickle.loads(pickle.dumps(fleet)))


@pytest.mark.parametrize("make", [auto, var])
@pytest.mark.parametrize("way", [through_a_file, through_bytes, through_a_pickle])
def test_a_stored_fleet_goes_on_exactly(make, way, tmp_path):
    table, fleet = ragged(), cogra.Fleet(make())
    for end in ("2023-01-01", "2024-01-01", "2024-02-20", "2024-05-01", "2024-05-02", "2025"):
        fleet.learn_many(table[table["ds"] <= end])
        fleet = way(fleet, tmp_path)
    assert_same(fleet, fleet_of(table, make))


@pytest.mark.parametrize(
    "ids",
    [
        ["007", "7", "7.0", ""],
        [7, 2**62 + 1, 2**62],
        [0.1, 7.5],
        [False, True],
        ["7", 7],
        [b"\x00", b"a"],
        [datetime.date(2024, 1, 1), datetime.date(2025, 1, 1)],
        list(pd.date_range("2024", periods=2, tz="Asia/Tokyo")),
        [decimal.Decimal("1.10"), decimal.Decimal("2")],
        [uuid.UUID(int=1), uuid.UUID(int=2)],
    ],
)
@pytest.mark.parametrize("columns", ["unique_id", ["region", "unique_id"]])
def test_ids_keep_their_value_and_type(ids, columns, tmp_path):
    table = pd.DataFrame({"region": "north", "unique_id": ids, "ds": 1, "y": range(len(ids))})
    fleet = fleet_of(table, id=columns, values="y")
    for each in (fleet, through_a_file(fleet, tmp_path)):
        answer = each.forecast(1).sort_values("y")
        assert [(type(key), key) for key in answer["unique_id"]] == [(type(k), k) for k in ids]
        each.learn_many(table.assign(ds=2))
        assert list(each.summary["rows_seen"]) == [2] * len(ids)


def test_failures_and_metadata_are_saved(tmp_path):
    with pytest.warns(RuntimeWarning):
        fleet = fleet_of(pd.concat([sales("a"), sales("b").assign(y=float("inf"))]))
    fleet.metadata["site"] = "north"
    loaded = through_a_file(fleet, tmp_path)
    assert (list(loaded.failures), loaded.metadata) == (["b"], {"site": "north"})


def test_a_short_monthly_series_is_small_in_the_checkpoint(tmp_path):
    fleet = cogra.Fleet(cogra.AutoForecaster(horizon=18))
    fleet.learn_many(sales("a", rows=50, freq="MS"))
    fleet.save(tmp_path / "fleet.cogra")
    assert (tmp_path / "fleet.cogra").stat().st_size < 20_000


@pytest.mark.parametrize("rows", [20, 150])
def test_damaged_or_foreign_states_are_refused(rows):
    states = fleet_of(sales("a", rows=rows)).export_states()
    [state], fleet = states["state"], cogra.Fleet(auto())
    for wrong in (state[:-8], state[:40] + b"?" + state[41:], b"", None, pickle.dumps(1)):
        with pytest.raises(cogra.CheckpointError, match="the state of 'a'"):
            fleet.import_states(states.assign(state=[wrong]))
    with pytest.raises(cogra.CheckpointError, match="is for the template"):
        cogra.Fleet(cogra.AutoForecaster(horizon=6)).import_states(states)
    assert not len(fleet)


def test_a_damaged_checkpoint_is_refused(tmp_path):
    fleet_of(ragged()).save(path := tmp_path / "fleet.cogra")
    damaged = bytearray(path.read_bytes())
    damaged[len(damaged) // 2] ^= 1
    path.write_bytes(damaged)
    with pytest.raises(cogra.CheckpointError, match="damaged"):
        cogra.load(path)


def test_a_series_goes_through_the_upgrades_of_its_model(monkeypatch):
    table, version = sales("a"), upgrades.FORMAT_VERSION
    states, seen = fleet_of(table[:120]).export_states(), []
    monkeypatch.setitem(upgrades.UPGRADES, version, lambda kind, state: seen.append(kind["kind"]))
    monkeypatch.setattr(upgrades, "FORMAT_VERSION", version + 1)
    fleet = cogra.Fleet(auto())
    fleet.import_states(states)
    fleet.learn_many(table)
    assert seen == ["AutoForecaster"]
    assert_same(fleet, fleet_of(table))
    later = fleet.export_states()
    monkeypatch.undo()
    with pytest.raises(cogra.CheckpointError, match="upgrade cogra"):
        fleet.import_states(later)
