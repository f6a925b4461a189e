"""What figures and reports need from a fitted model, at a cost that is bounded for any input."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

import rhodelta

from ._source import count_points

# Work is points squared times values per point: 7e9 is 1,500 frames of 1,000 atoms.
_MOST_POINTS, _MOST_WORK = 20_000, 7e9
_FEWEST_PER_CLUSTER = 20


class ClusterDistances(NamedTuple):
    """Mean distances and their deviations, within clusters (the diagonal) and between them.

    `cap` is the most points taken from any cluster, or None if all were used.
    """

    means: NDArray[np.float64]
    deviations: NDArray[np.float64]
    cap: int | None


def metric_params(model: Any) -> dict[str, Any]:
    """Return the keywords with which an estimator measures distances."""
    names = ("metric", "period", "atom_weights", "n_jobs")
    return {name: value for name, value in model.get_params().items() if name in names}


def ordering_of(model: Any) -> NDArray[np.intp]:
    """Return YACARE's ordering, or else the points by cluster, densest first, with noise last."""
    if hasattr(model, "ordering_"):
        return np.asarray(model.ordering_, dtype=np.intp)
    labels = model.labels_
    return np.lexsort((-getattr(model, "density_", np.zeros(len(labels))), labels, labels < 0))


def evenly(n: int, most: int) -> NDArray[np.intp]:
    """Return up to `most` positions spread evenly over ``range(n)``."""
    count = min(n, most)
    return (2 * np.arange(count) + 1) * n // (2 * count)


def distances_among(X: ArrayLike, points: NDArray[np.intp], **params: Any) -> NDArray[Any]:
    """Return the square matrix of distances among some points, in the order given."""
    X = np.asarray(X)
    if params.get("metric") != "precomputed":
        return rhodelta.pairwise_distances(X[points], **params)
    return distances_between(X, points, points)


def distances_between(
    matrix: NDArray[Any], rows: NDArray[np.intp], columns: NDArray[np.intp]
) -> NDArray[Any]:
    """Return a block of a square or condensed distance matrix."""
    if matrix.ndim == 2:
        return matrix[np.ix_(rows, columns)]
    n = count_points(matrix.shape, "precomputed")
    low, high = np.minimum.outer(rows, columns), np.maximum.outer(rows, columns)
    return np.where(low == high, 0, matrix[low * (2 * n - low - 3) // 2 + high - 1])


def sampled_cluster_distances(model: Any, X: ArrayLike) -> ClusterDistances:
    """Measure a fitted model's clusters, on a fixed random sample of the larger ones if needed."""
    X, params, count = np.asarray(X), metric_params(model), model.n_clusters_
    cost = 1 if params["metric"] == "precomputed" else X[0].size
    labels, cap = _thinned(model.labels_, min(_MOST_POINTS, int(np.sqrt(_MOST_WORK / cost))))
    # A cluster can be empty, when all of it is halo.
    tables, filled = np.full((2, count, count), np.nan), labels.max() + 1
    if cap is not None and params["metric"] != "precomputed":
        X, labels = X[labels >= 0], labels[labels >= 0]
    if filled:
        tables[:, :filled, :filled] = rhodelta.cluster_distances(X, labels, **params)
    return ClusterDistances(tables[0], tables[1], cap)


def _thinned(labels: NDArray[np.intp], budget: int) -> tuple[NDArray[np.intp], int | None]:
    """Turn points of the larger clusters into noise, until about `budget` are left."""
    sizes = np.bincount(labels[labels >= 0], minlength=1)
    cap = max(_FEWEST_PER_CLUSTER, budget // len(sizes))
    if sizes.sum() <= budget or sizes.max() <= cap:
        return labels, None
    # Random, because even steps could keep time with a periodic trajectory.
    shuffled = np.random.default_rng(0).permutation(len(labels))
    order = shuffled[np.argsort(labels[shuffled], kind="stable")]
    rank = np.arange(len(order)) - np.searchsorted(labels[order], labels[order])
    sample = labels.copy()
    sample[order[rank >= cap]] = -1
    return sample, cap
