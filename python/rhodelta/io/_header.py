"""Find a table's header among its first rows."""

import re
from dataclasses import dataclass
from itertools import pairwise

from ._errors import ReadError
from ._options import Options
from ._roles import NAME_HEADING, TELLING_HEADING, TIME_HEADING
from ._text import Row, is_number, is_word, split_line

_UNIT = re.compile(r"[(\[].*[)\]]|-?|[npµumck]?[smgK%Å]|deg|rad|°C?")


@dataclass
class Sample:
    """The first lines of a table whose separator, width and numeric columns are known."""

    lines: list[str]
    separator: str
    width: int
    numeric: list[int]

    def split(self, rows: list[Row], options: Options) -> tuple[Row | None, list[Row]]:
        """Return the header, if any, with a cell for each column, and the rows of data."""
        full = (i for i, row in enumerate(rows) if len(self._numbers(row)) == len(self.numeric))
        start = next(full, len(rows) - 1)
        # The header is the last row of words above the first full row of numbers, or above units.
        for i in reversed(range(start * (options.header is not False))):
            row, below = rows[i], rows[i + 1 :]
            cornered = self._with_corner(row, below)
            words = self._has_words(cornered) and not self._numbers(cornered)
            # Split at spaces, a title can have more words than any row has cells.
            wordy = self.separator == " " and all(len(r.cells) < len(row.cells) for r in below)
            words = words and not (wordy and not TELLING_HEADING.fullmatch(row.cells[0]))
            if self._spans(cornered) and (words or self._quoted_alone(row, below)):
                cells = list(map(cornered.cell, self.numeric))
                units = len(set(cells)) < len(cells) or all(map(_UNIT.fullmatch, cells))
                return rows[i - 1] if i and units and self._spans(rows[i - 1]) else cornered, below

        while start and not self._is_title(rows[start - 1]):
            start -= 1
        first, rest = rows[start], rows[start + 1 :]
        if options.header or (options.header is None and self._numbers_name_columns(first, rest)):
            return self._with_corner(first, rest), rest
        one_heading = start and len(rows[start - 1].cells) == 1
        pairs = (re.fullmatch(r"-?\d+,[-+\deE]+", self._text(row)) for row in rows[start:])
        if one_heading and not (options.decimal or options.separator) and all(pairs):
            cause = f"{self._text(first)!r} could be one number or two"
            settings = ("decimal", ","), ("decimal", ".")
            raise ReadError(cause, "pass {} for one or {} for two", *settings, line=first.line)
        # NumPy and cpptraj put the header in a last comment.
        above = [line.lstrip() for line in self.lines[: first.line - 1]]
        last = next((line for line in reversed(above) if line.startswith("#")), "")
        row = split_line(last.lstrip("#").lstrip(" "), self.separator)
        fits = options.header is None and len(row.cells) == self.width and not self._numbers(row)
        return Row(first.line, row.cells) if fits else None, rows[start:]

    def _text(self, row: Row) -> str:
        return self.lines[row.line - 1].strip(" \n")

    def _numbers(self, row: Row) -> list[str]:
        return list(filter(is_number, map(row.cell, self.numeric)))

    def _has_words(self, row: Row) -> bool:
        return any(map(is_word, map(row.cell, self.numeric)))

    def _spans(self, row: Row) -> bool:
        """Tell whether a row spans the table, where one last cell may be empty."""
        open_ended = len(row.cells) > 1 and self._text(row).endswith(self.separator)
        return len(row.cells) + open_ended >= self.width

    def _quoted_alone(self, row: Row, below: list[Row]) -> bool:
        quoted = self._text(row).endswith('"') and not self._text(below[0]).endswith('"')
        return quoted and is_number(row.cells[-1])

    def _is_title(self, row: Row) -> bool:
        ragged = len(row.cells) != self.width and self._has_words(row)
        return ragged if self._numbers(row) else any(map(is_word, row.cells))

    def _are_named(self, rows: list[Row]) -> bool:
        quoted = all(self._text(row).startswith('"') for row in rows[:1])
        return 0 not in self.numeric or quoted or bool(_steps([row.cell(0) for row in rows]))

    def _with_corner(self, row: Row, below: list[Row]) -> Row:
        """Fill up a header that is one short because, as in R, row names have no heading."""
        ends = [self._text(other).endswith(self.separator) for other in [row, *below[:1]]]
        short = len(row.cells) == self.width - 1 and row.cells[0] and ends != [True, False]
        return Row(row.line, ["", *row.cells]) if short and self._are_named(below) else row

    def _numbers_name_columns(self, row: Row, below: list[Row]) -> bool:
        """Tell whether a row with numbers in it is a header, as in ``,0,1,2`` or ``id,400,410``."""
        if not below or len(row.cells) < self.width:
            return False
        corner, numbers = row.cell(0), self._numbers(row)
        if not corner:
            return self._are_named(below) or len(_steps(numbers)) == 1
        names = [other.cell(0) for other in below[: self.width - 1]]
        repeats = len(names) > 1 and row.cells[1 : len(names) + 1] == names and is_word(corner)
        if repeats or self._quoted_alone(row, below):
            return True
        if NAME_HEADING.fullmatch(corner) or TIME_HEADING.fullmatch(corner):
            return not NAME_HEADING.fullmatch(below[0].cell(0))
        # No row of bits counts up, as the numbers of a fingerprint's columns do.
        bits = all(set(self._numbers(other)) <= {"0", "1"} for other in below)
        if len(numbers) > 3 and _steps(numbers) == {1} and bits:
            return True
        # A scale heads the columns unless it comes again, or starts a matrix with its 0.
        kind = _scale(numbers)
        scale = bool(kind) and all(_scale(self._numbers(other)) != kind for other in below)
        diagonal = (other.cell(c) for c, other in zip(self.numeric, [row, *below], strict=False))
        scale = scale and any(cell.strip("0.,") for cell in diagonal)
        counts = numbers[:2] == ["0", "1"] or (scale and len(numbers) > 3)
        fractions = not any(map(str.isdecimal, self._numbers(below[0])))
        if counts and fractions and len(_steps(numbers)) == 1 and (scale or len(numbers) == 2):
            return True
        if scale or self._has_words(row):
            cause = f"{self._text(row)[:40]!r} could be a header or data"
            settings = ("header", True), ("header", False), ("skip_lines", row.line)
            raise ReadError(cause, "pass {} or {}, or {} for a title", *settings, line=row.line)
        return False


def _steps(cells: list[str]) -> set[int]:
    """Return the steps in which whole numbers rise, or none if these are no such numbers."""
    steps = {int(b) - int(a) for a, b in pairwise(cells)} if all(map(str.isdecimal, cells)) else {0}
    return steps if min(steps, default=0) > 0 else set()


def _scale(cells: list[str]) -> str:
    """Tell whether numbers are years, count evenly, or are many and rise, as wavelengths do."""
    values = (0 if cell.isalpha() else float(cell.replace(",", ".")) for cell in cells)
    years = all(re.fullmatch(r"(19|20)\d\d", cell) for cell in cells)
    if len(cells) >= (2 if years else 8) and all(0 < a < b for a, b in pairwise(values)):
        return "rising"
    return "even" if len(cells) > 2 and len(_steps(cells)) == 1 else ""
