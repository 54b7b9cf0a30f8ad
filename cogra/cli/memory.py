"""A model with its checkpoint, and what it remembers of the files that it has read."""

import dataclasses
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta
from pathlib import Path
from typing import Any

import filelock
import numpy as np
import pandas as pd

import cogra
from cogra.cli.arguments import Modelling
from cogra.cli.bounds import bounds_for, parse_bounds
from cogra.cli.console import BusyError, say
from cogra.cli.destination import check_folder
from cogra.cli.inputs import (
    Model,
    check_calendar,
    new_model,
    parse_optimizer,
    parse_period,
    refuse_auto_settings,
    wants_var,
)
from cogra.cli.output import Spread, keeps_calendar
from cogra.compiled.jit import Floats
from cogra.data.holidays import check_holidays
from cogra.data.mixtures import RepeatedStampsWarning
from cogra.errors import CheckpointError
from cogra.forecasting.auto.settings import Bounds, bound_arrays, period_list
from cogra.forecasting.forecaster import Forecaster
from cogra.tables.layout import Hints, Layout
from cogra.tables.options import Options, listing
from cogra.tables.rows import Rows, in_local_time
from cogra.tables.table import Table
from cogra.tables.timeline import Position

_KEY = "cogra.command"
_VERSION = 1
_REMEMBERED = ("columns", "time", "exog", "missing", "repeated", "time_format")
TIME_KINDS = {
    None: "no time column",
    "local": "time stamps without an offset from UTC",
    "utc": "time stamps with an offset from UTC",
    "count": "plain numbers for time",
}


@contextmanager
def holding(path: Path | None) -> Iterator[Any]:
    """What the checkpoint holds, or None if there is none yet. Other runs are kept off it."""
    if path is None:
        yield None
        return
    check_folder("--state", path)
    try:
        lock = filelock.FileLock(f"{path.resolve()}.lock").acquire(timeout=0)
    except filelock.Timeout:
        raise BusyError(f"another run is using {path}; try again when it has ended") from None
    with lock:
        yield cogra.load(path) if path.exists() else None


def remembered_options(options: Options) -> dict[str, Any]:
    return {name: getattr(options, name) for name in _REMEMBERED}


def with_remembered(options: Options, remembered: dict[str, Any]) -> Options:
    """What this run says comes first."""
    unsaid = {n: v for n, v in remembered.items() if getattr(options, n) == getattr(Options(), n)}
    return dataclasses.replace(options, **unsaid)


