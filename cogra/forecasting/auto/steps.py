"""The steps ahead at which the model learns. Those between them are interpolated.

Regressions and spreads are learned at *knots*: each of the first steps, and then ever fewer.
Weights need more evidence, and are learned at *anchors*, which lie further apart still. A *trial*
is a forecast at one knot that is kept until its row comes, to be scored.
"""

import functools
import math

import numpy as np

from cogra.compiled.jit import exact
from cogra.compiled.records import Record, Records, record_type
from cogra.forecasting.auto.basics import ring_size

KNOT = record_type(
    [
        ("step", "i8"),
        ("first", "i8"),  # where its ring of waiting forecasts starts, and its length
        ("slots", "i8"),
        ("pace", "f8"),  # the share of rows from which it is tried, in the long run
        ("shares", "f8", (2,)),  # what it counts for in the anchor before it, and the one after
    ]
)
STEP = record_type(
    [
        ("knot", "i8"),  # the last one at or before the step, and the way from there to the next
        ("past_knot", "f8"),
        ("anchor", "i8"),
        ("past_anchor", "f8"),
    ]
)

_DENSE = 8
_KNOT_RATIO = math.sqrt(2)
ANCHOR_RATIO = 3
_PACE = 2.0  # trials of a knot in as many rows as its step
_EAGER_ROWS = 32
_GOLDEN = (math.sqrt(5) - 1) / 2


@functools.lru_cache(maxsize=16)
def knot_steps(horizon: int) -> list[int]:
    count = math.ceil(math.log(max(horizon / _DENSE, 1), _KNOT_RATIO))
    further = (round(_DENSE * _KNOT_RATIO**i) for i in range(count))
    return sorted({step for step in (*range(1, _DENSE), *further) if step < horizon} | {horizon})


def count_anchors(horizon: int) -> int:
    return 1 + math.ceil(math.log(horizon, ANCHOR_RATIO) - 1e-9)


def count_slots(horizon: int) -> int:
    return sum(map(ring_size, knot_steps(horizon)))


@functools.lru_cache(maxsize=16)
def lay_out_steps(horizon: int) -> tuple[Records, Records]:
    """The knots, and an entry for each step from 1 on. Models share them, and never write."""
    at, ahead = np.array(knot_steps(horizon)), np.arange(1, horizon + 1)
    knots, steps = np.zeros(len(at), KNOT), np.zeros(horizon, STEP)
    knots["step"], knots["slots"] = at, [ring_size(int(step)) for step in at]
    knots["first"] = np.cumsum(knots["slots"]) - knots["slots"]
    knots["pace"] = np.minimum(1, _PACE / at)
    steps["past_knot"], steps["knot"] = np.modf(np.interp(ahead, at, np.arange(len(at))))
    anchors = np.round(np.log(ahead) / math.log(ANCHOR_RATIO), 9)
    steps["past_anchor"], steps["anchor"] = np.modf(anchors)
    own, width = steps[at - 1], np.log((at + 1) / np.append(1, at[:-1] + 1))
    shares = width[:, None] * np.c_[1 - own["past_anchor"], own["past_anchor"]]
    around = own["anchor"][:, None] + [0, 1]
    knots["shares"] = shares / np.bincount(around.ravel(), shares.ravel())[around].clip(1e-9)
    return knots, steps


@exact
def trial_pace(knot: Record, row: int) -> float:
    """Forecasts from neighbouring rows share their errors, so only a young model tries them all."""
    return float(min(max(knot.pace, _EAGER_ROWS / (row + 1)), 1.0))


@exact
def is_tried(knot: Record, row: int) -> bool:
    # The golden ratio falls in step with no period.
    turn = row * _GOLDEN
    return turn - math.floor(turn) < trial_pace(knot, row)
