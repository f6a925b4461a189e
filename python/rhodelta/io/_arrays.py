"""Map binary arrays into memory: .npy files and the matrices of ``gmx rms -bin``."""

from __future__ import annotations

from math import isqrt
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._dataset import Dataset, whole_file
from ._matrix import is_matrix, matrix_traits
from ._options import Options
from ._roles import resolve


def read_npy(path: Path, options: Options) -> Dataset:
    """Read features, distances (square or condensed) or coordinates from a .npy file."""
    X: NDArray[Any] = np.lib.format.open_memmap(path, mode="r")
    source, metric = "NumPy array", options.metric
    if X.dtype.kind not in "fiub" or X.ndim == 0 or X.size == 0:
        raise ValueError(f"an array of type {X.dtype} and shape {X.shape} holds no points")
    if X.ndim == 1 and metric in (None, "precomputed"):
        n = (1 + isqrt(1 + 8 * len(X))) // 2
        fits = n * (n - 1) // 2 == len(X)
        if metric == "precomputed":
            if not fits:
                raise ValueError(f"no condensed distance matrix has {len(X):,} values")
            _refuse_columns(options, "a condensed matrix")
            return Dataset(X, metric, source, np.arange(n), n)
        if fits and X[:1000].min() >= 0:
            raise ValueError(
                f"these {len(X):,} values could be the condensed distances of {n:,} points or one "
                "feature; pass metric='precomputed' or metric='euclidean'"
            )
    if X.ndim == 3 and X.shape[2] == 3 and metric in (None, "rmsd"):
        _refuse_columns(options, "frames of atoms")
        return whole_file(X, "rmsd", source)
    if X.ndim != 2:
        source, X = f"{source} of shape {X.shape}", X.reshape(len(X), -1)

    columns = every = [f"column {i + 1}" for i in range(X.shape[1])]
    if options.columns is not None:
        columns = resolve(options.columns, every)
    if options.ignore is not None:
        ignored = set(resolve(options.ignore, every))
        columns = [column for column in columns if column not in ignored]
    if not columns:
        raise ValueError("no column is left to cluster")
    if columns != every:
        X = X.take([int(column.split()[1]) - 1 for column in columns], axis=1)
    if is_matrix(X, metric):
        return whole_file(X, "precomputed", source)
    return whole_file(X, metric or "euclidean", source, columns=tuple(columns))


def _refuse_columns(options: Options, content: str) -> None:
    if options.columns is not None or options.ignore is not None:
        raise ValueError(f"columns= and ignore= choose features, but this array holds {content}")


def read_gmx_matrix(path: Path, options: Options) -> Dataset:
    """Read a bare square matrix, whose size tells single from double precision."""
    size = path.stat().st_size
    for dtype in map(np.dtype, (np.float32, np.float64)):
        n = isqrt(size // dtype.itemsize)
        if n and n * n * dtype.itemsize == size:
            X = np.memmap(path, dtype, mode="r", shape=(n, n))
            if all(matrix_traits(X)):
                return whole_file(X, "precomputed", f"GROMACS RMSD matrix (nm, {dtype})")
    raise ValueError(
        "the file is binary, but not a square, symmetric matrix from `gmx rms -bin`; compare a "
        "trajectory with itself, with the same -skip and -skip2"
    )
