"""How an AutoForecaster of checkpoint version 1 becomes one of version 2.

The regressions, the scales, the drift signal and the pending forecast carry over as they are. The
history is rebuilt from the last 2,048 changes, and the profiles and the smoothers are fitted to it
again at the next row. The mix starts from the old weights, and the spreads from the old intervals.
"""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

State = dict[str, Any]
Floats = NDArray[np.float64]

_WINDOW, _DEPTH, _ROOT_2 = 2048, 2**14, math.sqrt(2)
_OLD_SLOW, _OLD_LONG = 0, 2
# The old intervals' radii for normal errors, at the levels 0.5, 0.8, 0.9, 0.95 and 0.99.
_RADII = np.array([0.6745, 1.2816, 1.6449, 1.9600, 2.5758])
_SCORES = np.array([2.5758, 1.9600, 1.6449, 1.2816, 0.8416, 0.5244, 0.2533])
_EVIDENCE = 30.0  # in rows: what the old weights count for against new errors


def convert(config: dict[str, Any], old: State) -> tuple[State, tuple[str, ...]]:
    """The entries that are carried over, and the beginnings of the names of those that are not."""
    horizon, rows = config["horizon"], old["rows_seen"]
    further = (round(8 * _ROOT_2**i) for i in range(2 * horizon.bit_length()))
    knots = np.array(sorted({k for k in (*range(1, 8), *further) if k < horizon} | {horizon}))
    now = {
        name.removeprefix("forecasts.").removeprefix("origins."): array[:, rows % horizon]
        for name, array in old.items()
        if name.startswith("forecasts.") and name != "forecasts.outcomes"
    }
    values = _history(old, rows, max(_DEPTH, _ring(3 * (config["period"] or 1))))
    new = {"grid_rows": rows, "calendar": [], "history.values": values[:, None]}
    new |= _series(old, now, rows, values) | _cycles(old, rows, config["period"])
    new |= _pending(old, now, rows, horizon) | _regressions(old, rows, horizon, knots)
    new |= _mixes(old, now, horizon, knots) | _spreads(old, now, rows, knots)
    fresh = ("series.", "history.", "cycles.", "holidays.", "exog.", "trials.", "ways.", "outlook.")
    return new, (*fresh, "members.recursive.")


def _ring(entries: int) -> int:
    return 1 << (entries - 1).bit_length()


def _renamed(old: State, before: str, after: str) -> State:
    return {
        after + name.removeprefix(before): v for name, v in old.items() if name.startswith(before)
    }


def _expected_changes(old: State, column: int, ages: Any) -> Floats:
    profiles, total = old["history.seasons.profiles"][column], np.zeros(len(ages))
    for profile, name in ((_OLD_SLOW, "short"), (_OLD_LONG, "long")):
        if period := old[f"history.seasons.calendars.{name}"][column]:
            total += profiles[profile, ages % period]
    return total


def _history(old: State, rows: int, depth: int) -> Floats:
    """A ring of values, counted back from the level. The season bridges what was missing."""
    values = np.full((len(old["history.readings.level"]), min(rows, depth)), np.nan)
    for column, age in enumerate(old["history.seasons.calendars.age"]):
        ages = np.arange(age - 1, max(age - _WINDOW, 0) - 1, -1)
        changes = old["history.seasons.changes"][column, ages % _WINDOW]
        missing = np.isnan(changes)
        bridged = np.where(missing, _expected_changes(old, column, ages), changes)
        levels = old["history.readings.level"][column] - np.append(0, np.cumsum(bridged))
        if old["history.readings.started"][column]:
            levels[:-1][missing] = np.nan
            values[column, np.arange(rows - 1, rows - 1 - len(levels), -1) % depth] = levels
    return values


def _series(old: State, now: State, rows: int, values: Floats) -> State:
    new = _renamed(old, "history.readings.", "series.reading.")
    new |= _renamed(old, "history.extents.", "series.extent.") | _renamed(
        old, "exogenous.", "exog."
    )
    new |= {name: value[0] for name, value in new.items() if name.startswith("exog.")}
    new |= _renamed(new, "exog.readings.", "exog.") | {"exog.lags": new["exog.memories"]}
    level, usual = old["history.readings.level"], new.pop("series.extent.mean")
    changes, ages = old["history.seasons.changes"], old["history.seasons.calendars.age"]
    return new | {
        "series.memories": old["history.memories"],
        "series.span.first": np.maximum(rows - 1 - np.minimum(ages, _WINDOW), 0),
        "series.extent.last": level,
        "series.extent.negative": new["series.extent.lowest"] < 0,
        "series.extent.positive": new["series.extent.highest"] > 0,
        "series.extent.falls": (changes < 0).sum(axis=1),
        "series.extent.rises": (changes > 0).sum(axis=1),
        "series.smoothers.levels": np.tile(level[:, None], 24),
        "series.smoothers.level": usual,
        "series.smoothers.usual": usual,
        "series.smoothers.usual_count": np.minimum(new["series.extent.count"], 100),
        "series.recent.variance": old["mixer.recent"],
        "series.recent.error": old["calibration.sizes"][0],
        "series.recent.latest_error": old["calibration.sizes"][2],
    }


