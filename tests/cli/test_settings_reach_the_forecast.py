"""The command's settings change what it writes."""

import json

import numpy as np
import pandas as pd
from pandas.tseries.holiday import USFederalHolidayCalendar

NOISE = np.random.default_rng(0).standard_normal(1500)


def shop(end):
    days = pd.date_range(end=end, periods=len(NOISE), name="day")
    closed = days.isin(USFederalHolidayCalendar().holidays(days[0], days[-1]))
    return pd.DataFrame({"sales": 100 - 60 * closed + NOISE}, days).to_csv()


def test_no_forecast_or_quantile_passes_a_bound(command):
    text = pd.DataFrame({"x": np.arange(60) + NOISE[:60]}).to_csv(index=False)
    line = "forecast in.csv --horizon 30 --level 0.9 --quantiles 0.999 --bounds :62"
    assert 55 < command(line, text).frame.to_numpy().max() <= 62


def test_a_holiday_is_forecast(command):
    run = command("forecast in.csv --horizon 2 --holidays US", shop("2024-11-26"))
    eve, thanksgiving = run.frame.sales
    assert thanksgiving < 60 < 90 < eve


def test_a_backtest_knows_the_holidays(command):
    blind, told = (
        json.loads(command(f"backtest in.csv --json --warmup 800 {option}", shop("2024-11-26")).out)
        for option in ("", "--holidays US")
    )
    assert told["columns"][0]["rmse"]["model"] < 0.8 * blind["columns"][0]["rmse"]["model"]
