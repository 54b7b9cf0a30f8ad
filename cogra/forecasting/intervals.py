"""Prediction intervals that recalibrate online, for any forecaster.

An interval's radius is the column's recent one-step error times a multiplier. Each step ahead and
column has a multiplier for each of a few levels, which grows at a miss and shrinks at a hit so
that misses come at the promised rate. Other levels are interpolated, and a quantile is one end
of an interval. Each row of a gap adds one step's variance, as it would to a random walk.
"""

import math
from itertools import pairwise
from statistics import NormalDist
from typing import NamedTuple

import numpy as np

from cogra.compiled.jit import Floats, exact, flush, kernel


def _normal_radius(level: float) -> float:
    return -NormalDist().inv_cdf((1 - level) / 2)


_LEVELS = (0.5, 0.8, 0.9, 0.95, 0.99)
_RADII = tuple(map(_normal_radius, _LEVELS))
# Newton's step on a multiplier's logarithm, for each unit of coverage, if errors are normal.
_GAINS = tuple(1 / (2 * radius * NormalDist().pdf(radius)) for radius in _RADII)
_LEAST_RATE = 0.004
_LARGEST_STEP = 0.25
# The starting multipliers count as this many errors. They grow with the step by a power that lies
# between a stationary series' 0 and a random walk's ½.
_PRIOR_ERRORS = 10
_PRIOR_POWER = 0.35

_FAST, _SLOW, _LATEST, _COUNT = range(4)
_FAST_RATE, _SLOW_RATE, _FAST_SHARE = 0.1, 0.005, 0.7
_OUTLIER = 10.0


class Calibration(NamedTuple):
    sizes: Floats
    """(4, columns): the one-step errors' fast and slow mean size, the latest size, their count."""
    scales: Floats
    """(horizon + 1, columns): a ring of the scales that stood before each recent row."""
    gaps: Floats
    """The same ring, of how many rows each column had then been missing for."""
    multipliers: Floats
    """(horizon, columns, levels)"""
    counts: Floats
    """(horizon, columns): how many errors each step's multipliers have seen."""


def new_calibration(horizon: int, width: int) -> Calibration:
    growth = np.arange(1, horizon + 1)[:, None, None] ** _PRIOR_POWER
    multipliers = growth * np.tile(_RADII, (width, 1)) * math.sqrt(math.pi / 2)
    scales, counts = np.zeros((horizon + 1, width)), np.zeros((horizon, width))
    return Calibration(np.zeros((4, width)), scales, np.zeros_like(scales), multipliers, counts)


def calibration_entries(calibration: Calibration) -> dict[str, Floats]:
    """The arrays by their names in checkpoints."""
    return {
        "intervals.fast_size": calibration.sizes[_FAST],
        "intervals.slow_size": calibration.sizes[_SLOW],
        "intervals.latest_size": calibration.sizes[_LATEST],
        "intervals.errors_seen": calibration.sizes[_COUNT],
        "intervals.scales": calibration.scales,
        "intervals.gaps": calibration.gaps,
        "intervals.multipliers": calibration.multipliers,
        "intervals.counts": calibration.counts,
    }


def score_weights(score: float) -> Floats:
    """How much of the rise to each tracked level's multiplier an interval of ±`score` takes.

    No weight falls as the score grows, so that not even rounding can make quantiles cross.
    """
    size = abs(score)
    shares = [(size - below) / (own - below) for below, own in pairwise((0.0, *_RADII))]
    beyond = max(size / _RADII[-1], 1.0)
    return np.array([beyond * min(max(share, 0.0), 1.0) for share in shares])


@kernel
def calibrate(calibration: Calibration, row: int, errors: Floats) -> None:
    """Take in row number `row`: `errors[h]` is that of its forecast made h + 1 steps ahead.

    NaN marks a missing cell, or a forecast that was never made. An error of exactly zero is left
    out too: every interval holds it, so a stuck column would shrink them all to nothing.
    """
    sizes, scales, gaps, multipliers, counts = calibration
    ring = len(scales)
    for h in range(len(errors)):
        then = (row - h) % ring
        for column in range(errors.shape[1]):
            size, scale = flush(abs(errors[h, column])), scales[then, column]
            if size > 0 and scale > 0:
                counts[h, column] += 1
                rate = max(_LEAST_RATE, 1 / (counts[h, column] + _PRIOR_ERRORS))
                for k in range(len(_LEVELS)):
                    missed = size > scale * _widened(multipliers, h, column, k, gaps[then, column])
                    step = min(rate * _GAINS[k], _LARGEST_STEP)
                    multipliers[h, column, k] *= 1 + step * (missed - 1 + _LEVELS[k])
    now, following = row % ring, (row + 1) % ring
    for column in range(errors.shape[1]):
        size, gap = flush(abs(errors[0, column])), gaps[now, column]
        if size > 0:
            _track_size(sizes, column, size / math.sqrt(gap + 1))
        scales[following, column] = _scale(sizes, column)
        gaps[following, column] = gap + 1 if math.isnan(size) and sizes[_COUNT, column] else 0.0


@kernel
def _widened(multipliers: Floats, h: int, column: int, k: int, gap: float) -> float:
    own, first = multipliers[h, column, k], multipliers[0, column, k]
    return math.sqrt(own * own + gap * first * first) if gap else float(own)


@kernel
def _track_size(sizes: Floats, column: int, size: float) -> None:
    """One huge error counts for little, and each further one in a row for ten times more."""
    fast, slow, count = sizes[_FAST, column], sizes[_SLOW, column], sizes[_COUNT, column] + 1
    if count > 1:
        size = min(size, _OUTLIER * max(fast, slow, sizes[_LATEST, column]))
    fast += max(_FAST_RATE, 1 / count) * (size - fast)
    slow += max(_SLOW_RATE, 1 / count) * (size - slow)
    sizes[_FAST, column], sizes[_SLOW, column] = fast, min(slow, _OUTLIER * fast)
    sizes[_LATEST, column], sizes[_COUNT, column] = size, count


@kernel
def _scale(sizes: Floats, column: int) -> float:
    mean = _FAST_SHARE * sizes[_FAST, column] + (1 - _FAST_SHARE) * sizes[_SLOW, column]
    # The first few errors say little; this widens about as Student's t would.
    return float(mean * (1 + 2 / max(sizes[_COUNT, column], 1.0) ** 2))


@exact
def write_band(
    calibration: Calibration, row: int, weights: Floats, centre: Floats, out: Floats
) -> None:
    """Both ends of the intervals about `centre`, made before row number `row`."""
    now = row % len(calibration.scales)
    scales, gaps = calibration.scales[now], calibration.gaps[now]
    for h in range(len(centre)):
        for column in range(centre.shape[1]):
            multiplier = below = 0.0
            for k in range(len(_LEVELS)):
                # A higher level is never narrower.
                own = max(below, _widened(calibration.multipliers, h, column, k, gaps[column]))
                multiplier += weights[k] * (own - below)
                below = own
            middle, radius = centre[h, column], multiplier * scales[column]
            out[0, h, column], out[1, h, column] = middle - radius, middle + radius


def write_quantiles(
    calibration: Calibration, row: int, scores: Floats, centre: Floats, out: Floats
) -> None:
    """The quantiles at standard normal `scores`, as (levels, steps, columns)."""
    band = np.empty((2, *centre.shape))
    for level, score in enumerate(scores.tolist()):
        write_band(calibration, row, score_weights(score), centre, band)
        out[level] = band[int(score > 0)]
