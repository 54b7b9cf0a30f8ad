"""How this package compiles with Numba: on first use, with a disk cache that cannot go stale."""

import functools
import hashlib
import sys
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numba.extending import is_jitted
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]
Function = TypeVar("Function", bound=Callable[..., Any])

# Enough to vectorize sums. Full fastmath would assume that there are no NaNs or infinities.
_FASTMATH = {"reassoc", "contract"}


def compiled(function: Function) -> Function:
    """Compile a function that may create arrays."""
    return _compile(function)


def kernel(function: Function) -> Function:
    """Compile a function that neither creates nor returns arrays.

    Such a function needs no reference counts, which would cost more than a small model's step.
    """
    return _compile(function, _nrt=False, forceinline=True)


def internal(function: Function) -> Function:
    """Compile a kernel that only other kernels may call.

    It gets no entry point for Python, which for large tuples of arrays is most of the compile time.
    Its arithmetic is left as written: a loop that both stores and sums would otherwise round by
    where its arrays happen to lie in memory.
    """
    return _compile(
        function, fastmath=False, _nrt=False, no_cpython_wrapper=True, no_cfunc_wrapper=True
    )


def _compile(function: Function, **options: bool) -> Function:
    with suppress(OSError, KeyError):  # code typed at a prompt has no file
        # Numba names cache files after the function, and does not notice a changed callee.
        function.__qualname__ += "_" + _source_digest(function.__module__)
    dispatcher = numba.njit(**{"fastmath": _FASTMATH, "error_model": "numpy"} | options)(function)
    with suppress(RuntimeError):  # nowhere to write: compile in each process instead
        dispatcher.enable_caching()
    return cast(Function, dispatcher)


@functools.cache
def _source_digest(module_name: str) -> str:
    """Hash a module with every module whose compiled functions it imports by name."""
    namespace = vars(sys.modules[module_name])
    callees = {value.__module__ for value in namespace.values() if is_jitted(value)}
    digest = hashlib.sha256(Path(namespace["__file__"]).read_bytes())
    for callee in sorted((callees | {__name__}) - {module_name}):
        digest.update(_source_digest(callee).encode())
    return digest.hexdigest()[:10]


@kernel
def flush(value: float) -> float:
    """Zero a decaying value before its square turns subnormal, which many processors run slowly."""
    return 0.0 if abs(value) < 1e-150 else value


@kernel
def flush_square(value: float) -> float:
    """Zero a decaying sum of squares before it turns subnormal."""
    return 0.0 if value < 1e-300 else value
