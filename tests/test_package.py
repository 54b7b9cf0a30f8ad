"""The package as strangers get it."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import cogra

ROOT = Path(__file__).parent.parent


def run(*command, **options):
    done = subprocess.run(command, capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def test_the_library_never_imports_the_experiments_or_their_tools():
    forbidden = re.compile(r"^\s*(from|import) .*\b(hydra|omegaconf|requests|pipelines)\b", re.M)
    sources = list((ROOT / "cogra").rglob("*.py"))
    assert sources
    assert [path for path in sources if forbidden.search(path.read_text(encoding="utf-8"))] == []


def test_every_public_name_loads():
    assert [name for name in cogra.__all__ if not hasattr(cogra, name)] == []
    assert f"\nversion: {cogra.__version__}\n" in (ROOT / "CITATION.cff").read_text()


def test_constraints_are_names_and_versions_only():
    for line in (ROOT / "constraints.txt").read_text().splitlines():
        assert re.fullmatch(r"[\w.-]+==[\w.]+", line)


def test_forecasts_where_no_cache_can_be_written(tmp_path):
    """Files stand where each cache folder would go, which stops root too, as permissions do not."""
    shutil.copytree(
        ROOT / "cogra", tmp_path / "cogra", ignore=shutil.ignore_patterns("__pycache__")
    )
    for init in tmp_path.rglob("__init__.py"):
        init.with_name("__pycache__").touch()
    (home := tmp_path / "home").touch()
    environment = {name: value for name, value in os.environ.items() if name != "NUMBA_CACHE_DIR"}
    environment |= {"HOME": str(home), "XDG_CACHE_HOME": str(home)}
    code = "import cogra; m = cogra.VAR(0); m.learn_one(2.0); print(cogra.__file__, m.forecast())"
    output = run(sys.executable, "-c", code, cwd=tmp_path, env=environment)
    assert output == f"{tmp_path / 'cogra' / '__init__.py'} [[2.]]\n"
    assert not list(tmp_path.rglob("*.nbi"))


@pytest.mark.installs
@pytest.mark.parametrize("source", ["wheel", "git"])
def test_all_three_commands_work_in_an_empty_folder(source, tmp_path):
    if source == "wheel":
        run(sys.executable, "-m", "build", "--outdir", tmp_path / "dist", ROOT)
        (requirement,) = (tmp_path / "dist").glob("*.whl")
    else:
        requirement = f"git+{ROOT.as_uri()}"
    run(sys.executable, "-m", "venv", tmp_path / "venv")
    commands, empty = tmp_path / "venv" / "bin", tmp_path / "empty"
    run(commands / "pip", "install", "--no-compile", "-c", ROOT / "constraints.txt", requirement)
    empty.mkdir()

    (package,) = tmp_path.glob("venv/lib/*/site-packages/cogra")
    assert (package / "py.typed").exists()
    for folder, installed in (("cogra", "."), ("pipelines", "pipelines"), ("conf", "conf")):
        for path in (ROOT / folder).rglob("*.*"):
            if "__pycache__" not in path.parts:
                assert (package / installed / path.relative_to(ROOT / folder)).exists()

    assert len(run(commands / "cogra", "forecast", "--example", cwd=empty).splitlines()) > 1
    run(commands / "cogra", "backtest", "--example", "--report", "report.html", cwd=empty)
    sweep = ["-m", "optimizer=adam", "optimizer.lr=0.01,0.1"]
    assert "Adam(lr=0.01)" in run(commands / "cogra-run", *sweep, cwd=empty)
    run(commands / "cogra-reproduce", "experiment=[figure1,table1]", cwd=empty)
    assert (empty / "results" / "figure1.png").exists()
