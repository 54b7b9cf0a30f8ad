"""The guide's examples run as printed, and its tables are complete."""

import doctest
import json
import os
import re
import subprocess
import sys
from pathlib import Path

import typer

from cogra.cli.app import app

GUIDE = (Path(__file__).parents[2] / "docs" / "command.md").read_text(encoding="utf-8")


def test_examples(command):
    command("forecast --example")  # compiles, so that no example has to say so
    program = f'cogra() {{ "{sys.executable}" -m cogra.cli "$@"; }}\n'
    blocks = "".join(re.findall(r"```console\n(.*?)```", GUIDE, re.S))
    examples = re.findall(r"^\$ (.*)\n((?:[^$].*\n)*)", blocks, re.M)
    assert len(examples) == blocks.count("$ ")
    for line, shown in examples:
        run = subprocess.run(
            ["bash", "-c", program + line],
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )
        assert run.returncode == 0, run.stdout
        assert doctest.OutputChecker().check_output(shown, run.stdout, doctest.ELLIPSIS), run.stdout


def test_every_option_is_listed():
    commands = typer.main.get_command(app).commands.values()
    options = {name for c in commands for p in c.params for name in p.opts if name.startswith("--")}
    cells = re.findall(r"^\| (`--.*?) \|", GUIDE.partition("## Options")[2], re.M)
    assert set(re.findall(r"--[a-z-]+", " ".join(cells))) == options


def test_every_json_key_is_listed(command):
    found = json.loads(command("backtest --example --json").out)
    keys = {*found, *found["columns"][0], *found["columns"][0]["rmse"]}
    table = GUIDE.partition("| Key |")[2].partition("\n\n")[0]
    assert set(re.findall(r"`(\w+)`", table)) == keys


def test_help_loads_no_numerical_library():
    line = [sys.executable, "-X", "importtime", "-m", "cogra.cli", "forecast", "--help"]
    run = subprocess.run(line, capture_output=True, text=True, check=True)
    assert "--horizon" in run.stdout
    assert not re.search(r"\| +(numpy|pandas|numba)$", run.stderr, re.M)


def test_only_the_run_that_compiles_says_so(tmp_path):
    line = [sys.executable, "-m", "cogra.cli", "forecast", "--example", "--model", "var"]
    environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)}
    for times in (1, 0):
        run = subprocess.run(line, capture_output=True, text=True, check=True, env=environment)
        assert run.stderr.count("compiling") == times
