"""Parse a table's cells with pandas, and trace a bad one back to its line."""

from __future__ import annotations

import io
import re
import warnings
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import islice
from mmap import ACCESS_READ, mmap
from pathlib import Path
from typing import Any, TextIO

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ._layout import Layout
from ._text import MISSING, WHITESPACE, Row, is_number, open_text, split_rows

_CELLS_IN_CACHE = 2**19


class Cells:
    """The data of a text table.

    The columns of `frame` are named by their headings, or else by their positions from 1.
    Rows that are wholly empty are gone, and so are empty columns without a heading. `numeric`
    names the columns that hold only numbers and missing values.
    """

    def __init__(self, path: Path, encoding: str | None, layout: Layout) -> None:
        self._path, self._encoding, self.layout = path, encoding, layout
        self.columns = _column_names(layout.headings)
        frame = self._parse()
        if len(frame) < 8192:
            # Copying joins the columns of a short table, which pandas would visit one by one.
            frame = frame.copy()
        if frame.shape[1] > len(self.columns):
            if frame.iloc[:, len(self.columns) :].notna().any(axis=None):
                raise self._too_many_cells()
            frame = frame.iloc[:, : len(self.columns)]
        last_numbers = max(set(range(len(self.columns))) - layout.text, default=0)
        if frame[last_numbers].hasnans:
            frame = frame[(frame.notna() & (frame != "")).any(axis=1)]
        if frame.empty:
            raise ValueError("the file holds no data")
        frame.columns = pd.Index(self.columns)
        if not all(layout.headings):
            starts_empty = frame.iloc[0].isna().to_numpy() & np.equal(layout.headings, "")
            empty = [c for c in frame.columns[starts_empty] if frame[c].isna().all()]
            frame = frame.drop(columns=empty) if empty else frame
        self.frame = frame
        dtypes = zip(frame.columns.tolist(), frame.dtypes, strict=True)
        self.numeric = {column for column, dtype in dtypes if dtype.kind in "fiu"}

    def numbers(self, columns: Sequence[str], allow_missing: bool = False) -> NDArray[np.float64]:
        """Return columns as a C-ordered array, or raise a ValueError that names a bad cell."""
        if not self.numeric.issuperset(columns):
            raise self.bad_cell(columns, allow_missing)
        positions = self.frame.columns.get_indexer(pd.Index(columns))
        values = np.empty((len(self.frame), len(columns)))
        step = max(1024, _CELLS_IN_CACHE // len(columns))
        for start in range(0, len(values), step):
            block = values[start : start + step]
            block[:] = self.frame.iloc[start : start + step].iloc[:, positions].to_numpy(np.float64)
            if np.isinf(block).any() if allow_missing else not np.isfinite(block).all():
                raise self.bad_cell(columns, allow_missing)
        return values

    def rearrange(self, values: NDArray[np.float64], headings: list[str]) -> None:
        """Replace the table by another arrangement of its numbers."""
        self.layout, self.columns = Layout(headings), _column_names(headings)
        self.frame, self.numeric = pd.DataFrame(values, columns=self.columns), set(self.columns)

    def bad_cell(self, columns: Sequence[str], allow_missing: bool = False) -> ValueError:
        """Describe the first cell in these columns that is not a finite number."""
        position = {name: i for i, name in enumerate(self.columns)}
        other_mark = "," if self.layout.decimal == "." else "."
        for row in self._rows():
            for column in columns:
                cell = row.cell(position[column])
                if cell in MISSING:
                    if allow_missing:
                        continue
                    fault = f"holds {cell!r}" if cell else "is empty"
                    fault += "; fill it in, or pass drop_missing=True to leave such rows out"
                elif not is_number(cell):
                    fault = f"holds {cell[:40]!r}, which is not a plain number; correct it, "
                    fault += f"or pass ignore={column!r} to leave the column out"
                elif other_mark in cell:
                    fault = f"holds {cell!r}, but the decimal mark was taken to be "
                    fault += f"{self.layout.decimal!r}; correct it, or pass decimal={other_mark!r}"
                elif not np.isfinite(float(cell.replace(",", "."))):
                    fault = f"holds {cell!r}, which is not finite"
                else:
                    continue
                return ValueError(f"line {row.line}: {column!r} {fault}")
        return ValueError(f"column {columns[0]!r} holds names, not numbers")

    def _parse(self) -> pd.DataFrame:
        layout, refusals = self.layout, (pd.errors.ParserError, pd.errors.ParserWarning)
        # Only when given a path does pandas read with several threads.
        if self._seems_plain():
            with suppress(*refusals):
                frame = self._read_csv(
                    self._path, layout.trailing_separators, layout.first_line - 1
                )
                # A comment further down would have turned the first column into text.
                if 0 in layout.text or frame[0].dtype.kind in "fiu":
                    return frame
        # Columns to spare take separators at the ends of lines, but they cost time.
        for spare in (layout.trailing_separators, layout.trailing_separators + 8):
            with suppress(*refusals), self._open() as file:
                return self._read_csv(file, spare, 0)
        raise self._too_many_cells()

    def _read_csv(self, source: Any, spare: int, skipped: int) -> pd.DataFrame:
        layout, positions = self.layout, range(len(self.columns) + spare)
        # In a column of text, "NA" is a word. Giving each column its own missing values is slow
        # for a wide table, so there a prefix, which is slow for a narrow one, hides the text.
        hidden = layout.text if len(positions) > 32 * len(layout.text) else frozenset()
        cells: dict[str, Any] = {
            "converters": dict.fromkeys(hidden, "_".__add__),
            "na_values": MISSING,
        }
        if layout.text and not hidden:
            missing = {c: () if c in layout.text else MISSING for c in positions}
            cells = {"dtype": dict.fromkeys(layout.text, object), "na_values": missing}
        # To save memory pandas takes a few wide rows at a time, and pays for each column each time.
        at_once = len(positions) > 4000 and self._path.stat().st_size < 100e6
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", pd.errors.DtypeWarning)
            # pandas only warns when it cuts a long first row short.
            warnings.simplefilter("error", pd.errors.ParserWarning)
            frame: pd.DataFrame = pd.read_csv(
                source,
                sep=r"\s+" if layout.separator == WHITESPACE else layout.separator,
                decimal=layout.decimal,
                skiprows=skipped,
                header=None,
                names=list(positions),
                index_col=False,
                keep_default_na=False,
                low_memory=not at_once,
                skipinitialspace=layout.padded,
                compression=None,
                **cells,
            )
        for column in hidden:
            frame[column] = frame[column].str[1:].astype(object)
        return frame

    def _seems_plain(self) -> bool:
        """Tell whether pandas can skip to the data by counting lines, and sees no comment."""
        if self._encoding is not None or self._path.suffix.lower() == ".gz":
            return False
        with self._path.open("rb") as file, mmap(file.fileno(), 0, access=ACCESS_READ) as content:
            above = [content.readline() for _ in range(self.layout.first_line - 1)]
            # A quote that does not enclose a whole cell can make pandas skip two lines as one.
            separator = re.escape(self.layout.separator.encode())
            quoted = re.compile(rb'(?:^|%b)"[^"]*"' % separator)
            if any(b'"' in quoted.sub(b"", line) or b"\r" in line[:-2] for line in above):
                return False
            if 0 in self.layout.text:
                return content.find(b"#") < 0
            return re.search(rb"[#@&]", content.read(4096)) is None

    def _open(self) -> Any:
        return _DataLines(open_text(self._path, self._encoding), self.layout)

    def _rows(self) -> Iterator[Row]:
        with self._open() as file:
            yield from split_rows(file, self.layout.separator, self.layout.first_line)

    def _too_many_cells(self) -> ValueError:
        line = self.layout.first_line
        for line, cells in self._rows():
            if len(cells) > len(self.columns):
                return ValueError(
                    f"line {line} has {len(cells)} cells, but the table has "
                    f"{len(self.columns)} columns"
                )
        return ValueError(f"line {line} has a quote that is never closed, or stray separators")


class _DataLines(io.TextIOBase):
    """A file from its first line of data on, with comments blanked so that line numbers hold.

    pandas' own `comment` would also cut a name such as "sample#2" short.
    """

    def __init__(self, file: TextIO, layout: Layout) -> None:
        self._file, self._comment = file, layout.comment
        list(islice(file, layout.first_line - 1))

    def read(self, size: int | None = -1, /) -> str:
        text = self._file.read(-1 if size is None else size) + self._file.readline()
        return self._comment.sub("", text) if any(mark in text for mark in "#@&") else text

    def __next__(self) -> str:  # type: ignore[override]
        return self._comment.sub("", next(self._file))

    def close(self) -> None:
        self._file.close()


def _column_names(headings: list[str]) -> list[str]:
    names: dict[str, None] = {}
    for position, heading in enumerate(headings, 1):
        repeated = f"{heading} (column {position})" if heading in names else heading
        names[repeated or f"column {position}"] = None
    return list(names)
