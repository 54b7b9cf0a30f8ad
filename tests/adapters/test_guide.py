"""The examples of docs/adapters.md run, and the adapters' public names are described."""

import doctest
import inspect

import pytest
from test_docs import ROOT, blocks
from test_docstrings import docstring, entries, exported, members, parameters

from cogra.adapters import river, sktime

CLASSES = exported(river) | exported(sktime)
PUBLIC = CLASSES | dict(pair for cls in CLASSES.values() for pair in members(cls))


def test_the_examples_run():
    text = "\n".join(blocks(ROOT / "docs" / "adapters.md", "pycon"))
    examples = doctest.DocTestParser().get_doctest(text, {}, "adapters.md", "adapters.md", 0)
    outcome = doctest.DocTestRunner(optionflags=doctest.NORMALIZE_WHITESPACE).run(examples)
    assert outcome.attempted
    assert not outcome.failed


@pytest.mark.parametrize("name", PUBLIC)
def test_describes_each_parameter_and_a_class_shows_its_use(name):
    thing = PUBLIC[name]
    assert entries(thing, "Parameters") == parameters(thing)
    assert ">>>" in docstring(thing) or not inspect.isclass(thing)
