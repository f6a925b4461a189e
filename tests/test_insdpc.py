"""INSDPC against the reference."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.datasets import load_digits
from sklearn.metrics import adjusted_rand_score

import data
from cases import SEARCHES, blobs, cases, searching
from reference import peaks as reference
from reference.distances import distinct, first_twins, neighbors
from rhodelta import INSDPC, AutoPeaks, pairwise_distances


@given(cases(least=2, most=200), st.integers(2, 20), st.integers(1, 5))
def test_every_stage(case, k, n_clusters):
    D = case.merged
    n_clusters = min(n_clusters, len(set(first_twins(D))))
    model = case.fit(INSDPC, n_clusters=n_clusters, n_neighbors=k)
    k, rho = min(k, case.n), model.density_
    assert_allclose(rho, reference.ins(D, k).sum(axis=1), rtol=1e-8)
    delta, parent = reference.decision_graph(D, rho)
    assert_array_equal(model.delta_, delta)
    assert_array_equal(model.parent_, parent)
    assert_array_equal(model.center_indices_, reference.top_centers(rho, delta, n_clusters))
    assert_array_equal(model.labels_, reference.ins_labels(D, k, model.center_indices_))

    _, first, same_set = np.unique(
        np.sort(neighbors(D, k)), axis=0, return_index=True, return_inverse=True
    )
    assert_array_equal(rho, rho[first[same_set]])


@pytest.mark.parametrize("search", SEARCHES)
def test_groups_beyond_the_growth_limit_join_their_nearest_label(search):
    X, _ = blobs(7, 70, 2)
    X = X.round(1)
    with searching(search):
        model = INSDPC(2, n_neighbors=5).fit(X)
    expected = reference.ins_labels(pairwise_distances(X), 5, model.center_indices_)
    assert_array_equal(model.labels_, expected)


@pytest.mark.parametrize("k", [3, 70])
def test_more_copies_than_any_list_holds(k):
    rng = np.random.default_rng(0)
    X = rng.permutation(
        rng.normal(size=(30, 2)).repeat([150, 90, 66, 65, 64] + [1, 3] * 12 + [2], 0)
    )
    D, model = pairwise_distances(X), INSDPC(3, n_neighbors=k).fit(X)
    assert_allclose(model.density_, reference.ins(D, k).sum(axis=1), rtol=1e-8)
    assert_array_equal(model.parent_, reference.decision_graph(D, model.density_)[1])
    assert_array_equal(model.labels_, reference.ins_labels(D, k, model.center_indices_))


@settings(max_examples=30)
@given(cases(least=30, most=120))
def test_the_automatic_k(case):
    rows, point, copies = distinct(case.D)
    D, guide = case.D[np.ix_(rows, rows)], case.fit(AutoPeaks).labels_[rows]
    model = case.fit(INSDPC)
    k = model.n_neighbors_
    rho = reference.ins(D, k).sum(axis=1)
    if len(set(copies)) > 1:
        rho *= np.exp(np.log(copies)[neighbors(D, k)].mean(axis=1))
    assert_allclose(model.density_, rho[point], rtol=1e-8)
    labels = reference.ins_labels(D, k, point[model.center_indices_], copies > copies.min())
    assert_array_equal(model.labels_, labels[point])
    if k != min(14, len(rows)) and len(set(copies)) == 1:
        first = INSDPC(n_neighbors=14, metric="precomputed").fit_predict(D)
        kept = guide >= 0
        stalled = np.bincount(first[kept]).min() < np.bincount(guide[kept]).max() / 10
        assert stalled or adjusted_rand_score(guide[kept], first[kept]) < 0.95


def test_a_k_that_loses_a_cluster_is_not_good_enough():
    X, truth = data.blobs(1_000_000, 2)
    labels = INSDPC().fit_predict(X)
    assert np.bincount(labels[truth >= 0]).min() > 4500


def test_the_chosen_k_gives_what_that_k_gives_alone():
    X, _ = load_digits(return_X_y=True)
    chosen = INSDPC(10).fit(X)
    alone = INSDPC(10, n_neighbors=chosen.n_neighbors_).fit(X)
    assert_array_equal(chosen.labels_, alone.labels_)
    chosen.labels_[:] = chosen.center_indices_[:] = 0
    assert_array_equal(chosen.recut(n_clusters=10).labels_, alone.labels_)
