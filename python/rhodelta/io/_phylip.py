"""Read PHYLIP distance matrices."""

import re
from contextlib import suppress
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from ._dataset import Dataset, whole_file
from ._errors import ReadError
from ._options import Options
from ._text import read_text

_NAME_WIDTH, _UNDEFINED = 10, -1
# A row wraps onto lines of indented numbers.
_RECORD = re.compile(r"[ \t]*\S.*(?:\n\s*[ \t]-?\d*\.\d+(?:[eE][-+]?\d+)?(?!\S).*)*")


def read_phylip(path: Path, options: Options) -> Dataset:
    """Read a square or triangular matrix, with ten-character or longer names."""
    text = read_text(path, options.encoding)
    if (count := re.match(r"\s*(\d+)[ \t]*\n", text)) is None:
        raise ReadError("a PHYLIP matrix starts with the number of its rows")
    n, records = int(count[1]), list(_RECORD.finditer(text, count.end()))
    if n != len(records) or not n:
        raise ReadError(f"the first line announces {n} rows, but {len(records)} follow")

    def line_of(row: int) -> int:
        return text.count("\n", 0, records[row].start()) + 1

    # The columns written in each row. Fuller shapes come first, since a name may end in a number.
    spans = ((range(n), range(i + 1), range(i), range(i + 1, n)) for i in range(n))
    furthest = 0
    for shape in zip(*spans, strict=True):
        X, names = np.zeros((n, n)), list[str]()
        for i, columns in enumerate(shape):
            if (row := _split(records[i][0], len(columns))) is None:
                break
            if len(shape[0]) < n:
                X[columns.start : columns.stop, i] = row[1]
            X[i, columns.start : columns.stop] = row[1]
            if abs(X[i, i]) > 1e-4:
                break
            names.append(row[0])
        if (furthest := max(furthest, len(names))) == n:
            break
    else:
        cause = "this row does not fit a square or triangular matrix with 0 on the diagonal"
        raise ReadError(cause, line=line_of(furthest))

    undefined = X == _UNDEFINED
    if undefined.any() and not options.drop_missing:
        i = int(undefined.sum(axis=1).argmax())
        cause = f"the distance from {names[i]!r} to {names[undefined[i].argmax()]!r} is undefined"
        raise ReadError(cause, "{} leaves such rows out", ("drop_missing", True), line=line_of(i))
    X[undefined] = np.nan
    return whole_file(X, "precomputed", "PHYLIP file", names=np.array(names, dtype=object))


def _split(record: str, count: int) -> tuple[str, NDArray[np.float64]] | None:
    """Split a row into a name and `count` distances; a ten-character name may touch the first."""
    name, *spaced = record.strip().rsplit(None, count)
    fixed = record[:_NAME_WIDTH], record[_NAME_WIDTH:].split()
    for text, cells in ((name, spaced), fixed):
        if len(cells) == count and not re.search(r"\s-?\d+\.\d", text):
            with suppress(ValueError):
                return text.strip(), np.array(cells, dtype=np.float64)
    return None
