"""Tell a distance matrix from a square table of features."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import issparse

from ._dataset import Dataset, listed
from ._errors import ReadError


def matrix_traits(X: NDArray[Any]) -> tuple[bool, bool]:
    """Tell whether a square array has a zero diagonal, and whether it is symmetric.

    Both are judged loosely, on a sample: the estimators make the full check.
    """
    step = max(1, len(X) // 200)
    block = np.asarray(X[::step, ::step], dtype=np.float64)
    sizes = np.abs(block[np.isfinite(block)])
    # The upper quartile, unlike the maximum, ignores a few huge features.
    tolerance = 0.05 * float(np.quantile(sizes, 0.75)) if sizes.size else 0
    with np.errstate(all="ignore"):
        hollow = np.mean(np.abs(block.diagonal()) <= tolerance) > 0.9
        symmetric = sizes.size and np.mean(np.abs(block - block.T) > tolerance) < 0.01
    return bool(hollow), bool(symmetric)


def is_matrix(X: NDArray[Any], metric: str | None) -> bool:
    """Tell whether a two-dimensional array holds distances; raise if only the caller can say."""
    square = X.shape[0] == X.shape[1]
    if metric == "precomputed" and not square:
        shape = f"{X.shape[0]:,} rows and {X.shape[1]:,} columns of numbers"
        raise ReadError(f"a distance matrix is square, but this has {shape}")
    if metric is not None or not square or len(X) == 1:
        return metric == "precomputed"
    hollow, symmetric = matrix_traits(X)
    if hollow == symmetric:
        return hollow
    row = int(np.abs(X.diagonal()).argmax())
    fault = f"row {row}, column {row} holds {X[row, row]:g}, not 0, as similarities do"
    cause = f"the table is square like a matrix, but {fault if symmetric else 'is not symmetric'}"
    remedy = "turn it into distances, or pass {} for distances or {} for features"
    raise ReadError(cause, remedy, ("metric", "precomputed"), ("metric", "euclidean"))


def mirror_triangle(X: NDArray[np.float64]) -> None:
    """Fill in, in place, a square matrix of which only one triangle was written."""
    if len(X) < 3 or np.nan_to_num(X.diagonal()).any():
        return
    for view in (X, X.T):
        if not np.nan_to_num(view[0]).any() and not np.nan_to_num(np.triu(view)).any():
            np.copyto(view, view.T.copy(), where=~np.tri(len(X), dtype=bool))
            np.fill_diagonal(view, 0)
            return


def drop_incomplete(data: Dataset) -> Dataset:
    """Leave out the points that have a missing feature or distance."""
    # NaN alone differs from itself, and this comparison keeps a sparse array sparse.
    missing = data.X != data.X
    keep = np.asarray(missing.sum(axis=1) == 0)
    if data.metric == "precomputed" and not issparse(missing):
        # One bad point spoils a cell in every row, so drop the worst first and count again.
        missing |= missing.T
        counts, keep = missing.sum(axis=1), np.ones(len(missing), dtype=bool)
        while counts.max() > 0:
            worst = counts.argmax()
            counts -= missing[worst]
            counts[worst], keep[worst] = 0, False
    for values in (data.weights, data.bias):
        keep &= True if values is None else ~np.isnan(values)
    if keep.all():
        return data
    if not keep.any():
        raise ReadError("every row has a gap", "pass {} to leave a column out", ("ignore", None))
    dropped = (data.rows if data.names is None else data.names)[~keep].astype(str).tolist()
    return data.take(keep).noting(f"rows left out for missing values: {listed(dropped)}")
