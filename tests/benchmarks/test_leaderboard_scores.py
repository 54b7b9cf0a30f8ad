import sys
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

import cogra
from benchmarks.leaderboard.forecasters import auto, peer, seasonal_naive
from benchmarks.leaderboard.protocol import LEVELS, Problem, Task
from benchmarks.leaderboard.scores import Errors, geometric_mean, score, seasonal_scale

NAN = np.nan


def scored(series, quantiles, horizon=1, windows=1, season=1, pooled=True):
    """Each series is forecast with its `quantiles`, or its one value, at every step."""
    task = Task("", lambda: [pd.DataFrame(s) for s in series], horizon, windows, season, pooled)
    shape = (windows, len(LEVELS), horizon, 1)
    forecasts = [np.broadcast_to(np.reshape(each, (-1, 1, 1)), shape) for each in quantiles]
    return score(task, task.problems(), forecasts)


def test_each_window_is_scaled_by_its_own_history():
    # The histories change by 2, and then by (2 + 4) / 2. The errors are 4 and 6.
    assert scored([[0, 2, 6, 8]], [2], windows=2).errors.mase == (4 / 2 + 6 / 3) / 2


@pytest.mark.parametrize(
    ("history", "season", "scale"),
    [([1, 5, 2, 8], 2, 2), ([1, 5], 2, 4), ([1, NAN, 2, 8, 4], 1, 5), ([NAN, 3], 1, 0)],
)
def test_the_scale(history, season, scale):
    assert seasonal_scale(np.c_[history], season).tolist() == [scale]


def test_the_quantile_loss_weighs_each_side_by_its_level():
    # Quantiles 1 to 9 against 3: 0.1·2 + 0.2·1 below it, and 0.6·1 + 0.5·2 + ... + 0.1·6 above.
    result = scored([[0, 1, 3]], [np.arange(1, 10)])
    assert result.errors == pytest.approx((2, 2 * (0.4 + 5.6) / 9 / 3))


def test_the_quantile_loss_is_pooled_or_averaged():
    series, points = [[0, 1, 10], [0, 1, -100]], [5, -90]
    assert scored(series, points).errors.quantile_loss == pytest.approx(15 / 110)
    averaged = scored(series, points, pooled=False)
    assert averaged.errors.quantile_loss == pytest.approx((0.5 + 0.1) / 2)
    assert averaged.pooled_errors.quantile_loss == pytest.approx(15 / 110)


def test_missing_targets_are_skipped_and_a_flat_history_has_no_mase():
    result = scored([[0, 2, 4, NAN], [0, 1, NAN, NAN], [5, 5, 7, 9]], [3, NAN, 5], horizon=2)
    assert result.errors == pytest.approx((1 / 2, (1 + 2 + 4) / (4 + 7 + 9)))
    assert result.series_windows == 2


@pytest.mark.parametrize("bad", [NAN, np.inf, -np.inf])
def test_a_forecast_that_is_not_finite_is_not_skipped(bad):
    assert scored([[0, 1, 2], [0, 1, 2]], [2, bad]).errors == (np.inf, np.inf)


def test_coverage_with_ties_and_without():
    result = scored([[0, 1, 0, 4, 8, 9, NAN, NAN]], [np.arange(9)], horizon=2, windows=3)
    assert (result.coverage_with_ties, result.coverage_without_ties) == (3 / 4, 1 / 4)
    assert result.series_windows == 2


def test_the_geometric_mean_of_ratios():
    ratios = [Errors(2, 3).over(Errors(2, 6)), Errors(8, 1).over(Errors(2, 8))]
    assert geometric_mean(ratios) == pytest.approx((2, 1 / 4))


def test_seasonal_naive_repeats_the_filled_cycle_and_widens_with_each():
    problem = Problem(pd.DataFrame([1, 7, 4, NAN, 0, 0, 0]), horizon=3, windows=1)
    (quantiles,) = seasonal_naive(2)(problem)[..., 0]
    assert quantiles[4].tolist() == [4, 4, 4]
    assert quantiles[8] - 4 == pytest.approx(1.28155 * 3 * np.sqrt([1, 1, 2]), rel=1e-5)
    assert (seasonal_naive(2, point=True)(problem) == 4).all()


def test_auto_forecaster_sees_all_that_precedes_a_window_and_no_more():
    values = np.random.default_rng(0).normal([10, 500], 1, (60, 2))
    table = pd.DataFrame(values, pd.date_range("2020", periods=60), ["b", "a"])
    for origin, quantiles in zip((54, 57), auto(Problem(table, 3, 2)), strict=True):
        model = cogra.AutoForecaster(3)
        model.learn_many(table[:origin])
        expected = model.forecast_quantiles(LEVELS)
        for level, rows in zip(LEVELS, quantiles, strict=True):
            assert rows.tolist() == expected[[("b", level), ("a", level)]].to_numpy().tolist()


def test_a_peers_intervals_become_quantiles_in_order(monkeypatch):
    class Model:
        def __init__(self, season_length):
            self.season = season_length

        def forecast(self, y, h, level):
            ends = {f"lo-{w}": [50 - w / 2] * h for w in level}
            ends |= {f"hi-{w}": [50 + w / 2] * h for w in level}
            return ends | {"mean": [y[-1] * self.season] * h}

    package = SimpleNamespace(models=SimpleNamespace(AutoETS=Model))
    monkeypatch.setitem(sys.modules, "statsforecast", package)
    quantiles = peer("AutoETS", 10)(Problem(pd.DataFrame([1, 5, 0]), 1, 1))
    assert quantiles.ravel().tolist() == list(range(10, 100, 10))
