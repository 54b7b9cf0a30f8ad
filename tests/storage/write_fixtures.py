"""Store what a release writes, with what it says on loading it, for later releases to match.

Run it with that release installed, when the format first changes after it:

    PYTHONPATH=tests python tests/storage/write_fixtures.py VERSION
"""

import json
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

import cogra
from cogra import optim

from optimizers import ALL

STORED = Path(__file__).parents[1] / "stored"
LEARNED, HORIZON = 500, 3
SHOP_OPTIONS = ("--horizon", "3", "--exog", "Rabatt", "--missing", "-200")
HOURS = pd.date_range("2025-01-01", periods=64, freq="h", tz="Europe/Rome")
TABLE = pd.DataFrame({"a": np.sin(np.arange(64.0)), "b": np.cos(np.arange(64) / 3)}, HOURS)
EXOG = np.arange(64.0)[:, None] % 3


def wide_stream():
    """18 columns with periods of 6 and 42, an exogenous column, and gaps, one of them unended."""
    random, t = np.random.default_rng(0), np.arange(LEARNED + 200 + HORIZON - 1)
    exog = pd.DataFrame({"push": random.normal(size=len(t))})
    seasons = 4 * random.normal(size=(6, 18))[t % 6] + 0.6 * random.normal(size=(42, 18))[t % 42]
    shared = random.normal(size=(len(t), 2)).cumsum(axis=0)[:, np.arange(18) % 2]
    values = 100 + seasons + 0.3 * shared + exog.to_numpy() + random.normal(0, 0.3, seasons.shape)
    rows = pd.DataFrame(values).add_prefix("s")
    rows.iloc[200:204] = np.nan
    rows.iloc[LEARNED - 30 : LEARNED + 5, 4] = np.nan
    stamps = pd.date_range("2025-03-01", periods=len(t), freq="4h", tz="Europe/Rome", name="time")
    return rows.round(3).set_axis(stamps), exog.round(3).set_axis(stamps)


def situations():
    """By name: a model's arguments, how many rows it learns, and the rows with 200 to follow."""
    random = np.random.default_rng(2)

    def seasonal(learned, period, columns=1):
        t = np.arange(learned + 200)[:, None]
        wave = 5 * np.sin(2 * np.pi * t / period)
        return (50 + wave + random.normal(size=(len(t), columns))).round(2)

    idle = seasonal(150, 7, columns=4)
    idle[:, 0], idle[:170, 1], idle[80:, 2] = 7.0, np.nan, np.nan
    shape = np.resize(random.normal(0, 3, 2100), (4500, 1)).round(2)
    months = pd.date_range("1990-01-01", periods=260, freq="MS")
    hours = pd.date_range("2025-03-20", periods=500, freq="h", tz="Europe/Rome")
    weekdays = pd.bdate_range("2025-01-06", periods=205)
    return {
        "one row": ({"horizon": 3}, 1, seasonal(1, 7)),
        "full window": ({"horizon": 24}, 2500, seasonal(2500, 24)),
        "idle columns": ({"horizon": 1}, 150, idle),
        "long hint": ({"horizon": 1, "period": 2100}, 4300, seasonal(4300, 2100) + shape),
        "months": ({"horizon": 3}, 60, pd.DataFrame(seasonal(60, 12), months)),
        "absent hours": (
            {"horizon": 3},
            300,
            pd.DataFrame(seasonal(300, 24), hours).drop(hours[[100, 280, 281, 350]]),
        ),
        "first week": ({"horizon": 3}, 5, pd.DataFrame(seasonal(5, 5), weekdays)),
    }


def shop_file(rows):
    """Day-first dates, decimal commas, a marker, an absent row, text, and the future's exog."""
    random, lines = np.random.default_rng(1), ["Datum;Umsatz;Kunden;Rabatt;Notiz"]
    for t, day in enumerate(pd.date_range("2025-01-01", periods=rows + HORIZON)):
        discount, noise = int(t % 11 == 0), random.normal(size=2)
        sales = f"{50 + 9 * (day.day_of_week > 4) + 8 * discount + noise[0]:.2f}".replace(".", ",")
        known = f"{sales};{-200 if t == 30 else round(20 + 3 * noise[1])}" if t < rows else ";"
        lines += [f"{day:%d.%m.%Y};{known};{discount};offen"] * (t != 40)
    return "\n".join(lines) + "\n"


def as_loaded(model, exog):
    """What a model says before it learns anything more."""
    lower, upper = model.forecast_interval(level=0.8, exog=exog)
    return {
        "facts": {
            "rows_seen": model.rows_seen,
            "last_time": model.last_time.isoformat(),
            "columns": list(model.columns),
            "exog_columns": list(model.exog_columns),
            "periods": [list(periods) for periods in model.periods.values()],
            "stamps": [stamp.isoformat() for stamp in lower.index],
            "metadata": model.metadata,
        },
        "forecast": model.forecast(exog=exog).to_numpy().tolist(),
        "lower": lower.to_numpy().tolist(),
        "upper": upper.to_numpy().tolist(),
        "drift": model.drift.tolist(),
    }


