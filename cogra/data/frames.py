"""Polars and Arrow tables come in as pandas, and answers go back as the kind that came in."""

from typing import Any, NamedTuple

import pandas as pd

_LIBRARIES = ("polars", "pyarrow")


class Kind(NamedTuple):
    """What it takes to answer in a caller's own library."""

    library: str
    dates: tuple[str, ...] = ()
    """The columns of dates without a time, which pandas holds as time stamps."""

    @staticmethod
    def from_json(stored: Any) -> "Kind | None":
        return stored and Kind(stored[0], tuple(stored[1]))


def is_foreign(table: object) -> bool:
    return type(table).__module__.partition(".")[0] in _LIBRARIES


def to_pandas(table: Any) -> tuple[Any, Kind | None]:
    """Whatever is not of another library stays as it is, and has no kind."""
    if not is_foreign(table):
        return table, None
    import narwhals as nw

    frame = nw.from_native(table, allow_series=True)
    frame = frame.collect() if isinstance(frame, nw.LazyFrame) else frame
    if isinstance(frame, nw.Series):
        return frame.to_pandas(), Kind(str(frame.implementation))
    dates = tuple(name for name, dtype in frame.schema.items() if dtype == nw.Date)
    frame = frame.with_columns(nw.col(name).cast(nw.Datetime("us")) for name in dates)
    return frame.to_pandas(), Kind(str(frame.implementation), dates)


def from_pandas(frame: pd.DataFrame, kind: Kind | None) -> Any:
    """The index is dropped, unless there is no `kind`."""
    if kind is None:
        return frame
    import narwhals as nw
    import pyarrow

    library: Any = kind.library
    table = nw.from_arrow(pyarrow.Table.from_pandas(frame, preserve_index=False), backend=library)
    dates = [name for name in kind.dates if name in table.columns]
    return table.with_columns(nw.col(name).cast(nw.Date) for name in dates).to_native()
