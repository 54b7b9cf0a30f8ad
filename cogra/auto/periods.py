"""Find seasonal periods in a window of changes.

Each candidate period folds the window, and the means of its phases are a model of the changes.
A period counts if that model pays for its parameters by the corrected Akaike criterion, with a
margin for the number of candidates. Its means are then taken out and the search repeats.
"""

import math

import numpy as np

from cogra.auto.basics import clip
from cogra.jit import Floats, compiled, kernel
from cogra.vectors import add_scaled, dot

WINDOW = 2048
LONGEST = WINDOW // 3

_MARGIN = 10.0
_OUTLIER = 4.0
_LEAKS = (0.0, 0.3, 0.6, 0.8, 0.9)
_SEARCHES = 3
_HARMONIC = 4
# Squared changes, in scales, below which only rounding is left.
_NOTHING = 1e-9


@compiled
def find_periods(changes: Floats, known: int) -> tuple[int, int]:
    """Up to two periods, the shorter first, and 0 for none. `changes` are in scales, or NaN.

    The `known` period is kept without the margin, so that a weak season does not come and go.
    """
    series = _whiten(changes)
    means = np.empty(LONGEST)
    first = second = 0
    for _ in range(_SEARCHES):
        period = _best_period(series, first, second, known, means)
        if not period:
            break
        _fold(series, means[:period])
        for t in range(len(series)):
            series[t] -= means[t % period]
        latest = second or first
        if latest and period % latest == 0 and period <= _HARMONIC * latest:
            # What came first was only a harmonic of this one.
            first, second = (first, period) if second else (period, 0)
        elif not second:
            first, second = (first, period) if first else (period, 0)
        elif period % second == 0 and second % first == 0:
            first, second = second, period
    return (second, first) if 0 < second < first else (first, second)


@compiled
def _whiten(changes: Floats) -> Floats:
    """One-step errors of the best of a few moving averages, centred, and zero where missing."""
    best, series = np.zeros(len(changes)), np.zeros(len(changes))
    count = total = squares = 0.0
    for change in changes:
        if not math.isnan(change):
            count, total, squares = count + 1, total + change, squares + change * change
    if not count:
        return best
    mean = total / count
    limit = _OUTLIER * math.sqrt(max(squares / count - mean * mean, 0.0))
    least = math.inf
    for leak in _LEAKS:
        error = total = 0.0
        for t in range(len(changes)):
            error = 0.0 if math.isnan(changes[t]) else clip(changes[t] - mean, limit) + leak * error
            series[t] = error
            total += error
        for t in range(len(changes)):
            if not math.isnan(changes[t]):
                series[t] -= total / count
        if dot(series, series) < least:
            least = dot(series, series)
            best, series = series, best
    return best


@kernel
def _best_period(series: Floats, first: int, second: int, known: int, means: Floats) -> int:
    total = dot(series, series)
    if total < _NOTHING * len(series):
        return 0
    taken = max(first, second, 1)
    rows = len(series) - taken
    best, best_score = 0, -math.inf
    for period in range(2, min(len(series) // 2, LONGEST) + 1):
        nested = period % taken == 0
        parameters = period - (taken if nested else 1)
        if not 0 < parameters < rows - 2:
            continue
        fit = -rows * math.log(max(1 - _fold(series, means[:period]) / total, _NOTHING))
        akaike = fit - 2 * parameters * rows / (rows - parameters - 2)
        # The stricter Bayesian criterion puts a period ahead of its multiples. It also keeps out
        # the near neighbours of a period whose shape drifts.
        bayes = akaike - parameters * (math.log(rows) - 2)
        score = akaike if first and nested else bayes
        evidence = akaike if nested else bayes
        if evidence > (0.0 if period == known else _MARGIN) and score > best_score:
            best, best_score = period, score
    return best


@kernel
def _fold(series: Floats, means: Floats) -> float:
    """Set the mean of each phase. Returns the sum of squares that they explain."""
    period = len(means)
    cycles, rest = divmod(len(series), period)
    means[:] = 0.0
    for cycle in range(cycles):
        add_scaled(means, 1.0, series[cycle * period :])
    add_scaled(means[:rest], 1.0, series[cycles * period :])
    explained = 0.0
    for phase in range(period):
        count = cycles + (phase < rest)
        means[phase] /= count
        explained += count * means[phase] ** 2
    return explained
