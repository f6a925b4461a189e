"""Lines and cells of a text file."""

from __future__ import annotations

import csv
import gzip
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple, TextIO

WHITESPACE = " "
MISSING = ("", "NA", "N/A", "n/a", "#N/A", "NaN", "nan", "-nan", "NULL", "null", "None", "?", "-")

# A spreadsheet's #N/A or #DIV/0! at the start of a line is a bad cell, not a comment.
COMMENT = re.compile(r"^[ \t]*(?:#(?!N/A|[A-Z/0]+[!?])|[@&]).*", re.MULTILINE)
# Where lines start with names, "#12" and "@home" are names.
COMMENT_AMONG_NAMES = re.compile(r"^[ \t]*#+(?:[ !].*)?$", re.MULTILINE)

DATA_LINE = re.compile(r"^[ \t]*[^#@&\s].*", re.MULTILINE)

_NUMBER = re.compile(r"[-+]?((\d+[.,]\d+|\d+\.?|\.\d+)(e[-+]?\d+)?|inf(inity)?)", re.I | re.A)


class Row(NamedTuple):
    """The cells of one record, without the empty ones at its end."""

    line: int
    cells: list[str]

    def cell(self, column: int) -> str:
        """Return a cell, which is empty beyond the row's end."""
        return self.cells[column] if column < len(self.cells) else ""


def open_text(path: Path, encoding: str | None) -> TextIO:
    """Open a text file, unpacking it if its name ends in .gz."""
    if path.suffix.lower() == ".gz":
        return gzip.open(path, "rt", encoding=encoding or "utf-8-sig")
    return path.open(encoding=encoding or "utf-8-sig")


def read_text(path: Path, encoding: str | None) -> str:
    """Return the whole of a text file."""
    with open_text(path, encoding) as file:
        return file.read()


def through_last_comment(text: str) -> str:
    """Return a text up to the end of its last line with a comment's mark, often just its top."""
    last = max(map(text.rfind, "#@&"))
    return "" if last < 0 else text[: text.find("\n", last) + 1 or None]


def line_below(comments: str) -> int:
    """Return the number of the line that follows these, or 1 if there is data among them."""
    return 1 if DATA_LINE.search(comments) else comments.count("\n") + 1


def split_rows(lines: Iterable[str], separator: str, first_line: int = 1) -> Iterator[Row]:
    """Split lines into cells as pandas will, passing over the blank ones."""
    if separator == WHITESPACE:
        lines = (line.replace("\t", " ") for line in lines)
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    lines_read = 0
    for record in reader:
        cells = list(map(str.strip, record))
        while cells and not cells[-1]:
            cells.pop()
        if cells:
            yield Row(first_line + lines_read, cells)
        lines_read = reader.line_num


def is_number(cell: str) -> bool:
    """Tell whether a cell is a number, with either decimal mark."""
    return _NUMBER.fullmatch(cell) is not None


def is_word(cell: str) -> bool:
    """Tell whether a cell is neither a number nor a sign of a missing one."""
    return cell not in MISSING and not is_number(cell)
