"""What figures and reports need from a fitted model, at a cost that is bounded for any input."""

from collections.abc import Iterable, Iterator
from itertools import combinations
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.sparse import csr_array

import rhodelta

from ._arrays import count_points, is_sparse, unwrapped
from ._metrics import METRICS, canonical

# Work is points squared times values per point: 7e9 is 1,500 frames of 1,000 atoms.
_MOST_POINTS, _MOST_WORK = 20_000, 7e9
# The best rotation of a pair of frames costs as much as this many values.
_ROTATION = 200
_FEWEST_PER_CLUSTER = 20
_VALUES_PER_BLOCK = 2**22
# The most clusters that a figure gives a row each, and that share one table of distances.
MOST_SHOWN, _MOST_TABLED = 100, 1000
# Among very many clusters, each is compared only with this many.
CANDIDATES = 12


class ClusterDistances(NamedTuple):
    """Mean distances and their deviations, within clusters (the diagonal) and between them.

    `clusters` are the largest of the `total`. `cap` is the most points taken from any cluster,
    or None if all were used.
    """

    clusters: NDArray[np.intp]
    total: int
    means: NDArray[np.float64]
    deviations: NDArray[np.float64]
    cap: int | None


class NearestClusters(NamedTuple):
    """Each cluster's mean inner distance and its deviation, and the nearest other, or -1.

    `gaps` are the mean distances to `others`. `exhaustive` tells whether all pairs were compared.
    """

    spreads: NDArray[np.float64]
    deviations: NDArray[np.float64]
    others: NDArray[np.intp]
    gaps: NDArray[np.float64]
    cap: int | None
    exhaustive: bool


def as_rows(X: Any) -> Any:
    """Return what was clustered as an array whose rows can be picked. A sparse one stays so."""
    X = unwrapped(X)
    return csr_array(X) if is_sparse(X) else np.asarray(X)


def dense(X: Any) -> NDArray[Any]:
    """Return a small part of the input as a dense array."""
    return np.asarray(X.toarray() if is_sparse(X) else X)


def is_graph(X: Any, metric: str) -> bool:
    """Tell whether the input holds only the distances to each point's neighbours."""
    return metric == "precomputed" and is_sparse(X)


