"""Write results for spreadsheets and for GROMACS."""

from __future__ import annotations

import os
import re
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

# The start of a cell that a spreadsheet would run as a formula, or turn into a number (007, 1E5)
# or a date (the genes SEPT2 and MARCH1). Cells are searched at once, joined by NUL.
_CONVERTED = re.compile(
    r"\0(?= *[-=+@\t\r\n]|(?:0\d+|\d{16,}|\d+e\d+"
    r"|(?:jan|feb|mar|march|apr|april|may|june?|july?|aug|sept?|oct|nov|dec)-?\d{1,2})\0)",
    re.I | re.A,
)
_FRAMES_PER_LINE = 15


def write_csv(path: str | os.PathLike[str], columns: Mapping[str, ArrayLike]) -> None:
    """Write columns as UTF-8 CSV in which text stays text in a spreadsheet.

    Text that would be run as a formula, or turned into a number or a date, gets a leading
    apostrophe.

    Parameters
    ----------
    path : path-like
    columns : mapping of str to array-like of shape (n,)
    """
    table = {}
    for heading, column in columns.items():
        values = np.asarray(column)
        if values.dtype.kind in "OUT":
            table[heading] = pd.Series(as_spreadsheet_text(values), dtype=object)
        else:
            table[heading] = pd.Series(values)
    headings = list(as_spreadsheet_text(np.array(list(table), dtype=object)))
    pd.DataFrame(table).to_csv(path, header=headings, index=False, lineterminator="\n")


def as_spreadsheet_text(values: NDArray[Any]) -> NDArray[Any]:
    """Put an apostrophe before each text that a spreadsheet would not leave alone."""
    cells = values.tolist()
    try:
        joined = "\0".join(cells)
    except TypeError:
        is_text = np.array([isinstance(cell, str) for cell in cells])
        mixed = values.copy()
        mixed[is_text] = as_spreadsheet_text(values[is_text])
        return mixed
    escaped, count = _CONVERTED.subn("\0'", f"\0{joined}\0")
    return np.array(escaped[1:-1].split("\0"), dtype=object) if count else values


def write_ndx(
    path: str | os.PathLike[str], labels: ArrayLike, frames: ArrayLike | None = None
) -> None:
    """Write an index file for ``gmx extract-cluster``.

    The groups are ``Cluster0``, ``Cluster1``, ... and, if there is any, ``Noise``.

    Parameters
    ----------
    path : path-like
    labels : array-like of shape (n,)
        The cluster of each point, -1 for noise.
    frames : array-like of shape (n,), optional
        Each point's frame in the trajectory, from 0, such as ``data.rows``. The file counts
        from 1, as GROMACS does.
    """
    labels = np.asarray(labels)
    numbers = (np.arange(len(labels)) if frames is None else np.asarray(frames)) + 1
    if numbers.shape != labels.shape:
        raise ValueError(f"there are {labels.size} labels for {numbers.size} frames")
    groups = dict(iter(pd.Series(numbers).groupby(labels)))
    with open(path, "w", encoding="ascii") as file:
        for label in sorted(groups, key=lambda label: label == -1):
            members = groups[label].tolist()
            full, rest = divmod(len(members), _FRAMES_PER_LINE)
            line = " ".join(["%d"] * _FRAMES_PER_LINE) + "\n"
            template = line * full + (line[-3 * rest :] if rest else "")
            file.write("[ Noise ]\n" if label == -1 else f"[ Cluster{label} ]\n")
            file.write(template % tuple(members))
