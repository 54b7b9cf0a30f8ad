"""How an AutoForecaster of checkpoint version 1 becomes one of version 2.

The regressions, the scales, the drift signal and the pending forecast carry over. The history is
rebuilt from the last 2,048 changes, and the profiles and the smoothers are fitted to it again at
the next row. The mix starts from the old weights, and the spreads from the old intervals.

Numbers that the models also define are spelled out here, as they stand in these two versions.
"""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

State = dict[str, Any]
Floats = NDArray[np.float64]
Ints = NDArray[np.int64]

PARTLY_NEW = (
    "series.",
    "history.",
    "cycles.",
    "holidays.",
    "exog.",
    "trials.",
    "ways.",
    "outlook.",
    "members.recursive.",
)
"""How the names begin of the entries that version 1 has nothing for."""

# Version 1.
_WINDOW = 2048
_SHORT_PROFILE, _LONG_PROFILE = 0, 2
_RADII = np.array([0.6745, 1.2816, 1.6449, 1.9600, 2.5758])  # of intervals from 50% to 99%

# Version 2.
_DEPTH, _HINTED_CYCLES = 2**14, 3  # the history holds that many rows, or that many cycles
_SMOOTHERS, _USUAL_ROWS = 24, 100
_PROFILE_MEMORY = 24.0  # the longest, in cycles, since an old profile weighed its cycles alike
_MOST_ALIKE = [0, 1, 1, 2, 3, 5, 6, 7]  # for each member, the number of one in version 1
_SCORES = np.array([2.5758, 1.9600, 1.6449, 1.2816, 0.8416, 0.5244, 0.2533])  # below the median

# The recursive member's coefficients on its three seasonal inputs, and what is kept of each. They
# partly made up for the noise in the old profiles, and the long one's for little else.
_SEASONAL_INPUTS, _INPUT_SHARES = slice(16, 31), np.repeat([0.5, 0.5, 0.0], 5)
_SPREAD_ROWS = 30.0  # what the old intervals count for against new errors


def convert(config: dict[str, Any], old: State) -> State:
    """The entries of version 2 that can be had from `old`, other than the drift signal's."""
    horizon, hint, rows = config["horizon"], config["period"], old["rows_seen"]
    knots = _knots(horizon)
    pending = {name: ring[:, rows % horizon] for name, ring in _under(old, "forecasts.").items()}
    cycles, seasons = _cycles(old, rows, hint)
    history = _history(old, rows, hint)
    return {
        "grid_rows": rows,
        "calendar": [],  # it follows from the stamps at the next row
        **history,
        **cycles,
        **_series(old, seasons),
        **_usual_levels(history["history.values"][:, 0], rows, cycles["cycles.rows"]),
        **_exog(old),
        **_outlook(pending, rows, horizon),
        **_regressions(old, rows, horizon, knots),
        **_mixes(old, horizon, knots),
        **_spreads(old, rows, knots),
    }


def _knots(horizon: int) -> Ints:
    further = (round(8 * math.sqrt(2) ** i) for i in range(2 * horizon.bit_length()))
    return np.array(sorted({k for k in (*range(1, 8), *further) if k < horizon} | {horizon}))


def _under(entries: State, prefix: str) -> State:
    return {k.removeprefix(prefix): v for k, v in entries.items() if k.startswith(prefix)}


def _prefixed(prefix: str, entries: State) -> State:
    return {prefix + name: value for name, value in entries.items()}


def _ring_size(entries: int) -> int:
    return 1 << (entries - 1).bit_length()


def _ring_of(latest: Floats, rows: int, horizon: int) -> Floats:
    """A ring along the second axis, which holds only what belongs to the last forecast."""
    size = _ring_size(horizon)
    ring = np.zeros((len(latest), size, *latest.shape[1:]))
    ring[:, rows % size] = latest
    return ring


def _profiles(old: State, column: int) -> dict[int, Floats]:
    """By period, the change to expect at each phase of the column's age, without any trend."""
    profiles = {}
    for name, kind in (("short", _SHORT_PROFILE), ("long", _LONG_PROFILE)):
        if period := int(old[f"history.seasons.calendars.{name}"][column]):
            changes = old["history.seasons.profiles"][column, kind, :period]
            profiles[period] = changes - changes.mean()
    return profiles


