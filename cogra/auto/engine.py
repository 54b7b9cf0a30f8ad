"""The compiled loop: take in a row, teach every member, and make the next forecast."""

import math

from cogra.auto.basics import clip, slot_before
from cogra.auto.direct import forecast_direct, learn_direct
from cogra.auto.exogenous import copy_exogenous, take_exog
from cogra.auto.lags import push
from cogra.auto.mixing import expected_noise, learn_mix, write_weights
from cogra.auto.readings import JUMP, admit
from cogra.auto.recursive import (
    add_exog_effect,
    forecast_recursive,
    keep_exog_response,
    learn_recursive,
)
from cogra.auto.seasons import expect, learn_season, relearn_season
from cogra.auto.state import ADJUSTED, FIRST_DIRECT, MEAN, RAW, RECURSIVE, SEASON, State
from cogra.auto.tracker import track_level
from cogra.drift import read_drift, track_drift
from cogra.forecaster import Trace
from cogra.intervals import Calibration, calibrate, write_radii
from cogra.jit import Floats, compiled, kernel
from cogra.vectors import add_scaled, copy


@compiled
def learn_rows(
    state: State, calibration: Calibration, first_row: int, rows: Floats, exog: Floats,
    trace: Trace, level_weights: Floats,
) -> None:  # fmt: skip
    horizon = len(state.errors)
    for t in range(len(rows)):
        row_number = first_row + t
        slot = row_number % horizon
        if len(trace.forecasts):
            predict(state, slot, exog[t:], trace.forecasts[t])
        if len(trace.radii):
            write_radii(calibration, row_number, level_weights, trace.radii[t])
        if len(exog):
            _receive_exog(state, slot, exog[t])
        _learn_row(state, slot, rows[t])
        calibrate(calibration, row_number, state.errors)
        for column in range(rows.shape[1]):
            _remember(state, column)
        _forecast(state, (row_number + 1) % horizon)
        if len(trace.drift):
            read_drift(state.drift, trace.drift[t])


@kernel
def predict(state: State, slot: int, exog: Floats, out: Floats) -> None:
    """Write the forecast in `slot` as values, with the effect of the `exog` to come."""
    forecasts, paths = state.forecasts, state.paths
    for column in range(len(paths)):
        copy(paths[column], forecasts.mixed[column, slot])
    if len(exog):
        copy_exogenous(state.future, state.exogenous)
        for h in range(len(out)):
            take_exog(state.future, exog[h], False)
            for column in range(len(paths)):
                share, rest = forecasts.origins[column, slot]["exog_share"], paths[column, h:]
                add_exog_effect(state.recursive, column, slot, state.future.features, share, rest)
    for column in range(len(paths)):
        origin = forecasts.origins[column, slot]
        for h in range(len(out)):
            out[h, column] = origin["level"] + origin["scale"] * paths[column, h]


@kernel
def _receive_exog(state: State, slot: int, values: Floats) -> None:
    """Add this row's exogenous effect to every forecast that is waiting."""
    forecasts, horizon, features = state.forecasts, len(state.errors), state.future.features
    copy_exogenous(state.future, state.exogenous)
    take_exog(state.future, values, False)
    take_exog(state.exogenous, values, True)
    for column in range(len(state.readings)):
        for h in range(horizon):
            made = slot_before(slot, h, horizon)
            share = forecasts.origins[column, made]["exog_share"]
            own, mixed = forecasts.members[column, made, RECURSIVE], forecasts.mixed[column, made]
            add_exog_effect(state.recursive, column, made, features, 1.0, own[h:])
            add_exog_effect(state.recursive, column, made, features, share, mixed[h:])


@kernel
def _learn_row(state: State, slot: int, row: Floats) -> None:
    forecasts = state.forecasts
    for column in range(len(row)):
        _observe(state, column, slot, row[column])
        outcome = forecasts.outcomes[column, 0]
        if math.isnan(outcome):
            continue
        moved = state.readings[column]["change"] != 0
        learn_mix(state.mixer, forecasts, column, slot, moved, state.work)
        target = outcome - forecasts.season[column, slot, 0]
        noise, exog = forecasts.origins[column, slot]["noise"], state.exogenous.features
        learn_recursive(state.recursive, column, exog, target, noise, state.work)
        track_drift(state.drift, column, state.errors[0, column])
    for member in state.direct:
        learn_direct(member, state.groups if member.design.across else state.alone, forecasts, slot)


