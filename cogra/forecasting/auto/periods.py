"""Find seasonal periods in a window of changes.

Each candidate period folds the window, and the means of its phases are a model of the changes.
A period counts if that model pays for its parameters by the corrected Akaike criterion, with a
margin for the number of candidates. Its means are then taken out and the search repeats.
"""

import math
from typing import NamedTuple

from cogra.compiled.jit import Floats, exact
from cogra.compiled.vectors import add_scaled, dot, span
from cogra.forecasting.auto.basics import Allocate, clear, clip

WINDOW = 2048
LONGEST = WINDOW // 3

_MARGIN = 13.0
_DEVIATIONS = 3.0
_OUTLIER = 4.0
_LEAKS = (0.0, 0.3, 0.6, 0.8, 0.9)
_SEARCHES = 3
_HARMONIC = 4
_FRACTIONS = 20
_SHORTEST_REFINED = 6
# A mean square, in scales, below which only rounding is left.
_NOTHING = 1e-9


class SearchScratch(NamedTuple):
    changes: Floats
    series: Floats
    present: Floats  # 1 for each change that is not missing
    sums: Floats
    counts: Floats


def new_search_scratch(allocate: Allocate) -> SearchScratch:
    return SearchScratch(*(allocate((size,)) for size in (WINDOW,) * 3 + (LONGEST,) * 2))


@exact
def find_periods(
    changes: Floats, known: tuple[int, int], scratch: SearchScratch
) -> tuple[int, int]:
    """Up to two periods, the shorter first, and 0 for none. `changes` are in scales, or NaN.

    A `known` period needs only half the margin, so that a weak season does not come and go.
    """
    series, first, second, count = scratch.series[: len(changes)], 0, 0, 0
    for t in range(len(changes)):
        scratch.present[t] = not math.isnan(changes[t])
        count += not math.isnan(changes[t])
    for _ in range(_SEARCHES):
        _whiten(series, changes)
        period = _best_period(series, count, max(first, second, 1), known, scratch)
        if not period:
            break
        _remove_means(changes, period)
        # A period replaces the one before it, if that was only one of its first harmonics.
        latest = second or first
        replaces = not latest or (period % latest == 0 and period <= _HARMONIC * latest)
        if not second:
            first, second = (period, 0) if replaces else (first, period)
        elif replaces:
            second = period
        elif period % second == 0 and second % first == 0:
            first, second = second, period
    return (second, first) if 0 < second < first else (first, second)


@exact
def refine(changes: Floats, period: int, scratch: SearchScratch) -> float:
    """A fractional period near `period` if it clearly fits better, as 52.18 weeks does a year."""
    series, sums = scratch.series[: len(changes)], scratch.sums[:period]
    if period < _SHORTEST_REFINED:
        return period
    _whiten(series, changes)
    total, best, most = dot(series, series), float(period), 0.0
    for offset in range(-_FRACTIONS // 2, _FRACTIONS // 2 + 1):
        length = period + offset / _FRACTIONS
        clear(sums)
        for t in range(len(series)):
            turns = (t + 0.5) / length
            sums[int((turns - int(turns)) * period)] += series[t]
        left = max(1 - dot(sums, sums) * period / len(series) / total, _NOTHING) if total else 1.0
        fit = -len(series) * math.log(left) + (0.0 if offset else _MARGIN + 2 * math.sqrt(period))
        if fit > most:
            best, most = length, fit
    return best


@exact
def _whiten(series: Floats, changes: Floats) -> None:
    """Write the errors of the best of a few moving averages: centred, and zero where missing."""
    count = total = squares = 0.0
    for change in changes:
        if not math.isnan(change):
            count, total, squares = count + 1, total + change, squares + change * change
    count = max(count, 1.0)
    mean = total / count
    limit = _OUTLIER * math.sqrt(max(squares / count - mean * mean, 0.0))
    best, least = 0.0, math.inf
    for leak in _LEAKS:
        _smoothing_errors(series, changes, mean, limit, leak)
        if dot(series, series) < least:
            best, least = leak, dot(series, series)
    offset = _smoothing_errors(series, changes, mean, limit, best) / count
    for t in range(len(series)):
        if not math.isnan(changes[t]):
            series[t] -= offset


@exact
def _smoothing_errors(
    series: Floats, changes: Floats, mean: float, limit: float, leak: float
) -> float:
    """Write the one-step errors of exponential smoothing, and return their sum."""
    error = total = 0.0
    for t in range(len(changes)):
        error = 0.0 if math.isnan(changes[t]) else clip(changes[t] - mean, limit) + leak * error
        series[t] = error
        total += error
    return total


@exact
def _best_period(
    series: Floats, count: int, taken: int, known: tuple[int, int], scratch: SearchScratch
) -> int:
    """The best period for what is left once the means of period `taken` are out, or 0."""
    total, rows = dot(series, series), count - taken
    best, best_score = 0, -math.inf
    if total < _NOTHING * len(series):
        return best
    for period in range(2, min(len(series) // 2, LONGEST) + 1):
        nested = period % taken == 0
        parameters = period - (taken if nested else 1)
        if not 0 < parameters < rows - 2:
            continue
        explained = _explained(series, period, count < len(series), scratch)
        fit = -rows * math.log(max(1 - explained / total, _NOTHING))
        price = rows / (rows - parameters - 2)
        akaike = fit - price * 2 * parameters
        # The stricter Bayesian criterion puts a first period ahead of its multiples. It also keeps
        # out the near neighbours of a period whose shape drifts.
        score = evidence = akaike - parameters * (math.log(rows) - 2)
        if taken == 1:
            evidence = akaike
        elif nested:
            # Multiples are few and likely, as a week over a day. They need only be significant.
            chance = parameters + _DEVIATIONS * math.sqrt(2 * parameters)
            score = evidence = fit - price * chance
        margin = _MARGIN / 2 if period == known[0] or period == known[1] else _MARGIN
        if evidence > margin and score > best_score:
            best, best_score = period, score
    return best


@exact
def _explained(series: Floats, period: int, gaps: bool, scratch: SearchScratch) -> float:
    """The sum of squares that the phases' means explain."""
    sums, counts = scratch.sums[:period], scratch.counts[:period]
    _fold(series, sums)
    if gaps:
        _fold(scratch.present[: len(series)], counts)
        for phase in range(period):
            counts[phase] = sums[phase] / max(counts[phase], 1.0)
        return dot(sums, counts)
    cycles, rest = divmod(len(series), period)
    longer, shorter = sums[:rest], sums[rest:]
    return dot(longer, longer) / (cycles + 1) + dot(shorter, shorter) / cycles


@exact
def _fold(series: Floats, sums: Floats) -> None:
    clear(sums)
    for start in range(0, len(series), len(sums)):
        size = min(len(sums), len(series) - start)
        add_scaled(span(sums, 0, size), 1.0, span(series, start, start + size))


@exact
def _remove_means(changes: Floats, period: int) -> None:
    for phase in range(period):
        count = total = 0.0
        for t in range(phase, len(changes), period):
            if not math.isnan(changes[t]):
                count, total = count + 1, total + changes[t]
        for t in range(phase, len(changes), period):
            changes[t] -= total / max(count, 1.0)
