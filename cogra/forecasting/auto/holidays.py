"""What each holiday does to a column. The members work on values with that taken out.

The effect is a regression on the level and on the season, so that a closed shop is zero at every
hour. A holiday starts from what all holidays have done.
"""

from cogra.compiled.jit import exact
from cogra.compiled.records import Records, record_type

HOLIDAYS = 64
_ALL = 0
HOLIDAY_SUMS = record_type(
    [(name, "f8") for name in ("rows", "levels", "products", "seasons", "by_level", "by_season")]
)
"""Fading sums for the regression, in which a whole day counts as 1."""

_DOUBT = 0.3  # in days
_MEMORY = 10.0  # the same; all holidays together remember its square


@exact
def learn_holiday(
    holidays: Records, holiday: int, share: float, level: float, season: float, effect: float
) -> None:
    """Take in the `effect` in a row that is a `share` of a day."""
    for which, memory in ((holiday, _MEMORY), (_ALL, _MEMORY * _MEMORY)):
        sums, fading = holidays[which], 1 - share / memory
        sums["rows"] = fading * sums["rows"] + share
        sums["levels"] = fading * sums["levels"] + share * level * level
        sums["products"] = fading * sums["products"] + share * level * season
        sums["seasons"] = fading * sums["seasons"] + share * season * season
        sums["by_level"] = fading * sums["by_level"] + share * level * effect
        sums["by_season"] = fading * sums["by_season"] + share * season * effect


@exact
def holiday_effect(holidays: Records, holiday: int, level: float, season: float) -> float:
    if not holiday or not holidays[_ALL]["levels"]:
        return 0.0
    every, by_level, by_season = holidays[_ALL], 0.0, 0.0
    level_doubt = _DOUBT * every["levels"] / every["rows"]
    season_doubt = _DOUBT * every["seasons"] / every["rows"] + 1e-30 * level_doubt
    for sums in (every, holidays[holiday]):
        levels, seasons = sums["levels"] + level_doubt, sums["seasons"] + season_doubt
        first = sums["by_level"] + level_doubt * by_level
        second = sums["by_season"] + season_doubt * by_season
        ratio = sums["products"] / levels
        rest = seasons - ratio * sums["products"]
        by_season = (second - ratio * first) / rest if rest > 0 else 0.0
        by_level = first / levels - ratio * by_season
    return by_level * level + by_season * season