def _history(old: State, rows: int, hint: int | None) -> State:
    """A ring of values, counted back from the level.

    The season bridges missing changes. It also stands for the rows before the window, where a
    hinted period needs those to be fitted again. They offset the window's departures from it, or
    the window would count twice.
    """
    hinted_rows = _HINTED_CYCLES * (hint or 1)
    depth, ages = max(_DEPTH, _ring_size(hinted_rows)), old["history.seasons.calendars.age"]
    counts = np.minimum(ages, max(_WINDOW, hinted_rows - 1))
    values = np.full((len(ages), 1, min(rows, depth)), np.nan)
    for column in np.flatnonzero(old["history.readings.started"]).tolist():
        back = np.arange(counts[column] + 1)
        at, recorded = ages[column] - 1 - back[:-1], back[:-1] < _WINDOW
        expected = sum(own[at % period] for period, own in _profiles(old, column).items())
        changes = np.where(recorded, old["history.seasons.changes"][column, at % _WINDOW], expected)
        missing = np.isnan(changes)
        if hint and not recorded.all():
            phases, surprises = at % hint, np.nan_to_num(changes - expected)
            earlier = np.bincount(phases[~recorded], minlength=hint).clip(1)
            changes -= ~recorded * (np.bincount(phases, surprises, hint) / earlier)[phases]
        since = np.append(0, np.cumsum(np.where(missing, expected, changes)))
        since[:-1][missing] = np.nan
        values[column, 0, (rows - 1 - back) % depth] = old["history.readings.level"][column] - since
    return {"history.values": values, "series.span.first": np.maximum(rows - 1 - counts, 0)}


def _cycles(old: State, rows: int, hint: int | None) -> tuple[State, Floats]:
    """The entries, and each column's season in the last row.

    A hint comes first, and then the two found periods. Profiles of changes become ones of values.
    """
    ages, hints = old["history.seasons.calendars.age"], [hint] if hint else []
    periods, seasons = np.zeros((len(ages), len(hints) + 2), np.int64), np.zeros(len(ages))
    profiles = []
    for column, age in enumerate(ages):
        changes = {period: np.zeros(period) for period in hints} | _profiles(old, column)
        periods[column, : len(changes)] = list(changes)
        for period, own in changes.items():
            shape = np.cumsum(np.roll(own, rows - age))
            profiles.append(shape - shape.mean())
            seasons[column] += profiles[-1][(rows - 1) % period]
    cycles = dict.fromkeys(("length", "rows", "slots"), periods) | {
        "in_use": periods > 0,
        "fixed": np.ones(periods.shape),
        "memory": np.full(periods.shape, _PROFILE_MEMORY),
        "order": np.argsort(periods, axis=1, kind="stable"),
    }
    return _prefixed("cycles.", cycles) | {"profiles": np.hstack([[], *profiles])}, seasons


def _series(old: State, seasons: Floats) -> State:
    reading, extent = _under(old, "history.readings."), _under(old, "history.extents.")
    changes, (error, _, latest_error, _) = old["history.seasons.changes"], old["calibration.sizes"]
    level = reading["level"] + old["history.trackers.mean"] - seasons
    smoothers = {"levels": np.tile(level[:, None], _SMOOTHERS), "level": level}
    del extent["mean"]
    extent |= {
        "last": reading["level"],
        "negative": extent["lowest"] < 0,
        "positive": extent["highest"] > 0,
        "falls": (changes < 0).sum(axis=1),
        "rises": (changes > 0).sum(axis=1),
    }
    recent = {"variance": old["mixer.recent"], "error": error, "latest_error": latest_error}
    return {
        "series.memories": old["history.memories"],
        **_prefixed("series.reading.", reading),
        **_prefixed("series.extent.", extent),
        **_prefixed("series.smoothers.", smoothers),
        **_prefixed("series.recent.", recent),
    }


def _usual_levels(values: Floats, rows: int, periods: Ints) -> State:
    """The mean of the last few whole cycles, in which the season cancels."""
    usual, counts = np.zeros((2, len(values)))
    for column, period in enumerate(periods.max(axis=1).clip(1)):
        most = min(max(_USUAL_ROWS, _HINTED_CYCLES * period), values.shape[1])
        last = values[column, (rows - 1 - np.arange(most - most % period)) % values.shape[1]]
        counts[column] = np.isfinite(last).sum()
        usual[column] = np.nansum(last) / max(counts[column], 1)
    return _prefixed("series.smoothers.", {"usual": usual, "usual_count": counts})


def _exog(old: State) -> State:
    memory = {"lags": old["exogenous.memories"], "features": old["exogenous.features"]}
    return _prefixed("exog.", _under(old, "exogenous.readings.") | memory)


def _outlook(pending: State, rows: int, horizon: int) -> State:
    """Only the forecast from the last row is kept. The regressions will learn from it."""
    origin = _under(pending, "origins.")
    level, scale, floor, ceiling, exog_share = (
        origin[name][:, None] for name in ("level", "scale", "floor", "ceiling", "exog_share")
    )
    kept = {name: origin[name] for name in ("level", "scale", "noise")}
    kept["season"] = np.zeros(len(level))
    kept["season_change"] = pending["season"][:, 0] * origin["scale"]
    return {
        "outlook.means": np.clip(level + scale * pending["mixed"], floor, ceiling),
        "outlook.exog_shares": np.tile(exog_share, horizon),
        **{f"origins.{name}": _ring_of(value, rows, horizon) for name, value in kept.items()},
    }


