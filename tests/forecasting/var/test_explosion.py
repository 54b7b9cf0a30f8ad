import pickle

import numpy as np
import pytest

import cogra
from cogra.forecasting.var.explosion import LEEWAY

NOISE = np.random.default_rng(0).standard_normal(401)
TIME = np.arange(200.0)
ON_OFF = 100.0 * (np.arange(401) // 50 % 2) + 0.01 * NOISE


def trained(rows, lags=3, horizon=24, exog=None):
    model = cogra.VAR(lags, horizon=horizon, intervals=True)
    model.learn_many(rows, exog)
    return model


@pytest.mark.parametrize("unit", [1e-6, 1, 1e6])
def test_a_forecast_that_explodes_is_a_divergence_in_any_unit(unit):
    model = pickle.loads(pickle.dumps(trained(unit * ON_OFF)))
    for call in (model.forecast, model.forecast_interval, lambda: model.forecast_quantiles([0.5])):
        with pytest.raises(cogra.DivergenceError, match=r"explodes .* forecast one step"):
            call()
    assert model.forecast(1) == trained(unit * ON_OFF, horizon=1).forecast()


def test_no_explosion_gets_through_while_the_errors_swell_after_a_switch():
    model = trained(ON_OFF[:100])
    for value in ON_OFF[100:210]:
        model.learn_one([value])
        with pytest.raises(cogra.DivergenceError):
            model.forecast()


@pytest.mark.parametrize("lags", [1, 3])
@pytest.mark.parametrize(
    "rows",
    [
        2 ** TIME[:40],
        1e-9 * 1.1**TIME,
        1.1**TIME * (1 + 0.2 * NOISE[:200]),
        1.1**TIME + NOISE[:200],
    ],
    ids=["doubling", "small", "noisy rate", "noisy level"],
)
def test_growth_that_the_data_shows_is_no_divergence(rows, lags):
    assert trained(rows, lags, horizon=200).forecast()[-1] > 200 * LEEWAY * rows[-1]
    assert cogra.backtest(cogra.VAR(lags, horizon=20), rows, warmup=10).diverged_at is None


def test_a_steep_trend_is_no_divergence():
    forecast = trained(1e6 * TIME, horizon=100).forecast()
    assert 2e8 < forecast[-1] < 4e8


def test_a_jump_that_exog_explains_is_no_divergence():
    model = trained(3 * NOISE, lags=1, horizon=2, exog=NOISE)
    assert model.forecast(exog=[0, 1e9])[1] == pytest.approx(3e9, rel=0.05)


def test_a_backtest_that_explosions_ruin_says_so_and_keeps_its_forecasts():
    with pytest.warns(RuntimeWarning, match="diverged at row 5"):
        result = cogra.backtest(cogra.VAR(horizon=24), ON_OFF, warmup=20)
    assert (result.mse, 50 < result.diverged_at < 55) == (np.inf, True)
    one_step = cogra.backtest(cogra.VAR(), ON_OFF, warmup=20)
    assert one_step.diverged_at is None
    np.testing.assert_array_equal(result.forecasts[:, :1], one_step.forecasts)


def test_an_explosion_in_the_warmup_leaves_a_backtest_its_score():
    result = cogra.backtest(cogra.VAR(horizon=24), np.r_[0.5, 2, NOISE], warmup=100)
    assert np.abs(result.forecasts).max() > 1e6
    assert result.mse < 2