def row_size(X: Any) -> int:
    """Return how many values a row stores, on average."""
    return max(1, int(X.size // X.shape[0]))


def affordable(X: Any, metric: str) -> int:
    """Return among how many points all distances take about a second."""
    cost = 1 if metric == "precomputed" else row_size(X) + _ROTATION * (metric == "rmsd")
    return min(_MOST_POINTS, int(np.sqrt(_MOST_WORK / cost)))


def largest(sizes: NDArray[Any], most: int = MOST_SHOWN) -> NDArray[np.intp]:
    """Return the positions of the `most` largest sizes, in rising order of position."""
    return np.sort(np.argsort(-sizes, kind="stable")[:most])


def metric_params(model: Any) -> dict[str, Any]:
    """Return the keywords with which an estimator measures distances."""
    names = ("metric", "period", "atom_weights", "n_jobs")
    params = {name: value for name, value in model.get_params().items() if name in names}
    # Another library's estimator may have a metric of its own.
    if params.get("metric") in METRICS:
        params["metric"] = canonical(params["metric"])
    return params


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


def distances_among(X: Any, points: NDArray[np.intp], **params: Any) -> NDArray[Any]:
    """Return the square matrix of distances among some points, in the order given."""
    X = as_rows(X)
    if params.get("metric") != "precomputed":
        return rhodelta.pairwise_distances(X[points], **params)
    return distances_between(X, points, points)


def distances_between(
    matrix: NDArray[Any], rows: NDArray[np.intp], columns: NDArray[np.intp]
) -> NDArray[Any]:
    """Return a block of a square or condensed distance matrix."""
    if is_sparse(matrix):
        raise ValueError("this needs all the distances, and a neighbour graph holds only some")
    if matrix.ndim == 2:
        return matrix[np.ix_(rows, columns)]
    n = count_points(matrix.shape, "precomputed")
    low, high = np.minimum.outer(rows, columns), np.maximum.outer(rows, columns)
    values: NDArray[Any] = matrix[low * (2 * n - low - 3) // 2 + high - 1]
    return np.where(low == high, 0, values)


def predicted(model: Any, X: Any, fitted: NDArray[np.intp]) -> Iterator[NDArray[np.intp]]:
    """Yield the labels of all points, block by block, from a model that was fitted on some."""
    X = as_rows(X)
    is_matrix = model.metric == "precomputed"
    n = count_points(X.shape, model.metric)
    step = max(1, _VALUES_PER_BLOCK // (len(fitted) if is_matrix else row_size(X)))
    for start in range(0, n, step):
        rows = np.arange(start, min(n, start + step))
        yield model.predict(distances_between(X, rows, fitted) if is_matrix else X[rows])


def nearest_among(X: ArrayLike, points: NDArray[np.intp], **params: Any) -> NDArray[np.intp]:
    """Return for each point the place, among some `points`, of the one nearest to it."""
    # With every distinct point as a centre, a prediction names the nearest point.
    finder = rhodelta.DPC(min_delta=0, **params)
    finder.fit(subset(X, points, finder.metric))
    centers = np.concatenate(list(predicted(finder, X, points)))
    return np.asarray(finder.center_indices_[centers], dtype=np.intp)


def subset(X: Any, points: NDArray[np.intp], metric: str) -> Any:
    """Return the input that holds only some points."""
    X = as_rows(X)
    return distances_between(X, points, points) if metric == "precomputed" else X[points]


def largest_cluster_distances(model: Any, X: ArrayLike) -> ClusterDistances:
    """Measure a model's largest clusters, on a fixed random sample of their points if needed."""
    labels, total = model.labels_, model.n_clusters_
    shown = largest(np.bincount(labels[labels >= 0], minlength=total))
    if is_graph(X, model.metric):
        unknown = np.full((len(shown), len(shown)), np.nan)
        return ClusterDistances(shown, total, unknown, unknown, None)
    # The last entry is that of noise.
    place = np.full(total + 1, -1)
    place[shown] = np.arange(len(shown))
    sample = _Sample(model, X, place[labels], len(shown))
    return ClusterDistances(shown, total, *sample.tables(range(len(shown))), sample.cap)


def nearest_clusters(model: Any, X: ArrayLike, known: ClusterDistances) -> NearestClusters:
    """Measure every cluster and find its nearest, without a table of all pairs of clusters."""
    count, cap, exhaustive = known.total, known.cap, True
    tables: Iterable[tuple[Any, ...]] = [(known.clusters, known.means, known.deviations)]
    if len(known.clusters) < count and not is_graph(X, model.metric):
        sample = _Sample(model, X, model.labels_, count)
        cap, filled = sample.cap, np.flatnonzero(sample.sizes)
        # Every pair of clusters is compared while that takes about a second.
        few_points = sample.sizes.sum() <= sample.budget
        exhaustive = len(filled) <= _MOST_TABLED * (3 if few_points else 1)
        groups = _all_pairs(filled) if exhaustive else sample.neighborhoods(filled)
        tables = ((group, *sample.tables(group)) for group in groups)

    spreads, deviations = np.full((2, count), np.nan)
    others, gaps = np.full(count, -1), np.full(count, np.inf)
    for group, means, spread in tables:
        spreads[group], deviations[group] = means.diagonal(), spread.diagonal()
        between = np.where(np.eye(len(group), dtype=bool) | np.isnan(means), np.inf, means)
        least = between.min(axis=1, initial=np.inf)
        if (nearer := least < gaps[group]).any():
            gaps[group[nearer]] = least[nearer]
            others[group[nearer]] = group[between[nearer].argmin(axis=1)]
    gaps[others < 0] = np.nan
    return NearestClusters(spreads, deviations, others, gaps, cap, exhaustive)


def _all_pairs(clusters: NDArray[np.intp]) -> Iterator[NDArray[np.intp]]:
    """Yield groups that fit in a table, such that any two clusters share one."""
    parts = np.array_split(clusters, max(2, -(-2 * len(clusters) // _MOST_TABLED)))
    return (np.concatenate(pair) for pair in combinations(parts, 2))


class _Sample:
    """The points by which clusters are measured."""

    def __init__(self, model: Any, X: ArrayLike, labels: NDArray[np.intp], count: int) -> None:
        self.X, self.params = as_rows(X), metric_params(model)
        self.is_matrix = self.params["metric"] == "precomputed"
        self.budget = affordable(self.X, self.params["metric"])
        labels, self.cap = _thinned(labels, self.budget)
        self.sizes = np.bincount(labels + 1, minlength=count + 1)[1:]
        order = np.argsort(labels, kind="stable")[len(labels) - self.sizes.sum() :]
        self.members, self.n = np.split(order, self.sizes.cumsum()[:-1]), len(labels)

    def tables(self, group: Any) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
        """Return the means and deviations among some clusters; NaN for one that is all halo."""
        tables = np.full((2, len(group), len(group)), np.nan)
        labels = np.repeat(np.arange(len(group)), self.sizes[group])
        if labels.size:
            points, filled = np.concatenate([self.members[c] for c in group]), labels[-1] + 1
            if not self.is_matrix:
                X = self.X[points]
            elif len(points) <= _MOST_TABLED:
                X = distances_between(self.X, points, points)
            else:  # A large block is not copied: the other points count as noise.
                X, chosen, labels = self.X, labels, np.full(self.n, -1)
                labels[points] = chosen
            tables[:, :filled, :filled] = rhodelta.cluster_distances(X, labels, **self.params)
        return tables[0], tables[1]

    def neighborhoods(self, clusters: NDArray[np.intp]) -> NDArray[np.intp]:
        """Return each cluster with those whose centres lie closest to its own."""
        members = [self.members[cluster] for cluster in clusters]
        if (
            self.params["metric"] in ("euclidean", "manhattan")
            and self.params.get("period") is None
            and not is_sparse(self.X)
        ):
            centers = np.array([self.X[points].mean(axis=0) for points in members])
        else:  # Angles, frames and the rows of a matrix have no plain mean, so take the medoid.
            sums = (distances_among(self.X, p, **self.params).sum(axis=0) for p in members)
            medoids = np.array([p[s.argmin()] for p, s in zip(members, sums, strict=True)])
            centers = (
                distances_among(self.X, medoids, **self.params)
                if self.is_matrix
                else self.X[medoids]
            )
        k = min(CANDIDATES + 1, len(clusters))
        return clusters[rhodelta.nearest_neighbors(centers, k, **self.params)[1]]


def _thinned(labels: NDArray[np.intp], budget: int) -> tuple[NDArray[np.intp], int | None]:
    """Turn points of the larger clusters into noise, until about `budget` are left."""
    sizes = np.bincount(labels[labels >= 0], minlength=1)
    cap = max(_FEWEST_PER_CLUSTER, budget // len(sizes))
    if sizes.sum() <= budget or sizes.max() <= cap:
        return labels, None
    return at_most(labels, cap), cap


def at_most(labels: NDArray[np.intp], cap: int) -> NDArray[np.intp]:
    """Turn all but a fixed random `cap` points of each cluster into noise."""
    return np.where(_random_ranks(labels) < cap, labels, -1)


def stratified(labels: NDArray[np.intp], most: int) -> NDArray[np.intp]:
    """Return a fixed random sample of `most` points, in which small clusters are not lost."""
    if len(labels) <= most:
        return np.arange(len(labels))
    ranks, sizes = _random_ranks(labels), np.bincount(labels + 1)
    # Up to half of the sample is shared out equally, and the rest by size.
    assured = min(_FEWEST_PER_CLUSTER, max(1, most // (2 * len(sizes))))
    lateness = np.where(ranks < assured, ranks - assured, ranks / sizes[labels + 1])
    return np.sort(np.lexsort((-sizes[labels + 1], lateness))[:most])


def _random_ranks(labels: NDArray[np.intp]) -> NDArray[np.intp]:
    """Number the points of each cluster in a fixed random order."""
    # Random, because even steps could keep time with a periodic trajectory.
    shuffled = np.random.default_rng(0).permutation(len(labels))
    order = shuffled[np.argsort(labels[shuffled], kind="stable")]
    ranks = np.empty(len(order), np.intp)
    ranks[order] = np.arange(len(order)) - np.searchsorted(labels[order], labels[order])
    return ranks
