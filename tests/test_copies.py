"""Copies and a far outlier change no default result, and each distinct row is measured once."""

import numpy as np
import pytest
from hypothesis import given
from numpy.testing import assert_array_equal
from scipy.spatial.transform import Rotation
from sklearn.datasets import load_breast_cancer, load_wine, make_moons
from sklearn.metrics import adjusted_rand_score
from sklearn.preprocessing import scale

from cases import ESTIMATORS, ON_DISTANCES, blobs, cases
from reference.distances import first_twins
from rhodelta import DPC, INSDPC

SETS = {
    "cancer": scale(load_breast_cancer().data),
    "wine": scale(load_wine().data),
    "moons": make_moons(600, noise=0.07, random_state=0)[0],
    "blobs": blobs(4, 150, 3, gap=6)[0],
}


@given(cases())
def test_copies_are_the_points_at_distance_zero(case):
    model, twins = case.fit(DPC, n_clusters=1), first_twins(case.D)
    is_copy = twins != np.arange(case.n)
    assert_array_equal(model.parent_[is_copy], twins[is_copy])


@pytest.mark.parametrize("estimator", ESTIMATORS)
@pytest.mark.parametrize("name", SETS)
def test_default_labels_outlast_copies_and_an_outlier(estimator, name):
    X = SETS[name]
    labels = estimator().fit_predict(X)
    for changed in (np.tile(X, (2, 1)), np.tile(X, (20, 1)), np.r_[X, X[:1] + 1000]):
        assert adjusted_rand_score(labels, estimator().fit_predict(changed)[: len(X)]) >= 0.9


@pytest.mark.parametrize(
    "model", [*(estimator() for estimator in ESTIMATORS), INSDPC(3, n_neighbors=15)], ids=repr
)
def test_so_many_copies_that_their_square_would_never_end(model):
    rng = np.random.default_rng(0)
    points, rows = blobs(5, 25, 20)[0], rng.integers(125, size=400_000)
    labels = model.fit_predict(points[rows])
    assert_array_equal(model.predict(points[rows]), labels)


@pytest.mark.parametrize("estimator", ON_DISTANCES)
def test_rotated_frames_are_copies(estimator):
    shapes = np.random.default_rng(0).normal(size=(3, 5, 3))
    truth = np.arange(30_000) % 3
    frames = shapes[truth] @ Rotation.random(len(truth), 0).as_matrix()
    assert adjusted_rand_score(truth, estimator(metric="rmsd").fit_predict(frames)) == 1


def test_the_counts_of_rounded_values_place_the_centres_of_insdpc():
    X, truth = blobs(2, 5000, 2, gap=5)
    assert adjusted_rand_score(truth, INSDPC(2).fit_predict((2 * X).round())) > 0.85
