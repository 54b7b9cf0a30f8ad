import os
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=30)
settings.load_profile("seeded")

os.environ["COGRA_OFFLINE"] = "1"
ROOT = Path(__file__).parent.parent


def _finder(variable, default):
    folder = Path(os.environ.get(variable, default)).resolve()

    def find(name):
        path = folder / name
        if not path.exists():
            pytest.skip(f"{name} is absent; set {variable} to a folder that holds it")
        return path

    return find


@pytest.fixture(scope="session")
def data_file():
    """Find a file of public data, or skip the test."""
    return _finder("COGRA_DATA", ROOT / "data")


@pytest.fixture(scope="session")
def reference_file():
    """Find a file of other implementations' output, or skip the test."""
    return _finder("COGRA_REFERENCE", ROOT / "data" / "reference")


def pytest_configure():
    # Some tests change the working directory.
    for variable in ("COGRA_DATA", "COGRA_REFERENCE"):
        if os.environ.get(variable):
            os.environ[variable] = str(Path(os.environ[variable]).resolve())
    os.environ.setdefault("COGRA_DATA", str(ROOT / "data"))
