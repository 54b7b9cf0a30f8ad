"""Now and then, look back over a column's history: search for periods, and refit its profiles.

Each job waits for a share of the rows that it reads, so that all cost a constant for each row.
"""

import math

from cogra.compiled.jit import Floats, exact
from cogra.compiled.records import Record, Records, record_type
from cogra.compiled.vectors import copy
from cogra.forecasting.auto.basics import clear, clip, confine, slot
from cogra.forecasting.auto.cycles import FOUND, Seasons, phase, season_at, sort_cycles
from cogra.forecasting.auto.earlier import choose_lookbacks
from cogra.forecasting.auto.history import History, kept_entries
from cogra.forecasting.auto.lags import ADJUSTED, push
from cogra.forecasting.auto.limits import is_intermittent, is_one_signed
from cogra.forecasting.auto.past import Past
from cogra.forecasting.auto.periods import WINDOW, SearchScratch, find_periods, refine
from cogra.forecasting.auto.profiles import Window, estimate, persistence
from cogra.forecasting.auto.readings import JUMP, remembered
from cogra.forecasting.auto.smoothers import MIDDLING, restart, smooth

AGENDA = record_type([("due", "i8"), ("search", "i8"), ("replay", "i8")])
"""The rows at which the next search or fit, the next search and the next replay are due."""

# How many times each job reads a row.
_SEARCHES, _FITS, _REPLAYS = 8, 16, 8
_FIRST_SEARCH = 8
_CYCLES_TO_JUDGE = 8  # after a long gap, before a search may overrule the found periods
_LONGEST_WAIT = 1024
_LONGEST_BRIDGE = 8  # a change across more missing rows says nothing about its own row
_SAME_PERIOD = 0.03
_MEMORIES_IN_A_WINDOW = 2.5
_SHORTEST_MEMORY, _LONGEST_MEMORY = 4.0, 24.0  # in cycles
_REPLAYED = 256
_SLOPE_DOUBT = 5.0  # about what four rows tell of a slope
_NEVER = 2**62


