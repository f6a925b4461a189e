"""From what a user passes to the arrays that the engine reads. The engine checks the values."""

import math
import mmap
from collections.abc import Sequence, Set
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy.sparse import csr_array, issparse
from sklearn.utils import check_array

from ._types import Csr, Numbers, Reals

SHAPES = {
    "rmsd": "frames of shape (n_frames, n_atoms, 3)",
    "precomputed": "a square distance matrix, or a condensed one with n(n-1)/2 values",
}
_READ_IT = "read it with `data = rhodelta.io.read(...)` and pass `data.X` with `**data.params`"
# By the package that a type comes from.
_REMEDIES = {
    "MDAnalysis": _READ_IT,
    "mdtraj": _READ_IT,
    "pathlib": _READ_IT,
    "rhodelta": "pass its `.X`, with its `.params` as parameters",
    "anndata": "use `rhodelta.anndata.cluster`, or pass one of its `obsm` arrays",
}


def is_sparse(X: Any) -> bool:
    """As SciPy's test, whose stubs would narrow X to a class without a shape."""
    return issparse(X)


def _refuse_other_objects(X: object) -> None:
    remedy = _READ_IT if isinstance(X, str) else _REMEDIES.get(type(X).__module__.partition(".")[0])
    if remedy is None and (hasattr(X, "__array__") or isinstance(X, Sequence) or issparse(X)):
        return
    remedy = remedy or "pass an array or a data frame with a row for each point"
    raise ValueError(f"X is of type {type(X).__name__}, not an array of numbers: {remedy}")


def unwrapped(X: Any) -> Any:
    """The rows in a data frame's column of vectors, or in a sparse data frame. Else X itself."""
    shape = getattr(X, "shape", ())
    if len(shape) == 2 and hasattr(X, "sparse"):
        return X.sparse.to_coo()
    is_one_column = len(shape) > 0 and shape[1:] in ((), (1,))
    is_numeric = getattr(getattr(X, "dtype", None), "kind", "O") != "O"
    if not is_one_column or is_numeric or not hasattr(X, "__array__"):
        return X
    cells = np.asarray(X)
    if cells.dtype != object or not any(map(np.ndim, cells.flat)):
        # Polars gives vectors of a fixed length as rows.
        return X if cells.shape == shape else cells
    rows = [np.asarray(cell) for cell in cells.flat]
    first = next(row for row in rows if row.ndim)
    for number, row in enumerate(rows):
        if row.shape != first.shape:
            what = f"a vector of {row.size} values" if row.ndim else str(row)
            raise ValueError(f"X holds vectors of {first.size} values, but row {number} is {what}")
    return np.stack(rows)


def as_numbers(X: ArrayLike, metric: str) -> Numbers:
    """Return X in a type that the engine reads, copied only if it is not."""
    array: Numbers
    if type(X) is np.ndarray and X.dtype in (np.float64, np.float32) and X.ndim == 2 and X.size:
        # scikit-learn's check would take a tenth of a small fit to find nothing.
        array = X
    else:
        _refuse_other_objects(X)
        X = unwrapped(X)
        if np.ma.is_masked(X):
            raise ValueError("X has masked values; fill or remove them")
        if metric == "precomputed" and issparse(X):
            raise ValueError("only AutoPeaks takes a sparse graph; this needs all the distances")
        if metric == "rmsd" and issparse(X):
            raise ValueError(f"metric='rmsd' needs {SHAPES[metric]}, not a sparse matrix")
        if isinstance(X, list | tuple) and X and isinstance(X[0], str | Set):
            raise ValueError(
                f"row 0 of X is a {type(X[0]).__name__}, not a row of numbers; turn texts, "
                "molecules and sets into vectors first, as the manual's recipes show"
            )
        array = check_array(
            X,
            dtype=[np.float64, np.float32, np.float16, np.uint8, np.int8, np.bool_],
            ensure_all_finite=False,
            ensure_2d=metric not in SHAPES,
            allow_nd=metric in SHAPES,
            ensure_min_samples=0 if metric in SHAPES else 1,
            input_name="X",
        )
    if array.dtype.kind == "b":
        array = array.view(np.uint8)
    by_columns = metric == "precomputed" and array.flags.f_contiguous
    return np.require(array, requirements=["A"] if by_columns else ["C", "A"])


def is_read_only_map(array: Numbers) -> bool:
    """Whether the values are those of a file that this process cannot change."""
    owner: Any = array
    while isinstance(owner, np.ndarray | memoryview):
        owner = owner.base if isinstance(owner, np.ndarray) else owner.obj
    return isinstance(owner, mmap.mmap) and memoryview(owner).readonly


def count_points(shape: tuple[int, ...], metric: str) -> int:
    match metric, shape:
        case "precomputed", (length,) if math.comb(n := math.isqrt(2 * length) + 1, 2) == length:
            return n
        case "precomputed", (rows, columns) if rows == columns > 0:
            return rows
        case "rmsd", (frames, atoms, 3) if frames * atoms > 0:
            return frames
        case _ if metric not in SHAPES:
            return shape[0]
    raise ValueError(f"metric={metric!r} needs {SHAPES[metric]}, but X has shape {shape}")


def refuse_filled_graph(matrix: Numbers) -> None:
    """A neighbour graph made dense says that most points coincide, which their rows deny."""
    zeros = np.flatnonzero(matrix[0] == 0)
    if len(zeros) > max(len(matrix) / 2, 20):
        rows = matrix[[0, int(zeros[-1])]]
        if np.ptp(rows.astype(float), axis=0).max() > rows.max() / 2:
            raise ValueError(
                f"the distance matrix holds 0 at row 0, column {zeros[-1]}, but those points' rows "
                "differ; if zeros stand for unknown distances, give AutoPeaks the sparse graph"
            )


def as_csr(X: Any, columns: int, rows: str) -> Csr:
    """A copy of a sparse matrix of distances. Stored zeros are distances too."""
    if X.ndim != 2 or X.shape[1] != columns or X.shape[0] == 0 or X.dtype.kind not in "iuf":
        raise ValueError(
            f"a neighbour graph must hold real distances and have shape ({rows}, {columns}), "
            f"not {X.dtype} and {X.shape}"
        )
    graph = csr_array(X)
    return graph.indptr.astype(np.int64), graph.indices.astype(np.int32), graph.data.astype(float)


def as_sparse_features(X: Any) -> Csr:
    """A copy of a sparse matrix, with sorted columns."""
    if X.ndim != 2 or 0 in X.shape or X.shape[1] >= 2**31 or X.dtype.kind not in "biuf":
        raise ValueError(
            "sparse features must be real numbers in at least one row, and in 1 to 2,147,483,647 "
            f"columns, not {X.dtype} of shape {X.shape}"
        )
    rows = csr_array(X, dtype=np.float64, copy=True)
    rows.sum_duplicates()
    return np.asarray(rows.indptr, np.int64), np.asarray(rows.indices, np.int32), rows.data


def as_weights(sample_weight: ArrayLike, n: int) -> Reals:
    """A copy, in which a missing weight is NaN."""
    given: Any = np.ma.asarray(sample_weight)
    if given.shape not in ((), (n,)):
        raise ValueError(
            f"sample_weight must have shape ({n},), one for each row, not {given.shape}"
        )
    values = np.broadcast_to(given.data, n)
    if values.dtype.kind not in "biuf":
        import pandas as pd

        values = np.asarray(pd.to_numeric(values.astype(str), errors="coerce"))
    weights = values.astype(float)
    weights[np.broadcast_to(np.ma.getmaskarray(given), n)] = np.nan
    return weights
