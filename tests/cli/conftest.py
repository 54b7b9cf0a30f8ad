import io
import sys
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
import pytest

from cogra.cli.app import app


class Run(NamedTuple):
    code: int
    out: str
    err: str

    @property
    def frame(self):
        assert self.code == 0, self.err
        return pd.read_csv(io.StringIO(self.out))


@pytest.fixture
def command(tmp_path, monkeypatch, capsys):
    """Run `cogra` in this process and in an empty folder. `text` is in.csv and standard input."""
    monkeypatch.chdir(tmp_path)

    def run(line, text=None):
        path = Path("in.csv")
        path.touch() if text is None else path.write_bytes(text.encode())
        with path.open() as stdin, monkeypatch.context() as patch:
            patch.setattr(sys, "stdin", stdin)
            with pytest.raises(SystemExit) as stopped:
                app(line.split(), prog_name="cogra")
        return Run(stopped.value.code, *capsys.readouterr())

    return run


@pytest.fixture
def series():
    """Two noisy waves, at the given stamps or every hour."""

    def make(stamps=None, count=120):
        stamps = pd.date_range("2024-01-01", periods=count, freq="h") if stamps is None else stamps
        phase = np.arange(len(stamps))[:, None] * np.pi / 12 + [0, 1]
        values = 20 + 5 * np.sin(phase) + np.random.default_rng(0).normal(0, 0.3, phase.shape)
        return pd.DataFrame(values.round(4), pd.Index(stamps, name="time"), ["a", "b"])

    return make
