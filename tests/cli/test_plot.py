"""`cogra forecast --plot`."""

import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure

import cogra


@pytest.fixture
def figures(monkeypatch):
    """Those that were saved."""
    saved = []
    monkeypatch.setattr(Figure, "savefig", lambda figure, *_, **__: saved.append(figure))
    return saved


def bands(panel):
    return [band.get_label() for band in panel.collections]


@pytest.mark.parametrize(
    ("name", "start"), [("o.png", b"\x89PNG"), ("o.SVG", b"<?xml"), ("o.pdf", b"%PDF")]
)
def test_the_suffix_chooses_the_format(command, name, start):
    text = "$\\nosuch$,売上\n" + "1,2\n3,4\n" * 5
    assert command(f"forecast in.csv --plot {name}", text) == command("forecast in.csv")
    assert Path(name).read_bytes().startswith(start)


@pytest.mark.parametrize("zone", [None, "Asia/Kolkata"])
def test_it_shows_the_last_rows_and_what_is_written(command, series, figures, zone):
    rows = series(count=300).tz_localize(zone)
    written = command("forecast in.csv --horizon 6 --level 0.8 --plot o.png", rows.to_csv()).frame
    for name, panel in zip("ab", figures[0].axes, strict=True):
        actual, forecast = panel.lines
        assert (panel.get_ylabel(), bands(panel)) == (name, ["80%"])
        np.testing.assert_allclose(actual.get_ydata(), rows[name][-100:])
        np.testing.assert_allclose(forecast.get_ydata(), written[name])
        times = np.concatenate([line.get_xydata()[:, 0] for line in panel.lines])
        np.testing.assert_allclose(np.diff(times), 1 / 24)
        ends = np.unique(panel.collections[0].get_paths()[0].vertices[:, 1])
        np.testing.assert_allclose(ends, np.unique(written.filter(like=f"{name}_")))


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ("", ["90%"]),
        ("--model var", ["90%"]),
        ("--no-time --quantiles 0.1,0.5,0.9", ["80%"]),
        ("--level 0.8 --quantiles 0.1,0.25,0.75,0.9", ["50%", "80%"]),
    ],
)
def test_bands(command, series, figures, options, expected):
    drawn = command(f"forecast in.csv {options} --plot o.png", series().to_csv())
    assert bands(figures[0].axes[0]) == expected
    assert drawn == command(f"forecast in.csv {options}")


def test_a_checkpoint_without_intervals_has_no_band(command, series, figures):
    model = cogra.VAR()
    model.learn_many(series())
    model.save("s")
    assert command("forecast in.csv --state s --plot o.png", series().to_csv()).code == 0
    assert bands(figures[0].axes[0]) == []


@pytest.mark.parametrize("options", ["", "--no-time", "--id key", "--id key --no-time"])
def test_a_run_without_new_rows_draws_the_same(command, series, figures, options):
    text = series().assign(key="k").to_csv()
    for _ in range(2):
        assert command(f"forecast in.csv --state s --plot o.png {options}", text).code == 0
    first, second = ([line.get_xydata() for line in f.axes[1].lines] for f in figures)
    assert len(first[0]) == 100
    np.testing.assert_equal(first, second)


@pytest.mark.parametrize("options", ["", "--id key"])
def test_future_rows_are_not_drawn_as_past(command, series, figures, options):
    rows = series().assign(key="k")
    rows.iloc[-2:, 0] = np.nan
    line = f"forecast in.csv --exog b --horizon 2 --plot o.png {options}"
    written = command(line, rows.to_csv()).frame
    (panel,) = figures[0].axes
    np.testing.assert_allclose(panel.lines[0].get_ydata(), rows.a[-102:-2])
    np.testing.assert_allclose(panel.lines[1].get_ydata(), written.a)


def test_many_columns_are_cut_short(command, figures):
    text = pd.DataFrame(np.ones((5, 20))).add_prefix("c").to_csv(index=False)
    assert "the first 8 of 20 columns" in command("forecast in.csv --plot o.png", text).err
    assert [panel.get_ylabel() for panel in figures[0].axes] == [f"c{n}" for n in range(8)]


def test_a_few_sound_series_are_drawn(command, figures):
    rows = [f"{key},2024-01-0{day},{key}\n" for key in range(2, 9) for day in (1, 2, 3)]
    text = "key,day,y\n0,2024-01-01,5\n0,2024-01-01,6\n1,2024-01-01,1\n" + "".join(rows)
    run = command("forecast in.csv --id key --plot o.png", text)
    assert (run.code, "shows 6 of 9 series" in run.err) == (4, True)
    for key, panel in zip(range(1, 7), figures[0].axes, strict=True):
        assert panel.get_title("left") == f"key {key}"
        assert {*panel.lines[0].get_ydata(), *panel.lines[1].get_ydata()} == {key}


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--plot o.jpg", "must end in .png, .svg or .pdf"),
        ("--plot absent/o.png", "does not exist"),
        ("--plot o.png --state o.png", "the file of --state"),
    ],
)
def test_the_destination_is_checked_before_the_input(command, options, message):
    run = command(f"forecast absent.csv {options}")
    assert (run.code, message in run.err) == (2, True)


def test_a_failed_write_leaves_the_last_picture(command, monkeypatch):
    def fail(figure, file, **_):
        file.write(b"half")
        raise OSError("the disk is full")

    Path("o.png").write_text("before")
    monkeypatch.setattr(Figure, "savefig", fail)
    assert command("forecast in.csv --plot o.png", "y\n1\n2\n").code == 1
    assert Path("o.png").read_text() == "before"


@pytest.mark.parametrize("options", [[], ["--plot", "o.png"]])
def test_matplotlib_loads_only_if_needed_and_seeks_no_display(tmp_path, options):
    line = [sys.executable, "-X", "importtime", "-m", "cogra.cli", "forecast", "--example"]
    run = subprocess.run(line + options, capture_output=True, text=True, check=True, cwd=tmp_path)
    assert ("matplotlib" in run.stderr) == bool(options)
    assert "pyplot" not in run.stderr
