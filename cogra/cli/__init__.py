"""The `cogra` command. NumPy, pandas and Numba load only once a command has work for them."""

import gc
import os
import sys

from cogra.cli.app import app
from cogra.cli.console import signals

_OBJECTS_BETWEEN_COLLECTIONS = 200_000


def main() -> None:
    if sys.stdout is sys.__stdout__ and sys.stdout is not None:
        # Buffered even under PYTHONUNBUFFERED, where a signal would cut a write short unnoticed.
        sys.stdout = open(sys.stdout.fileno(), "w", encoding="utf-8", closefd=False)  # noqa: SIM115
    # Imports make many lasting objects. Searching them for garbage, as they come and again at
    # the exit, would be much of a short run.
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    try:
        app(prog_name="cogra")
    finally:
        if signals.received:  # all is saved, and a usual exit would wait for a fleet's threads
            os._exit(128 + signals.received)
        gc.freeze()
