"""DPC against the reference. Each stage is checked on the engine's own previous stage."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial import cKDTree

from cases import SEARCHES, blobs, cases, make_points, searching
from reference import peaks as reference
from reference.distances import first_twins
from rhodelta import DPC

KERNELS = st.sampled_from(["gaussian", "cutoff", "knn"])


@given(cases(most=600), KERNELS, st.integers(1, 6), st.sampled_from([None, 0.1, 0.6]))
def test_every_stage(case, kernel, n_clusters, quantile):
    D = case.merged
    n_clusters = min(n_clusters, len(set(first_twins(D))))
    cutoff = quantile and (np.quantile(D, quantile, method="lower") or None)
    model = case.fit(DPC, n_clusters=n_clusters, kernel=kernel, cutoff=cutoff, n_neighbors=6)
    assert model.cutoff_ == (cutoff or reference.default_cutoff(D))
    rho = model.density_
    assert_allclose(rho, reference.density(D, kernel, model.cutoff_, min(6, case.n)), rtol=1e-6)
    delta, parent = reference.decision_graph(D, rho)
    assert_array_equal(model.delta_, delta)
    assert_array_equal(model.parent_, parent)
    assert_array_equal(model.center_indices_, reference.top_centers(rho, delta, n_clusters))
    labels = reference.follow_parents(D, rho, parent, model.center_indices_)
    assert_array_equal(model.labels_, labels)

    halo = reference.halo(D, rho, labels, model.cutoff_)
    assert_array_equal(model.recut(halo=True).labels_, np.where(halo, -1, labels))
    assert_array_equal(model.halo_, halo)


@given(cases(least=8), st.data())
def test_centers_by_hand_and_by_thresholds(case, data):
    model = case.fit(DPC, n_clusters=1)
    rho, delta, parent = model.density_, model.delta_, model.parent_
    distinct = np.flatnonzero((delta > 0) | (parent < 0)).tolist()
    centers = data.draw(st.lists(st.sampled_from(distinct), min_size=1, max_size=4, unique=True))
    model.recut(centers=centers)
    assert_array_equal(model.labels_, reference.follow_parents(case.merged, rho, parent, centers))

    model.recut(min_density=rho[centers[0]], min_delta=delta[centers[0]])
    ranked = reference.top_centers(rho, delta, case.n)
    passing = (rho[ranked] >= rho[centers[0]]) & (delta[ranked] >= delta[centers[0]])
    assert_array_equal(model.center_indices_, ranked[passing])


@pytest.mark.parametrize("kind", ["blobs", "duplicates"])
@pytest.mark.parametrize("kernel", ["gaussian", "cutoff"])
def test_densities_are_bit_identical_for_any_back_end_and_threads(kind, kernel):
    X = make_points(kind, 5000, 4, np.random.default_rng(0))
    densities = []
    for n_jobs, search in enumerate(SEARCHES, 1):
        with searching(search):
            densities.append(DPC(3, kernel=kernel, n_jobs=n_jobs).fit(X).density_)
    assert (np.array(densities) == densities[0]).all()


def test_the_estimated_cutoff_gives_about_200_neighbors():
    X, _ = blobs(4, 10_000, 2)
    tree = cKDTree(X)
    mean = tree.count_neighbors(tree, DPC(4).fit(X).cutoff_) / len(X) - 1
    assert mean == pytest.approx(200, rel=0.1)
