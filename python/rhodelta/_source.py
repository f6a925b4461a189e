"""The user's rows with their metric, checked, and the engine's structures on them."""

import os
from dataclasses import dataclass, field, fields
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.sparse import csr_array

from . import _core
from ._arrays import (
    SHAPES,
    as_csr,
    as_numbers,
    as_sparse_features,
    count_points,
    is_read_only_map,
    is_sparse,
    refuse_filled_graph,
    unwrapped,
)
from ._graph import as_graph
from ._metrics import canonical, refuse_unsuited
from ._types import Arrays, Csr, NewPoints, Numbers, Reals

SEARCHES = ("exact", "approximate", "auto")


def _settings(
    array: Numbers, metric: str, period: ArrayLike | None, atom_weights: ArrayLike | None
) -> Reals:
    if period is not None and metric in SHAPES:
        raise ValueError(f"period cannot be used with metric={metric!r}")
    if metric not in ("euclidean", "manhattan") and period is not None and np.any(period):
        raise ValueError(f"period cannot be used with the {metric} metric")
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


@dataclass(eq=False)
class Source:
    """Where distances come from. Pickles hold the public fields, under these names."""

    metric: str
    n: int
    values: Numbers | Csr
    # The periods or the atoms' weights, if there are any.
    settings: Reals
    weights: Reals | None = None
    search: str = "exact"
    # The number of sparse features; otherwise 0.
    columns: int = 0
    _data: _core.Data | None = field(default=None, init=False, repr=False)

    @classmethod
    def of(
        cls,
        X: Any,
        metric: str,
        period: ArrayLike | None = None,
        atom_weights: ArrayLike | None = None,
        *,
        takes_graph: bool = False,
    ) -> Self:
        metric, X = canonical(metric), unwrapped(X)
        if is_sparse(X) and (metric not in SHAPES or (takes_graph and metric == "precomputed")):
            if period is not None or atom_weights is not None:
                raise ValueError("period and atom_weights cannot be used with a sparse matrix")
            if metric != "precomputed":
                rows = as_sparse_features(X)
                return cls(metric, len(rows[0]) - 1, rows, np.empty(0), columns=X.shape[1])
            graph = as_graph(X)
            return cls(metric, len(graph[0]) - 1, graph, np.empty(0))
        array = as_numbers(X, metric)
        n = count_points(array.shape, metric)
        refuse_unsuited(metric, array, getattr(X, "columns", ()))
        return cls(metric, n, array, _settings(array, metric, period, atom_weights))

    def __getstate__(self) -> Arrays:
        return {each.name: getattr(self, each.name) for each in fields(self) if each.init}

    def keep(self, given: object) -> None:
        """Copy features, so that a later change to the `given` array does not reach a model."""
        values = self.values
        if not isinstance(values, np.ndarray) or self.metric == "precomputed":
            return
        is_converted = isinstance(given, np.ndarray) and not np.may_share_memory(values, given)
        if not is_converted and not is_read_only_map(values):
            self.values = values.copy()

    def space(self, runner: _core.Runner) -> _core.Space:
        """All rows, copies and all."""
        backend = os.environ.get("RHODELTA_SEARCH", "auto")
        if isinstance(self.values, tuple):
            return _core.Space.from_sparse(runner, self.values, self.columns, self.metric, backend)
        array = as_numbers(self.values, self.metric)
        values = array.ravel(order="K")
        if self.metric != "precomputed":
            return _core.Space.from_points(
                runner, values, values.size // self.n, self.metric, self.settings, backend
            )
        square = "rows" if array.flags.c_contiguous else "columns"
        matrix = _core.Space.from_matrix(runner, values, "condensed" if array.ndim == 1 else square)
        if array.ndim == 2:
            refuse_filled_graph(array)
        return matrix

    def data(self, runner: _core.Runner) -> _core.Data:
        """The distinct rows, which are found on first use."""
        if self._data is None:
            if isinstance(self.values, tuple) and not self.columns:
                self._data = _core.Data.from_graph(runner, self.values, self.weights)
            else:
                self._data = _core.Data(runner, self.space(runner), self.search, self.weights)
        return self._data

    def new_points(self, X: Any) -> NewPoints:
        """New rows like ours or, for a matrix or a graph, their distances to ours."""
        if self.columns:
            return as_sparse_features(X if is_sparse(X) else csr_array(np.asarray(X, np.float64)))
        if is_sparse(X) and isinstance(self.values, tuple):
            return as_csr(X, self.n, "n_new")
        if is_sparse(X) and self.metric not in SHAPES:
            X = X.toarray()
        return self.new_values(X)

    def new_values(self, X: ArrayLike) -> Numbers:
        new = as_numbers(X, self.metric)
        wanted = (self.n,) if self.metric == "precomputed" else np.shape(self.values)[1:]
        if new.shape[1:] != wanted or len(new) == 0:
            shape = ", ".join(map(str, wanted))
            raise ValueError(f"X must have shape (n_new, {shape}), but has shape {new.shape}")
        return new.ravel()
