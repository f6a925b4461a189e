"""Parse a table's cells with pandas, and trace a bad one back to its line."""

import io
import re
import warnings
from collections.abc import Iterator, Sequence
from itertools import islice
from mmap import ACCESS_READ, mmap
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from pandas.api.types import infer_dtype

from ._errors import STRAY_QUOTE, ReadError
from ._layout import Layout
from ._text import MARKS, MISSING, PACKED, WHITESPACE, Row, is_number, open_file, split_rows

_IN_CACHE, _SHORT = 2**19, 8192
# Before 3.1, pandas' default can miss the nearest float; since then the keyword is deprecated.
_PANDAS = tuple(map(int, pd.__version__.split(".")[:2]))
_EXACT: dict[str, Any] = {"float_precision": "round_trip"} if _PANDAS < (3, 1) else {}


class Cells:
    """The data of a text table.

    The columns of `frame` are named by their headings, or else by their positions from 1.
    Rows that are wholly empty are gone, and so are empty columns without a heading. `numeric`
    names the columns that hold only numbers, True and False, and missing values. `text` stands
    in for the file's content, line for line. `index` names the columns of a stored index.
    """

    index: Sequence[str] = ()

    def __init__(self, path: Path, encoding: str | None, layout: Layout, text: str = "") -> None:
        self._path, self._encoding, self._text, self.layout = path, encoding, text, layout
        self.columns = column_names(layout.headings)
        frame = self._parse()
        if frame[max(set(frame.columns.tolist()) - layout.text, default=0)].hasnans:
            frame = frame[(frame.notna() & (frame != "")).any(axis=1)]
        if frame.empty:
            raise ReadError("the file holds no data")
        frame.columns = pd.Index(self.columns)
        if not all(layout.headings):
            starts_empty = frame.iloc[0].isna().to_numpy() & np.equal(layout.headings, "")
            empty = [c for c in frame.columns[starts_empty] if frame[c].isna().all()]
            frame = frame.drop(columns=empty) if empty else frame
        self.frame = frame
        # A gap among True and False leaves them as objects.
        kinds = dict(zip(frame.columns.tolist(), (t.kind for t in frame.dtypes), strict=True))
        unsure = kinds.keys() - {self.columns[position] for position in layout.text}
        self.numeric = {c for c in unsure if kinds[c] != "O" or infer_dtype(frame[c]) == "boolean"}

    def numbers(self, columns: Sequence[str], allow_missing: bool = False) -> NDArray[np.float64]:
        """Return columns as a C-ordered array, or raise a `ReadError` that names a bad cell."""
        if not self.numeric.issuperset(columns):
            raise self.bad_cell(columns, allow_missing)
        values = np.empty((len(self.frame), len(columns)))
        if len(values) < _SHORT:
            values[:] = self.frame[list(columns)].to_numpy(np.float64)
        else:
            arrays = [self.frame[column].to_numpy(np.float64) for column in columns]
            for start in range(0, len(values), step := max(1024, _IN_CACHE // 8 // len(columns))):
                rows = slice(start, start + step)
                np.stack([array[rows] for array in arrays], axis=1, out=values[rows])
        if np.isinf(values).any() if allow_missing else not np.isfinite(values).all():
            raise self.bad_cell(columns, allow_missing)
        return values

    def rearrange(self, values: NDArray[np.float64], headings: list[str]) -> None:
        """Replace the table by another arrangement of its numbers."""
        self.layout, self.columns = Layout(headings, 1), column_names(headings)
        self.frame, self.numeric = pd.DataFrame(values, columns=self.columns), set(self.columns)

    def bad_cell(self, columns: Sequence[str], allow_missing: bool = False) -> ReadError:
        """Describe the first cell in these columns that is not a finite number."""
        position, mark = {name: i for i, name in enumerate(self.columns)}, self.layout.decimal
        other_mark = "," if mark == "." else "."
        for row in self.rows():
            for column in columns:
                cell = row.cell(position[column])
                fault = f"{column!r} holds {cell[:40]!r}" if cell else f"{column!r} is empty"
                if cell in MISSING:
                    if not allow_missing:
                        remedy = "fill it in, or pass {} to leave such rows out"
                        return ReadError(fault, remedy, ("drop_missing", True), line=row.line)
                elif not is_number(cell) or "inf" in cell.lower():
                    fault += ", which is not " + ("finite" if is_number(cell) else "a plain number")
                    remedy = "correct it, or pass {} to leave the column out"
                    return ReadError(fault, remedy, ("ignore", column), line=row.line)
                elif other_mark in cell:
                    fault += f", but the decimal mark was taken to be {mark!r}"
                    return ReadError(fault, "pass {}", ("decimal", other_mark), line=row.line)
        unread = [repr(column) for column in columns if column not in self.numeric]
        return ReadError(f"{unread[0]} is not all numbers" if unread else "a number is too large")

    def fault_in(self, row: int, *fault: Any) -> ReadError:
        """Return the error for a cause and its remedy in a row of `frame`."""
        return ReadError(*fault, line=next(islice(self.rows(), row, None)).line)

    def rows(self) -> Iterator[Row]:
        """Split the data again, slowly and with line numbers, to find a fault."""
        lines = (line for block in self._blocks() for line in io.StringIO(block))
        return split_rows(lines, self.layout.separator, self.layout.first_line)

    def _blocks(self) -> Iterator[str]:
        """Yield the text from the first row on, with comments blanked to keep line numbers."""
        # pandas' own `comment` would also cut a name such as "sample#2" short.
        number, text, is_comment = self.layout.first_line, self._text, self.layout.is_comment
        with io.StringIO(text) if text else open_file(self._path, "rt", self._encoding) as file:
            list(islice(file, number - 1))
            while block := file.read(_IN_CACHE) + file.readline():
                if any(mark in block for mark in MARKS):
                    lines = enumerate(block.split("\n"), number)
                    block = "\n".join(["" if is_comment(line, n) else line for n, line in lines])
                number += block.count("\n")
                yield block

    def _parse(self) -> pd.DataFrame:
        layout, width = self.layout, len(self.columns)
        # Only when given a path does pandas read with several threads.
        mapped = self._mapped()
        content, start = mapped or (b"".join(map(str.encode, self._blocks())), 0)
        quoted = content.find(b'"', start) >= 0
        scan = quoted or layout.separator != WHITESPACE
        n_lines, spare = _line_ends(content, start, layout.separator) if scan else (0, 0)
        # In a column of text, "NA" is a word. Giving each column its own missing values is slow
        # for a wide table, so there a prefix, which is slow for a narrow one, hides the text.
        columns, hidden = range(width + spare), layout.text if width > 32 else set()
        own: Any = {c: () if c in layout.text else MISSING for c in columns if layout.text - hidden}
        try:
            with warnings.catch_warnings(action="ignore", category=pd.errors.DtypeWarning):
                # pandas only warns when it cuts a long first row short.
                warnings.simplefilter("error", pd.errors.ParserWarning)
                frame: pd.DataFrame = pd.read_csv(
                    self._path if mapped else io.BytesIO(content),
                    sep=r"\s+" if layout.separator == WHITESPACE else layout.separator,
                    decimal=layout.decimal,
                    skiprows=layout.first_line - 1 if mapped else 0,
                    names=list(columns),
                    index_col=False,
                    dtype=dict.fromkeys(layout.text - hidden, object) or None,
                    converters=dict.fromkeys(hidden, "_".__add__),
                    na_values=own or MISSING,
                    keep_default_na=False,
                    # Saving memory, pandas pays for each column again every few wide rows.
                    low_memory=width <= 4000 or len(content) > 100e6,
                    skipinitialspace=layout.padded,
                    compression=None,
                    **_EXACT,
                )
        except pd.errors.ParserError, pd.errors.ParserWarning:
            raise ReadError(*STRAY_QUOTE, line=self._check_rows()) from None
        if (quoted and len(frame) < n_lines) or (spare and frame.iloc[:, width:].count().any()):
            self._check_rows()
        for column in hidden:
            frame[column] = frame[column].str[1:].astype(object)
        frame = frame.iloc[:, :width] if spare else frame
        # Copying joins the columns of a short table, which pandas would visit one by one.
        return frame.copy() if len(frame) < _SHORT else frame

    def _mapped(self) -> tuple[Any, int] | None:
        """Return the file's bytes and where its rows start, if pandas can take it as it is."""
        if self._text or self._encoding or self._path.suffix.lower() in PACKED:
            return None
        with self._path.open("rb") as file:
            content = mmap(file.fileno(), 0, access=ACCESS_READ)
        above = [content.readline() for _ in range(self.layout.first_line - 1)]
        start = content.tell()
        # A quote that does not enclose a whole cell can make pandas skip two lines as one.
        whole = re.compile(rb'(?:^|%b)"[^"]*"' % re.escape(self.layout.separator.encode()))
        odd = any(b'"' in whole.sub(b"", line) for line in above)
        odd |= any(b"\r" in line[:-2] for line in [*above, content.readline()])
        marked = any(content.find(mark.encode(), start) >= 0 for mark in MARKS)
        return None if odd or marked else (content, start)

    def _check_rows(self) -> int:
        """Refuse a stray quote or a row that is too long, or else return the last row's line."""
        line, width = self.layout.first_line, len(self.columns)
        for line, cells in self.rows():
            if len(cells) > width:
                cause = f"the row has {len(cells)} cells, but the table has {width} columns"
                raise ReadError(cause, line=line)
        return line


def _line_ends(content: Any, start: int, separator: str) -> tuple[int, int]:
    """Count the lines that are not blank, and the most empty cells at the end of one."""
    data = np.frombuffer(content, np.uint8, offset=start)
    mark, n_lines, most = separator.encode()[-1], 1 - (content[-1:] == b"\n"), 0
    filler = np.bincount([mark, *b' "\r'], minlength=256) > 0
    for first in range(0, len(data), _IN_CACHE):
        part = data[first : first + _IN_CACHE + 1]
        # Nearly every line ends in a digit, and needs no closer look.
        breaks = part[1:] == ord("\n")
        ends = np.flatnonzero(breaks & (part[:-1] - ord("0") > 9)) + first
        n_lines += int(np.count_nonzero(breaks) - np.count_nonzero(data[ends] == ord("\n")))
        ends, counts = np.append(ends, len(data) - 1), np.zeros(len(ends) + 1, int)
        while (open_ended := filler[data[ends]] & (ends > 0)).any():
            ends, counts = ends[open_ended], counts[open_ended]
            counts += data[ends] == mark
            ends, most = ends - 1, max(most, int(counts.max()))
    return n_lines, most * (separator != WHITESPACE)


def column_names(headings: list[str]) -> list[str]:
    """Return a distinct name for each column."""
    names: dict[str, None] = {}
    for position, heading in enumerate(headings, 1):
        repeated = f"{heading} (column {position})" if heading in names else heading
        names[repeated or f"column {position}"] = None
    return list(names)
