"""A backtest as a table, and the pictures of backtests and forecasts."""

import subprocess
import sys

import numpy as np
import pandas as pd
import polars as pl
import pytest
from matplotlib import pyplot
from matplotlib.figure import Figure

import cogra

DAYS = pd.date_range("2025-01-01", periods=60, name="day")
TABLE = pd.DataFrame(np.random.default_rng(0).normal([10, 50], 1, (60, 2)), DAYS, ["a", "b"])
TABLE.iloc[30, 1] = np.nan


@pytest.fixture
def model():
    yield cogra.VAR(1, horizon=3, intervals=True)
    pyplot.close("all")


@pytest.fixture
def result(model):
    return cogra.backtest(model, TABLE, warmup=10, level=0.8)


def extent(band):
    heights = np.concatenate([path.vertices[:, 1] for path in band.get_paths()])
    return heights.min(), heights.max()


def test_a_line_has_its_rows_stamp_and_the_forecast_made_steps_before(result):
    lines = result.to_frame().set_index(["day", "step", "column"])
    made = [own[18, 2, 1] for own in (result.forecasts, result.lower, result.upper)]
    assert lines.loc[DAYS[20], 3, "b"].tolist() == [TABLE.b.iloc[20], *made, True]
    assert len(lines) == 2 * (60 + 59 + 58)


def test_the_scored_lines_give_the_scores(result):
    lines = result.to_frame().query("scored")
    assert np.mean((lines.forecast - lines.actual).to_numpy() ** 2) == pytest.approx(result.mse)
    assert lines.actual.between(lines.lower, lines.upper).mean() == pytest.approx(result.coverage)


def test_an_array_goes_by_positions_and_may_be_changed_afterwards():
    rows = np.array([4.0, 5.0])
    result = cogra.backtest(cogra.VAR(0), rows)
    rows[:] = 0
    assert result.to_frame()[["row", "column", "actual"]].values.tolist() == [[0, 0, 4], [1, 0, 5]]


def test_an_index_cannot_take_another_columns_name(model):
    lines = cogra.backtest(model, TABLE.rename_axis("step")).to_frame()
    assert (lines["time"].iloc[-1], lines["step"].iloc[-1]) == (DAYS[-1], 3)


def test_a_backtests_plot_puts_each_forecast_at_its_target(result):
    _, ax = result.plot(step=3, last=20)
    actual, forecast = ax.lines
    assert ax.get_ylabel() == "b"
    assert list(forecast.get_xdata()) == list(DAYS[40:])
    np.testing.assert_array_equal(actual.get_ydata(), TABLE.b[40:])
    np.testing.assert_array_equal(forecast.get_ydata(), result.forecasts[38:58, 2, 1])
    ends = result.lower[38:58, 2, 1].min(), result.upper[38:58, 2, 1].max()
    assert extent(ax.collections[0]) == ends


@pytest.mark.parametrize("steps", [1, 3])
@pytest.mark.parametrize(
    "rows",
    [
        TABLE,
        TABLE.to_period(),
        TABLE.tz_localize("Asia/Tokyo"),
        pl.from_pandas(TABLE.reset_index()),
    ],
    ids=["days", "periods", "zoned", "polars"],
)
def test_a_forecasts_bands_are_whole_on_the_callers_axes(model, rows, steps):
    model.learn_many(rows)
    ax = Figure().subplots()
    ax.set_ylim(49.9, 50.1)
    assert model.plot(rows[-9:], steps=steps, level=0.99, columns="b", ax=ax) is ax
    ax.figure.draw_without_rendering()
    lower, upper = (np.asarray(end["b"]) for end in model.forecast_interval(steps, 0.99))
    assert extent(ax.collections[0]) == (lower.min(), upper.max())
    assert ax.get_ylim()[0] < lower.min() < upper.max() < ax.get_ylim()[1]
    assert np.ptp(ax.get_xlim()) < 15  # days, so the history and the forecast are on one axis
    assert not pyplot.get_fignums()


def test_a_history_without_stamps_ends_where_the_forecast_begins():
    model, ax = cogra.VAR(1, horizon=2), Figure().subplots()
    model.learn_many(TABLE)
    model.plot(TABLE.to_numpy()[-3:], columns="a", ax=ax)
    assert [list(line.get_xdata()) for line in ax.lines] == [[57, 58, 59], [60, 61]]
    assert not ax.collections


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"step": 4}, "beyond the backtest's horizon of 3"),
        ({"columns": ["c"]}, r"among \['a', 'b'\]"),
        ({"ax": Figure().subplots()}, "2 columns need as many axes"),
        ({"last": 0}, "last"),
    ],
)
def test_a_plot_that_cannot_be_drawn_says_why(result, options, message):
    with pytest.raises(ValueError, match=message):
        result.plot(**options)
    assert not pyplot.get_fignums()


def test_forecasting_imports_neither_matplotlib_nor_narwhals():
    code = (
        "import sys, cogra; cogra.backtest(cogra.VAR(), [1.0]).to_frame();"
        "print({'matplotlib', 'narwhals'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"


@pytest.mark.parametrize(
    "form",
    [lambda t: t, lambda t: t.to_period("D"), lambda t: pl.from_pandas(t.reset_index())],
    ids=["days", "periods", "polars"],
)
def test_future_exog_goes_by_its_stamps_if_they_are_the_upcoming_ones(model, form):
    model.learn_many(form(TABLE[["a"]][:57]), form(TABLE[["b"]][:57]))
    future = TABLE[["b"]][57:]
    expected = model.forecast(exog=form(future))
    assert model.forecast(exog=form(future.iloc[[2, 0, 1]])).equals(expected)
    assert model.forecast(exog=form(future.set_axis(DAYS[[2, 0, 1]]))).equals(expected)
    assert not model.forecast(exog=form(future[::-1].set_axis(DAYS[57:]))).equals(expected)


@pytest.mark.parametrize("step", ["h", "D", "W", "MS", "ME"])
def test_axes_that_pandas_has_drawn_on_keep_their_dates(model, step):
    rows = TABLE[["a"]].set_axis(pd.date_range("2020-01-01", periods=60, freq=step))
    model.learn_many(rows)
    ax = rows.plot()
    formatter = ax.xaxis.get_major_formatter()
    model.plot(rows[-2:], ax=ax).figure.draw_without_rendering()
    theirs, actual, forecast = (line.get_xydata()[:, 0] for line in ax.lines)
    assert [*actual, *forecast] == [theirs[-1] + ahead for ahead in range(-1, 4)]
    assert ax.xaxis.get_major_formatter() is formatter
    assert forecast[-1] < ax.get_xlim()[1] < forecast[-1] + 5


def test_days_lie_within_the_months_of_pandas_axes(model):
    model.learn_many(TABLE.a)
    ax = TABLE.a.resample("MS").mean().plot()
    months, forecast = (line.get_xydata()[:, 0] for line in model.plot(ax=ax).lines)
    np.testing.assert_allclose(forecast - months[-1], np.array([1, 2, 3]) / 31)


def test_lines_and_bands_break_at_a_long_gap_and_not_at_a_weekend(model):
    rows = TABLE.a.drop(DAYS[[20, 21, *range(40, 52)]])
    ax = cogra.backtest(model, rows, warmup=10, level=0.8).plot()
    for line in ax.lines:
        assert list(line.get_xdata()[np.isnan(line.get_ydata())]) == [DAYS[52]]
    assert [np.ptp(path.vertices[:, 0]) for path in ax.collections[0].get_paths()] == [29, 7]
