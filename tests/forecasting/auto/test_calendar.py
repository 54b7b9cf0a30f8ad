"""What time stamps add: the day, the week and the year, local time, closed hours and holidays."""

import numpy as np
import pandas as pd
import pytest
from pandas.tseries.holiday import USFederalHolidayCalendar

import cogra
from cogra import AutoForecaster, backtest

from forecasting.auto.streams import noise, trained

OPEN_HOURS = pd.date_range("2024-01-08 09:00", periods=328, freq="bh")


def table(stamps, values, deviation=1.0):
    return pd.DataFrame({"y": np.asarray(values) + deviation * noise(len(stamps))}, stamps)


def rmse(forecast, truth):
    return np.sqrt(np.mean((np.ravel(forecast) - np.ravel(truth)) ** 2))


def office_load(hours):
    return 20 + 80.0 * ((hours >= 8) & (hours < 18))


def year(stamps):
    return 100 + 20 * np.sin(2 * np.pi * stamps.day_of_year / 365.25)


def example(data_file, name):
    return pd.read_csv(data_file(f"examples/{name}.csv"), index_col=0, parse_dates=True)


@pytest.mark.parametrize("change", ["2024-03-31", "2024-10-27"])
@pytest.mark.parametrize("days", [-1, 0, 2])
def test_a_daily_shape_follows_local_time_through_a_clock_change(change, days):
    end = pd.Timestamp(change) + pd.Timedelta(days=days, hours=23)
    stamps = pd.date_range(end=end, periods=740, freq="h", tz="Europe/Berlin")
    forecast = trained(table(stamps, office_load(stamps.hour), 2), 24).forecast()
    assert np.abs(forecast.y - office_load(forecast.index.hour)).max() < 10


def test_a_shape_that_follows_utc_is_not_harmed_for_long():
    stamps = pd.date_range("2024-02-20", "2024-04-21", freq="h", tz="Europe/Berlin")
    rows = table(stamps, office_load(stamps.tz_convert("UTC").hour), 2)
    errors = pd.Series(
        backtest(AutoForecaster(24), rows).forecasts[:, 5, 0], stamps
    ) - rows.y.shift(-5)
    assert errors["2024-04-08":].std() < 2 * errors["2024-03-15":"2024-03-30"].std()


def test_a_shop_that_closes_on_friday_is_forecast_for_monday():
    shape = 20 + 10.0 * np.minimum(OPEN_HOURS.hour - 9, 17 - OPEN_HOURS.hour)
    stamps = pd.DatetimeIndex(OPEN_HOURS[:320].to_numpy())  # with no declared frequency
    forecast = trained(table(stamps, shape[:320]), 8).forecast()
    assert list(forecast.index) == list(pd.date_range("2024-03-04 09:00", periods=8, freq="h"))
    assert rmse(forecast, shape[320:]) < 2


@pytest.mark.parametrize(("step", "rows", "horizon"), [("W", 208, 52), ("D", 1100, 180)])
def test_the_year_is_found_with_no_hint(step, rows, horizon):
    stamps = pd.date_range("2020-01-05", periods=rows, freq=step)
    model = trained(table(stamps, year(stamps), 5), horizon)
    assert max(model.periods["y"]) == pytest.approx(365.25 / (7 if step == "W" else 1), rel=1e-3)
    assert rmse(model.forecast(), year(model.forecast().index)) < 4


def test_daily_temperatures_need_no_hint(data_file):
    rows = example(data_file, "temps")
    plain, hinted = (
        backtest(AutoForecaster(90, period=period), rows, warmup=730).mse for period in (None, 365)
    )
    assert plain < 1.01 * hinted
    assert plain < 3.15**2


def test_the_day_the_week_and_the_year_are_used_together():
    def load(stamps):
        return year(stamps) + office_load(stamps.hour) / 4 - 10 * (stamps.day_of_week > 4)

    stamps = pd.date_range("2020", periods=30_000, freq="h")
    model = trained(table(stamps, load(stamps)), 720)
    assert model.periods["y"] == pytest.approx((24, 168, 8766), rel=1e-3)
    assert rmse(model.forecast(), load(model.forecast().index)) < 2


def test_one_unusual_last_value_fades(data_file):
    views = example(data_file, "example_wp_log_peyton_manning")
    june = trained(views[:"2014-02-03"], 180).forecast()["2014-06":"2014-06"]
    assert june.mean().item() == pytest.approx(7.3, abs=1)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("excess", [4, 9, 25])
