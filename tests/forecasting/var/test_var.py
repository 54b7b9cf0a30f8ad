import numpy as np
import pytest

import cogra
from cogra import optim

RANDOM = np.random.default_rng(0)
ROWS = RANDOM.standard_normal((200, 2))


def test_later_steps_feed_forecasts_back():
    model = cogra.VAR(2, horizon=3)
    model.learn_many(ROWS)
    history = list(ROWS[-2:])
    for _ in range(3):
        history.append(model.bias + model.weights @ np.concatenate([history[-1], history[-2]]))
    np.testing.assert_allclose(model.forecast(), history[2:])
    np.testing.assert_array_equal(model.forecast(2), model.forecast()[:2])


@pytest.mark.parametrize("width", [1, 2])
@pytest.mark.parametrize("steps", [1, 3])
def test_scores_cover_the_origins_whose_targets_all_exist_and_skip_missing_cells(width, steps):
    rows = ROWS[:, :width].copy()
    rows[50, 0] = rows[70] = np.nan
    model = cogra.VAR(1, horizon=4, intervals=True)
    result = cogra.backtest(model, rows, horizon=steps, warmup=20, level=0.8)
    assert result.forecasts.shape == (200, steps, width)
    assert not result.forecasts[0].any()
    origins = range(20, 201 - steps)
    targets = np.array([rows[t : t + steps] for t in origins])
    assert result.mse == pytest.approx(np.nanmean((result.forecasts[origins] - targets) ** 2))
    within = (result.lower[origins] <= targets) & (targets <= result.upper[origins])
    assert result.coverage == pytest.approx(within[~np.isnan(targets)].mean())


@pytest.mark.parametrize("warmup", [200, 201, 10**30])
def test_a_warmup_that_takes_every_row_leaves_no_score(warmup):
    assert np.isnan(cogra.backtest(cogra.VAR(1), ROWS, warmup=warmup).mse)


@pytest.mark.parametrize(("count", "warmup"), [(0, 0), (2, 0), (200, 198), (200, 199)])
def test_fewer_rows_than_the_horizon_after_the_warmup_leave_no_score(count, warmup):
    result = cogra.backtest(cogra.VAR(1, horizon=3), ROWS[:count], warmup=warmup)
    assert result.forecasts.shape == (count, 3, 2)
    assert np.isnan(result.mse)
    assert result.diverged_at is None


def test_an_empty_row_teaches_nothing_and_its_forecast_is_the_next_lag():
    model = cogra.VAR(2, optim.Adam(0.1), horizon=2)
    model.learn_many(ROWS)
    weights, second = model.weights, model.forecast()[1]
    model.learn_one([np.nan, None])
    np.testing.assert_array_equal(model.weights, weights)
    np.testing.assert_array_equal(model.forecast(1)[0], second)


def test_a_missing_cell_leaves_its_own_equation_alone():
    model = cogra.VAR(2)
    model.learn_many(ROWS)
    before = model.weights
    model.learn_one([np.nan, 5.0])
    assert (model.weights != before).any(axis=1).tolist() == [False, True]


def test_exogenous_values_explain_their_own_row():
    exog = RANDOM.standard_normal((3000, 2))
    model = cogra.VAR(1, horizon=2)
    model.learn_many(exog @ [2.0, -1.0], exog)
    forecast = model.forecast(exog=[[1, 0], [np.nan, 3]])  # a missing value stays as it was
    np.testing.assert_allclose(forecast.ravel(), [2, -1], atol=0.01)


def test_intervals_cover_at_each_step_with_exogenous_columns():
    exog = RANDOM.standard_normal((8000, 1))
    rows = 5 * exog + RANDOM.standard_normal((8000, 1))
    model = cogra.VAR(1, horizon=3, intervals=True)
    result = cogra.backtest(model, rows, warmup=500, exog=exog, level=0.9)
    for h in range(3):
        lower, upper = result.lower[500:-3, h], result.upper[500:-3, h]
        targets = rows[500 + h : h - 3]
        assert 0.88 < np.mean((lower <= targets) & (targets <= upper)) < 0.92
        assert np.median(upper - lower) < 4.5  # the noise alone needs 3.3, and blindness 17


def test_calibration_does_not_change_forecasts():
    plain, calibrated = cogra.VAR(2, horizon=3), cogra.VAR(2, horizon=3, intervals=True)
    np.testing.assert_array_equal(
        cogra.backtest(plain, ROWS).forecasts, cogra.backtest(calibrated, ROWS).forecasts
    )
    for call in (plain.forecast_interval, lambda: plain.forecast_quantiles([0.5])):
        with pytest.raises(ValueError, match="create it with intervals=True"):
            call()


def test_quantiles_are_symmetric_about_the_forecast():
    model = cogra.VAR(2, horizon=3, intervals=True)
    model.learn_many(ROWS)
    low, median, high = model.forecast_quantiles([0.2, 0.5, 0.8])
    np.testing.assert_array_equal(median, model.forecast())
    np.testing.assert_allclose(high - median, median - low)


def test_drift_rises_at_a_change_however_often_it_is_read():
    rows = np.random.default_rng(1).standard_normal((3000, 2))
    rows[2500:, 1] += 6
    signal = cogra.backtest(cogra.VAR(1), rows, drift=True).drift
    assert signal[2500:2520, 1].max() > 2 * signal[200:2500].max()
    for count in (511, 512, 1024, 1700, 2505):
        model = cogra.VAR(1)
        model.learn_many(rows[:count])
        np.testing.assert_array_equal(model.drift, signal[count - 1])


def test_divergence_is_a_result_of_a_backtest_and_an_error_afterwards():
    model = cogra.VAR(2, optim.OGD(1e3, "constant"))
    with pytest.warns(RuntimeWarning, match="diverged at row"):
        result = cogra.backtest(model, ROWS)
    assert result.mse == np.inf
    assert model.rows_seen == result.diverged_at
    assert np.isfinite(result.forecasts[: result.diverged_at]).all()
    assert np.isnan(result.forecasts[result.diverged_at :]).all()
    for call in (lambda: model.learn_one(ROWS[0]), lambda: model.learn_many(ROWS), model.forecast):
        with pytest.raises(cogra.DivergenceError, match="diverged"):
            call()


def test_a_huge_finite_loss_stays_a_number():
    result = cogra.backtest(cogra.VAR(2, optim.OGD(1e3, "constant")), ROWS[:30])
    assert 1e100 < result.mse < np.inf
    assert result.diverged_at is None


def test_a_model_too_large_for_memory_is_refused_at_once():
    model = cogra.VAR(100)
    with pytest.raises(ValueError, match="the limit is 2 GiB; use fewer lags"):
        model.learn_one(np.zeros(1000))
    model.learn_one([1.0])
    assert model.rows_seen == 1
