"""Open a file as cells, whichever kind it is."""

import dataclasses
import datetime
import gzip
import io
import itertools
import zlib
from collections.abc import Callable, Iterable, Iterator
from decimal import Decimal
from typing import Any, BinaryIO

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from cogra.tables import workbooks
from cogra.tables.cells import Cells, Spool, matches, to_arrow
from cogra.tables.options import Options, TableError
from cogra.tables.text import Text

BLOCK_BYTES = 2**20
_CELLS_IN_A_CHUNK = 2**17


class Source:
    """A file's `cells`. `text` is set for delimited text, and `parquet` for Parquet.

    With `growing`, a last line that may be half-written is left for later.
    """

    def __init__(
        self,
        file: BinaryIO,
        options: Options,
        growing: bool = False,
        on_read: Callable[[int], object] = lambda size: None,
    ) -> None:
        self.text: Text | None = None
        self.parquet = False
        self.sheet: str | None = None
        chunks: Iterable[Cells]
        blocks = _blocks(file, on_read)
        start = next(blocks, b"")
        blocks = itertools.chain([start], blocks)
        if start.startswith(b"PAR1"):
            self.parquet, chunks = True, _parquet(b"".join(blocks))
        elif start.startswith(workbooks.SIGNATURES):
            values, self.sheet = workbooks.read_sheet(b"".join(blocks), options.sheet)
            chunks = [_cells(np.frompyfunc(_spell, 1, 1)(values), 1)]
        else:
            if start.startswith(b"\x1f\x8b"):
                blocks, growing = _unzipped(blocks), False
            chunks = self.text = Text(blocks, options, growing=growing)
        self.cells: Spool[Cells] = Spool()
        self.width = 0
        for chunk in chunks:
            self.cells.append(chunk)
            self.width = max(self.width, chunk.text.shape[1])

    def completed(self, options: Options) -> Options:
        """`options`, with what this kind of file leaves no doubt about."""
        if self.text and self.text.is_json:
            return dataclasses.replace(options, decimal=options.decimal or ".")
        return dataclasses.replace(options, header=1, decimal=".") if self.parquet else options

    def as_typed(self, cells: Cells, columns: list[int]) -> Cells:
        """For columns of labels, in which a workbook's 1.5 must not be 15e-1."""
        if not (self.text or self.parquet):
            labels = cells.text[:, columns]
            spelled = matches(to_arrow(labels), r"-?\d+e-\d+").reshape(labels.shape)
            labels[spelled] = [repr(float(label)) for label in labels[spelled]]
            cells.text[:, columns] = labels
        return cells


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
    line = 2
    for frame in _parquet_frames(content):
        if any(frame.index.names) or not pd.api.types.is_integer_dtype(frame.index):
            names = [name or "time" for name in frame.index.names]
            frame = frame.reset_index(names=names, allow_duplicates=True)
        if line == 2:
            yield _cells(np.array([[str(name).strip() for name in frame]], dtype=object), 1)
        if frame.size:
            yield _cells(np.column_stack([_spell_column(c) for _, c in frame.items()]), line)
        line += len(frame)


def _parquet_frames(content: bytes) -> Iterator[pd.DataFrame]:
    try:
        file = pq.ParquetFile(pa.BufferReader(content))
        schema, start = file.schema_arrow, 0
        # pandas stores an index that counts as its ends alone, which fit no single batch.
        indexes = (schema.pandas_metadata or {}).get("index_columns", [])
        counts = [index for index in indexes if isinstance(index, dict)]
        if not file.metadata.num_rows:
            yield schema.empty_table().to_pandas()
        for batch in file.iter_batches(_CELLS_IN_A_CHUNK // (len(schema) + 1) + 1):
            frame = pa.Table.from_batches([batch], schema).to_pandas(integer_object_nulls=True)
            for count in counts:
                rows = np.arange(start, start + len(frame))
                frame.index = pd.Index(count["start"] + count["step"] * rows, name=count["name"])
            start += len(frame)
            yield frame
    except (pa.ArrowException, OSError, ValueError) as error:
        raise TableError(f"the Parquet file is cut off or damaged ({error})") from error


def _spell_column(column: "pd.Series[Any]") -> Any:
    if column.dtype.kind in "biuf":
        numbers = pa.array(column if column.dtype.kind in "iu" else column.astype("Float64"))
        return numbers.cast(pa.string()).fill_null("").to_numpy(zero_copy_only=False)
    if isinstance(column.dtype, pd.PeriodDtype):
        column = column.dt.start_time
    if column.dtype == object:  # it may hold lists, which have no hash
        return np.array([_spell(value) for value in column], dtype=object)
    codes, values = pd.factorize(column, use_na_sentinel=False)
    return np.array([_spell(value) for value in values], dtype=object)[codes]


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
