"""Text: from bytes to cells, a chunk at a time."""

import csv
import io
import itertools
import re
from collections.abc import Callable, Iterable, Iterator, Sequence

import numpy as np
import pandas as pd
import pyarrow.compute as pc

from cogra.tables.cells import Cells, Ints, Texts, to_arrow
from cogra.tables.decoding import Decoder
from cogra.tables.header import HEAD_ROWS, Kind, classify
from cogra.tables.json_lines import JsonLines, is_json, is_whole_object
from cogra.tables.options import MAX_COLUMNS, Options, TableError

_LONGEST_ROW = 2**22
_FEW_FIELDS, _MOST_FIELDS = 32, 10 * MAX_COLUMNS
SPACES = " "
"""The separator that stands for any run of white space."""
_ONE_COLUMN = "\x1f"
_OPEN_QUOTE = "a quotation mark opens a field that swallows the next rows; close or remove it"
_strip = np.frompyfunc(str.strip, 1, 1)


class Text:
    """The cells of a stream of bytes, which is delimited text or JSON Lines.

    With `growing`, a last line that may be half-written is kept back in `unfinished`. With
    `on_fault` the input is live: it is passed on as soon as it has a row of data, and a line that
    cannot be split is left out. Its JSON may lack the `expected` keys at first.
    """

    def __init__(
        self,
        blocks: Iterable[bytes],
        options: Options,
        *,
        growing: bool,
        on_fault: Callable[[TableError], object] | None = None,
        expected: Sequence[str] = (),
    ) -> None:
        self._options, self._live, self._growing = options, on_fault is not None, growing
        self._on_fault, self._expected = on_fault or _raise, expected
        self._count = 0
        self.separator, self.is_json = _chosen_separator(options.separator), False
        self.decoder = Decoder(blocks, options.encoding, live=self._live, growing=growing)
        self.unfinished: tuple[str, int] | None = None

    def __iter__(self) -> Iterator[Cells]:
        batches = self._lines()
        head: list[str] = []
        for batch in batches:
            head += batch
            self.is_json = is_json(head)
            if self.is_json or len(head) >= HEAD_ROWS or (self._live and self._ends_in_data(head)):
                break
        split = self._split_json if self.is_json else self._split_delimited
        yield from split(head, batches)

    def _split_json(self, head: list[str], batches: Iterator[list[str]]) -> Iterator[Cells]:
        objects, first = JsonLines(self._expected, self._on_fault), 1
        for batch in itertools.chain([head], batches):
            yield from objects.split(batch, first)
            first += len(batch)

    def _split_delimited(self, head: list[str], batches: Iterator[list[str]]) -> Iterator[Cells]:
        if head and (declared := re.fullmatch(r'"?sep=(.)"?', head[0], re.I)):
            self.separator, head[0] = self.separator or declared[1], ""
        self.separator = self.separator or _find_separator(head[:HEAD_ROWS])
        pending: list[str] = []
        first = 1
        for batch in itertools.chain([head], batches):
            pending += batch
            if self._live:
                self._drop_cut_quotes(pending, first, head[-1] if head else "")
            if pending and (cells := self.split(pending, first)) is not None:
                yield cells
                first, pending = first + len(pending), []
            elif sum(map(len, pending)) > _LONGEST_ROW:
                break
        if pending:
            odd = next((i for i, line in enumerate(pending) if line.count('"') % 2), 0)
            raise TableError(_OPEN_QUOTE, first + odd)

    def split(self, lines: list[str], first: int) -> Cells | None:
        """Split lines, which start at line `first`. Return None if they end inside quotes."""
        separator = self.separator or _ONE_COLUMN
        if separator == SPACES:
            lines = [" ".join(line.split()) for line in lines]
        fields = _count_fields(lines, separator)
        text, width = "\n".join(lines) + "\n", int(fields.max())
        if separator + "\n" in text:
            lines = [line.rstrip(separator) for line in lines]
            text, width = "\n".join(lines) + "\n", int(_count_fields(lines, separator).max())
        if width > _FEW_FIELDS and '"' in text:  # every row is given room for the widest
            width = int(_count_fields(_unquoted(text, separator).split("\n"), separator).max())
        while True:
            if width > _MOST_FIELDS:
                raise TableError(f"it has {width:,} columns, and the limit is {MAX_COLUMNS:,}")
            try:
                frame = pd.read_csv(
                    io.StringIO(separator * (width - 1) + '""\n' + text),
                    sep=separator,
                    names=range(width),
                    dtype=object,
                    na_filter=False,
                    skip_blank_lines=False,
                    skipinitialspace=True,
                    low_memory=False,
                )
                break
            except pd.errors.ParserError as error:
                # A row that runs over several lines can be wider than any of them.
                if not (wider := re.search(r"saw (\d+)", str(error))):
                    return None
                width = int(wider[1])
        cells = frame.to_numpy()[1:]
        starts = np.arange(len(cells))
        if '"' in text:  # separators and line ends in quotes part nothing
            breaks, quoted = (_count_in_rows(cells, mark) for mark in ("\n", separator))
            starts += np.cumsum(breaks) - breaks
            for start in starts[breaks > 0]:
                if _are_alike(lines[start], lines[start + 1], separator):
                    raise TableError(_OPEN_QUOTE, first + int(start))
            fields = np.add.reduceat(fields, starts) - breaks - quoted
        return Cells(_strip(cells), first + starts, fields)

    def _drop_cut_quotes(self, lines: list[str], first: int, row: str) -> None:
        """Empty each line that ends within quotes, if the next is as whole as `row`."""
        separator = self.separator or _ONE_COLUMN
        for number, (line, after) in enumerate(itertools.pairwise(lines)):
            if (
                line.count('"') % 2
                and not after.count('"') % 2
                and _are_alike(row, after, separator)
            ):
                self._on_fault(TableError("it ends within quotation marks", first + number))
                lines[number] = ""

    def _lines(self) -> Iterator[list[str]]:
        rest, recent = "", [""]
        for decoded in self.decoder:
            text = rest + decoded
            # The parser would silently end a cell at a NUL.
            *lines, rest = text.replace("\ufeff", "").replace("\0", "\ufffd").split("\n")
            self._count += len(lines)
            if len(rest) > _LONGEST_ROW:
                raise TableError("it is millions of characters long", self._count + 1)
            recent = (recent + lines[-20:])[-20:]
            yield lines
        if self._growing and rest.strip() and not self._ends_like(rest, recent[2:]):
            self.unfinished = rest, self._count + 1
        elif rest:
            yield [rest]

    def _ends_like(self, line: str, others: list[str]) -> bool:
        """Whether every line ends in a way that a cut would show, and this one does too."""
        if is_whole_object(line):
            return True
        separator = self.separator or _find_separator(others)

        def ending(line: str) -> tuple[int, str] | None:
            fields = line.split(separator)
            end = re.search(r'[.,]\d+$|(?<=[^"])"$', fields[-1])
            return (len(fields), re.sub(r"\d", "0", end[0])) if end else None

        endings = {ending(other) for other in [line, *others]}
        return not self.is_json and len(others) >= 5 and len(endings) == 1 and None not in endings

    def _ends_in_data(self, lines: list[str]) -> bool:
        separator = self.separator or _find_separator(lines)
        rows = _tokenize([line for line in lines if line.strip()], separator)
        if not rows:
            return False
        kinds = classify(np.array(rows[-1], dtype=object), self._options.missing)
        under_header = len(rows) > 1 and len(rows[-2]) == len(rows[-1])
        return Kind.NUMBER in kinds and (under_header or Kind.TEXT not in kinds)


