"""The options that several commands share."""

import dataclasses
import functools
import inspect
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

import typer

MAX_HORIZON = 2_000
MAX_LAGS = 2_000
MAX_PERIOD = 100_000


def option(name: str, value: str | None, text: str, **more: Any) -> Any:
    return typer.Option(name, metavar=value, help=text, show_default=False, **more)


def _check_level(level: float | None) -> float | None:
    if level is not None and not 0 < level < 1:
        raise typer.BadParameter("it must lie between 0 and 1, such as 0.9 for 90%")
    return level


File = Annotated[
    Path | None,
    typer.Argument(
        metavar="FILE",
        help="CSV, TSV, gzip, Excel or Parquet; - for standard input.",
        show_default=False,
    ),
]
Example = Annotated[bool, option("--example", None, "Use the built-in example in place of FILE.")]
Level = Annotated[
    float | None,
    option("--level", "P", "Intervals that hold this share of values: 0.9.", callback=_check_level),
]
Quantiles = Annotated[
    list[str] | None, option("--quantiles", "LEVELS", "Quantiles to write: 0.1,0.5,0.9.")
]
State = Annotated[
    Path | None, option("--state", "PATH", "Resume from this checkpoint, and save it again.")
]
Output = Annotated[
    Path | None, option("--output", "PATH", "Write the results to a .csv or .parquet file.")
]
Complete = Annotated[
    bool, option("--complete", None, "With --state, learn a last line that has no line end.")
]
Exog = Annotated[
    list[str] | None,
    option("--exog", "NAMES", "Columns whose future is known, and given in the file's last rows."),
]
Sheet = Annotated[str | None, option("--sheet", "NAME", "Excel sheet. Default: the largest.")]


@dataclass(frozen=True)
class Modelling:
    horizon: Annotated[
        int | None,
        option("--horizon", "H", "Rows to forecast. Default: 1.", min=1, max=MAX_HORIZON),
    ] = None
    model: Annotated[
        str | None, option("--model", "auto|var", "Default: auto, which has nothing to tune.")
    ] = None
    period: Annotated[
        str | None, option("--period", "ROWS", "Lengths of seasons, if you know them: 7,365.25.")
    ] = None
    bounds: Annotated[
        list[str] | None,
        option("--bounds", "LOW:HIGH", "Limits of the values: 0:100, or load=0:,share=0:100."),
    ] = None
    holidays: Annotated[
        str | None, option("--holidays", "CODE", "A country's or region's holidays: US, DE-BY.")
    ] = None
    lags: Annotated[
        int | None,
        option("--lags", "P", "Past rows that var reads. Default: 3.", min=0, max=MAX_LAGS),
    ] = None
    optimizer: Annotated[
        str | None,
        option("--optimizer", "NAME", "For var, such as adam:lr=0.01. Default: cogra."),
    ] = None


@dataclass(frozen=True)
class Reading:
    id: Annotated[
        list[str] | None, option("--id", "NAMES", "The columns that tell many series apart.")
    ] = None
    columns: Annotated[
        list[str] | None, option("--columns", "NAMES", "Columns to forecast. Default: all numeric.")
    ] = None
    time: Annotated[
        list[str] | None, option("--time", "NAMES", "The time column, or date and time columns.")
    ] = None
    no_time: Annotated[bool, option("--no-time", None, "Go by the order of rows alone.")] = False
    missing: Annotated[
        list[str] | None, option("--missing", "VALUE", "A value that means no value. Repeatable.")
    ] = None
    repeated: Annotated[
        str | None, option("--repeated", "RULE", "For equal stamps: first, last, mean or keep.")
    ] = None
    date_order: Annotated[str | None, option("--date-order", "ORDER", "dmy, mdy or ymd.")] = None
    time_format: Annotated[
        str | None, option("--time-format", "FORMAT", "As for strptime: '%d.%m.%Y %H:%M'.")
    ] = None
    decimal: Annotated[str | None, option("--decimal", "MARK", "'.' or ','.")] = None
    separator: Annotated[
        str | None, option("--separator", "CHAR", "One character, tab or space.")
    ] = None
    encoding: Annotated[str | None, option("--encoding", "NAME", "Such as cp1250.")] = None
    header: Annotated[
        int | None, option("--header", "LINE", "The line of column names; 0 for none.", min=0)
    ] = None


def name_of(file: Path | None) -> str:
    """What messages call the input. None is the example."""
    return "example" if file is None else "standard input" if str(file) == "-" else str(file)


def with_option_groups(command: Callable[..., None]) -> Callable[..., None]:
    """Show Typer each parameter that is a dataclass as that dataclass's fields."""
    own = inspect.signature(command).parameters
    groups: dict[str, Any] = {
        name: p.annotation for name, p in own.items() if dataclasses.is_dataclass(p.annotation)
    }

    @functools.wraps(command)
    def grouped(**given: Any) -> None:
        for name, group in groups.items():
            given[name] = group(**{f.name: given.pop(f.name) for f in dataclasses.fields(group)})
        command(**given)

    flat = [
        parameter.replace(kind=parameter.KEYWORD_ONLY)
        for name in own
        for parameter in (
            inspect.signature(groups[name]).parameters.values() if name in groups else [own[name]]
        )
    ]
    vars(grouped)["__signature__"] = inspect.Signature(flat)
    grouped.__annotations__ = {parameter.name: parameter.annotation for parameter in flat}
    return grouped