@exact
def review_seasons(past: Past, column: int, known: Record, rows: int) -> bool:
    """Do the jobs that are due after `rows` rows. Returns whether other cycles are now in use."""
    history, seasons, window, scratch = past
    cycles, order, agenda = seasons.cycles[column], seasons.order[column], known.agenda
    changed = False
    if rows >= agenda.search:
        age, after_a_gap = _searchable_rows(history, column, known.span, rows)
        if not after_a_gap or age > _CYCLES_TO_JUDGE * max(cycles[-2]["rows"], cycles[-1]["rows"]):
            count = min(age - 1, WINDOW)
            changed = _search(cycles, history.values[column, 0], known, rows, count, scratch)
        # A search costs about the square of the age, and tells less and less that is new.
        agenda.search = rows + 1 + min(age // _SEARCHES + age**2 // (2 * WINDOW), _LONGEST_WAIT)
        sort_cycles(cycles, order)
    agenda.due = agenda.search
    for number in order:
        cycle = cycles[number]
        if cycle["length"]:
            was_in_use = cycle["in_use"]
            if changed or rows >= cycle["due"]:
                _refit(seasons, history, column, known, cycle, rows, window)
            changed |= cycle["in_use"] != was_in_use
            agenda.due = min(agenda.due, cycle["due"])
    choose_lookbacks(cycles, order, known.shortest, known.longest)
    return changed


@exact
def _searchable_rows(history: History, column: int, span: Record, rows: int) -> tuple[int, bool]:
    """The column's age, or if the window opens in a gap, the rows since that. And whether so."""
    first, end = kept_entries(history, span, 0, rows)
    values, start = history.values[column, 0], max(first, end - WINDOW)
    opening = start
    while start < end and math.isnan(values[slot(start, len(values))]):
        start += 1
    after_a_gap = start - opening > _LONGEST_BRIDGE
    return end - (start if after_a_gap else first), after_a_gap


@exact
def _search(
    cycles: Records, values: Floats, known: Record, end: int, count: int, scratch: SearchScratch
) -> bool:
    """Search the `count` changes up to row `end`. Returns whether the found periods changed."""
    if count < _FIRST_SEARCH:
        return False
    changes, changed = scratch.changes[:count], False
    _write_changes(values, end, known.reading.scale, changes)
    periods = find_periods(changes, (cycles[-2]["slots"], cycles[-1]["slots"]), scratch)
    for i in range(FOUND):
        cycle, period, length = cycles[i - FOUND], periods[i], 0.0
        for given in cycles[:-FOUND]:
            harmonic = period and given["rows"] / period == int(given["rows"] / period)
            if harmonic or abs(period - given["rows"]) < _SAME_PERIOD * period:
                period = 0
        if period:
            _write_changes(values, end, known.reading.scale, changes)
            length = refine(changes, period, scratch)
        if length != cycle["length"]:
            cycle["length"], cycle["rows"], cycle["slots"] = length, length, period
            cycle["in_use"], changed = 0, True
    return changed


@exact
def _write_changes(values: Floats, end: int, scale: float, out: Floats) -> None:
    """Each value's change from the one before it, in scales, for the rows up to `end`."""
    last, missing = values[slot(end - len(out) - 1, len(values))], 0
    for i in range(len(out)):
        value = values[slot(end - len(out) + i, len(values))]
        out[i] = math.nan if math.isnan(value - last) else clip((value - last) / scale, JUMP)
        missing = missing + 1 if math.isnan(value) else 0
        last = last if 0 < missing <= _LONGEST_BRIDGE else value


@exact
def _refit(
    seasons: Seasons, history: History, column: int, known: Record, cycle: Record, rows: int,
    window: Window,
) -> None:  # fmt: skip
    """Fit a cycle to what the shorter ones leave, when they are fitted to the same window."""
    block, places = history.tiers[cycle.tier]["block"], history.places[cycle.tier]
    first, end = kept_entries(history, known.span, cycle.tier, rows)
    period, values = cycle.rows / block, history.values[column, cycle.tier]
    count = min(end - first, int(_MEMORIES_IN_A_WINDOW * cycle.memory * period))
    if count < period + 2:
        cycle.due = rows + block * int(period + 3 - count)
        return
    cycle.due = rows + block * (1 + count // _FITS)
    weight, fading, present = 1.0, 1 - 1 / (cycle.memory * period), 0
    for i in range(count - 1, -1, -1):
        value = values[slot(end - count + i, len(values))]
        window.values[i], window.weights[i] = value + known.span.shift, weight
        weight, present = weight * fading, present + (not math.isnan(value))
    lacking = min(2 * period, count / 4) - present
    if lacking > 0:  # after a long gap, the old profile knows more
        cycle.due = min(cycle.due, rows + block * int(1 + max(lacking, period / 4)))
        return
    kind = is_one_signed(known.extent), is_intermittent(known.extent)
    for number in seasons.order[column]:
        other = seasons.cycles[column, number]
        final = other["first"] == cycle.first
        if not (final or (other["in_use"] and other["tier"] == cycle.tier)):
            continue
        for i in range(count):
            row = end - count + i
            at = int(phase(other, row, places[slot(row, len(places))]) + 0.5)
            window.slots[i] = at if at < other["slots"] else 0
        fit = estimate(window, count, other["slots"], other["rows"] / block, *kind)
        if final:
            stands_out, cycle.fixed, cycle.proportional = fit
            cycle.in_use = stands_out or not cycle.suggested
            copy(seasons.profiles[column, cycle.first :][: cycle.slots], window.profile)
            # What the profile misses again a cycle later is a sign that the shape drifts.
            memory = cycle.memory * math.exp(-persistence(window, count, period))
            cycle.memory = confine(memory, _SHORTEST_MEMORY, _LONGEST_MEMORY)
            return


@exact
def replay(past: Past, column: int, known: Record, rows: int) -> None:
    """Run the smoothers over the last rows again, with the season and the slope now known.

    This also rebuilds the memory of changes less their season.
    """
    history, seasons, window, _ = past
    first, end = kept_entries(history, known.span, 0, rows)
    age, first = end - first, max(first, end - _REPLAYED)
    known.agenda.replay = rows + 1 + age // _REPLAYS if age < _REPLAYED else _NEVER
    values, factors, ring = window.values, window.weights, history.values[column, 0]
    count = times = squares = total = products = base = 0.0
    for i in range(end - first):
        at = slot(first + i, len(ring))
        offset, gain, _ = season_at(seasons, column, first + i, history.places[0, at])
        values[i], factors[i] = ring[at] + known.span.shift - offset, 1 + gain
        if not math.isnan(values[i]):
            level = values[i] / max(factors[i], 0.2)
            base = base if count else level
            count, times, squares = count + 1, times + i, squares + i * i
            total, products = total + (level - base), products + i * (level - base)
    if not count:
        return
    slope = (products - times * total / count) / (squares - times * times / count + _SLOPE_DOUBT)
    bank, adjusted, scale = known.smoothers, known.memories[ADJUSTED], known.reading.scale
    restart(bank, base, slope)
    clear(adjusted)
    last = math.nan
    for i in range(end - first):
        smooth(bank, values[i], factors[i], scale)
        level = values[i] - (factors[i] - 1) * bank.levels[MIDDLING]
        push(adjusted, 0.0 if math.isnan(level - last) else remembered(level - last, scale), scale)
        last = last if math.isnan(level) else level
