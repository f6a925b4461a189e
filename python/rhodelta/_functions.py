"""The building blocks, as functions.

All take these keyword parameters:

metric : str
    As for `AutoPeaks`.
period : float or array of shape (n_features,), optional
    The period of each column, 0 for none.
atom_weights : array of shape (n_atoms,), optional
    Weights for ``rmsd``, such as masses.
n_jobs : int, optional
    Threads. None uses the available cores, capped by ``OMP_NUM_THREADS``.
"""

import math

import numpy as np
from numpy.typing import ArrayLike, DTypeLike
from scipy.sparse import csr_matrix

from . import _checks, _core
from ._chunked import Chunked, is_chunked
from ._running import thread_count
from ._source import SEARCHES, Source
from ._types import Floats, Integers, Reals


def _open(source: Source, n_jobs: int | None) -> tuple[_core.Runner, _core.Space]:
    runner = _core.Runner(thread_count(n_jobs))
    return runner, source.space(runner)


def pairwise_distances(
    X: ArrayLike,
    metric: str = "euclidean",
    *,
    period: ArrayLike | None = None,
    atom_weights: ArrayLike | None = None,
    condensed: bool = False,
    dtype: DTypeLike = np.float64,
    n_jobs: int | None = None,
) -> Floats:
    """Compute all distances between the rows of X.

    Returns
    -------
    ndarray of shape (n, n), or (n(n-1)/2,) in SciPy's order if ``condensed``
        Exactly the distances that the estimators use. ``dtype=np.float32`` rounds them, which
        halves the memory and may create ties.
    """
    _checks.choice("dtype", np.dtype(dtype).name, ("float64", "float32"))
    source = Source.of(X, metric, period, atom_weights)
    runner, space = _open(source, n_jobs)
    condensed = _checks.flag("condensed", condensed)
    values = space.pairwise_distances(runner, condensed, np.dtype(dtype).itemsize == 4)
    return values if condensed else values.reshape(source.n, source.n)


def nearest_neighbors(
    X: ArrayLike,
    n_neighbors: int,
    *,
    search: str = "exact",
    metric: str = "euclidean",
    period: ArrayLike | None = None,
    atom_weights: ArrayLike | None = None,
    n_jobs: int | None = None,
) -> tuple[Reals, Integers]:
    """Find each point's nearest neighbours.

    Parameters
    ----------
    X : array-like
        A Dask array is searched by its workers.
    search : {"exact", "approximate", "auto"}
        An approximate search is far faster for many points in many dimensions. Its lists hold
        about 97% of the true neighbours or more, and its distances are exact. ``"auto"`` is exact
        wherever that is cheap.

    Returns
    -------
    distances, indices : ndarray of shape (n, n_neighbors)
        Each point itself comes first. The others rank by distance, then by index.
    """
    _checks.choice("search", search, SEARCHES)
    if is_chunked(X, metric):
        chunked = Chunked(X, metric, period, atom_weights)
        k = _checks.count("n_neighbors", n_neighbors, most=len(chunked.rows))
        return chunked.neighbors(k, search)[0]
    source = Source.of(X, metric, period, atom_weights)
    k = _checks.count("n_neighbors", n_neighbors, most=source.n)
    runner, space = _open(source, n_jobs)
    distances, indices = space.nearest_neighbors(runner, k, search)
    return distances.reshape(-1, k), indices.reshape(-1, k)


def shared_neighbors(
    X: ArrayLike,
    n_neighbors: int,
    *,
    metric: str = "euclidean",
    period: ArrayLike | None = None,
    atom_weights: ArrayLike | None = None,
    n_jobs: int | None = None,
) -> csr_matrix[np.int32]:
    """Count the points that each two lists of `nearest_neighbors` have in common.

    Returns
    -------
    csr_matrix of shape (n, n)
        Symmetric, with ``n_neighbors`` on the diagonal.
    """
    source = Source.of(X, metric, period, atom_weights)
    k = _checks.count("n_neighbors", n_neighbors, most=source.n)
    runner, space = _open(source, n_jobs)
    return csr_matrix(space.shared_neighbors(runner, k), shape=(source.n, source.n))


def ins_similarity(
    X: ArrayLike,
    n_neighbors: int,
    *,
    metric: str = "euclidean",
    period: ArrayLike | None = None,
    atom_weights: ArrayLike | None = None,
    n_jobs: int | None = None,
) -> csr_matrix[np.float64]:
    """Compute INSDPC's similarity: shared neighbours over the mean distance between two lists.

    Returns
    -------
    csr_matrix of shape (n, n)
        Non-zero where `shared_neighbors` is. Its row sums are INSDPC's densities.
    """
    source = Source.of(X, metric, period, atom_weights)
    k = _checks.count("n_neighbors", n_neighbors, most=source.n)
    runner, space = _open(source, n_jobs)
    return csr_matrix(space.ins_similarity(runner, k), shape=(source.n, source.n))


def reorder(
    X: ArrayLike,
    start: int = 0,
    *,
    metric: str = "euclidean",
    period: ArrayLike | None = None,
    atom_weights: ArrayLike | None = None,
    n_jobs: int | None = None,
) -> Integers:
    """Go from ``start`` to the nearest unvisited point until none is left.

    Returns
    -------
    ndarray of shape (n,)
        The indices in the order they were visited.
    """
    source = Source.of(X, metric, period, atom_weights)
    start = _checks.count("start", start, least=0, most=source.n - 1)
    runner = _core.Runner(thread_count(n_jobs))
    return source.data(runner).chain(runner, start)


def stencil(
    X: ArrayLike,
    order: ArrayLike,
    width: int,
    *,
    metric: str = "euclidean",
    period: ArrayLike | None = None,
    atom_weights: ArrayLike | None = None,
    n_jobs: int | None = None,
) -> Reals:
    """Compute YACARE's Δd along an ordering.

    With A the ``width`` points before a position and B the ``width`` from it on, Δd is
    ``2 mean d(A, B) - mean d(A, A) - mean d(B, B)``.

    Returns
    -------
    ndarray of shape (len(order) - 2 * width,)
        Δd at the positions from ``width`` on.
    """
    source = Source.of(X, metric, period, atom_weights)
    order = _checks.indices("order", order, source.n, distinct=True)
    width = _checks.count("width", width)
    runner, space = _open(source, n_jobs)
    return space.stencil(runner, order, width)


def cluster_distances(
    X: ArrayLike,
    labels: ArrayLike,
    *,
    metric: str = "euclidean",
    period: ArrayLike | None = None,
    atom_weights: ArrayLike | None = None,
    n_jobs: int | None = None,
) -> tuple[Reals, Reals]:
    """Measure the distances within and between clusters, over all pairs and without noise.

    Returns
    -------
    means, deviations : ndarray of shape (n_clusters, n_clusters)
        The diagonals hold YACARE's μ and σ. A label that no point has gives NaN.
    """
    source = Source.of(X, metric, period, atom_weights)
    labels = np.asarray(labels)
    if labels.shape != (source.n,) or labels.dtype.kind not in "iu" or labels.min() < -1:
        raise ValueError(f"labels must hold {source.n} integers, each a cluster or -1 for noise")
    return between(*_open(source, n_jobs), labels.astype(np.int64))


def between(runner: _core.Runner, space: _core.Space, labels: Integers) -> tuple[Reals, Reals]:
    means, deviations = space.between(runner, labels)
    side = math.isqrt(means.size)
    return means.reshape(side, side), deviations.reshape(side, side)
