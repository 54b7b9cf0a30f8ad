"""The compiled loop: take in a row, teach every member, and make the next forecast.

Functions take only the parts of the state that they use, since compile time grows with the number
of arrays that each is passed.
"""

import math

from cogra.compiled.jit import Floats, Ints, exact
from cogra.compiled.vectors import add_scaled, copy
from cogra.forecasting.auto.basics import Records, clear, slot_before
from cogra.forecasting.auto.direct import forecast_direct, learn_direct
from cogra.forecasting.auto.exogenous import AHEAD, LEARNED, Exogenous, rewind, take_exog
from cogra.forecasting.auto.forecasts import Forecasts, as_value
from cogra.forecasting.auto.gaps import bounds, extend, stand_in
from cogra.forecasting.auto.history import ADJUSTED, History, forecast_from_history, remember
from cogra.forecasting.auto.mixing import Mixer, expected_noise, learn_mix, write_weights
from cogra.forecasting.auto.readings import admit
from cogra.forecasting.auto.recursive import (
    Recursive,
    add_exog_effect,
    forecast_recursive,
    keep_exog_response,
    learn_recursive,
)
from cogra.forecasting.auto.state import FIRST_DIRECT, MEAN, RECURSIVE, SEASON, State
from cogra.forecasting.drift import read_drift, track_drift
from cogra.forecasting.forecaster import Transcript
from cogra.forecasting.intervals import Calibration, calibrate, write_band


@exact
def learn_rows(
    state: State, calibration: Calibration, rows_seen: Ints, rows: Floats, exog: Floats,
    transcript: Transcript, score_weights: Floats,
) -> None:  # fmt: skip
    history, exogenous, recursive, direct, forecasts, mixer, drift, scratch = state
    errors, paths = scratch.errors, scratch.paths
    horizon, columns = errors.shape
    for t in range(len(rows)):
        row_number = rows_seen[0]
        slot, next_slot = row_number % horizon, (row_number + 1) % horizon
        if len(transcript.forecasts):
            predict(forecasts, recursive, exogenous, slot, exog[t:], paths, transcript.forecasts[t])
        if len(transcript.bands):
            centre, band = transcript.forecasts[t], transcript.bands[t]
            write_band(calibration, row_number, score_weights, centre, band)
        event = False
        if len(exog):
            event = _receive_exog(forecasts, recursive, exogenous, slot, exog[t])

        _observe(history.readings, history.extents, forecasts, slot, rows[t], event, errors)
        calibrate(calibration, row_number, errors)
        for column in range(columns):
            if not math.isnan(forecasts.outcomes[column, 0]):
                moved = history.readings[column]["change"] != 0
                learn_mix(mixer, forecasts, column, slot, moved, scratch.mix)
                learn_recursive(
                    recursive,
                    forecasts,
                    column,
                    slot,
                    exogenous.features[LEARNED],
                    scratch.regression,
                )
                track_drift(drift, column, errors[0, column])
            remember(history, column, scratch.search)
        for member in direct:
            learn_direct(member, forecasts, slot)

        _forecast_columns(history, recursive, mixer, forecasts, next_slot, scratch.rolling)
        for i, member in enumerate(direct):
            forecast_direct(
                member, FIRST_DIRECT + i, history.memories, history.readings, forecasts,
                next_slot, scratch.regression,
            )  # fmt: skip
        _mix(mixer, forecasts, next_slot, scratch.mix.weights)
        if len(transcript.drift):
            read_drift(drift, transcript.drift[t])
        rows_seen[0] += 1


