"""Read PHYLIP distance matrices."""

from __future__ import annotations

import re
from collections.abc import Callable
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from ._dataset import Dataset, whole_file
from ._options import Options
from ._text import is_number, read_text

_NAME_WIDTH = 10
_UNDEFINED = -1
# The columns written in row i of n. Fuller shapes come first, because a name may end in a number.
_SHAPES: list[Callable[[int, int], range]] = [
    lambda i, n: range(n),
    lambda i, n: range(i + 1),
    lambda i, n: range(i),
    lambda i, n: range(i + 1, n),
]


def read_phylip(path: Path, options: Options) -> Dataset:
    """Read a square or triangular matrix, with ten-character or longer names."""
    records = _records(read_text(path, options.encoding))
    if not records or not records[0][1].strip().isdecimal():
        raise ValueError("a PHYLIP matrix starts with the number of its rows")
    (count_line, count), *records = records
    if int(count) != len(records) or not records:
        raise ValueError(
            f"line {count_line} announces {int(count)} rows, but {len(records)} follow"
        )

    furthest = 0
    for shape in _SHAPES:
        X, names = _fill(records, shape)
        if len(names) == len(records):
            break
        furthest = max(furthest, len(names))
    else:
        raise ValueError(
            f"line {records[furthest][0]}: this row is not a name and the distances of a square "
            "or triangular matrix, with 0 on the diagonal"
        )

    undefined = X == _UNDEFINED
    if undefined.any() and not options.drop_missing:
        row = int(undefined.sum(axis=1).argmax())
        raise ValueError(
            f"line {records[row][0]}: the distance from {names[row]!r} to "
            f"{names[undefined[row].argmax()]!r} is undefined (-1); pass drop_missing=True to "
            "leave such rows out"
        )
    X[undefined] = np.nan
    return whole_file(X, "precomputed", "PHYLIP file", names=np.array(names, dtype=object))


def _records(text: str) -> list[tuple[int, str]]:
    """Join each wrapped row, whose later lines are indented numbers, and note its first line."""
    records: list[tuple[int, list[str]]] = []
    for number, line in enumerate(text.split("\n"), 1):
        if not line.strip():
            continue
        first = line.split(None, 1)[0]
        if len(records) > 1 and is_number(first) and line[0].isspace() and "." in first:
            records[-1][1].append(line)
        else:
            records.append((number, [line]))
    return [(number, " ".join(lines)) for number, lines in records]


def _fill(
    records: list[tuple[int, str]], shape: Callable[[int, int], range]
) -> tuple[NDArray[np.float64], list[str]]:
    """Read rows for as long as they fit the shape."""
    n = len(records)
    X, names = np.zeros((n, n)), []
    for i, (_, record) in enumerate(records):
        columns = shape(i, n)
        row = _split(record, len(columns))
        if row is None:
            break
        X[i, columns.start : columns.stop] = row[1]
        if abs(X[i, i]) > 1e-4:
            break
        if len(shape(0, n)) < n:
            X[columns.start : columns.stop, i] = row[1]
        names.append(row[0])
    return X, names


def _split(record: str, count: int) -> tuple[str, NDArray[np.float64]] | None:
    """Split a row into a name and `count` distances; a ten-character name may touch the first."""
    name, *spaced = record.strip().rsplit(None, count)
    fixed = record[:_NAME_WIDTH], record[_NAME_WIDTH:].split()
    for text, cells in ((name, spaced), fixed):
        if len(cells) == count and not re.search(r"\s-?\d+\.\d", text):
            try:
                return text.strip(), np.array(cells, dtype=np.float64)
            except ValueError:
                continue
    return None
