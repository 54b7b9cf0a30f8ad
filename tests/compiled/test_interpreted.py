"""Under `NUMBA_DISABLE_JIT=1`, every model and rule runs as Python and gives the same numbers."""

import json
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd

import cogra
from cogra.convex.linear import trace_examples

from optimizers import ALL, ON_OWN_PARAMETERS


def descend(step):
    step.params -= step.settings[0] * step.gradient


class Plain(cogra.optim.TunedOptimizer):
    def rule(self):
        return descend


class Compiled(cogra.optim.TunedOptimizer):
    def rule(self):
        return cogra.optim.compiled(descend)


def on_a_calendar():
    """Counts with a week, Christmas and New Year, an absent day, and a horizon past the knots."""
    days = pd.date_range("2024-11-04", periods=112).delete(30)
    random, closed = np.random.default_rng(1), days.strftime("%m%d").isin(["1225", "0101"])
    guests = random.poisson(np.where(closed, 5, 60 + 40 * (days.day_of_week > 4)))
    rows = pd.DataFrame({"guests": guests, "total": guests.cumsum()}, days)
    model = cogra.AutoForecaster(12, period=3.5, bounds={"guests": (0, 120)}, holidays="US")
    result = cogra.backtest(model, rows[:96], level=0.8)
    parts = model.explain()["guests"]
    assert parts["week"].any()
    assert parts["holidays"].any()
    return {
        "calendar backtest": np.ravel([result.forecasts, result.lower, result.upper]),
        "calendar quantiles": model.forecast_quantiles([0.001, 0.25, 0.5, 0.9]).to_numpy(),
        "calendar parts": parts.to_numpy(),
        "calendar weights": model.weights.to_numpy(),
    }


def everything():
    noise = np.random.default_rng(0).standard_normal((90, 3))
    rows, exog = 0.1 * noise[:, :2] + np.sin(np.arange(90) * np.pi / 3)[:, None], noise[:, 2:]
    rows[:15, 0], rows[40:70, 1] = 0.0, np.nan
    numbers = on_a_calendar()
    for model in (cogra.AutoForecaster(2), *(cogra.VAR(1, o, 2, intervals=True) for o in ALL)):
        count = 90 if isinstance(model, cogra.AutoForecaster) else 20
        result = cogra.backtest(model, rows[:count], exog=exog[:count], level=0.8, drift=True)
        said = result.upper, result.drift, result.mse, model.forecast_interval(exog=exog[:2])
        numbers[repr(model)] = np.concatenate([np.ravel(part) for part in said])
    for optimizer in ON_OWN_PARAMETERS:
        learner, params = cogra.LinearModel("logistic", optimizer), np.zeros(3)
        scores = learner.learn_many(noise[:20], np.sign(noise[20:40, 0]))
        optimizer.init(params).step(params, noise[0], curvature=1.0)
        numbers[repr(learner)] = np.append(scores, params)
    plain, tracker = cogra.VAR(), cogra.SMT()
    for row in rows[:20]:
        plain.learn_one(row)
        mean, _ = tracker.push(row)
    numbers["row by row"] = np.append(plain.forecast(), mean)
    numbers["trace"] = cogra.backtest(cogra.VAR(1), rows[:20], trace=True).trace.to_numpy()
    numbers["linear trace"] = trace_examples(
        cogra.LinearModel(), noise[:20], exog[20:40]
    ).to_numpy()
    for own in (Plain(0.1), Compiled(0.1)):
        numbers[repr(own)] = cogra.backtest(cogra.VAR(1, own), rows[:20]).forecasts.ravel()
    numbers["nothing to score"] = np.array([cogra.backtest(cogra.VAR(), [1.0], warmup=5).mse])
    return numbers


def test_python_gives_the_compiled_numbers():
    tests = str(Path(__file__).parents[1])
    path = os.pathsep.join([tests, str(Path(cogra.__file__).parents[1])])
    environment = os.environ | {"NUMBA_DISABLE_JIT": "1", "PYTHONPATH": path}
    command = [sys.executable, "-W", "error::RuntimeWarning", __file__]
    interpreted = json.loads(subprocess.check_output(command, env=environment))
    for name, numbers in everything().items():
        np.testing.assert_allclose(interpreted[name], numbers, rtol=1e-6, atol=1e-9, err_msg=name)


if __name__ == "__main__":
    print(json.dumps({name: numbers.tolist() for name, numbers in everything().items()}))
