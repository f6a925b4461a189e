"""Distances and neighbours against the reference."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy.sparse import csr_array
from scipy.spatial import KDTree
from scipy.spatial.distance import cdist, pdist, squareform
from scipy.spatial.transform import Rotation

import rhodelta
from cases import SEARCHES, cases, make_points, searching
from reference import distances as reference
from reference import peaks


@given(cases(most=40, matrices=False))
def test_distances_match_the_definitions(case):
    options = {name: value for name, value in case.options.items() if name != "n_jobs"}
    expected = reference.pairwise(case.X, **options)
    # A best fit is the root of a difference, which halves the digits near zero.
    near_zero = 1e-6 * np.ptp(case.X, axis=1).max() if options["metric"] == "rmsd" else 1e-10
    # The same holds for an angle near the antipode.
    share = 1e-7 if options["metric"] == "haversine" else 1e-9
    assert_allclose(case.D, expected, rtol=share, atol=near_zero)


@given(cases(most=600))
def test_all_forms_of_the_matrix_agree(case):
    square = case.call(rhodelta.pairwise_distances)
    assert_array_equal(square, case.D.T)
    assert not square.diagonal().any()
    assert_array_equal(case.call(rhodelta.pairwise_distances, condensed=True), squareform(square))
    single = case.call(rhodelta.pairwise_distances, dtype=np.float32)
    assert_array_equal(single, square.astype(np.float32), strict=True)


@pytest.mark.parametrize(
    "options", [{}, {"metric": "manhattan", "period": 3}, {"metric": "cosine"}]
)
def test_skipping_columns_of_zeros_changes_no_bit(options):
    rng = np.random.default_rng(0)
    # Rare entries leave gaps of every length, and the last columns make no whole block.
    X = rng.normal(size=(300, 603)) * (rng.random((300, 603)) < 0.004)
    X[:, [511, 512, 602]] = rng.normal(size=(300, 3))
    whole = rhodelta.pairwise_distances(X, **options)
    for _ in range(20):
        few = rng.choice(len(X), 20, replace=False)
        assert_array_equal(whole[np.ix_(few, few)], rhodelta.pairwise_distances(X[few], **options))


def test_few_columns_give_scipys_bits():
    X = np.random.default_rng(0).normal(size=(200, 7)).round(1)
    assert_array_equal(rhodelta.pairwise_distances(X, condensed=True), pdist(X))


@given(cases(most=900), st.sampled_from([1, 2, 5, 15, 60, 300]))
def test_neighbors(case, k):
    k = min(k, case.n)
    distances, indices = case.call(rhodelta.nearest_neighbors, k)
    assert_array_equal(indices, reference.neighbors(case.D, k))
    assert_array_equal(distances, np.take_along_axis(case.D, indices, axis=1))


@pytest.mark.parametrize("kind", ["normal", "blobs", "lattice", "duplicates", "heavy tails"])
@pytest.mark.parametrize("dim", [3, 40, 600])
def test_back_ends_agree_on_many_blocks(kind, dim):
    X = make_points(kind, 2500, dim, np.random.default_rng(dim)).astype(np.float32)
    expected = reference.neighbors(rhodelta.pairwise_distances(X), 10)
    for search in SEARCHES:
        with searching(search):
            assert_array_equal(rhodelta.nearest_neighbors(X, 10)[1], expected)


def test_the_screen_keeps_neighbors_that_single_precision_cannot_tell_apart():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(3000, 30)) + 1e7 * rng.normal(size=(60, 30)).repeat(50, axis=0)
    with searching("screen"):
        assert_array_equal(rhodelta.nearest_neighbors(X, 8)[1], reference.neighbors(cdist(X, X), 8))


@given(cases(most=500), st.integers(1, 20))
def test_shared_neighbors_and_ins(case, k):
    k = min(k, case.n)
    shared, ins = case.call(rhodelta.shared_neighbors, k), case.call(rhodelta.ins_similarity, k)
    assert_array_equal(shared.toarray(), peaks.shared(case.D, k))
    assert_allclose(ins.toarray(), peaks.ins(case.D, k), rtol=1e-9)
    assert shared.has_canonical_format
    assert ins.nnz == shared.nnz == np.count_nonzero(shared.data)


def test_ins_in_many_dimensions():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(1500, 12)) @ rng.normal(size=(12, 500))
    assert_allclose(rhodelta.ins_similarity(X, 6).toarray(), peaks.ins(cdist(X, X), 6), rtol=1e-9)


@pytest.mark.parametrize("form", [np.asarray, csr_array])
def test_zeros_set_no_scale(form):
    zeros, tiny = form(np.zeros((2, 2))), np.array([[5e-250, 5e-250], [1e-250, 0]])
    assert rhodelta.DPC(1).fit(zeros).predict(form(np.array([[2.0, 7.0]]))) == [0]
    model = rhodelta.DPC(2).fit(form(tiny))
    assert_array_equal(model.predict(zeros), model.labels_[[1, 1]])


@given(cases(most=400, matrices=False), st.integers(1, 200))
def test_predict_takes_the_nearest_label(case, n_new):
    old = max(1, case.n - n_new)
    with searching(case.search):
        model = rhodelta.DPC(min_delta=0, **case.options).fit(case.X[:old])
        assert_array_equal(model.predict(case.X), model.labels_[case.D[:, :old].argmin(axis=1)])


@pytest.mark.parametrize("flat_axes", [0, 1, 2])
def test_rmsd_of_solid_planar_and_linear_frames(flat_axes):
    rng = np.random.default_rng(flat_axes)
    frames = rng.normal(size=(12, 20, 3))
    frames[..., :flat_axes] = 0
    moved = np.stack([Rotation.random(random_state=i).apply(f) + i for i, f in enumerate(frames)])
    D = rhodelta.pairwise_distances(np.concatenate([frames, moved]), "rmsd")
    assert not D[:12, 12:].diagonal().any()
    assert_allclose(D[:12, 12:], reference.pairwise(frames, "rmsd"), rtol=1e-10, atol=1e-12)


def test_rmsd_does_not_reflect():
    frame = np.random.default_rng(0).normal(size=(30, 3))
    found = rhodelta.pairwise_distances([frame, -frame], "rmsd")[0, 1]
    assert found > 1
    assert found == pytest.approx(reference.rmsd(frame, -frame), rel=1e-10)


def test_rmsd_agrees_with_mdanalysis():
    rms = pytest.importorskip("MDAnalysis.analysis.rms")
    rng = np.random.default_rng(0)
    frames, masses = (
        rng.normal(size=(50, 3)) * 8 + rng.normal(size=(6, 50, 3)),
        rng.uniform(1, 16, 50),
    )
    expected = [rms.rmsd(frames[0], f, masses, center=True, superposition=True) for f in frames[1:]]
    found = rhodelta.pairwise_distances(frames, "rmsd", atom_weights=masses)[0, 1:]
    assert_allclose(found, expected, rtol=1e-6)


def test_an_input_large_enough_to_be_ordered_cell_by_cell():
    rng = np.random.default_rng(0)
    X = rng.integers(0, 400, (70_000, 2)) @ rng.normal(size=(2, 16))
    distances, indices = rhodelta.nearest_neighbors(X, 5)
    assert_array_equal(indices[:, 0], np.arange(len(X)))
    assert_allclose(distances[::50], KDTree(X).query(X[::50], 5)[0], atol=1e-9)
