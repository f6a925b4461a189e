"""A plane that keeps neighbours together, at a cost that is bounded for any input."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse.csgraph import csgraph_from_dense, dijkstra
from scipy.spatial import KDTree
from sklearn.manifold import TSNE
from threadpoolctl import threadpool_limits

from .._running import thread_count
from .._summary import (
    affordable,
    distances_among,
    distances_between,
    is_graph,
    nearest_among,
    stratified,
)
from ._projection import classical_scaling

_LANDMARKS, _PERPLEXITY, _STEPS, _BLOCK = 2000, 20, 400, 2000


def tsne_plane(
    X: Any, points: NDArray[np.intp], labels: NDArray[np.intp], params: dict[str, Any]
) -> tuple[NDArray[np.float64], int]:
    """Return places for some points, and how many of them t-SNE laid out.

    Each of the others lies beside the nearest of those landmarks. The labels only see to it that
    small clusters have landmarks: they do not pull clusters apart.
    """
    most = min(_LANDMARKS, affordable(X, params["metric"]))
    chosen = stratified(labels[points], most)
    landmarks = points[chosen]
    if is_graph(X, params["metric"]):
        distances, nearest = _along_graph(X, landmarks)
        nearest = nearest[points]
    else:
        distances = distances_among(X, landmarks, **params)
        nearest = chosen if len(chosen) == len(points) else _nearest(X, points, chosen, params)
    places = _embedded(np.asarray(distances, np.float64), params.get("n_jobs"))

    # The last place, off to a corner, is for the parts of a graph that have no landmark.
    places = np.vstack([places, places.min(axis=0) - 0.05 * np.ptp(places, axis=0)])
    # A landmark's followers fill the room between it and its neighbours.
    room = np.asarray(KDTree(places).query(places, [3])[0])
    room[-1] = np.median(room)
    scatter = np.random.default_rng(0).normal(size=(len(points), 2))
    plane = places[nearest] + 0.6 * room[nearest] * scatter
    plane[chosen] = places[:-1]
    return plane, len(chosen)


def _nearest(
    X: Any, points: NDArray[np.intp], chosen: NDArray[np.intp], params: dict[str, Any]
) -> NDArray[np.intp]:
    if params["metric"] != "precomputed":
        return nearest_among(X[points], chosen, **params)
    blocks = np.array_split(points, -(-len(points) // _BLOCK))
    return np.concatenate([distances_between(X, b, points[chosen]).argmin(axis=1) for b in blocks])


def _embedded(distances: NDArray[np.float64], n_jobs: int | None) -> NDArray[np.float64]:
    if not distances.max() > 0:
        return np.zeros((len(distances), 2))
    distances = np.maximum(distances / distances.max(), 0)
    # Starting from the large distances keeps related clusters near each other.
    start = classical_scaling(distances, len(distances))
    start = 1e-4 * start / start.std() + np.random.default_rng(0).normal(0, 1e-6, start.shape)
    perplexity = min(_PERPLEXITY, (len(distances) - 1) / 3)
    tsne = TSNE(perplexity=perplexity, max_iter=_STEPS, metric="precomputed", init=start, angle=0.8)
    with threadpool_limits(thread_count(n_jobs), "openmp"):
        return np.asarray(tsne.fit_transform(distances), np.float64)


def _along_graph(graph: Any, landmarks: NDArray[np.intp]) -> tuple[Any, NDArray[np.intp]]:
    """Return the lengths of paths among landmarks, and the place of each point's nearest, or -1."""
    count = len(landmarks)
    reach, _, sources = dijkstra(graph, False, landmarks, return_predecessors=True, min_only=True)
    place = np.full(graph.shape[0], -1)
    place[landmarks] = np.arange(count)
    nearest = np.where(sources < 0, -1, place[np.maximum(sources, 0)])

    # Two landmarks are linked by the shortest path over an edge between their followers.
    edges = graph.tocoo()
    lengths = reach[edges.row] + edges.data + reach[edges.col]
    links = np.full((count, count), np.inf)
    np.minimum.at(links, (nearest[edges.row], nearest[edges.col]), lengths)
    paths = dijkstra(csgraph_from_dense(links, null_value=np.inf), directed=False)
    apart = np.isinf(paths)
    paths[apart] = 2 * paths[~apart].max() or 1
    return paths, nearest