def _raise(error: TableError) -> None:
    raise error


def _count_fields(lines: list[str], separator: str) -> Ints:
    return np.fromiter(map(str.count, lines, itertools.repeat(separator)), np.int64) + 1


def _unquoted(text: str, separator: str) -> str:
    """With its quoted fields emptied, of which the last may still be open."""
    return re.sub(rf'(?<![^\n{re.escape(separator)}]) *(?:"[^"]*"?)+', "", text)


def _count_in_rows(cells: Texts, mark: str) -> Ints:
    counts = np.array(pc.count_substring(to_arrow(cells), mark), dtype=np.int64)
    return np.asarray(counts.reshape(cells.shape).sum(axis=1))


def _are_alike(line: str, other: str, separator: str) -> bool:
    """Whether both lines start with a number or stamp of one shape, and have as many fields."""
    shapes = {
        (re.sub(r"\d+", "0", text.partition(separator)[0]), text.count(separator))
        for text in (line, other)
    }
    return len(shapes) == 1 and "0" in shapes.pop()[0]


def _chosen_separator(chosen: str | None) -> str | None:
    separator = {"tab": "\t", "\\t": "\t", "space": SPACES}.get(chosen or "", chosen)
    if separator is not None and not re.fullmatch(r"[\t !#-~]", separator):
        raise TableError(f"--separator takes one character, 'tab' or 'space', not {chosen!r}")
    return separator


def _tokenize(lines: list[str], separator: str) -> list[list[str]]:
    if separator == SPACES:
        lines = [" ".join(line.split()) for line in lines]
    rows = (
        next(csv.reader([line[:100_000]], delimiter=separator, skipinitialspace=True), [])
        for line in lines
    )
    return [[cell.strip() for cell in row] for row in rows]


def _find_separator(lines: list[str]) -> str:
    """The separator that splits most lines, and leaves the least that is no number or date."""
    lines = [line for line in lines if line.strip()]
    body = [line for line in lines if re.search(r"\d", line)] or lines
    body = body[len(body) // 2 :][-20:]

    def letters_left(separator: str) -> int:
        cells = np.array([c for row in _tokenize(body, separator) for c in row], dtype=object)
        return sum(sum(map(str.isalnum, c)) for c in cells[classify(cells, ()) == Kind.TEXT])

    def splits(separator: str) -> bool:
        return 2 * sum(len(row) > 1 for row in _tokenize(body, separator)) > len(body)

    def is_one_name_over_numbers() -> bool:  # such as 1,5
        words = [line for line in lines if re.search(r"[^\W\d_eE]", line)]
        if not words or any("," in line for line in words):
            return False
        whole = classify(np.array([line.strip() for line in body], dtype=object), ())
        return bool((whole <= Kind.NUMBER).all())

    candidates = [separator for separator in "\t;|," if splits(separator)]
    if "," in candidates and is_one_name_over_numbers():
        candidates.remove(",")
    if candidates:
        return min(candidates, key=letters_left) if len(candidates) > 1 else candidates[0]
    if splits(SPACES) and letters_left(SPACES) < letters_left(_ONE_COLUMN):
        return SPACES
    return _ONE_COLUMN
