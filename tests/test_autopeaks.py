"""AutoPeaks against the reference, and its tree and sparse input."""

import pickle

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from scipy.cluster.hierarchy import fcluster, is_monotonic, is_valid_linkage
from scipy.spatial.distance import cdist
from sklearn.metrics import adjusted_rand_score
from sklearn.neighbors import KNeighborsTransformer, kneighbors_graph
from sklearn.pipeline import make_pipeline

import data
import known
from cases import blobs, cases, make_points
from reference import autopeaks as reference
from reference import confidence, peaks
from reference.distances import first_twins
from reference.neighbor_graph import neighbor_graph
from rhodelta import DPC, AutoPeaks, nearest_neighbors, pairwise_distances


def same_clusters(a, b):
    """Whether two labellings differ only in the numbers of their clusters."""
    return (
        len(set(zip(a, b, strict=True))) == len(set(a)) == len(set(b))
        and ((a < 0) == (b < 0)).all()
    )


def compare(model, full, weights=None):
    graph = neighbor_graph(full, weights)
    densities = reference.Densities(graph)
    assert_allclose(
        model.density_, np.exp(densities.smooth / densities.dimension)[graph.node], rtol=1e-6
    )
    delta, parent = peaks.decision_graph(full, model.density_)
    assert_array_equal(model.delta_, delta)
    assert_array_equal(model.parent_, parent)

    order = peaks.density_order(model.density_[graph.rows])
    tree = reference.Tree(densities, *reference.basins(graph, densities.weights, order))
    assert_allclose(model.tree_[:, 2], [merge.height for merge in tree.merges], atol=1e-4)
    leaves = tree.leaves()
    assert_array_equal(model.basins_, leaves[graph.node])
    assert model.layer_ == tree.default
    for found, expected in zip(model.layers_, tree.labels(leaves), strict=True):
        assert same_clusters(found, expected[graph.node])
    assert_allclose(model.outlier_scores_, confidence.outlier_scores(graph, densities), rtol=1e-6)
    for k in (None, min(tree.count, 3)):
        labels = model.recut(n_clusters=k).labels_
        expected = confidence.probabilities(graph, model.tree_, model.basins_, labels)
        assert_allclose(model.probabilities_, expected, atol=1e-9)
    for k in range(1, min(tree.count, 6) + 1):
        expected = reference.clusters(tree.count, tree.merges[: tree.count - k])[leaves]
        assert same_clusters(model.recut(n_clusters=k).labels_, expected[graph.node])


@given(cases(most=200))
def test_every_stage(case):
    compare(case.fit(AutoPeaks), case.merged)


@given(cases(most=200))
def test_the_other_methods_see_the_same_clusters(case):
    model = case.fit(AutoPeaks)
    held = model.labels_[case.fit(DPC).center_indices_]
    assert sorted(held) == list(range(model.n_clusters_))


@given(cases(most=200), st.sampled_from([0.1, 1, 5]))
def test_every_stage_with_fractional_weights(case, spread):
    weights = np.random.default_rng(case.n).lognormal(0, spread, case.n)
    model = AutoPeaks(**case.options).fit(case.X, sample_weight=weights)
    compare(model, case.merged, weights)


@pytest.mark.parametrize("kind", ["blobs", "duplicates", "heavy tails"])
def test_the_scores_of_new_points(kind):
    rng = np.random.default_rng(0)
    X = make_points(kind, 300, 3, rng)
    new = X[:40] + rng.normal(size=(40, 3)) * np.geomspace(0.01, 100, 40)[:, None]
    graph, distances = neighbor_graph(pairwise_distances(X)), cdist(new, X)
    densities = reference.Densities(graph)
    usable = [graph.listed[row[graph.rows].argmin()] != [] for row in distances]
    expected = [confidence.new_outlier_score(graph, densities, row) for row in distances[usable]]
    assert_allclose(-AutoPeaks().fit(X).score_samples(new[usable]), expected, rtol=1e-6)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("name", known.CASES)
def test_every_stage_on_each_kind_of_input(name, seed):
    make, (smallest, *_) = known.CASES[name]
    rng = np.random.default_rng(seed)
    X = rng.permutation(make(rng, smallest)[0])[:250]
    compare(AutoPeaks().fit(X), pairwise_distances(X))


@pytest.mark.parametrize("seed", range(3))
def test_every_stage_with_valleys_and_background(seed):
    rng = np.random.default_rng(seed)
    X = np.r_[blobs(4, 110, 2, seed, gap=4.5)[0], rng.uniform(-30, 35, (100, 2))]
    model = AutoPeaks().fit(X)
    assert model.n_clusters_ > 1
    assert (model.labels_ < 0).any()
    compare(model, pairwise_distances(X))


@given(cases(most=60))
def test_any_number_of_clusters_is_exact(case):
    model, twins = case.fit(AutoPeaks), first_twins(case.D)
    for k in range(1, len(set(twins)) + 1):
        labels = model.recut(n_clusters=k).labels_
        assert_array_equal(labels[model.center_indices_], range(k))
        assert_array_equal(labels, labels[twins])
        assert set(labels) == set(range(k))


