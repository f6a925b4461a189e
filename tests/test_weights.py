"""Whole weights are copies, and fractional ones shape the density without adding evidence."""

import pickle

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import squareform
from sklearn.metrics import adjusted_rand_score
from sklearn.neighbors import kneighbors_graph

from cases import blobs, cases, searching
from reference import peaks as reference
from reference.distances import distinct
from rhodelta import DPC, AutoPeaks

WEIGHTED = [AutoPeaks, DPC]
SETTINGS = [
    (AutoPeaks, {}),
    (AutoPeaks, {"min_cluster_size": 0.1}),
    (DPC, {"halo": True}),
    (DPC, {"kernel": "cutoff"}),
    (DPC, {"kernel": "knn", "n_neighbors": 6}),
]


@given(cases(most=120), st.sampled_from(SETTINGS), st.sampled_from([2, 4, 30]))
def test_whole_weights_are_copies(case, settings, most):
    (estimator, params), weights = (
        settings,
        np.random.default_rng(case.n).integers(most, size=case.n),
    )
    weights[0] += 1
    rows = np.arange(case.n).repeat(weights)
    if case.options["metric"] == "precomputed":
        repeated = (squareform(case.X) if case.X.ndim == 1 else case.X)[np.ix_(rows, rows)]
    else:
        repeated = case.X[rows]
    with searching(case.search):
        weighted = estimator(**params, **case.options).fit(case.X, sample_weight=weights)
        copied = estimator(**params, **case.options).fit(repeated)
    assert_array_equal(weighted.labels_[rows], copied.labels_)
    assert_allclose(weighted.density_[rows], copied.density_, rtol=1e-9)
    assert_array_equal(weighted.center_indices_, rows[copied.center_indices_])


@given(cases(least=8, most=300), st.sampled_from(["gaussian", "cutoff", "knn"]))
def test_densities_under_weights_of_ten_orders(case, kernel):
    rows = distinct(case.D)[0]
    weights = np.zeros(case.n)
    weights[rows] = 10 ** np.random.default_rng(case.n).uniform(-5, 5, len(rows))
    with searching(case.search):
        model = DPC(1, kernel=kernel, n_neighbors=6, **case.options).fit(case.X, None, weights)
    D, k = case.D[np.ix_(rows, rows)], min(6, len(rows))
    expected = reference.weighted_density(D, kernel, model.cutoff_, k, weights[rows])
    assert_allclose(model.density_[rows], expected, rtol=1e-6, atol=1e-24)


@pytest.mark.parametrize("estimator", WEIGHTED)
@pytest.mark.parametrize("dim", [1, 2, 10])
@pytest.mark.parametrize("orders", [1, 3, 10])
def test_random_weights_make_no_clusters(estimator, dim, orders):
    counts = []
    for seed, n in enumerate([500, 500, 2000, 2000, 10_000]):
        rng = np.random.default_rng(seed)
        X, weights = rng.normal(size=(n, dim)), 10 ** rng.uniform(0, orders, n)
        counts.append(estimator().fit(X, sample_weight=weights).n_clusters_)
    assert counts == [1] * 5


@pytest.mark.parametrize("estimator", WEIGHTED)
@pytest.mark.parametrize("scatter", [0, 1])
def test_weights_bring_out_the_wells_of_a_flat_sample(estimator, scatter):
    rng = np.random.default_rng(0)
    X = rng.uniform([-6, -3], [6, 3], (4000, 2))
    energy = ((np.abs(X) - [3, 0]) ** 2).sum(axis=1)
    assert estimator().fit(X).n_clusters_ == 1
    model = estimator().fit(X, sample_weight=np.exp(rng.normal(-energy, scatter)))
    assert model.n_clusters_ == 2
    assert adjusted_rand_score(X[energy < 2, 0] > 0, model.labels_[energy < 2]) > 0.99


@pytest.mark.parametrize("estimator", WEIGHTED)
def test_the_unit_of_fractional_weights_does_not_matter(estimator):
    X, _ = blobs(3, 200, 2, gap=6)
    weights = np.random.default_rng(0).lognormal(size=600)
    first, *others = (
        estimator().fit_predict(X, sample_weight=weights * s) for s in (1, 1e-200, 1e9, 1e200)
    )
    assert_array_equal(others, [first] * 3)


@pytest.mark.parametrize("model", [AutoPeaks(), AutoPeaks(2), DPC(), DPC(2, halo=True)], ids=repr)
def test_rows_of_weight_zero_are_labelled_like_new_points(model):
    X, truth = blobs(3, 200, 2, gap=6)
    X[0], weights = 1000, (truth > 0) * 1.0
    weights[0] = 0
    labels = model.fit_predict(X, sample_weight=weights)
    assert model.n_clusters_ == 2
    assert weights[model.center_indices_].all()
    stored = pickle.loads(pickle.dumps(model))
    assert_array_equal(stored.recut().labels_, labels)
    assert np.mean(model.fit(X[weights > 0]).predict(X) == labels) > 0.99


def test_a_sparse_graph_takes_weights():
    X, truth = blobs(3, 200, 2)
    graph = kneighbors_graph(X, 25, mode="distance")
    labels = AutoPeaks(metric="precomputed").fit_predict(graph, sample_weight=(truth > 0) * 2)
    assert (labels[truth == 0] == -1).all()
    assert adjusted_rand_score(truth[truth > 0], labels[truth > 0]) > 0.95


@pytest.mark.parametrize("estimator", WEIGHTED)
@pytest.mark.parametrize(
    ("weights", "message"),
    [
        ([1, 1, -2, 1], "-2 at row 2"),
        ([1, np.nan, 1, 1], "NaN at row 1"),
        ([1, 1, 1, np.inf], "inf at row 3"),
        ([1, None, 1, 1], "NaN at row 1"),
        (pd.array([1, 1, None, 1], dtype="Int64"), "NaN at row 2"),
        (np.ma.masked_equal([1, 1, 1, 5], 5), "NaN at row 3"),
        ([0, 0, 0, 0], "zero for every row"),
        ([1, 1], r"shape \(4,\)"),
    ],
)
def test_bad_weights(estimator, weights, message):
    with pytest.raises(ValueError, match=message):
        estimator().fit(np.arange(8.0).reshape(4, 2), sample_weight=weights)
