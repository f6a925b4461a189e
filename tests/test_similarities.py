"""A sparse graph of similarities is refused, and one of distances never."""

import numpy as np
import pytest
from scipy.sparse import csr_array
from sklearn.datasets import make_blobs
from sklearn.metrics import pairwise_distances
from sklearn.neighbors import kneighbors_graph, radius_neighbors_graph

import data
from rhodelta import AutoPeaks
from rhodelta._graph import as_graph

RNG = np.random.default_rng(0)
CUBE = np.indices((9, 9, 9)).reshape(3, -1).T + 1.0
POINTS = {
    "blobs": make_blobs(600, n_features=10, random_state=0)[0],
    "noise": RNG.random((600, 500)),
    "square lattice": np.indices((25, 25)).reshape(2, -1).T + 1.0,
    "cubic lattice": CUBE,
    "crystal": CUBE + RNG.normal(0, 0.03, CUBE.shape),
    "copies": RNG.integers(1, 9, (300, 3)).astype(float),
}


def assert_taken(graph):
    # Values above 1 would pass unexamined.
    graph = csr_array(graph) * (0.99 / (graph.max() or 1))
    assert np.array_equal(as_graph(graph)[2], graph.data)


@pytest.mark.parametrize("metric", ["euclidean", "cosine"])
@pytest.mark.parametrize("name", POINTS)
def test_distances_are_taken(name, metric):
    X = POINTS[name]
    for k in (5, 7, 15, 40):
        graph = kneighbors_graph(X, k, mode="distance", metric=metric)
        radius = radius_neighbors_graph(X, np.median(graph.data), mode="distance", metric=metric)
        for each in (graph, graph.maximum(graph.T), graph.minimum(graph.T), radius):
            assert_taken(each)
    assert_taken(pairwise_distances(X, metric=metric))


def test_distances_in_published_sets_are_taken(shared):
    paths = [*(shared / "data" / "real").glob("*.npz"), *(shared / "data" / "suite").glob("*.npz")]
    assert paths
    for path in paths:
        graph = kneighbors_graph(data.load(path)[0][:1000].astype(float), 15, mode="distance")
        assert_taken(graph)
        assert_taken(graph.maximum(graph.T))


def test_many_distances_of_one_are_no_connectivities():
    bits = RNG.random((300, 2000)) < 0.002
    graph = csr_array(kneighbors_graph(bits, 15, mode="distance", metric="jaccard"))
    assert np.sum(graph.data == 1) > 300
    assert np.array_equal(as_graph(graph)[2], graph.data)


@pytest.mark.parametrize("symmetric", [False, True])
@pytest.mark.parametrize("kind", ["heat", "local heat", "cosine"])
@pytest.mark.parametrize("dim", [3, 10, 50])
def test_similarities_are_refused(dim, kind, symmetric):
    X = make_blobs(900, n_features=dim, random_state=0)[0]
    graph = kneighbors_graph(X, 15, mode="distance", metric="cosine" if kind == "cosine" else "l2")
    rows = graph.data.reshape(-1, 15)
    width = np.median(rows, axis=1 if kind == "local heat" else None, keepdims=True)
    graph.data = (1 - rows if kind == "cosine" else np.exp(-((rows / width) ** 2))).ravel()
    with pytest.raises(ValueError, match="holds similarities or connectivities, since"):
        AutoPeaks(metric="precomputed").fit(graph.maximum(graph.T) if symmetric else graph)


def test_averaged_links_are_refused():
    links = kneighbors_graph(POINTS["blobs"], 15)
    with pytest.raises(ValueError, match="only links"):
        AutoPeaks(metric="precomputed").fit((links + links.T) / 2)