def _regressions(old: State, rows: int, horizon: int, knots: Ints) -> State:
    slot, same = rows % horizon, ("covariance", "coefficients", "features", "inputs")
    new = {f"recursive.{part}": old[f"recursive.{part}"].copy() for part in same}
    new["recursive.coefficients"][:, _SEASONAL_INPUTS] *= _INPUT_SHARES
    new["recursive.responses"] = old["recursive.responses"][:, slot]
    for name in ("own_slow", "across_fast", "across_slow"):
        member = _under(old, f"{name}.")
        new |= {
            f"{name}.groups": member["groups"],
            f"{name}.covariance": member["covariance"],
            f"{name}.coefficients": member["coefficients"][:, knots - 1],
            f"{name}.features": _ring_of(member["features"][:, slot], rows, horizon),
            f"{name}.gains": _ring_of(member["gains"][:, slot], rows, horizon),
        }
    return _prefixed("members.", new)


def _members(old: State, horizon: int) -> tuple[Floats, Floats]:
    """Each member's weight, and its squared distance from the mix in error variances.

    They are read from the regrets as version 1 read them, and go to the member that is most alike.
    """
    regrets, squares, count = old["mixer.regrets"], old["mixer.squares"], old["mixer.counts"][:, 0]
    distances = squares / np.clip(count / 3, 1, 500)[:, None]
    head_start = 1.5 * np.sqrt(squares[:, 0] * horizon) / (1 + (distances[:, 0] / 0.05) ** 2)
    regrets = np.c_[regrets[:, 0] + head_start * (count >= 100), regrets[:, 1:]]
    weights = (np.maximum(regrets, 0) + 1e-3) / (1 + squares)
    last, mean, season, recursive, own_fast, *slower = weights.T / weights.sum(axis=1)
    weights = np.stack([last, mean, 0 * mean, season, recursive + own_fast, *slower], axis=1)
    return weights, distances[:, _MOST_ALIKE]


def _mixes(old: State, horizon: int, knots: Ints) -> State:
    """Sums of products whose best mix is the old one, at every anchor."""
    steps = 3 ** np.arange(1 + math.ceil(math.log(horizon, 3) - 1e-9))
    weights, distances = _members(old, horizon)
    weights = np.repeat(weights[:, None], len(steps), axis=1)
    evidence = old["mixer.counts"][:, np.minimum(steps, horizon) - 1]
    remembered = np.minimum(evidence, np.maximum(250, 100 * steps))[:, :, None, None]
    misses = np.eye(weights.shape[2]) - weights[:, :, None]  # each member's, less the mix's
    misses *= np.sqrt(distances)[:, None, None]
    return {
        "mixes.products": remembered * (misses @ misses.swapaxes(2, 3)),
        "mixes.evidence": evidence,
        "mixes.fitted": weights,
        "mixes.weights": weights,
        "errors.variance": old["mixer.variances"][:, knots - 1],
        "errors.count": old["mixer.counts"][:, knots - 1],
    }


def _spreads(old: State, rows: int, knots: Ints) -> State:
    """The old 80% radius sets the errors' size, and the other levels' set the stretches."""
    calibration, extent = _under(old, "calibration."), _under(old, "history.extents.")
    multipliers = calibration["multipliers"][knots - 1].swapaxes(0, 1)
    deviations = np.maximum.accumulate(multipliers, axis=2) / _RADII
    central, unit = deviations[:, :, 1], calibration["scales"][rows % len(calibration["scales"])]
    errors = unit[:, None] * central / math.sqrt(math.pi / 2)

    shares = np.array([np.interp(_SCORES, _RADII, level) for level in np.eye(len(_RADII))])
    lower = (deviations / central[:, :, None]) @ shares - 1
    stretches = np.dstack([lower, np.zeros_like(central), lower[:, :, ::-1]])

    scale, recent_error = old["history.readings.scale"], calibration["sizes"][0]
    two_signed = (extent["lowest"] < 0) & (extent["highest"] > 0)
    size = np.abs(extent["mean"]) + extent["span"] * two_signed
    measures = np.stack([scale, size, recent_error, scale], axis=1)[:, None]
    count = calibration["counts"][knots - 1].T
    weight = np.minimum(count, _SPREAD_ROWS)
    return {
        "spreads.count": count,
        "spreads.errors": weight * errors,
        "spreads.measures": weight[:, :, None] * measures,
        "spreads.ratios": errors[:, :, None] / np.where(measures > 0, measures, np.inf),
        "spreads.stretches": stretches,
    }
