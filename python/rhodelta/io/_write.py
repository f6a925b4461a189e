"""Write results for spreadsheets and for GROMACS."""

import re
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from ._text import File

_MONTH = r"(?:(?:jan|febr?)(?:uary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?"
_MONTH += r"|oct(?:ober)?|(?:sept?|nov|dec)(?:ember)?)"
# A cell that a spreadsheet would not leave alone: a formula, an error, a truth value, or digits
# with nothing but what numbers, dates and times are written with (007, 3.10, 1E5, 1-2, 12:30, the
# gene SEPT2). A short plain integer shows as it is.
_CONVERTED = re.compile(
    r" *[-=+@\t\r\n]|(?:true|false|#n/a|#[a-z/0]+[!?])$|(?!(?:0|[1-9]\d{0,10})$)"
    rf"(?:[ .,($€£]|{_MONTH}[-/]?)*+\d"
    rf"(?:[-+\d .,:/%$€£)]|{_MONTH}|(?<=\d)[et](?=[-+]?\d)|[ap]m)*+$",
    re.I | re.A,
)
_FRAMES_PER_LINE = 15


def write_csv(path: File, columns: Mapping[str, ArrayLike]) -> None:
    """Write columns as UTF-8 CSV, with an apostrophe before text that a spreadsheet would change.

    Parameters
    ----------
    path : path-like
    columns : mapping of str to array-like of shape (n,)
    """
    table = {}
    for heading, column in zip(as_spreadsheet_text(columns), columns.values(), strict=True):
        # An array of NumPy's would turn integers with gaps into floats.
        gapped = isinstance(getattr(column, "dtype", None), pd.Int64Dtype)
        values: Any = getattr(column, "array", column) if gapped else np.asarray(column)
        text = values.dtype.kind in "OUT"
        table[heading] = pd.Series(as_spreadsheet_text(values), dtype=object) if text else values
    pd.DataFrame(table).to_csv(path, index=False, lineterminator="\n")


def as_spreadsheet_text(cells: Iterable[Any]) -> list[Any]:
    """Put an apostrophe before each text that a spreadsheet would not leave alone."""
    return [f"'{c}" if isinstance(c, str) and _CONVERTED.match(c) else c for c in cells]


def write_ndx(path: File, labels: ArrayLike, frames: ArrayLike | None = None) -> None:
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
    line = " ".join(["%d"] * _FRAMES_PER_LINE) + "\n"
    with open(path, "w", encoding="ascii") as file:
        for label in sorted(groups, key=lambda label: label == -1):
            file.write("[ Noise ]\n" if label == -1 else f"[ Cluster{label} ]\n")
            full, rest = divmod(len(groups[label]), _FRAMES_PER_LINE)
            file.write((line * full + line[len(line) - 3 * rest :]) % tuple(groups[label].tolist()))
