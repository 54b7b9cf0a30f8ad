"""Intervals and the drift signal, which both forecasters share."""

import numpy as np
import pytest

from cogra import VAR, AutoForecaster, backtest

from forecasting.auto.streams import autoregression, noise, trained, wave

both = pytest.mark.parametrize(
    "make",
    [AutoForecaster, lambda horizon=1: VAR(horizon=horizon, intervals=True)],
    ids=["auto", "var"],
)
SERIES = {
    "stationary": autoregression(6000, 2),
    "heavy tails": np.random.default_rng(0).standard_t(3, (6000, 2)),
    "bursts": noise(6000, 2) * np.where(np.arange(6000) % 1000 < 300, 10, 1)[:, None],
}


@both
@pytest.mark.parametrize("series", SERIES)
@pytest.mark.parametrize(
    ("level", "slack"), [(0.5, 0.02), (0.7, 0.03), (0.9, 0.015), (0.99, 0.005)]
)
def test_every_step_is_covered_at_its_level(make, series, level, slack):
    rows = SERIES[series]
    result = backtest(make(6), rows, level=level)
    for h in range(6):
        made, targets = slice(200, len(rows) - h), rows[200 + h :]
        inside = (result.lower[made, h] <= targets) & (targets <= result.upper[made, h])
        assert inside.mean() == pytest.approx(level, abs=slack)


@pytest.mark.parametrize("walk", [False, True])
def test_short_series_are_about_covered(walk):
    rows = [noise(60, seed=seed).cumsum() if walk else noise(60, seed=seed) for seed in range(40)]
    coverages = [backtest(AutoForecaster(4), each, warmup=3, level=0.9).coverage for each in rows]
    assert 0.84 < np.mean(coverages) < 0.96


def test_intervals_widen_with_the_level_and_along_a_random_walk():
    model = trained(noise(4000).cumsum(), horizon=16)
    levels = (1e-9, 0.3, 0.5, 0.85, 0.9, 0.99, 1 - 1e-15)
    radii = np.array([model.forecast_interval(level=x)[1] - model.forecast() for x in levels])
    assert (np.diff(radii, axis=0) > 0).all()
    assert radii[4, 15, 0] / radii[4, 0, 0] == pytest.approx(4, rel=0.3)


def widths_around_a_gap(model):
    rows = autoregression(3000)
    rows[1000:2000] = np.nan
    result = backtest(model, rows, level=0.9)
    return (result.upper - result.lower)[:, :, 0]


@both
def test_intervals_widen_in_a_gap_and_narrow_after_it(make):
    widths = widths_around_a_gap(make(3))
    assert (widths[1010] > 1.5 * widths[1000]).all()
    np.testing.assert_allclose(widths[2001:2100].mean(axis=0), widths[900:1000].mean(axis=0), 0.25)


def test_a_vars_intervals_widen_through_a_gap_as_a_random_walks_would():
    widths = widths_around_a_gap(VAR(horizon=3, intervals=True))
    assert (np.diff(widths[1002:2001], axis=0) > 0).all()
    assert widths[1099, 0] == pytest.approx(10 * widths[1000, 0])


def test_a_column_that_keeps_to_a_range_has_intervals_of_about_that_range_in_a_long_gap():
    widths = widths_around_a_gap(AutoForecaster(3))[1100:2000] / np.ptp(autoregression(1000))
    assert 0.5 < widths.min() <= widths.max() < 2.5


def test_the_first_value_after_a_gap_in_a_random_walk_is_covered():
    rows = noise(3000, 16).cumsum(axis=0)
    rows[np.arange(3000) % 200 >= 150] = np.nan
    result = backtest(AutoForecaster(), rows, level=0.9)
    inside = (result.lower[:, 0] <= rows) & (rows <= result.upper[:, 0])
    assert inside[200::200].mean() == pytest.approx(0.9, abs=0.06)


def test_a_constant_has_an_interval_of_no_width():
    np.testing.assert_array_equal(trained(np.full(50, 2.5)).forecast_interval(), [[[2.5]]] * 2)


LATE = np.arange(3200) >= 3000


@both
@pytest.mark.parametrize(
    "changed", [noise(3200) + 6 * LATE, noise(3200) + 1e4 * LATE, noise(3200) * (1 + 4 * LATE)]
)
def test_drift_passes_a_half_soon_after_a_change(make, changed):
    drift = backtest(make(), changed, drift=True).drift[:, 0]
    assert drift[500:3000].max() < 0.5 < drift[3000:3030].max()
    assert drift[500:3000].mean() < 0.02


def test_drift_settles_and_ignores_seasons_spikes_and_other_columns():
    spiked = autoregression(3200, seed=2) + 1e4 * (np.arange(3200) == 3000)
    rows = np.c_[noise(3200, seed=1) + 20 * LATE, wave(3200), spiked]
    drift = backtest(AutoForecaster(), rows, drift=True).drift
    assert list(drift[200:].max(axis=0) > 0.5) == [True, False, False]
    assert drift[3100:].max() < 0.5