@kernel
def _observe(state: State, column: int, slot: int, value: float) -> None:
    """Compare a cell with each forecast of it: errors for intervals, outcomes for learning."""
    forecasts, reading, horizon = state.forecasts, state.readings[column], len(state.errors)
    latest = forecasts.origins[column, slot]
    expected = latest["level"] + latest["scale"] * forecasts.mixed[column, slot, 0]
    usable = admit(reading, value, expected)
    for h in range(horizon):
        made = slot_before(slot, h, horizon)
        origin = forecasts.origins[column, made]
        change, scale = value - origin["level"], origin["scale"]
        error = change - scale * forecasts.mixed[column, made, h]
        state.errors[h, column] = error if origin["noise"] > 0 else math.nan
        forecasts.outcomes[column, h] = change / scale if usable and scale > 0 else math.nan


@compiled
def _remember(state: State, column: int) -> None:
    """Add the column's latest change to its memories and its season."""
    reading, seasons, memories = state.readings[column], state.seasons, state.memories[column]
    scale, calendar = reading["scale"], seasons.calendars[column]
    if not scale:
        return
    seasonal = expect(calendar, seasons.profiles[column], calendar["age"])[0]
    push(memories[RAW], clip(reading["change"], JUMP * scale), scale)
    adjusted = clip(reading["change"] - seasonal, JUMP * scale)
    push(memories[ADJUSTED], adjusted, scale)
    track_level(state.trackers[column], adjusted)
    if learn_season(seasons, column, math.nan if reading["gap"] else reading["change"], scale):
        relearn_season(seasons, column, memories[ADJUSTED], scale)


@kernel
def _forecast(state: State, slot: int) -> None:
    """Fill `slot` with every member's forecast, and their mix."""
    forecasts, work = state.forecasts, state.work
    for column in range(len(state.readings)):
        reading, origin = state.readings[column], forecasts.origins[column, slot]
        origin["level"], origin["scale"] = reading["level"], reading["scale"]
        origin["noise"] = expected_noise(state.mixer, column) if reading["started"] else 0.0
        if reading["scale"]:
            _forecast_alone(state, column, slot, reading["scale"])
    for i in range(len(state.direct)):
        member = state.direct[i]
        groups = state.groups if member.design.across else state.alone
        forecast_direct(
            member, FIRST_DIRECT + i, groups, state.memories, state.readings, forecasts, slot, work
        )
    weights = work[0, : forecasts.members.shape[2]]
    for column in range(len(state.readings)):
        write_weights(state.mixer, column, weights)
        forecasts.origins[column, slot]["exog_share"] = weights[RECURSIVE]
        mixed = forecasts.mixed[column, slot]
        mixed[:] = 0.0
        for k in range(len(weights)):
            add_scaled(mixed, weights[k], forecasts.members[column, slot, k])


@kernel
def _forecast_alone(state: State, column: int, slot: int, scale: float) -> None:
    """The members that are not direct regressions. The last value's forecast is always 0."""
    members, memories = state.forecasts.members[column, slot], state.memories[column]
    calendar, profiles = state.seasons.calendars[column], state.seasons.profiles[column]
    unit, slow_total, fast_total = 1 / scale, 0.0, 0.0
    for h in range(members.shape[1]):
        slow, fast, _ = expect(calendar, profiles, calendar["age"] + h)
        slow_total, fast_total = slow_total + slow * unit, fast_total + fast * unit
        state.forecasts.season[column, slot, h] = slow_total
        members[SEASON, h] = fast_total
        members[MEAN, h] = slow_total + state.trackers[column]["mean"] * unit
    forecast_recursive(
        state.recursive, column, memories[ADJUSTED], calendar, profiles, scale,
        members[RECURSIVE], state.work,
    )  # fmt: skip
    if len(state.exogenous.readings):
        keep_exog_response(state.recursive, column, slot, state.work)
