"""Say what an array holds, and map .npy files and those of ``gmx rms -bin`` into memory."""

from math import isqrt
from pathlib import Path
from typing import Any

import numpy as np

from .._arrays import is_sparse
from .._summary import as_rows, dense
from ._cells import column_names
from ._dataset import Dataset, whole_file
from ._errors import ReadError
from ._frames import with_superposition
from ._matrix import is_matrix, matrix_traits
from ._options import Options
from ._weights import weighting, weighting_roles


def read_npy(path: Path, options: Options) -> Dataset:
    """Read features, distances (square or condensed) or coordinates from a .npy file."""
    return from_array(np.lib.format.open_memmap(path, mode="r"), "NumPy array", options)


def from_array(X: Any, source: str, options: Options, names: list[str] | None = None) -> Dataset:
    """Make the dataset of a dense or sparse array, whose columns may have `names`."""
    metric = options.metric
    if is_sparse(X):
        X = as_rows(X)
        metric = metric or ("precomputed" if _is_graph(X) else "euclidean")
    if X.dtype.kind not in "fiub" or X.ndim == 0 or 0 in X.shape:
        raise ReadError(f"an array of type {X.dtype} and shape {X.shape} holds no points")
    is_frames = X.ndim == 3 and X.shape[2] == 3 and metric in (None, "rmsd")
    if isinstance(options.superpose, str) or not (options.superpose or is_frames):
        raise ReadError(
            "needs a trajectory, or can be off for frames x atoms x 3", option="superpose"
        )
    n = (1 + isqrt(1 + 8 * X.shape[0])) // 2
    fits = X.ndim == 1 and n * (n - 1) // 2 == len(X)
    if fits and metric is None and X[:1000].min() >= 0:
        cause = f"these {len(X):,} values could be the condensed distances of {n:,} points"
        settings = ("metric", "precomputed"), ("metric", "euclidean")
        raise ReadError(f"{cause} or one feature", "pass {} or {}", *settings)
    condensed = X.ndim == 1 and metric == "precomputed"
    if condensed and not fits:
        raise ReadError(f"no condensed distance matrix has {len(X):,} values")
    if condensed or is_frames:
        for option in ("columns", "ignore", "weight_column", "bias_column"):
            if getattr(options, option) is not None:
                content = "a condensed matrix" if condensed else "frames of atoms"
                raise ReadError(f"is for features, but this array holds {content}", option=option)
        n = n if condensed else len(X)
        data = Dataset(X, metric or "rmsd", source, np.arange(n), n)
        return data if condensed else with_superposition(data, options.superpose)
    if metric == "rmsd":
        raise ReadError("can be rmsd only for an array of frames x atoms x 3", option="metric")
    if X.ndim != 2:
        source, X = f"{source} of shape {X.shape}", X.reshape(X.shape[0], -1)

    choosing = (options.columns, options.ignore, options.weight_column, options.bias_column)
    # Hashed features have millions of columns, which are numbered only to choose among them.
    is_nameless = is_sparse(X) and not names and all(option is None for option in choosing)
    columns = every = [] if is_nameless else column_names(names or [""] * X.shape[1])
    roles = weighting_roles(options, every)
    known: dict[str, Any] = {"left_out": roles}
    known |= weighting(roles, lambda some: dense(_take(X, every, some)).astype(np.float64))
    if options.columns is not None or options.ignore is not None or roles:
        ignored = {*options.resolve("ignore", every), *roles}
        chosen = every if options.columns is None else options.resolve("columns", every)
        columns = [column for column in chosen if column not in ignored]
        if not columns:
            raise ReadError("no column is left to cluster")
        X = _take(X, every, columns)
    if is_matrix(X, metric):
        return whole_file(X, "precomputed", source, **known)
    return whole_file(X, metric or "euclidean", source, columns=tuple(columns), **known)


def _take(X: Any, every: list[str], columns: list[str]) -> Any:
    places = {column: place for place, column in enumerate(every)}
    wanted = [places[column] for column in columns]
    return X[:, wanted] if is_sparse(X) else X.take(wanted, axis=1)


def _is_graph(X: Any) -> bool:
    return bool(X.ndim == 2 and X.shape[0] == X.shape[1])


def read_gmx_matrix(path: Path, options: Options) -> Dataset:
    """Read a bare square matrix, whose size tells single from double precision."""
    size = path.stat().st_size
    for dtype in (np.dtype(np.float32), np.dtype(np.float64)):
        n = isqrt(size // dtype.itemsize)
        if n and n * n * dtype.itemsize == size:
            X = np.memmap(path, dtype, mode="r", shape=(n, n))
            if all(matrix_traits(X)):
                source = f"GROMACS RMSD matrix (nm, {dtype})"
                return whole_file(X, "precomputed", source, units=("nm",))
    cause = "the file is binary, but not a square, symmetric matrix from `gmx rms -bin`"
    raise ReadError(cause, "compare a trajectory with itself, with the same -skip and -skip2")
