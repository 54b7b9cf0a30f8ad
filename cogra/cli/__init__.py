"""The `cogra` command. NumPy, pandas and Numba load only once a command has work for them."""

import io
import sys

from cogra.cli.app import app


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")
    app(prog_name="cogra")
