"""The docs' examples run, and their links lead somewhere."""

import doctest
import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import cogra
from cogra import optim
from cogra.compiled.jit import is_compiled
from cogra.conformance.properties import PREREQUISITES, PROPERTIES

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
GUIDE = ROOT / "docs" / "extending.md"


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(encoding="utf-8"), re.M | re.S)


@pytest.mark.parametrize(
    "name", ["README.md", "docs/alerts.md", "docs/fleet.md", "docs/library.md", "docs/traces.md"]
)
def test_python_examples(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    text = "\n".join(blocks(ROOT / name, "pycon"))
    examples = doctest.DocTestParser().get_doctest(text, {}, name, name, 0)
    outcome = doctest.DocTestRunner(optionflags=doctest.NORMALIZE_WHITESPACE).run(examples)
    assert outcome.attempted
    assert not outcome.failed


def test_the_guide_to_extending_can_be_followed(tmp_path):
    for block in blocks(GUIDE, "python") + blocks(GUIDE, "yaml"):
        if re.match(r"# \S+\n", block):  # a whole file
            path = tmp_path / block.splitlines()[0].removeprefix("# ")
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(block, encoding="utf-8")
    environment = os.environ | {
        "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
        "COGRA_DATA": str(tmp_path / "data"),  # none, since Table 1 would double the time
    }
    checked, swept, _, waves = (
        subprocess.check_output(
            shlex.split(block.replace("\\\n", "")), cwd=tmp_path, env=environment, text=True
        )
        for block in blocks(GUIDE, "sh")
    )
    assert checked == ""
    assert "Momentum(lr=0.001)" in swept
    assert "Cogra() on Waves" in waves
    assert "momentum 0.001" in (tmp_path / "mine" / "README.md").read_text(encoding="utf-8")


def test_the_guides_compiled_rule_gives_the_plain_ones_numbers(monkeypatch):
    monkeypatch.setattr(optim, "register", lambda name: lambda cls: cls)
    names, errors = {"__name__": "builtins"}, []
    for block in blocks(GUIDE, "python")[:2]:
        exec(block, names)
        optimizer = names["Momentum"](lr=0.01)
        optim.check(optimizer)
        errors.append(cogra.backtest(cogra.VAR(2, optimizer), np.sin(np.arange(100))).mse)
    assert is_compiled(optimizer.rule())
    assert errors[1] == pytest.approx(errors[0], rel=1e-12)


def test_the_guide_names_every_check():
    text = GUIDE.read_text(encoding="utf-8")
    assert [p.__name__ for p in PREREQUISITES + PROPERTIES if f"`{p.__name__}`" not in text] == []


@pytest.mark.parametrize("page", [*PAGES, ROOT / "data" / "README.md"], ids=lambda page: page.name)
def test_links(page):
    for link in re.findall(r"\]\((?!https?:)([^)]+)\)", page.read_text(encoding="utf-8")):
        path, _, anchor = link.partition("#")
        target = page.parent / path if path else page
        assert target.exists(), link
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(encoding="utf-8"), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]
