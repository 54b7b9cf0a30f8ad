"""The examples of the adapters' pages run, and the adapters' public names are described."""

import doctest
import inspect

import pytest
from test_docs import ROOT, blocks
from test_docstrings import docstring, entries, exported, members, parameters

from cogra.adapters import river, sktime, torch

CLASSES = exported(river) | exported(sktime) | exported(torch)
PUBLIC = CLASSES | dict(pair for cls in CLASSES.values() for pair in members(cls))


@pytest.mark.parametrize("page", ["adapters.md", "pytorch.md"])
def test_the_examples_run(page):
    text = "\n".join(blocks(ROOT / "docs" / page, "pycon"))
    examples = doctest.DocTestParser().get_doctest(text, {}, page, page, 0)
    outcome = doctest.DocTestRunner(optionflags=doctest.NORMALIZE_WHITESPACE).run(examples)
    assert outcome.attempted
    assert not outcome.failed


@pytest.mark.parametrize("name", PUBLIC)
def test_describes_each_parameter_and_a_class_shows_its_use(name):
    thing = PUBLIC[name]
    assert entries(thing, "Parameters") == parameters(thing)
    assert ">>>" in docstring(thing) or not inspect.isclass(thing)
