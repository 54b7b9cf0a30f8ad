import numpy as np
import pandas as pd
import pytest

from cogra import AutoForecaster

from forecasting.auto.streams import autoregression, errors, mse, noise, trained, wave


@pytest.mark.parametrize(("period", "rows"), [(4, 60), (7, 100), (12, 100), (52, 400), (288, 2000)])
@pytest.mark.parametrize("seed", range(3))
def test_a_period_is_found_under_a_trend(period, rows, seed):
    row = np.arange(rows)
    season = 3 * np.sin(2 * np.pi * row / period) + 2 * noise(period, seed=seed)[row % period]
    assert trained(season + 0.2 * row + noise(rows, seed=seed + 10)).periods == [(period,)]


@pytest.mark.parametrize("seed", range(3))
def test_a_week_is_found_over_a_day(seed):
    hours = np.arange(3000)
    rows = 5 * np.sin(2 * np.pi * hours / 24) - 3 * (hours % 168 >= 120) + noise(3000, seed=seed)
    assert trained(rows).periods == [(24, 168)]
    assert mse(errors(rows, step=24)[2000:]) < 1.5  # the weekend's variance alone is 1.8


def test_each_column_has_its_own_periods():
    table = pd.DataFrame({"day": wave(900), "week": wave(900, 7), "none": noise(900, seed=5)})
    assert trained(table).periods == {"day": (24,), "week": (7,), "none": ()}


def test_series_without_a_season_seldom_get_one():
    rows = np.c_[
        noise(1000, 30), autoregression(1000, 30, seed=1), noise(1000, 30, seed=2).cumsum(0)
    ]
    assert sum(map(bool, trained(rows).periods)) <= 4


def test_a_period_that_changes_is_found_again():
    assert trained(np.r_[wave(2000, 24), wave(3500, 10)]).periods == [(10,)]


@pytest.mark.parametrize("period", [40, 1000, 2500])
def test_a_hint_pays_from_the_second_cycle_at_any_length(period):
    rows = np.tile(5 * noise(period), 3) + noise(3 * period, seed=1)
    assert period in trained(rows, period=period).periods[0]
    second_cycle = slice(period + period // 2, 2 * period)
    assert mse(errors(rows, period=period)[second_cycle]) < 0.5 * mse(errors(rows)[second_cycle])


def test_a_wrong_hint_costs_little():
    rows = wave(1500)
    assert trained(rows, period=10).periods == [(10, 24)]
    assert mse(errors(rows, period=10)[300:]) < 1.15 * mse(errors(rows)[300:])


@pytest.mark.parametrize("period", [0, 1, -7, "24", True])
def test_a_hint_must_be_a_number_of_rows(period):
    with pytest.raises(ValueError, match="period must be a number of rows, at least 2"):
        AutoForecaster(period=period)


@pytest.mark.parametrize("seed", range(3))
def test_100_monthly_rows_are_enough_to_beat_both_naive_forecasts(seed):
    month = np.arange(100)
    rows = 0.2 * month + 3 * noise(12, seed=seed)[month % 12] + noise(100, seed=seed + 10)
    made = mse(errors(rows)[36:])
    assert made < 0.5 * mse(rows[36:] - rows[35:-1])
    assert made < 0.5 * mse(rows[36:] - rows[24:-12])