def _cycles(old: State, rows: int, hint: int | None) -> State:
    """A hint comes first, and then the two found periods. Profiles of changes become ones of values."""
    short, long, ages = (old[f"history.seasons.calendars.{n}"] for n in ("short", "long", "age"))
    periods, profiles = np.zeros((len(ages), 2 + bool(hint)), np.int64), []
    for column, age in enumerate(ages):
        kinds = {short[column]: _OLD_SLOW, long[column]: _OLD_LONG}
        own = [hint] * bool(hint) + [period for period in kinds if period not in (0, hint)]
        periods[column, : len(own)] = own
        for period in own:
            changes = old["history.seasons.profiles"][column, kinds.get(period, _OLD_LONG), :period]
            shape = np.cumsum(np.roll(changes - changes.mean(), rows - age))
            profiles.append(shape - shape.mean())
    return {
        **{f"cycles.{name}": periods for name in ("length", "rows", "slots")},
        "cycles.in_use": periods > 0,
        "cycles.fixed": np.ones(periods.shape),
        "cycles.order": np.argsort(periods, axis=1, kind="stable"),
        "profiles": np.hstack([[], *profiles]),
    }


def _pending(old: State, now: State, rows: int, horizon: int) -> State:
    """Only the forecast from the last row is kept, and only its first step will be learned from."""
    level, scale = now["level"][:, None], now["scale"][:, None]
    means = np.clip(level + scale * now["mixed"], now["floor"][:, None], now["ceiling"][:, None])
    last = {name: now[name] for name in ("level", "scale", "noise")}
    last |= {"season": 0, "season_change": now["season"][:, 0] * now["scale"]}
    new = {f"origins.{name}": np.zeros((len(means), _ring(horizon))) for name in last}
    for name, value in last.items():
        new[f"origins.{name}"][:, rows % _ring(horizon)] = value
    return new | {
        "outlook.means": means,
        "outlook.exog_shares": np.tile(now["exog_share"][:, None], horizon),
    }


def _regressions(old: State, rows: int, horizon: int, knots: Any) -> State:
    kept = ("covariance", "coefficients", "features", "inputs")
    new = {f"members.recursive.{name}": old[f"recursive.{name}"] for name in kept}
    new["members.recursive.responses"] = old["recursive.responses"][:, rows % horizon]
    for name in ("own_slow", "across_fast", "across_slow"):
        new |= {
            f"members.{name}.{part}": old[f"{name}.{part}"] for part in ("groups", "covariance")
        }
        new[f"members.{name}.coefficients"] = old[f"{name}.coefficients"][:, knots - 1]
        for part in ("features", "gains"):
            last = old[f"{name}.{part}"][:, rows % horizon]
            ring = np.zeros((len(last), _ring(horizon), last.shape[1]))
            ring[:, rows % _ring(horizon)] = last
            new[f"members.{name}.{part}"] = ring
    return new


def _mixes(old: State, now: State, horizon: int, knots: Any) -> State:
    """Sums of products whose best mix is the old one, with some room for the new members."""
    weights = (np.maximum(old["mixer.regrets"], 0) + 1e-3) / (1 + old["mixer.squares"])
    last, mean, season, recursive, own_fast, *slower = (weights / weights.sum(axis=1)[:, None]).T
    weights = np.stack([last, mean, 0 * mean, season, recursive + own_fast, *slower], axis=1)
    anchors, size = 1 + math.ceil(math.log(horizon, 3) - 1e-9), weights.shape[1]
    evidence = old["mixer.counts"][:, :1]
    misses = np.eye(size) - weights[:, None]  # each member's, less the mix's
    products = 0.1 * np.minimum(evidence, _EVIDENCE)[:, None] * misses @ misses.swapaxes(1, 2)
    mixes = {
        "products": products,
        "evidence": evidence[:, 0],
        "fitted": weights,
        "weights": weights,
    }
    return {
        f"mixes.{name}": np.repeat(value[:, None], anchors, axis=1) for name, value in mixes.items()
    } | {
        "errors.variance": old["mixer.variances"][:, knots - 1],
        "errors.count": old["mixer.counts"][:, knots - 1],
    }


def _spreads(old: State, now: State, rows: int, knots: Any) -> State:
    """The old 80% radius sets the errors' size, and the other levels' the stretches."""
    multipliers = np.maximum.accumulate(
        old["calibration.multipliers"][knots - 1].swapaxes(0, 1), axis=2
    )
    deviations = multipliers / _RADII
    size = old["calibration.scales"][rows % len(old["calibration.scales"])]
    errors = size[:, None] * deviations[:, :, 1] / math.sqrt(math.pi / 2)
    shares = np.array([np.interp(_SCORES, _RADII, unit) for unit in np.eye(len(_RADII))])
    stretches = (deviations / deviations[:, :, 1:2]) @ shares - 1
    lowest, highest = old["history.extents.lowest"], old["history.extents.highest"]
    extent = np.abs(old["history.extents.mean"]) + old["history.extents.span"] * (
        lowest * highest < 0
    )
    measures = np.stack([now["scale"], extent, old["calibration.sizes"][0], now["scale"]], axis=1)[
        :, None
    ]
    count = old["calibration.counts"][knots - 1].T
    weight = np.minimum(count, _EVIDENCE)
    return {
        "spreads.count": count,
        "spreads.errors": weight * errors,
        "spreads.measures": weight[:, :, None] * measures,
        "spreads.ratios": errors[:, :, None] / np.where(measures > 0, measures, np.inf),
        "spreads.stretches": np.concatenate(
            [stretches, 0 * stretches[:, :, :1], stretches[:, :, ::-1]], axis=2
        ),
    }
