"""The `cogra` command. NumPy, pandas and Numba load only once a command has work for them."""

import gc
import io
import os
import sys

from cogra.cli.app import app
from cogra.cli.console import signals

_OBJECTS_BETWEEN_COLLECTIONS = 200_000


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")
    # Imports make many lasting objects. Searching them for garbage, as they come and again at
    # the exit, would be much of a short run.
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    try:
        app(prog_name="cogra")
    finally:
        if signals.received:  # all is saved, and a usual exit would wait for a fleet's threads
            os._exit(128 + signals.received)
        gc.freeze()
