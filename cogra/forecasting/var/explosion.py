"""When forecasts that are fed back have left the data behind.

A VAR whose one-step forecasts are sound can still be unstable, and then its later steps grow
without limit. Every test here compares a column with itself, so that units do not matter.
"""

import numpy as np

from cogra.compiled.jit import Floats
from cogra.errors import DivergenceError

LEEWAY = 100.0
"""How many times its column's size a forecast may move with each step, besides shown growth."""
_GROWTH_SLACK = 2.0  # a rate is read off a few noisy rows
_LATEST_ERRORS = 8
_ACCURATE = 0.25
_STRETCHES = 4
_STRETCH_LENGTHS = (2, 4, 8, 16, 32, 64, 128, 256)


class ExplosionError(DivergenceError):
    """Only a forecast's later steps diverged. The model can go on, and may become stable again."""

    forecast: Floats | None = None
    """The numbers that were refused."""

    def __str__(self) -> str:
        return f"{self.args[0]}; forecast one step, or use AutoForecaster"


def explodes(
    forecast: Floats, weights: Floats, bias: Floats, inputs: Floats, errors: Floats, exog: Floats
) -> bool:
    """Whether a finite `forecast` outruns both the size and the growth of the latest rows.

    `inputs` are the model's, `errors` are its latest one-step errors, oldest first, and `exog`
    is what the forecast was given.
    """
    width, lagged = len(bias), len(inputs) - exog.shape[1]
    lags, errors = np.abs(inputs[:lagged]).reshape(-1, width), np.abs(np.nan_to_num(errors))
    level = lags.max(axis=0, initial=0)
    known = np.fmax.reduce(np.abs([inputs[lagged:], *exog]))
    terms = np.abs(weights) @ np.r_[np.tile(level, len(lags)), known] + np.abs(bias)
    # A series that now rests near zero shows its size in the errors of its last moves.
    size = np.max([level, terms, errors.max(axis=0, initial=0)], axis=0)
    steps = np.arange(len(forecast))[:, None]
    with np.errstate(all="ignore"):
        rate = max(_foreseen_growth(forecast[0], level, errors), _growth_of_errors(level, errors))
        limit = LEEWAY * (steps + 1) * size * np.exp(_GROWTH_SLACK * rate * steps)
    return bool((np.abs(forecast) > limit).any())


def ruined_by_explosions(rmse: Floats, rows: Floats, first_steps: Floats) -> Floats:
    """In hindsight: for each column whose `rmse` is absurd, the size that it dwarfs. Else inf.

    Growth needs no allowance here, since `rows` hold what became of it.
    """
    size = np.fmax(*(np.fmax.reduce(np.abs(part), initial=0) for part in (rows, first_steps)))
    return np.where(rmse <= LEEWAY * size, np.inf, size)


def _foreseen_growth(first: Floats, level: Floats, errors: Floats) -> float:
    """The first step's logarithmic growth, where the latest first steps have come true."""
    doubt = errors[-_LATEST_ERRORS:].max(axis=0, initial=0)
    ratios = (np.abs(first) - doubt) / level
    return float(np.log(ratios.max(where=doubt < _ACCURATE * level, initial=1)))


def _growth_of_errors(level: Floats, errors: Floats) -> float:
    """Logarithmic growth for each row that has lasted over several stretches, as no jump does."""
    rate = 0.0
    for length in _STRETCH_LENGTHS:
        if len(errors) >= _STRETCHES * length:
            sizes = errors[-_STRETCHES * length :].reshape(_STRETCHES, length, -1).mean(axis=1)
            least = np.diff(np.log(sizes), axis=0).min(axis=0)
            # Errors that outgrow the data are the model's own doing.
            shown = np.isfinite(least) & (sizes[-1] <= level)
            rate = max(rate, least.max(where=shown, initial=0) / length)
    return rate
