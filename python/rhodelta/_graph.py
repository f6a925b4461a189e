"""A user's neighbour graph, which must hold distances and not similarities."""

from typing import Any

import numpy as np
from scipy.sparse import csr_array

from . import _core
from ._arrays import as_csr
from ._types import Csr, Reals

_MOST_ROWS, _MOST_EDGES, _FEWEST_ROWS = 1000, 50_000, 30
# The mean correlation that marks similarities, and by how many standard errors it must exceed 0.
_LEAST_CORRELATION, _ERRORS = 0.05, 5
# A row tells nothing if its counts vary by less than this share of their mean, or if one gap
# takes up this share of the range of its values.
_LEAST_VARIATION, _WIDEST_GAP = 0.05, 0.4
_ROUNDING = 1e-5


def as_graph(X: Any) -> Csr:
    """A copy of a square sparse matrix of distances."""
    n = X.shape[0]
    starts, columns, values = arrays = as_csr(X, n, str(n))
    graph, top = csr_array((values, columns, starts), shape=(n, n)), values.max(initial=0)
    # Averaging links with their transpose leaves halves.
    if top == 1 and len(values) >= n > 15 and ((values == 1) | (values == 0.5)).all():
        raise ValueError("the sparse graph holds only links or connectivities; pass distances")
    diagonal = graph.diagonal()
    if diagonal.max() > _core.DIAGONAL_ROUNDING * top:
        row = diagonal.argmax()
        raise ValueError(
            f"the sparse graph has {diagonal[row]} on its diagonal at row {row}, column {row}, "
            "where 0 belongs; if it holds similarities or connectivities, pass distances"
        )
    if top <= 1 + _ROUNDING and _grows_with_closeness(graph):
        raise ValueError(
            "the sparse graph holds similarities or connectivities, since its values are larger "
            "between points that share more neighbours; pass distances, such as scanpy's "
            "obsp['distances'], or 1 minus each stored cosine similarity. To make distances "
            "symmetric, take X.maximum(X.T): a mean halves those that are stored one way"
        )
    return arrays


def _grows_with_closeness(graph: Any) -> bool:
    """Close points share more neighbours, which shows which way the values run."""
    found = _correlations(graph)
    if len(found) < _FEWEST_ROWS:
        return False
    return bool(found.mean() > max(_LEAST_CORRELATION, _ERRORS * found.std() / len(found) ** 0.5))


def _correlations(graph: Any) -> Reals:
    """In each of a sample of rows, that of the edges' values with their ends' shared neighbours."""
    n = graph.shape[0]
    rows = np.random.default_rng(0).choice(n, min(n, _MOST_ROWS), replace=False)
    rows = rows[np.cumsum(graph.indptr[rows + 1] - graph.indptr[rows]) <= _MOST_EDGES]
    edges = graph[rows].tocoo()
    # Zeros are a point itself or its copies.
    row, column, values = (part[edges.data > 0] for part in (edges.row, edges.col, edges.data))
    if not len(row):
        return np.empty(0)
    ends, end = np.unique(column, return_inverse=True)
    shared = (_neighborhoods(graph, rows) @ _neighborhoods(graph, ends).T)[row, end]

    def sums(terms: Any) -> Any:
        return np.bincount(row, terms, len(rows))

    sizes = np.maximum(sums(None), 1)
    x, y = (each - (sums(each) / sizes)[row] for each in (values, shared))
    spreads = np.sqrt(sums(x * x) * sums(y * y))
    # Where all points are linked, all share the same but for a few copies.
    varies = sums(y * y) / sizes > (_LEAST_VARIATION * sums(shared) / sizes) ** 2
    # On a lattice the nearest points may share the fewest neighbours. Its values come in shells.
    order = np.lexsort((values, row))
    gaps = np.where(np.diff(row[order], prepend=-1), 0, np.diff(values[order], prepend=0))
    widest = np.zeros(len(rows))
    np.maximum.at(widest, row[order], gaps)
    telling = varies & (widest < _WIDEST_GAP * sums(gaps))
    return np.asarray(sums(x * y)[telling] / spreads[telling])


def _neighborhoods(graph: Any, points: Any) -> Any:
    """A row of ones for each point, at itself and at its neighbours."""
    links, count = graph[points], len(points)
    links.data[:] = 1
    return (links + csr_array((np.ones(count), (np.arange(count), points)), links.shape)).sign()
