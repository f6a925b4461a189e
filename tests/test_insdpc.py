"""INSDPC against the reference."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from cases import SEARCHES, blobs, cases, searching
from reference import peaks as reference
from reference.distances import first_twins, neighbors
from rhodelta import INSDPC, pairwise_distances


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
