"""Work out a text table's separator, decimal mark and header from its first lines."""

from __future__ import annotations

import csv
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import islice, pairwise, zip_longest
from statistics import median, multimode

from ._options import Options
from ._roles import NAME_HEADING, TIME_HEADING
from ._text import (
    COMMENT,
    COMMENT_AMONG_NAMES,
    WHITESPACE,
    Row,
    is_number,
    is_word,
    split_rows,
)

SEPARATORS = {"\t": "tab", ";": "semicolon", ",": "comma", "|": "bar", WHITESPACE: "space"}
_THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2},\d{3}")
_UNIT = re.compile(r"[(\[].*[)\]]|-?|[npµumck]?[smgK%Å]|deg|rad|°C?")
_YEAR = re.compile(r"(19|20)\d\d")
_PLAIN_INTEGER = re.compile(r"0|[1-9]\d{0,14}")


@dataclass(frozen=True)
class Layout:
    """Where a table's data lies and how it is written.

    `headings` has one entry per column, empty where the file gives none. `text` holds the
    positions of the columns that must not be read as numbers.
    """

    headings: list[str]
    first_line: int = 1
    separator: str = WHITESPACE
    decimal: str = "."
    text: frozenset[int] = frozenset()
    notes: tuple[str, ...] = ()
    trailing_separators: int = 0
    padded: bool = False

    @property
    def comment(self) -> re.Pattern[str]:
        """The lines among the data to pass over."""
        return COMMENT_AMONG_NAMES if 0 in self.text else COMMENT


