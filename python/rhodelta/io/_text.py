"""Lines and cells of a text file."""

import bz2
import csv
import gzip
import re
from collections.abc import Iterable, Iterator
from itertools import islice, tee
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple

from ._errors import STRAY_QUOTE, ReadError

File = str | PathLike[str]
WHITESPACE = " "
MARKS = "#@&"  # What a comment can start with.
MISSING: tuple[str, ...] = ("", "NA", "N/A", "n/a", "#N/A", "NaN", "nan", "-nan", "NULL", "null")
MISSING += ("None", "?", "-", "n.d.", "N.D.", "ND", "n.a.")
PACKED: dict[str, Any] = {".gz": gzip.open, ".bz2": bz2.open}

_NUMBER = re.compile(
    r"[-+]?((\d+[.,]\d+|\d+\.?|\.\d+)(e[-+]?\d+)?|inf(inity)?)|true|false", re.I | re.A
)


class Row(NamedTuple):
    """The cells of one record, without the empty ones at its end."""

    line: int
    cells: list[str]

    def cell(self, column: int) -> str:
        """Return a cell, which is empty beyond the row's end."""
        return self.cells[column] if column < len(self.cells) else ""


def open_file(path: Path, mode: str, encoding: str | None = None) -> Any:
    """Open a file as "rt" or "rb", unpacking it if its name says so."""
    encoding = (encoding or "utf-8-sig") if mode == "rt" else None
    return PACKED.get(path.suffix.lower(), open)(path, mode, encoding=encoding)


def read_text(path: Path, encoding: str | None) -> str:
    """Return the whole of a text file."""
    with open_file(path, "rt", encoding) as file:
        return str(file.read())


def read_commented(path: Path, encoding: str | None) -> tuple[str, str, Row]:
    """Return a program's output, its part through the last comment, and its first data line."""
    text = read_text(path, encoding)
    first = re.search(rf"^[ \t]*[^{MARKS}\s].*", text, re.MULTILINE)
    if first is None:
        raise ReadError("the file holds no data")
    top = text[: text.find("\n", max(0, *map(text.rfind, MARKS))) + 1 or None]
    return text, top, Row(text.count("\n", 0, first.start()) + 1, first[0].split())


def split_rows(lines: Iterable[str], separator: str, first_line: int = 1) -> Iterator[Row]:
    """Split lines into cells as pandas will, passing over the blank ones.

    A quoted cell may hold line breaks, but not other rows: there the quote is a stray one.
    """
    lines, copies = tee(lines)
    reader, done = _reader(lines, separator), 0
    try:
        for record in reader:
            spanned = list(islice(copies, reader.line_num - done))
            if len(spanned) > 1 and _are_rows(spanned, separator, len(record)):
                raise ReadError(*STRAY_QUOTE, line=first_line + done)
            if cells := _trimmed(record):
                yield Row(first_line + done, cells)
            done = reader.line_num
    except csv.Error:  # The cell outgrew the module's limit.
        raise ReadError(*STRAY_QUOTE, line=first_line + done) from None


def _are_rows(lines: list[str], separator: str, width: int) -> bool:
    """Tell whether two of these lines are full rows with a number in the same column."""
    rows = (
        cells for line in lines if len(cells := line.split(separator.strip(" ") or None)) >= width
    )
    places = [i for cells in rows for i, cell in enumerate(cells) if is_number(cell.strip())]
    return len(set(places)) < len(places)


def split_line(line: str, separator: str) -> Row:
    """Split one line on its own."""
    return Row(1, _trimmed(next(_reader([line], separator), [])))


def _reader(lines: Iterable[str], separator: str) -> Any:
    spaced = (line.replace("\t", " ") for line in lines) if separator == WHITESPACE else lines
    return csv.reader(spaced, delimiter=separator, skipinitialspace=True)


def _trimmed(record: list[str]) -> list[str]:
    cells = list(map(str.strip, record))
    while cells and not cells[-1]:
        cells.pop()
    return cells


def is_number(cell: str) -> bool:
    """Tell whether a cell is a number, with either decimal mark, or True or False."""
    return _NUMBER.fullmatch(cell) is not None


def is_word(cell: str) -> bool:
    """Tell whether a cell is neither a number nor a sign of a missing one."""
    return cell not in MISSING and not is_number(cell)
