"""Work out a text table's layout from its first lines."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import islice, zip_longest
from statistics import median, multimode

from ._errors import ReadError
from ._header import Sample
from ._options import Options
from ._roles import NAME_HEADING
from ._text import MARKS, WHITESPACE, Row, is_number, is_word, split_line, split_rows

SEPARATORS = {"\t": "tab", ";": "semicolon", ",": "comma", "|": "bar", WHITESPACE: "space"}
_MARKED = re.compile(rf"[ \t]*[{MARKS}]")
_SPACED = re.compile(r"[ \t]*(#+|@|&)([ !]|$)")
_NAMED_ROW = re.compile(rf"[{MARKS}]\w+[,;\t]-?\d[\d.]*[,;\t]")
_SPREADSHEET_ERROR = re.compile(r"#(N/A|[A-Z/0]+[!?])")
_THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2},\d{3}")


@dataclass
class Layout:
    """Where a table's data lies and how it is written.

    `headings` has one entry per column, empty where the file gives none. `numeric` and `text`
    hold the positions of the columns that start with numbers, and of those to read as text.
    """

    headings: list[str]
    first_line: int
    separator: str = WHITESPACE
    decimal: str = "."
    numeric: list[int] = field(default_factory=list)
    text: set[int] = field(default_factory=set)
    comments: bool | None = True
    padded: bool = False
    notes: tuple[str, ...] = ()

    def is_comment(self, line: str, number: int) -> bool:
        """Tell a comment from a row whose first cell starts with a mark, as in ``#12,1.5,2``."""
        if not _MARKED.match(line) or self.comments:
            return bool(_MARKED.match(line))
        if 0 not in self.numeric and _NAMED_ROW.match(line) and number >= self.first_line:
            return False  # There may be a million of these, so they are not split.
        row, spaced = split_line(line, self.separator), _SPACED.match(line)
        values = [row.cell(column) for column in self.numeric if column]
        if _SPREADSHEET_ERROR.fullmatch(row.cell(0)):
            return False
        fits = values and all(map(is_number, values)) and len(row.cells) <= len(self.headings)
        if 0 not in self.numeric and not spaced:  # Among names, even a faulty row is a row.
            partly = any(value and not is_word(value) for value in values)
            return not (fits or (partly and number >= self.first_line))
        # What is left is in doubt if it has a row's values and could start with a name.
        rest = row.cell(0).lstrip(MARKS + " ")
        named = 0 not in self.numeric or NAME_HEADING.fullmatch(self.headings[0] or "?")
        numbered = not spaced and re.search(r"\d", rest) and (rest.isdecimal() or is_word(rest))
        if not (fits and rest and number >= self.first_line and (named or numbered)):
            return True
        if self.comments is False:
            return False
        cause = f"{line.strip()[:40]!r} could be a comment or a row"
        remedy = "pass {} to skip such lines, or {} to read them"
        raise ReadError(cause, remedy, ("comments", True), ("comments", False), line=number)