@exact
def predict(
    forecasts: Forecasts, recursive: Recursive, exogenous: Exogenous, slot: int, exog: Floats,
    paths: Floats, out: Floats,
) -> None:  # fmt: skip
    """Write the forecast in `slot` as values, with the effect of the `exog` to come."""
    for column in range(len(paths)):
        copy(paths[column], forecasts.mixed[column, slot])
    if len(exog):
        rewind(exogenous)
        for h in range(len(out)):
            take_exog(exogenous, AHEAD, exog[h])
            for column in range(len(paths)):
                share, rest = forecasts.origins[column, slot]["exog_share"], paths[column, h:]
                add_exog_effect(recursive, column, slot, exogenous.features[AHEAD], share, rest)
    for column in range(len(paths)):
        origin = forecasts.origins[column, slot]
        for h in range(len(out)):
            out[h, column] = as_value(origin, paths[column, h])


@exact
def _receive_exog(
    forecasts: Forecasts, recursive: Recursive, exogenous: Exogenous, slot: int, values: Floats
) -> bool:
    """Add this row's effect to every waiting forecast. Returns whether the row is an event."""
    (columns, horizon), features = forecasts.outcomes.shape, exogenous.features[AHEAD]
    rewind(exogenous)
    take_exog(exogenous, AHEAD, values)
    event = take_exog(exogenous, LEARNED, values)
    for column in range(columns):
        for h in range(horizon):
            made = slot_before(slot, h, horizon)
            share = forecasts.origins[column, made]["exog_share"]
            own, mixed = forecasts.members[column, made, RECURSIVE], forecasts.mixed[column, made]
            add_exog_effect(recursive, column, made, features, 1.0, own[h:])
            add_exog_effect(recursive, column, made, features, share, mixed[h:])
    return event


@exact
def _observe(
    readings: Records, extents: Records, forecasts: Forecasts, slot: int, row: Floats,
    event: bool, errors: Floats,
) -> None:  # fmt: skip
    """Compare each cell with every forecast of it: errors for intervals, outcomes for learning."""
    for column, value in enumerate(row):
        expected = as_value(forecasts.origins[column, slot], forecasts.mixed[column, slot, 0])
        reading, extent = readings[column], extents[column]
        usable = admit(reading, value, stand_in(extent, reading, expected), event)
        if reading["started"] and not reading["gap"]:
            extend(extent, reading)
        for h in range(len(errors)):
            made = slot_before(slot, h, len(errors))
            origin = forecasts.origins[column, made]
            change, scale = value - origin["level"], origin["scale"]
            error = value - as_value(origin, forecasts.mixed[column, made, h])
            errors[h, column] = error if origin["noise"] > 0 else math.nan
            forecasts.outcomes[column, h] = change / scale if usable and scale > 0 else math.nan


@exact
def _forecast_columns(
    history: History, recursive: Recursive, mixer: Mixer, forecasts: Forecasts, slot: int,
    rolling: Floats,
) -> None:  # fmt: skip
    """Open `slot`, and fill in the members that are not direct. The last value's stays at 0."""
    horizon = forecasts.outcomes.shape[1]
    for column in range(len(history.readings)):
        reading, origin = history.readings[column], forecasts.origins[column, slot]
        origin["level"], origin["scale"] = reading["level"], reading["scale"]
        origin["floor"], origin["ceiling"] = bounds(history.extents[column], reading, horizon)
        origin["noise"] = expected_noise(mixer, column) if reading["started"] else 0.0
        if not reading["scale"]:
            continue
        members, season = forecasts.members[column, slot], forecasts.season[column, slot]
        forecast_from_history(history, column, season, members[SEASON], members[MEAN])
        forecast_recursive(
            recursive, column, history.memories[column, ADJUSTED], history.seasons,
            reading["scale"], members[RECURSIVE], rolling,
        )  # fmt: skip
        keep_exog_response(recursive, column, slot, rolling)


@exact
def _mix(mixer: Mixer, forecasts: Forecasts, slot: int, weights: Floats) -> None:
    for column in range(len(forecasts.mixed)):
        write_weights(mixer, column, weights)
        forecasts.origins[column, slot]["exog_share"] = weights[RECURSIVE]
        mixed = forecasts.mixed[column, slot]
        clear(mixed)
        for k in range(len(weights)):
            add_scaled(mixed, weights[k], forecasts.members[column, slot, k])
