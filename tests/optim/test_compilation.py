import os
import platform
import re
import subprocess
import sys

import pytest

VECTORIZED = """
import re
import numpy as np
import cogra
from cogra import optim, var_loop

rules = [
    optim.AdaGrad(1), optim.Adam(1), optim.RMSProp(1), optim.Almeida(1, 1),
    optim.VSGD(), optim.VSGD("local"), optim.Cogra(), optim.Cogra("local"),
]
for optimizer in rules:
    cogra.VAR(1, optimizer).learn_one([1.0])
for name, function in [*((repr(o), o.rule()) for o in rules), ("loop", var_loop.learn_rows)]:
    code = function.inspect_llvm(function.signatures[0])
    print(name, len(re.findall(r"store <\\d+ x double>", code)))
"""


def run(code, folder, cache):
    environment = os.environ | {"NUMBA_CACHE_DIR": str(cache), "PYTHONDONTWRITEBYTECODE": "1"}
    command = [sys.executable, "-c", code]
    return subprocess.check_output(command, cwd=folder, env=environment, text=True)


@pytest.mark.skipif(
    platform.machine().lower() not in ("x86_64", "amd64", "arm64", "aarch64"),
    reason="this processor may have no vector instructions",
)
def test_the_inner_loops_vectorize(tmp_path):
    lines = run(VECTORIZED, tmp_path, tmp_path / "cache").splitlines()
    assert len(lines) == 9
    assert [line for line in lines if re.search(r" 0$", line)] == []


def test_the_disk_cache_notices_an_edited_callee(tmp_path):
    callee = "from cogra.jit import kernel\n@kernel\ndef inner():\n    return {}\n"
    (tmp_path / "caller.py").write_text(
        "from cogra.jit import kernel\nfrom callee import inner\n"
        "@kernel\ndef outer():\n    return inner()\n"
    )
    code = "from caller import outer; print(outer(), sum(outer.stats.cache_hits.values()))"
    (tmp_path / "callee.py").write_text(callee.format(1))
    assert run(code, tmp_path, tmp_path / "cache") == "1 0\n"
    assert run(code, tmp_path, tmp_path / "cache") == "1 1\n"
    (tmp_path / "callee.py").write_text(callee.format(2))
    assert run(code, tmp_path, tmp_path / "cache") == "2 0\n"