def test_the_tree_is_a_scipy_linkage():
    X, truth = blobs(5, 1500, 2)
    model = AutoPeaks().fit(X)
    assert is_valid_linkage(model.tree_, throw=True)
    assert is_monotonic(model.tree_)
    assert model.tree_[-1, 3] == model.basins_.max() + 1
    assert adjusted_rand_score(truth, fcluster(model.tree_, 5, "maxclust")[model.basins_]) == 1


@pytest.mark.parametrize("n", [2000, 8000])
@pytest.mark.parametrize("n_clusters", [None, 20])
def test_units_and_row_order_do_not_matter(n, n_clusters):
    X, _ = data.blobs(n, 2)
    labels, shuffle = AutoPeaks(n_clusters).fit_predict(X), np.random.default_rng(0).permutation(n)
    assert_array_equal(AutoPeaks(n_clusters).fit_predict(X[shuffle] * 0.0731), labels[shuffle])


X, TRUTH = data.blobs(3000, 5)


@pytest.mark.parametrize(
    "form", [sparse.csr_matrix, sparse.csr_array, sparse.coo_array, sparse.csc_array]
)
@pytest.mark.parametrize("itself", [False, True])
def test_a_sparse_graph_gives_the_features_clusters(form, itself):
    graph = form(kneighbors_graph(X, 30, mode="distance", include_self=itself))
    before = graph.copy()
    assert_array_equal(
        AutoPeaks(metric="precomputed").fit_predict(graph), AutoPeaks().fit_predict(X)
    )
    assert_array_equal(graph.data, before.data)


def test_a_pipeline_of_neighbors_predicts_and_recuts():
    pipeline = make_pipeline(KNeighborsTransformer(n_neighbors=25), AutoPeaks(metric="precomputed"))
    pipeline = pickle.loads(pickle.dumps(pipeline.fit(X)))
    assert_array_equal(pipeline.predict(X + 1e-3), AutoPeaks().fit(X).predict(X + 1e-3))
    for k in (1, 3, 20, 2000):
        assert set(pipeline[-1].recut(n_clusters=k).labels_) == set(range(k))


def test_a_sparse_graph_with_duplicates_and_ragged_rows():
    points, truth = blobs(3, 200, 2)
    rows = np.r_[np.arange(600), np.arange(100), np.zeros(40, int)]
    distances, indices = nearest_neighbors(points[rows], 15)
    kept = np.arange(15) < np.random.default_rng(0).integers(10, 16, (len(rows), 1))
    graph = sparse.csr_array((distances[kept], (np.nonzero(kept)[0], indices[kept])))
    labels = AutoPeaks(metric="precomputed").fit_predict(sparse.csr_array(graph, shape=(740, 740)))
    assert_array_equal(labels, labels[rows])
    assert adjusted_rand_score(truth[rows][labels >= 0], labels[labels >= 0]) > 0.85


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda g: g[:, :-1], "shape"),
        (lambda g: -g, "row 0, column .*not a distance"),
        (lambda g: g * np.nan, "NaN"),
        (lambda g: g.sign(), "only links"),
        (lambda g: g / 100 + 2 * sparse.eye(3000), "similarities"),
    ],
)
def test_a_bad_sparse_graph_is_refused(change, cause):
    with pytest.raises(ValueError, match=cause):
        AutoPeaks(metric="precomputed").fit(change(kneighbors_graph(X, 10, mode="distance")))


def test_a_sparse_graph_crowded_by_duplicates_is_refused():
    graph = kneighbors_graph(X[:300].repeat(10, axis=0), 15, mode="distance")
    with pytest.raises(ValueError, match="fewer than 4 distinct neighbours"):
        AutoPeaks(metric="precomputed").fit(graph)


def test_points_that_a_sparse_graph_leaves_out_are_noise():
    graph = kneighbors_graph(blobs(3, 100, 2)[0], 15, mode="distance")
    model = AutoPeaks(metric="precomputed").fit(
        sparse.block_diag([sparse.csr_array((5, 5)), graph])
    )
    assert model.n_clusters_ == 3
    assert_array_equal(model.labels_[:5], -1)


def test_a_dense_crumb_is_not_a_centre():
    points, _ = blobs(2, 100, 2)
    crumb = sparse.csr_array(pairwise_distances(points[:4] * 1e-6))
    graph = sparse.block_diag([crumb, kneighbors_graph(points, 15, mode="distance")])
    model = AutoPeaks(metric="precomputed").fit(graph)
    assert model.density_.argmax() < 4
    assert_array_equal(model.labels_[:4], -1)
    assert_array_equal(model.labels_[model.center_indices_], [0, 1])


def test_a_graph_made_dense_is_refused():
    graph = kneighbors_graph(X[:300], 15, mode="distance")
    with pytest.raises(ValueError, match="zeros stand for unknown"):
        AutoPeaks(metric="precomputed").fit(graph.maximum(graph.T).toarray())