class Memory:
    def __init__(
        self, path: Path | None, saved: Any, options: Options, modelling: Modelling, intervals: bool
    ) -> None:
        self.path, self._modelling = path, modelling
        self._bounds = parse_bounds(modelling.bounds)
        self._record: dict[str, Any] = {}
        self._renaming: dict[str, str] = {}
        self._is_new = saved is None
        if path is None or self._is_new:
            self.model = new_model(modelling, intervals or bool(path))
        else:
            self.model = check_saved(saved, path, modelling)
            self._record = _record_of(self.model, path)
        self.steps = modelling.horizon or self.model.horizon
        self.position = Position(**self._record.get("position", {}))
        self.options = with_remembered(options, self._record.get("options", {}))
        self.hints = Hints(
            columns=_names(self.model.columns),
            decimal=self._record.get("decimal"),
            date_order=self._record.get("date_order"),
        )

    def adopt(self, layout: Layout, table: Table | None = None) -> None:
        """Check that `layout` continues what was learned. Start over if `table` knows better."""
        check_calendar(self._modelling, layout)
        if self.model.rows_seen:
            self._check(layout)
        bounds = bounds_for(self._bounds, layout)
        if bounds is not None and self._is_new:
            self.model = _unlearned(self.model, bounds)
        elif bounds is not None and not has_bounds(self.model, bounds, layout):
            raise another_model(self.path, self.model)
        learned = self.model.rows_seen and table and table.holds_all_of(self.position)
        if table and learned and (news := self._news(table)):
            say(f"learning the whole file again, because {news}")
            bounds = bounds or _bounds_of(self.model, layout.targets)
            self.model, self.position = _unlearned(self.model, bounds), Position()
        known = _names(self.model.columns) + _names(self.model.exog_columns)
        names = layout.targets + layout.exog
        spellings = {name.casefold(): name for name in known} | {name: name for name in known}
        for name in names:
            if spelling := spellings.get(name, spellings.get(name.casefold())) if known else name:
                self._renaming[name] = spelling
            else:
                say(f"leaving out {name!r}, which had no numbers when the checkpoint began")
        self._layout, self._shift = layout, 0
        if layout.zoned and self.model.last_time is not None:
            # The first release gave its models UTC. Their day must not jump to local time.
            ahead = self.model.last_time.utcoffset() // timedelta(microseconds=1)
            self._shift = ahead - self.position.offset
        self.targets = [name for name in layout.targets if name in self._renaming]

    def learn(self, rows: Rows) -> None:
        layout = self._layout
        if keeps_calendar(self.model, layout) and not rows.lines.all():
            rows = rows[rows.lines > 0]  # it would take a gap's empty rows for opening hours
        for block in in_local_time(layout.frame(rows), rows.offset + self._shift, len(rows)):
            exog = self._for_model(block, layout.exog) if layout.exog else None
            # Repeats get this far only if `--repeated keep` asked for them.
            with warnings.catch_warnings(action="ignore", category=RepeatedStampsWarning):
                self.model.learn_many(self._for_model(block, self.targets), exog)

    def forecast(
        self, spread: Spread, future: pd.DataFrame | None = None, steps: int | None = None
    ) -> list[Floats]:
        """The next rows, and then each part of their `spread`, in the file's order of columns."""
        exog = None if future is None else self._for_model(future, self._layout.exog)
        model, steps = self.model, steps or self.steps
        frames = [model.forecast(steps, exog)]
        if spread.level is not None:
            frames += model.forecast_interval(steps, spread.level, exog)
        tables = [frame.to_numpy() for frame in frames]
        if count := len(spread.quantiles):
            quantiles = model.forecast_quantiles(spread.quantiles, steps, exog).to_numpy()
            tables += [quantiles[:, level::count] for level in range(count)]
        places = {name: place for place, name in enumerate(model.columns or ())}
        order = [places[self._renaming[name]] for name in self.targets]
        return [table[:, order] for table in tables]

    def save(self) -> None:
        if self.path is None:
            return
        layout = self._layout
        unused = [name for names in layout.left_out.values() for name in names]
        self.model.metadata[_KEY] = {
            "version": _VERSION,
            "rows_seen": self.model.rows_seen,
            "position": dataclasses.asdict(self.position),
            "options": remembered_options(self.options),
            "time_kind": layout.time_kind,
            "decimal": layout.values.decimal,
            "comma_columns": layout.values.comma_columns,
            "date_order": date_order_of(layout) or self.hints.date_order,
            "left_out": unused + [name for name in layout.targets if name not in self.targets],
        }
        self.model.save(self.path)

    def _for_model(self, block: pd.DataFrame, names: list[str]) -> pd.DataFrame:
        chosen = block if names == list(block.columns) else block[names]
        spelled = [self._renaming[name] for name in names]
        return chosen if spelled == names else chosen.set_axis(spelled, axis=1)

    def _check(self, layout: Layout) -> None:
        learned, exog = _names(self.model.columns), _names(self.model.exog_columns)
        allowed = _folded(learned) | _folded(self._record.get("left_out", []))
        if not _folded(learned) <= _folded(layout.targets) <= allowed or not learned:
            had, has = f"the columns {listing(learned) or 'of an array'}", listing(layout.targets)
        elif _folded(exog) != _folded(layout.exog):
            had, has = f"--exog {listing(exog) or 'none'}", listing(layout.exog) or "none"
        elif self._record["time_kind"] != layout.time_kind:
            had, has = TIME_KINDS[self._record["time_kind"]], TIME_KINDS[layout.time_kind]
        elif len({self.hints.date_order, date_order_of(layout)} - {None}) > 1:
            had, has = f"dates in {self.hints.date_order} order", f"{date_order_of(layout)} order"
        else:
            return
        raise CheckpointError(
            f"the checkpoint {self.path} is for {had}, and the input has {has}; "
            "give it the same kind of input, or start another --state"
        )

    def _news(self, table: Table) -> str | None:
        """What the longer file shows that would have changed how its start was learned."""
        if len(table.layout.targets) > len(_names(self.model.columns)):
            return "a column that had no numbers now has some"
        commas = table.layout.values.comma_columns
        if _folded(commas) != _folded(self._record.get("comma_columns", commas)):
            return "it shows another decimal mark"
        if table.rewrites(self.position):
            return "it has new rows among those learned, or shows another time step or other hours"
        return None


