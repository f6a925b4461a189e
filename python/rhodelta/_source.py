"""The user's points or matrix, checked, and the engine's structures built on them."""

import math
import os
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy.sparse import issparse
from sklearn.utils import check_array

from . import _checks, _core
from ._types import Floats, Integers, Reals

METRICS = ("euclidean", "manhattan", "cosine", "rmsd", "precomputed")
_SHAPES = {
    "rmsd": "frames of shape (n_frames, n_atoms, 3)",
    "precomputed": "a square distance matrix, or a condensed one with n(n-1)/2 values",
}


def as_floats(X: ArrayLike, metric: str) -> Floats:
    """Return X as native floats, copied only if it is not. The engine checks the values."""
    if np.ma.is_masked(X):
        raise ValueError("X has masked values; fill or remove them")
    if metric == "precomputed" and issparse(X):
        raise ValueError("only AutoPeaks takes a sparse graph; this needs all the distances")
    array: Floats
    if type(X) is np.ndarray and X.dtype in (np.float64, np.float32) and X.ndim == 2 and X.size:
        # scikit-learn's check would take a tenth of a small fit to find nothing.
        array = X
    else:
        array = check_array(
            X,
            dtype=[np.float64, np.float32],
            ensure_all_finite=False,
            ensure_2d=metric not in _SHAPES,
            allow_nd=metric in _SHAPES,
            ensure_min_samples=0 if metric in _SHAPES else 1,
            input_name="X",
        )
    by_columns = metric == "precomputed" and array.flags.f_contiguous
    return np.require(array, requirements=["A"] if by_columns else ["C", "A"])


def count_points(shape: tuple[int, ...], metric: str) -> int:
    match metric, shape:
        case "precomputed", (length,) if math.comb(n := math.isqrt(2 * length) + 1, 2) == length:
            return n
        case "precomputed", (rows, columns) if rows == columns > 0:
            return rows
        case "rmsd", (frames, atoms, 3) if frames * atoms > 0:
            return frames
        case _ if metric not in _SHAPES:
            return shape[0]
    raise ValueError(f"metric={metric!r} needs {_SHAPES[metric]}, but X has shape {shape}")


def _refuse_filled_graph(matrix: Floats) -> None:
    """A neighbour graph made dense says that most points coincide, which their rows deny."""
    zeros = np.flatnonzero(matrix[0] == 0)
    if len(zeros) > max(len(matrix) / 2, 20):
        rows = matrix[[0, zeros[-1]]]
        if np.ptp(rows, axis=0).max() > rows.max() / 2:
            raise ValueError(
                f"the distance matrix holds 0 at row 0, column {zeros[-1]}, but those points' rows "
                "differ; if zeros stand for unknown distances, give AutoPeaks the sparse graph"
            )


def _settings(
    array: Floats, metric: str, period: ArrayLike | None, atom_weights: ArrayLike | None
) -> Reals:
    if period is not None and metric in _SHAPES:
        raise ValueError(f"period cannot be used with metric={metric!r}")
    if atom_weights is not None and metric != "rmsd":
        raise ValueError("atom_weights can be used only with metric='rmsd'")
    name, given = ("period", period) if atom_weights is None else ("atom_weights", atom_weights)
    if given is None:
        return np.empty(0)
    values = np.asarray(given)
    if values.dtype.kind not in "iuf" or values.shape not in ((), array.shape[1:2]):
        what = "atom" if metric == "rmsd" else "column"
        raise ValueError(
            f"{name} must hold one number for each {what}, of which X has {array.shape[1]}"
        )
    return np.full(array.shape[1], values, dtype=np.float64)


class Source:
    """Where distances come from. Only the input is pickled; the rest is rebuilt when needed."""

    def __init__(
        self,
        X: ArrayLike,
        metric: str,
        period: ArrayLike | None = None,
        atom_weights: ArrayLike | None = None,
    ) -> None:
        self.metric = _checks.choice("metric", metric, METRICS)
        self.array = as_floats(X, metric)
        self.n = count_points(self.array.shape, metric)
        self.settings = _settings(self.array, metric, period, atom_weights)
        self.cache: dict[str, Any] = {}

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "cache": {}}

    def space(self, runner: _core.Runner) -> _core.Space:
        if "space" not in self.cache:
            array = as_floats(self.array, self.metric)
            values = array.ravel(order="K")
            if self.metric == "precomputed":
                square = "rows" if array.flags.c_contiguous else "columns"
                layout = "condensed" if array.ndim == 1 else square
                matrix = _core.Space.from_matrix(runner, values, layout)
                if array.ndim == 2:
                    _refuse_filled_graph(array)
                self.cache["space"] = matrix
            else:
                search = os.environ.get("RHODELTA_SEARCH", "auto")
                self.cache["space"] = _core.Space.from_points(
                    runner, values, values.size // self.n, self.metric, self.settings, search
                )
        space: _core.Space = self.cache["space"]
        return space

    def neighbors(self, runner: _core.Runner, k: int) -> _core.Neighbors:
        """Lists of at least ``k`` neighbours, or of all points if there are fewer."""
        lists: _core.Neighbors | None = self.cache.get("neighbors")
        if lists is None or lists.width < min(k, self.n):
            lists = self.cache["neighbors"] = self.space(runner).neighbors(runner, min(k, self.n))
        return lists

    def distinct(self, runner: _core.Runner) -> tuple["Source", Integers]:
        """The feature rows without their repeats, and each row's place among those."""
        twins = self.neighbors(runner, 2).first_twins(runner, self.space(runner))
        is_first = twins == np.arange(self.n)
        if is_first.all():
            return self, twins
        periods = self.settings if self.settings.size else None
        return Source(self.array[is_first], self.metric, periods), (is_first.cumsum() - 1)[twins]

    def nearest_to(self, runner: _core.Runner, X: ArrayLike) -> Integers:
        """The nearest of our points to each new point, or to each row of new-to-old distances."""
        new = as_floats(X, self.metric)
        wanted = (self.n,) if self.metric == "precomputed" else self.array.shape[1:]
        if new.shape[1:] != wanted or len(new) == 0:
            shape = ", ".join(map(str, wanted))
            raise ValueError(f"X must have shape (n_new, {shape}), but has shape {new.shape}")
        if self.metric != "precomputed":
            return self.space(runner).nearest_to(runner, new.ravel())
        # argmin stops at a NaN, so a flaw shows in the value that it picks.
        nearest: Integers = new.argmin(axis=1)
        least = new[np.arange(len(new)), nearest]
        flawed = np.flatnonzero(~np.isfinite(least) | (least < -1e-6 * np.abs(new[0]).max()))
        if flawed.size:
            row = flawed[0]
            what = "NaN" if np.isnan(least[row]) else least[row]
            raise ValueError(f"X holds {what} at row {row}, column {nearest[row]}: not a distance")
        return nearest