def carry_on(thing):
    """What a stored object says next, as numbers."""
    if isinstance(thing, cogra.Forecaster):
        assert thing.forecast(exog=EXOG[60:62]).index[0] == HOURS[60]
        said = [*thing.forecast_interval(exog=EXOG[60:62]), [thing.drift]]
        thing.learn_many(TABLE[60:62], EXOG[60:62])
        return np.concatenate([*said, thing.forecast(exog=EXOG[62:])]).ravel().tolist()
    if isinstance(thing, cogra.LinearModel):
        return thing.learn_many(TABLE[60:], EXOG[60:]).tolist()
    if isinstance(thing, cogra.SMT):
        return list(thing.push(1.0))
    thing.step(params := np.zeros(2), [1.0, 2.0], curvature=[1.0, 1.0])
    return params.tolist()


def command(name, *arguments, folder):
    program = Path(sys.executable).with_name(name)
    return subprocess.check_output([program, *arguments], cwd=folder, text=True)


def forecast_with_state(rows, folder):
    TABLE[:rows].to_csv(folder / "table.csv", index_label="time")
    return command("cogra", "forecast", "table.csv", "--state", "command.state", folder=folder)


def one_of_each_kind():
    forecasters = {f"VAR-{optim.base.name_of(o)}": cogra.VAR(1, o, 2, intervals=True) for o in ALL}
    forecasters |= {"VAR-power": cogra.VAR(1, optim.Cogra("block", "power"), 2, intervals=True)}
    forecasters |= {"AutoForecaster": cogra.AutoForecaster(2, period=6)}
    linear = cogra.LinearModel("squared", optim.MetaGrad(2))
    tracker, state = cogra.SMT(), optim.VSGD().init(np.zeros(2), [1, 0])
    for model in forecasters.values():
        model.learn_many(TABLE[:60], EXOG[:60])
    linear.learn_many(TABLE[:60], EXOG[:60])
    for row in TABLE.to_numpy():
        tracker.push(row[0])
        state.step(np.zeros(2), row, curvature=[1.0, 1.0])
    return forecasters | {"LinearModel": linear, "SMT": tracker, "OptimizerState": state}


def write_every_kind(folder):
    things = one_of_each_kind()
    for name, thing in things.items():
        thing.save(folder / name)
    (folder / "expected.json").write_text(json.dumps({n: carry_on(t) for n, t in things.items()}))
    with tempfile.TemporaryDirectory() as scratch:
        forecast_with_state(60, Path(scratch))
        command("cogra-run", "dataset.segment=50", "out=.", folder=scratch)
        for name in ("command.state", "record.json"):
            shutil.copy(Path(scratch) / name, folder)


def write_wide(folder):
    rows, exog = wide_stream()
    model = cogra.AutoForecaster(HORIZON)
    model.learn_many(rows[:LEARNED], exog[:LEARNED])
    model.metadata["site"] = "north"
    model.save(folder / "wide.cogra")
    rows.join(exog).to_csv(folder / "wide.csv")
    wide = as_loaded(model, exog[LEARNED:][:HORIZON])
    wide["next_mse"] = cogra.backtest(model, rows[LEARNED:][:200], exog=exog[LEARNED:]).mse

    (folder / "shop.csv").write_text(shop_file(150))
    (folder / "shop_later.csv").write_text(shop_file(160))
    command = [sys.executable, "-m", "cogra.cli", "forecast", "shop.csv", "--state", "shop.state"]
    output = subprocess.check_output([*command, *SHOP_OPTIONS], cwd=folder, text=True)
    (folder / "shop.state.lock").unlink(missing_ok=True)
    shop = as_loaded(cogra.load(folder / "shop.state"), np.zeros(HORIZON)) | {"output": output}
    (folder / "expected.json").write_text(json.dumps({"wide": wide, "shop": shop}))


def write_situations(folder):
    expected = {}
    for name, (arguments, learned, rows) in situations().items():
        model = cogra.AutoForecaster(**arguments)
        model.learn_many(rows[:learned])
        model.save(folder / name)
        lower, upper = np.array(model.forecast_interval(level=0.8))
        expected[name] = {
            "sum_of_rows": np.nansum(rows),
            "forecast": np.array(model.forecast()).tolist(),
            "widths": (upper - lower).tolist(),
            "periods": periods_of(model),
        }
        result = cogra.backtest(model, rows[learned:], level=0.8)
        expected[name] |= {"next_mse": result.mse, "next_coverage": result.coverage}
    (folder / "expected.json").write_text(json.dumps(expected))


def periods_of(model):
    periods = model.periods
    return [list(own) for own in (periods.values() if isinstance(periods, dict) else periods)]


if __name__ == "__main__":
    writers = {"": write_every_kind, "_wide": write_wide, "_situations": write_situations}
    for suffix, write in writers.items():
        target = STORED / f"version{sys.argv[1]}{suffix}"
        if target.with_suffix(".zip").exists():  # a stored fixture is never rewritten
            continue
        with tempfile.TemporaryDirectory() as written:
            write(Path(written))
            shutil.make_archive(target, "zip", written)
