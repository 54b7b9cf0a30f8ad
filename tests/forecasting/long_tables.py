"""Long tables for tests, and what one model for each series makes of them."""

import numpy as np
import pandas as pd

import cogra


def sales(key, start="2024-01-01", rows=150, freq="D", seed=0):
    noise = np.random.default_rng(seed).normal(size=rows)
    values = 20 + seed + (seed % 3) * 4 * (np.arange(rows) % 7 == 5) + noise
    stamps = pd.date_range(start, periods=rows, freq=freq)
    return pd.DataFrame({"unique_id": key, "ds": stamps, "y": values})


def ragged():
    """Series that share their stamps, start late, end early, pause, and have another step."""
    parts = [sales(f"same{seed}", seed=seed) for seed in range(4)]
    parts += [sales("late", "2024-04-01", 59, seed=4), sales("ended", rows=30, seed=5)]
    parts += [sales("paused", seed=7).drop(range(60, 80)), sales("hourly", freq="h", seed=8)]
    parts[1].loc[10:20, "y"] = np.nan
    parts[2]["y"] = parts[2]["y"].round() * (np.arange(150) % 5 == 0)
    return pd.concat(parts, ignore_index=True)


def auto():
    return cogra.AutoForecaster(horizon=5)


def var():
    return cogra.VAR(2, horizon=5, intervals=True)


def fleet_of(table, make=auto, **settings):
    fleet = cogra.Fleet(make(), **settings)
    fleet.learn_many(table)
    return fleet


def alone(table, make=auto):
    models = {}
    for key, rows in table.groupby("unique_id"):
        models[key] = make()
        models[key].learn_many(rows.set_index("ds").sort_index()[["y"]])
    return models


def assert_same(fleet, other):
    for answer in (lambda f: f.forecast_quantiles([0.1, 0.9]), lambda f: f.drift):
        pd.testing.assert_frame_equal(answer(fleet), answer(other), check_exact=True)
    pd.testing.assert_frame_equal(fleet.summary, other.summary)