def check_saved(model: Any, path: Path, modelling: Modelling) -> Model:
    """Refuse a model that is not the one that the options ask for."""
    if isinstance(model, cogra.Fleet):
        raise CheckpointError(f"{path} holds many series; pass its --id, or start another --state")
    if not isinstance(model, cogra.VAR | cogra.AutoForecaster):
        raise CheckpointError(f"{path} holds a {type(model).__name__}, and not a forecaster")
    if (modelling.horizon or 0) > model.horizon:
        raise CheckpointError(
            f"--horizon {modelling.horizon} is beyond the horizon of {model.horizon} that {path} "
            "was trained for; ask for less, or start another --state"
        )
    model._table_kind = None  # the command reads its answers as pandas
    periods = period_list(parse_period(modelling.period))
    if isinstance(model, cogra.VAR):
        wants_var(modelling)
        agrees = modelling.model != "auto" and modelling.lags in (None, model.lags)
        agrees &= not modelling.optimizer or parse_optimizer(modelling.optimizer) == model.optimizer
        if agrees:
            refuse_auto_settings(modelling)
    else:
        agrees = not wants_var(modelling) and periods in ((), period_list(model.period))
        if modelling.holidays is not None:
            agrees &= check_holidays(modelling.holidays) == model.holidays
    if not agrees:
        raise another_model(path, model)
    return model


def another_model(path: Path | None, model: Model) -> CheckpointError:
    return CheckpointError(
        f"{path} holds {model!r}, and the options ask for another model; "
        "drop them, or start another --state"
    )


def _bounds_of(model: Model, names: list[str]) -> Bounds:
    """The model's bounds, under the spelling that `names` have for its columns."""
    bounds = None if isinstance(model, cogra.VAR) else model.bounds
    if not isinstance(bounds, dict):
        return bounds
    return {spelled_as(name, names): ends for name, ends in bounds.items()}


def has_bounds(model: Model, bounds: Bounds, layout: Layout) -> bool:
    """Whether `bounds` say of each column that the model has learned what its own do."""
    names = layout.targets
    learned = [names.index(spelled_as(name, names)) for name in model.columns or names]
    own, given = (bound_arrays(b, names, len(names)) for b in (_bounds_of(model, names), bounds))
    return np.array_equal(own[learned], given[learned], equal_nan=True)


def spelled_as(name: Any, names: list[str]) -> Any:
    """As `names` have it, whatever the letter case."""
    alike = (other for other in names if other.casefold() == str(name).casefold())
    return name if name in names else next(alike, name)


def _record_of(model: Forecaster, path: Path) -> dict[str, Any]:
    record: dict[str, Any] = model.metadata.get(_KEY, {})
    if record.get("version", _VERSION) > _VERSION:
        raise CheckpointError(f"{path} was written by a later cogra; upgrade cogra")
    if record.get("rows_seen") == model.rows_seen:
        return record
    # The model has learned rows through the library, and itself knows how far it got.
    position, kind, last = Position(rows=model.rows_seen), None, model.last_time
    if last is not None:
        last = last.start_time if isinstance(last, pd.Period) else last
        wall = int(last.tz_localize(None).as_unit("us").asm8.view("int64"))
        latest = int(last.as_unit("us").asm8.view("int64"))
        position = Position(
            rows=model.rows_seen,
            latest=latest,
            since_latest=1,
            recent=(wall,),
            offset=wall - latest,
            track=model._clock.track.to_json(),
        )
        kind = "utc" if last.tz else "local"
    options = record.get("options", {"exog": _names(model.exog_columns)})
    return {"position": dataclasses.asdict(position), "time_kind": kind, "options": options}


def _unlearned(model: Model, bounds: Bounds) -> Model:
    fresh: Model
    if isinstance(model, cogra.VAR):
        fresh = cogra.VAR(model.lags, model.optimizer, model.horizon, intervals=True)
    else:
        fresh = cogra.AutoForecaster(
            model.horizon, period=model.period, bounds=bounds, holidays=model.holidays
        )
    fresh.metadata = model.metadata
    return fresh


def date_order_of(layout: Layout) -> str | None:
    return layout.time.order if layout.time else None


def _names(columns: tuple[Any, ...] | None) -> list[str]:
    return [name for name in columns or () if isinstance(name, str)]


def _folded(names: list[str]) -> set[str]:
    return {name.casefold() for name in names}
