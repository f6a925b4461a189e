"""Read a list of ``i j distance`` lines as a distance matrix."""

import re

import numpy as np
import pandas as pd

from ._cells import Cells
from ._dataset import Dataset, whole_file
from ._errors import ReadError
from ._options import Options
from ._roles import are_distinct

_DISTANCE = re.compile(r"dist\w*|rmsd", re.I)
_HEADINGS = re.compile(rf"(i j|from to|source target|id1 id2) (d|{_DISTANCE.pattern})", re.I)
_METRICS = (None, "precomputed")
_REMEDY = ("correct the list, or pass {} to read it as features", ("metric", "euclidean"))


def read_pairs(cells: Cells, options: Options, source: str) -> Dataset | None:
    """Return the distances that a table lists pair by pair, or None if it holds something else."""
    frame, ignored = cells.frame, set(options.resolve("ignore", cells.columns))
    columns = options.resolve("columns", cells.columns) or frame.columns.tolist()
    if any(cells.layout.headings) and not cells.layout.headings[0]:
        ignored.add(cells.columns[0])  # The row numbers that pandas and R write.
    columns = [column for column in columns[:12] if column in frame and column not in ignored]
    # The distances are headed so, or else are the last of three columns.
    value = next(filter(_DISTANCE.fullmatch, columns), columns[2] if len(columns) == 3 else "")
    ends = [column for column in columns if column != value][:2]
    alike = len(ends) == 2 and (ends[0] in cells.numeric) == (ends[1] in cells.numeric)
    of_rows = options.name_column or options.truth_column
    if of_rows or not (alike and value in cells.numeric and options.metric in _METRICS):
        return None
    values = frame[value].to_numpy(np.float64)
    stated = options.metric == "precomputed" and len(frame) != len(columns)
    stated |= bool(_HEADINGS.fullmatch(" ".join(columns)))
    # The first rows rule out nearly all features, and quickly.
    for count in (1000, len(frame)):
        points = np.column_stack([frame[end].to_numpy()[:count] for end in ends]).ravel()
        if (numbered := points.dtype.kind != "O") and (points != points.round()).any():
            return None
        codes, names = pd.factorize(points, sort=numbered)
        i, j, n = codes[::2], codes[1::2], len(names)
        odd = not are_distinct(i * n + j) or n > 0.95 * len(codes) or values[:count][i == j].any()
        if codes.min() < 0 or (odd and not stated):
            return None

    n_listed = len(pd.unique((np.minimum(i, j) * n + np.maximum(i, j))[i != j]))
    if n_listed < (n_pairs := n * (n - 1) // 2) or n < 3:
        # Part of a list shows by its size, or by going through points that are numbered in turn.
        in_turn = numbered and names[0] in (0, 1) and np.ptp(names) < n and (np.diff(i) >= 0).all()
        in_turn = in_turn and len(pd.unique(j)) > 0.8 * n
        if not stated and n_listed < max(30, 1.5 * n if in_turn else n_pairs / 2):
            return None
        cause = f"this lists distances for {n_listed:,} of the {n_pairs:,} pairs of {n:,} points"
        raise ReadError(cause, *_REMEDY)
    values, X = cells.numbers([value], options.drop_missing)[:, 0], np.zeros((n, n))
    X[j, i] = X[i, j] = values
    # A pair may come twice, or once each way, if its distances agree as in a rounded matrix.
    errors = np.where(i == j, values, np.fmax(abs(X[i, j] - values), abs(X[j, i] - values)))
    if (clashes := errors > 1e-3 * np.nanmax(values)).any():
        cause = "this pair has another distance elsewhere, or a point is not 0 from itself"
        raise cells.fault_in(int(clashes.argmax()), cause, *_REMEDY)
    names = names.astype(np.int64 if numbered else object)
    return whole_file(X, "precomputed", f"{source}, listing pairs", names=names)