def find_layout(file: Iterable[str], options: Options) -> Layout:
    """Return the layout of a table, or raise a ValueError that names the option to settle it."""
    lines = _first_lines(file, options.skip_lines)
    uncommented = [line for line in lines if not COMMENT.match(line) and re.search(r"\w", line)]
    filled = uncommented or [line for line in lines if line.strip()]
    if not filled:
        raise ValueError("the file holds no data")
    # The later lines are data, whatever stands above them.
    later = filled[len(filled) // 2 :]
    separator = options.separator or _find_separator(later, options.decimal)
    body = list(split_rows(later, separator))
    width = max(multimode(len(row.cells) for row in body))
    columns = islice(zip_longest(*(row.cells for row in body), fillvalue=""), width)
    numeric = [c for c, cells in enumerate(columns) if _holds_numbers(cells)]
    if not numeric:
        raise ValueError(
            f"no column holds plain numbers; line {lines.index(later[0]) + 1} reads "
            f"{later[0].strip()[:60]!r}"
        )

    table = _Sample(lines, separator, width, numeric)
    header, data = table.split(options)
    headings = table.headings(header, data)
    others = set(range(len(headings))).difference(numeric)
    text = {c for c in others if any(is_word(row.cell(c)) for row in data)}
    if 0 in numeric and _is_spelled_name(header, headings, data):
        text.add(0)
    above = [row for row in table.rows if row.line < (header or data[0]).line]
    notes = [f"title skipped: {lines[row.line - 1].strip()[:60]!r}" for row in above[:3]]
    decimal = options.decimal or _find_decimal(data, numeric, separator)
    ends = [line[len(line.rstrip(separator + " \n")) :] for line in filled]
    trailing = 0 if separator == WHITESPACE else max(end.count(separator) for end in ends)
    padded = any(line[0] == " " or separator + " " in line for line in filled)
    return Layout(
        headings, data[0].line, separator, decimal, frozenset(text), tuple(notes), trailing, padded
    )


def _first_lines(file: Iterable[str], skipped: int) -> list[str]:
    lines: list[str] = []
    filled = characters = 0
    for line in file:
        lines.append(line if len(lines) >= skipped else "\n")
        if lines[-1].strip() and not COMMENT_AMONG_NAMES.match(line):
            filled += 1
            characters += len(line)
        if filled >= 200 or (filled >= 16 and characters > 100_000):
            break
    return lines


def _find_separator(lines: list[str], decimal: str | None) -> str:
    """Take the separator that finds numbers and leaves the fewest cells that are not."""

    def faults(separator: str) -> tuple[bool, float, bool]:
        try:
            rows = list(split_rows(lines[-12:], separator))
        except csv.Error:  # With the wrong separator, a wide row is one oversized cell.
            return True, float("inf"), True
        starts = [row.cells[:50] for row in rows] or [[]]
        has_numbers = any(any(map(is_number, cells)) for cells in starts)
        words = median(sum(map(is_word, cells)) for cells in starts)
        return not has_numbers, words, max(map(len, starts)) < 2

    return min((s for s in SEPARATORS if s != decimal), key=faults)


def _find_decimal(rows: list[Row], numeric: list[int], separator: str) -> str:
    def numbers_with(mark: str) -> Iterator[tuple[int, str]]:
        for row in rows:
            if mark in "".join(row.cells):
                cells = map(row.cell, numeric)
                yield from ((row.line, cell) for cell in cells if mark in cell and is_number(cell))

    commas = list(numbers_with(","))
    if commas and separator != ";" and all(_THOUSANDS.fullmatch(cell) for _, cell in commas):
        raise ValueError(
            f"line {commas[0][0]}: the comma in {commas[0][1]!r} may mark decimals or "
            "thousands; pass decimal=',' or save the file without thousands separators"
        )
    points = len(list(islice(numbers_with("."), len(commas) + 1)))
    return "," if len(commas) > points or (separator == ";" and not points) else "."


def _holds_numbers(cells: tuple[str, ...]) -> bool:
    """Tell whether a column has numbers, and no more words than numbers."""
    half = len(cells) // 2 + 1
    if all(map(is_number, cells[:half])):
        return True
    return sum(map(is_number, cells)) >= max(1, sum(map(is_word, cells)))


def _is_spelled_name(header: Row | None, headings: list[str], data: list[Row]) -> bool:
    """Tell whether the first column holds names, such as 007, that reading as numbers changes."""
    cells = [row.cell(0) for row in data]
    if header is not None and NAME_HEADING.fullmatch(headings[0]):
        return not all(map(_PLAIN_INTEGER.fullmatch, cells))
    padded = all(map(str.isdigit, cells)) and not all(map(_PLAIN_INTEGER.fullmatch, cells))
    return padded and len(set(cells)) == len(cells)


def _is_progression(cells: list[str]) -> bool:
    if len(cells) < 2 or not all(map(str.isdecimal, cells)):
        return False
    steps = {int(b) - int(a) for a, b in pairwise(cells)}
    return len(steps) == 1 and steps.pop() > 0


class _Sample:
    """The first rows of a table whose width and numeric columns are known."""

    def __init__(self, lines: list[str], separator: str, width: int, numeric: list[int]) -> None:
        self.lines, self.separator, self.width, self.numeric = lines, separator, width, numeric
        self.rows: list[Row] = []
        self.comments: list[Row] = []
        for row in split_rows(lines, separator):
            line = lines[row.line - 1]
            is_comment = COMMENT.match(line)
            if is_comment and 0 not in numeric and self._is_complete(row):
                is_comment = COMMENT_AMONG_NAMES.match(line)
            (self.comments if is_comment else self.rows).append(row)
        if not self.rows:
            raise ValueError("the file holds only comments")

    def split(self, options: Options) -> tuple[Row | None, list[Row]]:
        """Return the header, if any, and the rows of data."""
        rows = self.rows
        complete = next((i for i, row in enumerate(rows) if self._is_complete(row)), len(rows) - 1)
        for i in reversed(range(complete)):
            if options.header is not False and self._names_columns(rows[i], rows[i + 1 :]):
                has_units = i and self._holds_units(rows[i]) and self._is_full(rows[i - 1])
                return rows[i - 1 if has_units else i], rows[i + 1 :]

        start = complete
        while start and not self._is_title(rows[start - 1]):
            start -= 1
        first, rest = rows[start], rows[start + 1 :]
        if options.header is None and rest and self._numbers_name_columns(first, rest):
            return first, rest
        if options.header:
            if not rest:
                raise ValueError("the file holds a header but no data")
            return first, rest
        if start and not (options.decimal or options.separator):
            self._refuse_lone_decimal_column(rows[start - 1], rows[start:])
        return self._commented_header(first) if options.header is None else None, rows[start:]

    def headings(self, header: Row | None, data: list[Row]) -> list[str]:
        """Return one heading per column."""
        headings = list(header.cells) if header else []
        if header and self._lacks_corner(header, data):
            headings.insert(0, "")
        return headings + [""] * (self.width - len(headings))

    def _numbers(self, row: Row) -> list[str]:
        return [cell for cell in map(row.cell, self.numeric) if is_number(cell)]

    def _words(self, row: Row) -> list[str]:
        return [cell for cell in map(row.cell, self.numeric) if is_word(cell)]

    def _is_complete(self, row: Row) -> bool:
        return all(map(is_number, map(row.cell, self.numeric)))

    def _is_full(self, row: Row) -> bool:
        """Tell whether a row spans the table, where one last cell may be empty."""
        open_ended = self.lines[row.line - 1].rstrip(" \n").endswith(self.separator)
        return len(row.cells) + (open_ended and len(row.cells) > 1) >= self.width

    def _holds_units(self, row: Row) -> bool:
        cells = [row.cell(column) for column in self.numeric]
        return len(set(cells)) < len(cells) or all(map(_UNIT.fullmatch, cells))

    def _is_quoted(self, row: Row) -> bool:
        return self.lines[row.line - 1].rstrip().endswith('"')

    def _is_title(self, row: Row) -> bool:
        if not self._numbers(row):
            return any(map(is_word, row.cells))
        return len(row.cells) != self.width and bool(self._words(row))

    def _starts_with_names(self, rows: list[Row]) -> bool:
        if 0 not in self.numeric or self.lines[rows[0].line - 1].startswith('"'):
            return True
        cells = [row.cell(0) for row in rows]
        return all(map(str.isdecimal, cells)) and all(int(a) < int(b) for a, b in pairwise(cells))

    def _lacks_corner(self, header: Row, data: list[Row]) -> bool:
        """Tell whether the header is one short because, as in R, row names have no heading."""
        short = len(header.cells) == self.width - 1 and bool(header.cells[0])
        return short and not self._is_full(header) and self._starts_with_names(data)

    def _names_columns(self, row: Row, below: list[Row]) -> bool:
        if self._lacks_corner(row, below):
            quoted_alone = self._is_quoted(row) and not self._is_quoted(below[0])
            return quoted_alone or not any(map(is_number, row.cells))
        return self._is_full(row) and bool(self._words(row)) and not self._numbers(row)

    def _numbers_name_columns(self, row: Row, below: list[Row]) -> bool:
        """Tell whether a row with numbers in it is a header, as in ``,0,1,2`` or ``id,400,410``."""
        corner, numbers = row.cell(0), self._numbers(row)
        if len(row.cells) < self.width:
            return False
        first_column = [other.cell(0) for other in below]
        if not corner:
            return self._starts_with_names(below) or _is_progression(numbers)
        shared = min(len(below), self.width - 1)
        repeats_names = shared > 1 and row.cells[1 : shared + 1] == first_column[:shared]
        if repeats_names and not is_number(corner):
            return True
        if NAME_HEADING.fullmatch(corner) or TIME_HEADING.fullmatch(corner):
            return not NAME_HEADING.fullmatch(first_column[0])
        if self._is_quoted(row) and is_number(row.cells[-1]) and not self._is_quoted(below[0]):
            return True

        counts = self._counts_columns(row, below)
        fractions = not any(map(str.isdecimal, self._numbers(below[0])))
        if counts and fractions and (numbers[:2] == ["0", "1"] or len(numbers) > 3):
            return True
        if self._words(row) or (counts and len(numbers) > 2) or self._is_scale(row, below):
            raise ValueError(
                f"line {row.line} ({self.lines[row.line - 1].strip()[:40]!r}) could be a header "
                f"or data; pass header=True or header=False, or skip_lines={row.line} for a title"
            )
        return False

    def _is_scale(self, row: Row, below: list[Row]) -> bool:
        """Tell whether this row alone lists years, or many rising values such as wavelengths."""

        def is_scale(row: Row) -> bool:
            cells = self._numbers(row)
            values = [float(cell.replace(",", ".")) for cell in cells]
            years = all(map(_YEAR.fullmatch, cells))
            rising = all(0 < a < b for a, b in pairwise(values))
            return rising and len(cells) >= (2 if years else 8)

        return is_scale(row) and not any(map(is_scale, below))

    def _counts_columns(self, row: Row, below: list[Row]) -> bool:
        """Tell whether this row alone rises in even steps, and does not start a distance matrix."""
        if not _is_progression(self._numbers(row)):
            return False
        numbers = [self._numbers(other) for other in [row, *below]]
        diagonal = "".join(cells[i] for i, cells in enumerate(numbers) if i < len(cells))
        # Any two rising integers are even steps, so other rows count only from three columns on.
        others = len(numbers[0]) > 2 and any(map(_is_progression, numbers[1:]))
        return not others and bool(diagonal.strip("0.,"))

    def _commented_header(self, first: Row) -> Row | None:
        """Find the header in a last comment, where NumPy and cpptraj put it."""
        line = max((row.line for row in self.comments if row.line < first.line), default=None)
        if line is None:
            return None
        text = re.sub(r"^\s*#+ *", "", self.lines[line - 1])
        row = next(split_rows([text], self.separator, line), None)
        return row if row and len(row.cells) == self.width and not self._numbers(row) else None

    def _refuse_lone_decimal_column(self, above: Row, data: list[Row]) -> None:
        whole = all(cell.lstrip("-").isdecimal() for row in data for cell in row.cells)
        if self.separator == "," and self.width == 2 and len(above.cells) == 1 and whole:
            raise ValueError(
                f"line {data[0].line} ({','.join(data[0].cells)!r}) could be one number or two; "
                "pass decimal=',' for one or decimal='.' for two"
            )
