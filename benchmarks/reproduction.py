"""Time `cogra-reproduce` from nothing and from its cache, and find its largest process."""

import os
import re
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import psutil

from .report import hardware, markdown_table, save


def reproduce(folder: Path, cache: str) -> tuple[float, float, str]:
    """Seconds, the peak megabytes of any one process, and the standard error."""
    command = [str(Path(sys.executable).with_name("cogra-reproduce"))]
    command += [f"out={folder / 'results'}", f"cache={folder / cache}"]
    environment = os.environ | {"NUMBA_CACHE_DIR": str(folder / "compiled")}
    start, peak = time.perf_counter(), 0
    with (folder / "log").open("w") as log:
        process = psutil.Popen(command, env=environment, stdout=subprocess.DEVNULL, stderr=log)
        while process.poll() is None:
            try:
                family = [process, *process.children(recursive=True)]
                peak = max(peak, *(member.memory_info().rss for member in family))
            except psutil.NoSuchProcess:
                continue
            time.sleep(0.1)
    log_text = (folder / "log").read_text()
    if process.returncode:
        sys.exit(log_text)
    return time.perf_counter() - start, peak / 1e6, log_text


def main() -> None:
    cases = {
        "Just installed: compile, run and draw": "first",
        "Compiled: run and draw": "second",
        "Runs cached: draw only": "second",
    }
    with tempfile.TemporaryDirectory() as folder:
        measured = {name: reproduce(Path(folder), cache) for name, cache in cases.items()}
    log = measured["Compiled: run and draw"][2]
    rows = [
        [name, f"{seconds:.0f}", f"{peak:.0f}"] for name, (seconds, peak, _) in measured.items()
    ]
    parts = dict(re.findall(r"([^\r\n:]+): 100%[^\r\n]*\[([\d:]+)<", log))
    absent = ", ".join(re.findall(r"^(.*) is unavailable", log, re.MULTILINE)) or "none"
    save(
        "reproduction.md",
        f"""\
# Cost of the reproduction

From `make benchmark BENCHMARKS=reproduction`, on {hardware()}.
Data sets that were unavailable, and so cost nothing: {absent}.

{markdown_table(["", "Seconds", "Largest process, MB"], rows)}

Once compiled, the runs of each experiment take:

{markdown_table(["Experiment", "Minutes and seconds"], parts.items())}""",
    )


if __name__ == "__main__":
    main()
