"""A neighbour graph given as a sparse matrix of distances."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array, issparse

from . import _core
from ._source import Source
from ._types import Integers, Reals


def _as_csr(X: Any, columns: int, rows: str) -> "csr_array[np.float64]":
    if X.ndim != 2 or X.shape[1] != columns or X.shape[0] == 0 or X.dtype.kind not in "iuf":
        raise ValueError(
            f"a neighbour graph must hold real distances and have shape ({rows}, {columns}), "
            f"not {X.dtype} and {X.shape}"
        )
    return csr_array(X)


class SparseSource(Source):
    """Stored entries are distances, zeros among them; the rest are unknown."""

    def __init__(self, X: Any) -> None:
        self.metric, self.n, self.cache = "precomputed", X.shape[0], {}
        self._graph = _as_csr(X, self.n, str(self.n))
        # A graph of links or of connectivities gives each point's nearest the weight 1.
        values = self._graph.data
        if np.sum(values == 1) >= self.n > 15 and values.max() == 1:
            raise ValueError("the sparse graph holds only links or connectivities; pass distances")
        diagonal = self._graph.diagonal()
        if diagonal.max() > _core.DIAGONAL_ROUNDING * values.max(initial=0):
            row = diagonal.argmax()
            raise ValueError(
                f"the sparse graph has {diagonal[row]} on its diagonal at row {row}, column {row}, "
                "where 0 belongs; if it holds similarities or connectivities, pass distances"
            )

    def __getstate__(self) -> dict[str, Any]:
        # The tree is all that is needed after a fit.
        return {"metric": self.metric, "n": self.n, "cache": {}}

    def nearest_to(self, runner: _core.Runner, X: Any) -> Integers:
        return _nearest_stored(X, self.n) if issparse(X) else super().nearest_to(runner, X)

    def arrays(self) -> tuple[Integers, NDArray[np.int32], Reals]:
        graph = self._graph
        return (
            graph.indptr.astype(np.int64, copy=False),
            graph.indices.astype(np.int32, copy=False),
            graph.data.astype(np.float64, copy=False),
        )


def _nearest_stored(X: Any, n_fitted: int) -> Integers:
    """The column of each row's smallest stored distance, ties to the lowest."""
    graph = _as_csr(X, n_fitted, "n_new")
    lengths = np.diff(graph.indptr)
    if not lengths.all():
        raise ValueError(f"row {lengths.argmin()} of the sparse graph has no neighbours")
    least = np.minimum.reduceat(graph.data, graph.indptr[:-1])
    if not (usable := np.isfinite(least) & (least >= 0)).all():
        row = usable.argmin()
        raise ValueError(f"row {row} of the sparse graph holds {least[row]}: not a distance")
    columns = np.where(graph.data == least.repeat(lengths), graph.indices, n_fitted)
    nearest: Integers = np.minimum.reduceat(columns, graph.indptr[:-1])
    return nearest
