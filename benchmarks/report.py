"""How a benchmark writes down what it measured."""

import os
import platform
from importlib.metadata import version
from pathlib import Path

from pipelines.writers.markdown import markdown_table

__all__ = ["hardware", "markdown_table", "save"]

RESULTS = Path("results") / "benchmarks"


def hardware(*packages: str) -> str:
    """The processor, Python, and the versions of NumPy, Numba and `packages`."""
    cpuinfo = Path("/proc/cpuinfo")
    lines = cpuinfo.read_text().splitlines() if cpuinfo.exists() else []
    names = [line.partition(": ")[2] for line in lines if line.startswith("model name")]
    processor = names[0] if names else platform.processor()
    versions = ", ".join(f"{name} {version(name)}" for name in ("numpy", "numba", *packages))
    return (
        f"{processor} ({platform.machine()}), {os.cpu_count()} cores, "
        f"Python {platform.python_version()}, {versions}"
    )


def save(name: str, text: str) -> None:
    """Print a result, and write it to `results/benchmarks/`."""
    RESULTS.mkdir(parents=True, exist_ok=True)
    (RESULTS / name).write_text(text.rstrip() + "\n", encoding="utf-8")
    print(text)
