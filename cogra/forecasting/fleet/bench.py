"""One model through which the series of a cohort pass, one after another."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from cogra.compiled.jit import Floats
from cogra.data.clock import Clock, Stretch
from cogra.forecasting.auto.model import AutoForecaster
from cogra.forecasting.fleet.cohorts import Cohort, Series, layout_of, pack, unpack
from cogra.forecasting.forecaster import NO_EXOG, Batch, Forecaster, Transcript


def unlearned(template: Forecaster) -> Forecaster:
    return type(template)(**template._config())


def model_of(template: Forecaster, series: Series) -> Forecaster:
    model = unlearned(template)
    model._restore(series.state())
    return model


def bench_for(model: Forecaster) -> "Bench":
    return (AutoBench if isinstance(model, AutoForecaster) else Bench)(model)


class _Port:
    """Moves numbers between a flat array and a model's arrays, with all slicing done once."""

    def __init__(self, arrays: dict[str, Any]) -> None:
        self._flat = pack(arrays)
        parts = unpack(self._flat, layout_of(arrays))
        self._pairs = [(array, parts[name]) for name, array in arrays.items() if array.size]

    def fill(self, numbers: Floats | None = None) -> Floats:
        """Fill the arrays, by default as they last were. Returns the numbers that are left."""
        if numbers is not None:
            self._flat[:] = numbers[: len(self._flat)]
        for array, part in self._pairs:
            array[...] = part
        return self._flat[:0] if numbers is None else numbers[len(self._flat) :]

    def read(self, rest: Floats) -> Floats:
        for array, part in self._pairs:
            part[...] = array
        return np.concatenate((self._flat, rest))


class Bench:
    """Every series that is mounted must be of the model's cohort, and get the same stamps."""

    _shared: tuple[str, ...] = ()
    """The arrays that the stamps alone decide."""
    _rest: tuple[str, ...] = ()
    """The array whose length differs within a cohort, if there is one."""

    def __init__(self, model: Any) -> None:
        self.model, self._rows = model, model.rows_seen
        shared, own = self._arrays()
        self._shared_port, self._port = _Port(shared), _Port(own)
        self._index: pd.Index | None = None

    def mount(self, numbers: Floats) -> None:
        self.model._counter[0] = self._rows
        self.model._replay.rows[0] = -1  # the drift that was worked out is another series'
        self._port.fill(numbers)

    def learn(
        self, values: Floats, exog: Floats, index: pd.Index | None, transcript: Transcript
    ) -> None:
        self._index = index  # a VAR only notes its stamps, which can wait for `cohort`
        self._feed(values, exog, None, transcript)

    def numbers(self) -> Floats:
        return self._port.read(np.zeros(0))

    def cohort(self, **position: Any) -> Cohort:
        """The one that the series now form. No more can be mounted after they have learned."""
        if self._index is not None:
            self.model._clock.see(self._index, self.model.rows_seen)
        shared, own = self._arrays()
        entries = self.model._state()
        entries = {k: v for k, v in entries.items() if not isinstance(v, np.ndarray)}
        rest = [(name, np.dtype(float).str, (-1,)) for name in self._rest]
        return Cohort(entries, pack(shared), layout_of(shared), layout_of(own) + rest, **position)

    def _feed(self, values: Floats, exog: Floats, index: Any, transcript: Transcript) -> None:
        model, exog = self.model, exog if exog.size else NO_EXOG
        model._feed(Batch(values, model._columns, exog, model._exog_columns, index), transcript)

    def _arrays(self) -> tuple[dict[str, Any], dict[str, Any]]:
        own = self._views()
        return {name: own.pop(name) for name in self._shared}, own

    def _views(self) -> dict[str, Any]:
        return dict(self.model._arrays())


class AutoBench(Bench):
    _shared = ("history.places", "outlook.places")
    _rest = ("profiles",)

    def __init__(self, model: AutoForecaster) -> None:
        super().__init__(model)
        self._stream, self._past = model._stream, model._stream.past
        self._rewind = self._stream.bookmark()
        model._clock = _RepeatingClock(model._clock)
        self._exits = {self._stream.rows: self._port}

    def mount(self, numbers: Floats) -> None:
        self.model._counter[0] = self._rows
        self._rewind()
        self._shared_port.fill()
        self._stream.restore_profiles(self._port.fill(numbers))

    def learn(
        self, values: Floats, exog: Floats, index: pd.Index | None, transcript: Transcript
    ) -> None:
        self._feed(values, exog, index, transcript)

    def numbers(self) -> Floats:
        stream = self._stream
        if stream.past is not self._past:  # each series has had new arrays made
            return pack(self._arrays()[1] | {"profiles": stream.profiles()})
        if stream.rows not in self._exits:
            self._exits[stream.rows] = _Port(self._arrays()[1])
        return self._exits[stream.rows].read(stream.profiles())

    def _views(self) -> dict[str, Any]:
        return dict(self.model._stream.entries())


class _RepeatingClock(Clock):
    """Lays out one call's stamps, and gives every later call the same answers."""

    def __init__(self, clock: Clock) -> None:
        vars(self).update(vars(clock))
        self._answers: list[tuple[Stretch, dict[str, Any]]] = []

    def lay_out(self, *request: Any, **named: Any) -> Iterator[Stretch]:
        if not self._answers:
            stretches = super().lay_out(*request, **named)
            self._answers += [(stretch, vars(self).copy()) for stretch in stretches]
        for stretch, fields in self._answers:
            vars(self).update(fields)
            yield stretch
