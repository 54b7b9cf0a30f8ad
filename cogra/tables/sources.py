"""Open a file as cells, whichever kind it is."""

import datetime
import gzip
import io
import itertools
import warnings
import zlib
from collections.abc import Callable, Iterator
from decimal import Decimal
from typing import Any, BinaryIO

import numpy as np
import pandas as pd
import pyarrow as pa

from cogra.tables.cells import Cells
from cogra.tables.options import Options, TableError, listing, quote
from cogra.tables.text import Text

BLOCK_BYTES = 2**20
_CELLS_IN_A_CHUNK = 2**17
_WORKBOOKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")


class Source:
    """A file's cells, read once. `text` is set for delimited text, and `parquet` for Parquet."""

    def __init__(
        self,
        file: BinaryIO,
        options: Options,
        growing: bool,
        on_read: Callable[[int], object],
    ) -> None:
        self.text: Text | None = None
        self.parquet = False
        self.sheet: str | None = None
        self._chunks: Iterator[Cells]
        blocks = _blocks(file, on_read)
        start = next(blocks, b"")
        blocks = itertools.chain([start], blocks)
        if start.startswith(b"PAR1"):
            self.parquet, self._chunks = True, _parquet(b"".join(blocks))
        elif start.startswith(_WORKBOOKS):
            self._chunks = self._workbook(b"".join(blocks), options.sheet)
        else:
            if start.startswith(b"\x1f\x8b"):
                blocks, growing = _unzipped(blocks), False
            self.text = Text(blocks, options, live=False, growing=growing)
            self._chunks = iter(self.text)

    def __iter__(self) -> Iterator[Cells]:
        return self._chunks

    def _workbook(self, content: bytes, sheet: str | None) -> Iterator[Cells]:
        try:
            with warnings.catch_warnings(action="ignore"):  # about styles and other unread parts
                sheets = pd.read_excel(
                    io.BytesIO(content), sheet_name=None, header=None, dtype=object, na_filter=False
                )
        except Exception as error:  # each engine has exceptions of its own
            raise TableError(
                f"it is not an Excel workbook, or is damaged ({error}); if it is a ZIP, unpack it"
            ) from error
        fitting = [name for name in sheets if str(name).lower() == (sheet or "").lower()]
        if sheet is not None and not fitting:
            raise TableError(f"it has no sheet {quote(sheet)}, only {listing([*map(str, sheets)])}")
        name = fitting[0] if fitting else max(sheets, key=lambda name: sheets[name].size)
        self.sheet = str(name) if len(sheets) > 1 else None
        yield _cells(np.frompyfunc(_spell, 1, 1)(sheets[name].to_numpy()), 1)


def _blocks(file: BinaryIO, on_read: Callable[[int], object]) -> Iterator[bytes]:
    while block := file.read(BLOCK_BYTES):
        on_read(len(block))
        yield block


class _Reader(io.RawIOBase):
    """Blocks as a file, for input that cannot be rewound after its first bytes were looked at."""

    def __init__(self, blocks: Iterator[bytes]) -> None:
        self._blocks, self._block = blocks, io.BytesIO()

    def read(self, size: int = -1) -> bytes:
        if not (part := self._block.read(size)):
            self._block = io.BytesIO(next(self._blocks, b""))
        return part + self._block.read(size - len(part))


def _unzipped(blocks: Iterator[bytes]) -> Iterator[bytes]:
    try:
        with gzip.GzipFile(fileobj=_Reader(blocks)) as file:
            yield from iter(lambda: file.read(BLOCK_BYTES), b"")
    except (EOFError, gzip.BadGzipFile, zlib.error) as error:
        raise TableError(f"the gzip file is cut off or damaged ({error})") from error


def _parquet(content: bytes) -> Iterator[Cells]:
    try:
        frame = pd.read_parquet(io.BytesIO(content))
    except (pa.ArrowException, OSError, ValueError) as error:
        raise TableError(f"the Parquet file is cut off or damaged ({error})") from error
    if any(frame.index.names) or not pd.api.types.is_integer_dtype(frame.index):
        names = [name or "time" for name in frame.index.names]
        frame = frame.reset_index(names=names, allow_duplicates=True)
    yield _cells(np.array([[str(name).strip() for name in frame.columns]], dtype=object), 1)
    size = _CELLS_IN_A_CHUNK // (frame.shape[1] + 1) + 1
    for start in range(0, len(frame) if frame.shape[1] else 0, size):
        columns = [_spell_column(column) for _, column in frame[start : start + size].items()]
        yield _cells(np.column_stack(columns), start + 2)


def _spell_column(column: "pd.Series[Any]") -> Any:
    if column.dtype.kind in "biuf":
        numbers = pa.array(column.astype("Float64"))
        return numbers.cast(pa.string()).fill_null("").to_numpy(zero_copy_only=False)
    if isinstance(column.dtype, pd.PeriodDtype):
        column = column.dt.start_time
    return np.array([_spell(value) for value in column], dtype=object)


def _spell(value: Any) -> str:
    if isinstance(value, float) and np.isfinite(value):
        # Without a decimal mark, it reads the same beside numbers that were typed as text.
        sign, digits, exponent = Decimal(repr(value)).as_tuple()
        return f"{'-' * sign}{''.join(map(str, digits))}e{exponent}"
    if pd.isna(value) is True:
        return ""
    if isinstance(value, datetime.timedelta):
        minutes, seconds = divmod(round(value.total_seconds()), 60)
        return f"{minutes // 60}:{minutes % 60:02}:{seconds:02}"
    return str(value).strip()


def _cells(text: Any, first: int) -> Cells:
    rows, width = text.shape
    return Cells(text, first + np.arange(rows), np.full(rows, width))
