import copy
import json
import pickle

import numpy as np
import pandas as pd
import pytest

import cogra
from cogra import AutoForecaster
from cogra.forecasting.auto.settings import bound_arrays, check_bounds, period_list

INF, NAN = np.inf, np.nan


@pytest.mark.parametrize(
    "settings",
    [
        {"period": 24},
        {"period": 365.2425},
        {"period": [168, 24, 8765.82]},
        {"bounds": (0, None)},
        {"bounds": (-INF, INF)},
        {"bounds": {"a": (0, 1.5), "inf": (None, INF)}},
        {"bounds": {0: (0, 1), 1: (-INF, 2)}},
        {"bounds": {("x", 1): (0, 1), "0": (1, 1), 0: (None, 2)}},
        {"holidays": "DE-BY"},
    ],
    ids=str,
)
def test_settings_survive_every_way_of_copying(settings, tmp_path):
    model = AutoForecaster(3, **settings)
    model.save(tmp_path / "model")
    for other in (
        model,
        cogra.load(tmp_path / "model"),
        pickle.loads(pickle.dumps(model)),
        copy.deepcopy(model),
        eval(repr(model)),
        AutoForecaster(**json.loads(json.dumps(model._config(), allow_nan=False))),
    ):
        assert {name: getattr(other, name) for name in settings} == settings
        assert repr(other) == repr(model)


def test_settings_that_are_not_given_stay_out_of_the_repr():
    model = AutoForecaster(2, period=np.int64(24))
    assert repr(model) == "AutoForecaster(horizon=2, period=24)"
    assert (type(model.period), model.bounds, model.holidays) == (int, None, None)


def test_settings_share_nothing_with_the_caller():
    period, bounds = [7, 30], {"a": (0, 1)}
    model = AutoForecaster(period=period, bounds=bounds)
    for shared in (period, bounds, model.period, model.bounds):
        shared.clear()
    assert (model.period, model.bounds) == ([7, 30], {"a": (0, 1)})


def test_periods_are_listed_once_and_in_order():
    assert period_list(AutoForecaster(period=np.array([365.25, 7, 7])).period) == (7, 365.25)
    assert (period_list(24), period_list(None)) == ((24,), ())


def test_a_side_that_is_not_stated_is_nan():
    for bounds, names, expected in [
        (None, None, [[NAN, NAN]] * 2),
        ([0, None], ("a", "b"), [[0, NAN]] * 2),
        ({"b": (-INF, 1)}, ("a", "b"), [[NAN, NAN], [-INF, 1]]),
        ({0: (None, 1)}, None, [[NAN, 1], [NAN, NAN]]),
        ({0: (None, 1)}, (1, 0), [[NAN, NAN], [NAN, 1]]),
    ]:
        np.testing.assert_array_equal(bound_arrays(check_bounds(bounds), names, 2), expected)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        *(({"period": bad}, "at least 2") for bad in (1.9, True, NAN, INF, "24", [7, 0], 10**400)),
        ({"period": list(range(2, 11))}, "at most 8"),
        *(({"bounds": bad}, r"must be \(low, high\)") for bad in (0, "01", (0,), [], (0, 1, 2))),
        *(({"bounds": (bad, 9)}, "numbers or None") for bad in (NAN, "0", True)),
        *(({"bounds": bad}, "no value") for bad in ((2, 1), (INF, None), (None, -INF))),
        ({"bounds": {"a": (2, 1)}}, "the bounds of 'a' leave no value"),
        ({"holidays": "Atlantis"}, "no country"),
        ({"bounds": {"a": 0}}, "the bounds of 'a' must be"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_bad_settings_are_named(settings, message):
    with pytest.raises(ValueError, match=message):
        AutoForecaster(**settings)


def test_bounds_for_an_unknown_column_are_refused_before_anything_is_learned():
    model = AutoForecaster(bounds={"load": (0, None)})
    with pytest.raises(ValueError, match=r"unknown column 'load'; the rows have \['lode'\]"):
        model.learn_many(pd.DataFrame({"lode": [1.0]}))
    with pytest.raises(ValueError, match="the positions 0 to 1"):
        model.learn_one([1.0, 2.0])
    assert (model.rows_seen, model.columns) == (0, None)
    model.learn_one({"load": 1.0})
    assert model.rows_seen == 1
