"""Draw forecasts and their bands. Matplotlib is imported only when something is drawn."""

from collections.abc import Hashable, Mapping
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from cogra.compiled.jit import Floats

_MOST_PANELS = 12
_LONGEST_BRIDGE = 5  # in usual steps, so that a long weekend breaks no line
_ACTUAL, _FORECAST = "0.2", "#0072B2"


class Picture(NamedTuple):
    """Tables over time stamps or row numbers, with the same columns."""

    actual: pd.DataFrame | None
    forecast: pd.DataFrame
    bands: Mapping[float, tuple[Floats, Floats]]
    """For each level, the lower and upper ends in the shape of `forecast`."""
    label: str = "forecast"


def draw(picture: Picture, columns: Any = None, ax: Any = None) -> Any:
    """Give each of `columns` a panel. Returns the one Axes, or an array of several."""
    names: list[Hashable] = list(picture.forecast.columns)
    chosen = _choose(names, columns)
    axes = _new_axes(len(chosen)) if ax is None else np.ravel(ax)
    if len(axes) != len(chosen):
        raise ValueError(
            f"{len(chosen)} columns need as many axes, and ax has {len(axes)}; "
            "choose among them with columns="
        )
    picture = _broken_at_gaps(picture)
    for name, panel in zip(chosen, axes, strict=True):
        _draw_column(panel, picture, names.index(name))
        panel.set_ylabel(name if isinstance(name, str) else f"column {name}")
    # Above the panel, where it hides no band.
    axes[0].legend(loc="lower left", bbox_to_anchor=(0, 1), ncols=4, frameon=False, borderpad=0)
    return axes[0] if len(axes) == 1 else axes


def _broken_at_gaps(picture: Picture) -> Picture:
    """With an empty row in each long run of absent stamps, where lines and bands then stop."""

    def broken(table: pd.DataFrame) -> pd.DataFrame:
        times = _positions(table.index)
        if not isinstance(times, pd.DatetimeIndex) or len(times) < 3:
            return table
        steps = pd.Series(times[1:] - times[:-1])
        gaps = 1 + np.flatnonzero(steps > _LONGEST_BRIDGE * steps[steps > pd.Timedelta(0)].median())
        rows = np.insert(np.arange(len(table)), gaps, gaps)
        values = np.insert(table.to_numpy(float), gaps, np.nan, axis=0)
        return pd.DataFrame(values, table.index[rows], table.columns)

    def broken_end(end: Floats) -> Floats:
        return broken(pd.DataFrame(end, picture.forecast.index)).to_numpy()

    return picture._replace(
        actual=None if picture.actual is None else broken(picture.actual),
        forecast=broken(picture.forecast),
        bands={
            level: (broken_end(lo), broken_end(up)) for level, (lo, up) in picture.bands.items()
        },
    )


def _choose(names: list[Hashable], columns: Any) -> list[Hashable]:
    if columns is None:
        if len(names) > _MOST_PANELS:
            raise ValueError(f"{len(names)} columns are too many to plot; choose with columns=")
        return names
    several = pd.api.types.is_list_like(columns) and not isinstance(columns, tuple)
    chosen = list(columns) if several else [columns]
    if not chosen or any(name not in names for name in chosen):
        raise ValueError(f"columns must be among {names}, not {columns!r}")
    return chosen


def _new_axes(count: int) -> Any:
    from matplotlib import pyplot

    size = 9, 1.4 + 2 * count
    _, axes = pyplot.subplots(count, sharex=True, squeeze=False, figsize=size, layout="constrained")
    return axes[:, 0]


def _draw_column(ax: Any, picture: Picture, column: int) -> None:
    times, periods = _positions(picture.forecast.index), _period_axis(ax)
    at = _on_axis(times, periods)
    if picture.actual is not None:
        values = picture.actual.iloc[:, column].to_numpy()
        _line(
            ax, _on_axis(_positions(picture.actual.index), periods), values, _ACTUAL, "actual", 0.9
        )
    _line(ax, at, picture.forecast.iloc[:, column].to_numpy(), _FORECAST, picture.label, 1.4)
    for rank, level in enumerate(sorted(picture.bands)):
        lower, upper = (ends[:, column] for ends in picture.bands[level])
        style = {"color": _FORECAST, "alpha": 0.25 / (1 + rank / 2), "label": f"{level * 100:g}%"}
        if len(times) == 1:  # an area of no width would not show
            ax.vlines(at, lower, upper, linewidth=10, **style)
        else:
            ax.fill_between(at, lower, upper, linewidth=0, **style)
    if periods is None:
        _set_ticks(ax, times)
        if len(times) == 1 and picture.actual is None:  # Matplotlib would put years around it
            ax.set_xticks(times, times.astype(str))
    ax.grid(alpha=0.25)
    ax.autoscale()  # limits that were set before could cut a band off


def _period_axis(ax: Any) -> Any:
    """The x axis, if pandas has drawn on it: it then counts periods, and has ticks for those."""
    axes = (other.xaxis for other in ax.get_shared_x_axes().get_siblings(ax))
    return next((axis for axis in axes if getattr(axis, "freq", None)), None)


def _on_axis(times: pd.Index, periods: Any) -> pd.Index:
    if periods is None or not isinstance(times, pd.DatetimeIndex):
        return times
    times = times.tz_localize(None)
    at: pd.Index = pd.Index(periods.convert_units(times))
    if (
        at.nunique() < times.nunique()
    ):  # stamps that are finer than the axis lie within their periods
        whole = times.to_period(periods.freq)
        at = at + (times - whole.start_time) / (whole.end_time - whole.start_time)
    return at


def _set_ticks(ax: Any, times: pd.Index) -> None:
    from matplotlib import dates, ticker

    if isinstance(times, pd.DatetimeIndex):
        calendar: Any = dates
        locator = calendar.AutoDateLocator(times.tz)
        ax.xaxis.set_major_formatter(calendar.ConciseDateFormatter(locator, times.tz))
    else:
        locator = ticker.MaxNLocator("auto", integer=True, min_n_ticks=1)
    ax.xaxis.set_major_locator(locator)


def _line(ax: Any, times: pd.Index, values: Floats, color: str, label: str, width: float) -> None:
    present = np.pad(np.isfinite(values), 1)
    alone = present[1:-1] & ~present[:-2] & ~present[2:]  # which no line would reach
    dots = {"marker": "o", "markersize": 3, "markevery": alone} if alone.any() else {}
    ax.plot(times, values, color=color, label=label, linewidth=width, **dots)


def _positions(index: pd.Index) -> pd.Index:
    return index.to_timestamp() if isinstance(index, pd.PeriodIndex) else index