def find_layout(file: Iterable[str], options: Options) -> Layout:
    """Return the layout of a table, or raise a `ReadError` that names the option to settle it."""
    lines = list(_first_lines(file, options.skip_lines))
    filled = [line for line in lines if re.search(r"\w", line) and not _SPACED.match(line)]
    if not filled:
        raise ReadError("the file holds no data")
    # The later lines are data, whatever stands above them.
    plain = [line for line in filled if not _MARKED.match(line)]
    later = plain if any(re.search(r"\b\d", line) for line in plain[1:] or plain) else filled
    later = later[len(later) // 2 :]
    separator = options.separator or _find_separator(later[-12:], options.decimal)
    body = [split_line(line, separator).cells for line in later]
    width = max(multimode(map(len, body)))
    columns = islice(zip_longest(*body, fillvalue=""), width)
    numeric = [c for c, cells in enumerate(columns) if _holds_numbers(cells)]
    if not numeric:
        cause = f"no column holds plain numbers, as in {later[0].strip()[:60]!r}"
        raise ReadError(cause, line=lines.index(later[0]) + 1)

    # Lines in doubt count as rows for now: the header may yet show that they start with names.
    top = next((n for n, line in enumerate(lines, 1) if line in plain[:1]), len(lines))
    layout = Layout([""] * width, top, separator, numeric=numeric, comments=bool(options.comments))
    kept = ["\n" if layout.is_comment(line, n) else line for n, line in enumerate(lines, 1)]
    rows = list(split_rows(kept, separator))
    sample = Sample(lines, separator, width, numeric)
    header, data = sample.split(rows, options) if rows else (None, [])
    if not data:
        raise ReadError("the file holds no data")
    if header:
        layout.headings = header.cells + [""] * (width - len(header.cells))
    layout.comments, layout.first_line = options.comments, data[0].line
    others = set(range(len(layout.headings))).difference(numeric)
    layout.text = {c for c in others if any(is_word(row.cell(c)) for row in data)}
    if 0 in numeric and _are_spelled_names(header and layout.headings[0], data):
        layout.text.add(0)
    layout.decimal = options.decimal or _find_decimal(data, numeric, separator)
    layout.padded = any(line[0] == " " or separator + " " in line for line in filled)
    titles = [lines[row.line - 1] for row in rows[:3] if row.line < (header or data[0]).line]
    layout.notes = tuple(f"title skipped: {title.strip()[:60]!r}" for title in titles)
    return layout


def _first_lines(file: Iterable[str], skipped: int) -> Iterable[str]:
    filled = characters = 0
    for number, line in enumerate(file, 1):
        yield line if number > skipped else "\n"
        if number > skipped and line.strip() and not _SPACED.match(line):
            filled, characters = filled + 1, characters + len(line)
        if filled >= 200 or (filled >= 16 and characters > 100_000):
            return


def _find_separator(lines: list[str], decimal: str | None) -> str:
    """Take the separator that finds numbers and leaves the fewest cells that are not."""

    def faults(separator: str) -> tuple[bool, float, bool]:
        starts = [split_line(line[:100_000], separator).cells[:50] for line in lines]
        has_numbers = any(any(map(is_number, cells)) for cells in starts)
        words = median(sum(map(is_word, cells)) for cells in starts)
        return not has_numbers, words, max(map(len, starts)) < 2

    return min((s for s in SEPARATORS if s != decimal), key=faults)


def _find_decimal(rows: list[Row], numeric: list[int], separator: str) -> str:
    def numbers_with(mark: str) -> Iterable[tuple[int, str]]:
        cells = ((r.line, r.cell(c)) for r in rows if mark in "".join(r.cells) for c in numeric)
        return ((line, cell) for line, cell in cells if mark in cell and is_number(cell))

    commas = list(numbers_with(","))
    if commas and separator != ";" and all(_THOUSANDS.fullmatch(cell) for _, cell in commas):
        cause = f"the comma in {commas[0][1]!r} may mark decimals or thousands"
        remedy = "pass {} or save the file without thousands separators"
        raise ReadError(cause, remedy, ("decimal", ","), line=commas[0][0])
    points = len(list(islice(numbers_with("."), len(commas) + 1)))
    return "," if len(commas) > points or (separator == ";" and not points) else "."


def _holds_numbers(cells: tuple[str, ...]) -> bool:
    """Tell whether a column has numbers, and no more words than numbers."""
    most = all(map(is_number, cells[: len(cells) // 2 + 1]))
    return most or sum(map(is_number, cells)) >= max(1, sum(map(is_word, cells)))


def _are_spelled_names(heading: str | None, data: list[Row]) -> bool:
    """Tell whether the first column holds names that reading as numbers changes: 007, 3.10."""
    cells = [row.cell(0) for row in data]
    if all(re.fullmatch(r"(0|[1-9]\d{0,14})(\.0)?|True|False", cell) for cell in cells):
        return False
    if heading is None or not NAME_HEADING.fullmatch(heading):
        return all(map(str.isdigit, cells)) and len(set(cells)) == len(cells)
    # Fractions in no order, under `ID` or `sample`, were measured.
    measured = all(map(is_number, cells)) and not all(map(str.isdigit, cells))
    counted = cells == sorted(cells, key=lambda cell: [p.zfill(20) for p in cell.split(".")])
    return not measured or counted or not heading or "name" in heading.lower()
