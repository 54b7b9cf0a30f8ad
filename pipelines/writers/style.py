"""One look for every figure: Okabe and Ito's colour-blind-safe colours, backed by markers."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from numpy.typing import ArrayLike

GREY = "#555555"
_COLOURS = ("#0072B2", "#E69F00", "#009E73", "#CC79A7", "#D55E00", "#56B4E9", "#000000")
_MARKERS = "os^DvPX"
_DASHES = ("-", "--", "-.", ":", (0, (5, 1, 1, 1, 1, 1)), (0, (7, 2)), (0, (2, 1)))
_RC: Any = {
    "font.size": 10,
    "axes.titlesize": 10.5,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.grid": True,
    "grid.alpha": 0.25,
    "legend.frameon": False,
    "pdf.fonttype": 42,
}


logging.getLogger("fontTools").setLevel(logging.WARNING)  # it narrates every PDF


def look(number: int, markers: bool = True) -> dict[str, Any]:
    """How to draw the `number`-th line of a figure."""
    k = number % len(_COLOURS)
    marker = {"marker": _MARKERS[k], "markersize": 4.5} if markers else {}
    return {"color": _COLOURS[k], "linestyle": _DASHES[k], "linewidth": 1.6, **marker}


@contextmanager
def figure(path: Path, width: float, height: float) -> Iterator[Figure]:
    """A figure that is saved as `path`.png and `path`.pdf."""
    with matplotlib.rc_context(_RC):
        canvas = Figure(figsize=(width, height), layout="constrained")
        yield canvas
        canvas.savefig(path.with_suffix(".png"), dpi=130)
        canvas.savefig(path.with_suffix(".pdf"), metadata={"CreationDate": None})


def mean_with_spread(
    axes: Axes, x: ArrayLike, by_seed: ArrayLike, label: str, style: dict[str, Any]
) -> None:
    """Draw the mean of the rows of `by_seed`, and shade their 10th to 90th percentile."""
    values = np.asarray(by_seed, dtype=float)
    values = np.where(np.isfinite(values), values, np.nan)
    axes.plot(x, values.mean(axis=0), label=label, **style)
    if len(values) > 1:
        low, high = np.percentile(values, [10, 90], axis=0)
        axes.fill_between(x, low, high, color=style["color"], alpha=0.14, linewidth=0)


def legend_below(canvas: Figure, axes: Axes, columns: int) -> None:
    handles, labels = axes.get_legend_handles_labels()
    canvas.legend(handles, labels, loc="outside lower center", ncols=columns, handlelength=3)


def plain_ticks(axis: Any, ticks: Any) -> None:
    """Label a logarithmic axis at these values, in plain digits."""
    axis.set_ticks(ticks, [f"{tick:g}" for tick in ticks])
    axis.set_ticks([], minor=True)
