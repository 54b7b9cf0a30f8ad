"""What each command does with a VAR whose later steps explode."""

import io
import json

import numpy as np
import pandas as pd
import pytest

import cogra

NOISE = np.random.default_rng(0).standard_normal(401)
ON_OFF = 100.0 * (np.arange(401) // 50 % 2) + 0.01 * NOISE
WILD_START = np.r_[0.5, 2, NOISE[:60]]
OPTIONS = "--model var --horizon 24"


def as_csv(values):
    return pd.DataFrame({"x": values, "y": values}).to_csv(index=False)


@pytest.mark.parametrize("verb", ["forecast", "backtest"])
def test_an_explosion_fails_and_says_what_to_do(command, verb):
    run = command(f"{verb} in.csv {OPTIONS}", as_csv(ON_OFF))
    assert (run.code, run.out, "explode" in run.err) == (1, "", True)
    assert run.err.endswith("; use --model auto, or --horizon 1\n")
    assert command(f"{verb} in.csv --model var").code == 0


def test_a_backtest_passes_over_an_explosion_in_its_warmup(command):
    run = command(f"backtest in.csv {OPTIONS} --warmup 30 --json", as_csv(WILD_START))
    assert json.loads(run.out)["columns"][0]["rmse"]["model"] < 2


def test_a_stream_keeps_the_first_step_of_an_explosion_and_goes_on(command):
    run = command(f"stream {OPTIONS} --level 0.9", as_csv(WILD_START))
    forecasts = run.frame.to_numpy().reshape(len(WILD_START), 24, 6)
    assert np.isnan(forecasts[1, 1:]).all()
    assert np.isfinite(forecasts[-1]).all()
    np.testing.assert_array_equal(forecasts[:, 0], command("stream --model var --level 0.9").frame)
    assert (run.err.count("explodes"), "exploded" in run.err) == (1, True)


def test_a_stream_that_ends_on_an_explosion_fails_and_keeps_what_it_learned(command):
    run = command(f"stream {OPTIONS} --state s", as_csv(ON_OFF[:60]))
    assert (run.code, len(pd.read_csv(io.StringIO(run.out)))) == (1, 60 * 24)
    assert cogra.load("s").rows_seen == 60
