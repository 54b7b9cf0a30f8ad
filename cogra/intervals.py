"""Prediction intervals that recalibrate online, for any forecaster.

An interval's radius is the column's recent one-step error times a multiplier. Each step ahead and
column has a multiplier for each of a few levels, which grows at a miss and shrinks at a hit so
that misses come at the promised rate. Other levels are interpolated.
"""

import math
from statistics import NormalDist
from typing import NamedTuple

import numpy as np

from cogra.jit import Floats, flush, kernel

_LEVELS = (0.5, 0.8, 0.9, 0.95, 0.99)
_SCALE_RATE = 0.05
_MULTIPLIER_RATE = 0.02


class Calibration(NamedTuple):
    scales: Floats
    """(horizon + 1, columns): a ring of the scales that stood before each recent row."""
    multipliers: Floats
    """(horizon, columns, levels)"""
    counts: Floats
    """(horizon, columns): how many errors have been seen."""


def new_calibration(horizon: int, width: int) -> Calibration:
    normal = np.array([_normal_radius(level) for level in _LEVELS]) * math.sqrt(math.pi / 2)
    multipliers = np.tile(normal, (horizon, width, 1))
    return Calibration(np.zeros((horizon + 1, width)), multipliers, np.zeros((horizon, width)))


def level_weights(level: float) -> Floats:
    """The combination of the tracked levels' multipliers that gives this level's."""
    knots = np.array([_normal_radius(known) for known in _LEVELS])
    radius = _normal_radius(level)
    inside = float(np.clip(radius, knots[0], knots[-1]))
    weights = np.array([np.interp(inside, knots, unit) for unit in np.eye(len(knots))])
    return weights * (radius / inside)


def _normal_radius(level: float) -> float:
    return NormalDist().inv_cdf((1 + level) / 2)


@kernel
def calibrate(calibration: Calibration, row: int, errors: Floats) -> None:
    """Take in row number `row`: `errors[h]` is that of its forecast made h + 1 steps ahead.

    NaN marks a missing cell, or a forecast that was never made.
    """
    scales, multipliers, counts = calibration
    ring = len(scales)
    for h in range(len(errors)):
        for column in range(errors.shape[1]):
            size, scale = abs(errors[h, column]), scales[(row - h) % ring, column]
            if math.isnan(size):
                continue
            counts[h, column] += 1
            if scale > 0:
                rate = max(_MULTIPLIER_RATE, 1 / (counts[h, column] + 1))
                for k, level in enumerate(_LEVELS):
                    missed = size > scale * multipliers[h, column, k]
                    multipliers[h, column, k] *= 1 + rate * (missed - (1 - level))
    for column in range(errors.shape[1]):
        size, scale = abs(errors[0, column]), scales[row % ring, column]
        if not math.isnan(size):
            scale = flush(scale + max(_SCALE_RATE, 1 / counts[0, column]) * (size - scale))
        scales[(row + 1) % ring, column] = scale


@kernel
def write_radii(calibration: Calibration, row: int, weights: Floats, out: Floats) -> None:
    """The radii of the intervals made before row number `row`, for `level_weights(level)`."""
    scales, multipliers, _ = calibration
    for h in range(len(out)):
        for column in range(out.shape[1]):
            multiplier = ordered = 0.0
            for k in range(len(weights)):
                ordered = max(
                    ordered, multipliers[h, column, k]
                )  # a higher level is never narrower
                multiplier += weights[k] * ordered
            out[h, column] = multiplier * scales[row % len(scales), column]
