"""Structured arrays, whose entries compiled code takes whole and reads by field."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Records = NDArray[np.void]
Record = Any
"""One entry of a structured array, whose fields compiled code reads as attributes."""


def record_type(fields: list[tuple[Any, ...]]) -> np.dtype[Any]:
    """Fields are attributes in Python too, unless named after an array's method, as `mean` is."""
    return np.dtype((np.record, fields), align=True)