def test_far_steps_go_to_the_usual_level(seed, excess):
    rows = 50 + noise(1500, seed=seed)
    rows[-1] += excess
    assert trained(rows, 180).forecast()[60:].mean() == pytest.approx(50, abs=0.2 * excess)


def test_three_years_of_retail_sales_show_january_s_fall(data_file):
    sales = example(data_file, "example_retail_sales")
    forecast, truth = trained(sales[:36], 24).forecast(), sales[36:60]
    assert forecast.iloc[0, 0] == pytest.approx(175_344, rel=0.05)
    assert rmse(forecast, truth) < rmse(np.tile(sales[24:36], (2, 1)), truth)


@pytest.mark.parametrize("months", [20, 26])
@pytest.mark.parametrize("multiplicative", [False, True])
def test_a_monthly_season_is_used_from_its_second_cycle(months, multiplicative):
    month = np.arange(months + 12)
    level, season = 100 + 3 * month, 0.2 * noise(12, seed=3)[month % 12]
    truth = level * (1 + season) if multiplicative else level + 100 * season
    stamps = pd.date_range("2020", periods=months, freq="MS")
    forecast = trained(table(stamps, truth[:months]), 12).forecast()
    assert rmse(forecast, truth[months:]) < 0.5 * rmse(level[months:], truth[months:])


def test_absent_stamps_are_empty_rows():
    stamps = pd.date_range("2024", periods=900, freq="h")
    rows = table(stamps, office_load(stamps.hour))
    rows.iloc[[*range(200, 231), 500, 777, 778]] = np.nan
    absent, empty = trained(rows.dropna(), 24), trained(rows, 24)
    pd.testing.assert_frame_equal(absent.forecast(), empty.forecast(), check_freq=False)
    assert (absent.rows_seen, empty.rows_seen) == (866, 900)


def shop(end):
    days = pd.date_range(end=end, periods=1500)
    closed = days.isin(USFederalHolidayCalendar().holidays(days[0], days[-1]))
    return table(days, 100 - 60 * closed)


def test_a_holiday_is_foreseen_and_does_not_drag_the_next_day_down():
    model = trained(shop("2024-11-26"), 3, holidays="US")
    np.testing.assert_allclose(model.forecast().y, [100, 40, 100], atol=4)
    np.testing.assert_allclose(model.explain()["y", "holidays"], [0, -60, 0], atol=4)
    low, high = (bound.y.iloc[1] for bound in model.forecast_interval())
    assert 30 < low < 40 < high < 50
    model.learn_many(shop("2024-11-28")[-2:])
    np.testing.assert_allclose(model.forecast().y, 100, atol=2)


def test_holidays_need_time_stamps():
    with pytest.raises(ValueError, match="holidays='US' needs time stamps"):
        trained(noise(10), holidays="US")


@pytest.mark.parametrize(
    "stamps",
    [
        pd.date_range("2024-03-22", periods=260, freq="h", tz="Europe/Rome").delete([90, 91, 200]),
        pd.DatetimeIndex(OPEN_HOURS.to_numpy()),
        pd.date_range("2023-10-01", periods=150).delete([40]),
    ],
    ids=["clock change", "opening hours", "days"],
)
def test_row_by_row_and_through_a_file_equals_all_at_once(stamps, tmp_path):
    rows, levels = table(stamps, office_load(stamps.hour)), [0.05, 0.5, 0.8]
    model = AutoForecaster(12, holidays="IT")
    for t, (_, row) in enumerate(rows.iterrows(), 1):
        model.learn_one(row)
        if t % 37 == 0:
            model.save(tmp_path / "model")
            model, whole = cogra.load(tmp_path / "model"), trained(rows[:t], 12, holidays="IT")
            pd.testing.assert_frame_equal(model.forecast(), whole.forecast(), check_exact=True)
            np.testing.assert_array_equal(
                model.forecast_quantiles(levels), whole.forecast_quantiles(levels)
            )


@pytest.mark.parametrize("cut", [30, 100, 250])
def test_later_values_change_no_earlier_forecast(cut):
    rows = table(OPEN_HOURS, office_load(OPEN_HOURS.hour + 3))
    first = backtest(AutoForecaster(8, holidays="US"), rows, level=0.8)
    rows.iloc[cut:] *= -50
    second = backtest(AutoForecaster(8, holidays="US"), rows, level=0.8)
    for part in ("forecasts", "lower", "upper"):
        np.testing.assert_array_equal(
            getattr(first, part)[: cut + 1], getattr(second, part)[: cut + 1]
        )
