"""INSDPC against the reference."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.datasets import load_digits

from cases import SEARCHES, blobs, cases, searching
from reference import peaks as reference
from reference.distances import first_twins, neighbors
from rhodelta import INSDPC, _core, pairwise_distances
from rhodelta._source import Source


@given(cases(least=2, most=200), st.integers(2, 20), st.integers(1, 5))
def test_every_stage(case, k, n_clusters):
    D = case.D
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


def test_several_k_share_one_pass_over_the_distances():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(1000, 15)) @ rng.normal(size=(15, 1500))
    X[:50] = X[50]
    runner, source, ks = _core.Runner(2), Source(X, "euclidean"), [10, 20, 7]
    space, lists = source.space(runner), source.neighbors(runner, 20)
    batch = _core.Ins.leading(runner, space, lists, ks, 3)
    assert [ins.k for ins in batch] == ks
    for ins in batch:
        expected = reference.ins(pairwise_distances(X), ins.k).sum(axis=1)
        assert_allclose(ins.peaks(runner, space, lists)[0], expected, rtol=1e-8)


def test_the_chosen_k_gives_what_that_k_gives_alone():
    X, _ = load_digits(return_X_y=True)
    chosen = INSDPC(10).fit(X)
    alone = INSDPC(10, n_neighbors=chosen.n_neighbors_).fit(X)
    assert_array_equal(chosen.labels_, alone.labels_)
    chosen.labels_[:] = chosen.center_indices_[:] = 0
    assert_array_equal(chosen.recut(n_clusters=10).labels_, alone.labels_)
