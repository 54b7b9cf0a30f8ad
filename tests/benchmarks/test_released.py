import numpy as np
import pytest

import cogra
from benchmarks.released import ROOT, default_forecasts, process_in


def test_a_process_answers_calls_until_one_fails():
    rows = np.random.default_rng(0).normal(size=(20, 2))
    with process_in(ROOT) as call:
        for horizon in (1, 3):
            expected = default_forecasts(rows, horizon)
            np.testing.assert_array_equal(call(default_forecasts, rows, horizon), expected)
        with pytest.raises(RuntimeError, match="default_forecasts failed"):
            call(default_forecasts, rows, 0)


def test_a_folder_without_cogra_is_not_measured(tmp_path, capfd):
    with pytest.raises(RuntimeError), process_in(tmp_path) as call:
        call(cogra.AutoForecaster)
    assert "was imported in place of" in capfd.readouterr().err
