"""Which columns are regressed on each other, when there are too many for all to be."""

import math

import numpy as np

from cogra.auto.basics import clip
from cogra.jit import Floats, Ints

GROUP_SIZE = 16
GROUPING_ROW = 128


def group_shape(columns: int) -> tuple[int, int]:
    """As few groups as will do, and their common size."""
    groups = math.ceil(columns / GROUP_SIZE)
    return groups, math.ceil(columns / groups)
