"""Probabilities, outlier scores, and noise among new points."""

import pickle

import numpy as np
import pytest
from hypothesis import given
from numpy.testing import assert_allclose, assert_array_equal
from scipy.optimize import linear_sum_assignment
from scipy.spatial.distance import cdist, squareform
from sklearn.datasets import load_digits
from sklearn.metrics import confusion_matrix, roc_auc_score
from sklearn.neighbors import KNeighborsTransformer

import data
from cases import blobs, cases
from rhodelta import DPC, YACARE, AutoPeaks, nearest_neighbors


def test_misassigned_digits_have_low_probabilities():
    X, truth = load_digits(return_X_y=True)
    model = AutoPeaks(10).fit(X)
    labels = model.labels_
    is_right = linear_sum_assignment(-confusion_matrix(labels, truth))[1][labels] == truth
    vote = (labels[nearest_neighbors(X, 16)[1][:, 1:]] == labels[:, None]).mean(axis=1)
    assert roc_auc_score(is_right, model.probabilities_) > max(roc_auc_score(is_right, vote), 0.85)


def test_requests_out_of_scope_have_high_scores(shared):
    X, (truth, *_) = data.load(shared / "data/real/text_clinc150.npz")
    assert roc_auc_score(truth < 0, AutoPeaks().fit(X).outlier_scores_) >= 0.92


def test_probabilities_follow_the_cut_and_fall_towards_a_border():
    X, _ = blobs(2, 1000, 2, gap=5)
    model, between = AutoPeaks().fit(X), np.abs(X[:, 1] - 2.5) < 0.2
    assert model.probabilities_[between].mean() < 0.6 < 0.95 < np.median(model.probabilities_)
    assert (model.probabilities_[model.labels_ < 0] == 0).all()
    assert model.recut(n_clusters=1).probabilities_.min() == 1


@given(cases())
def test_fitted_rows_keep_their_labels_and_scores(case):
    X = squareform(case.X) if case.X.ndim == 1 else case.X
    model = pickle.loads(pickle.dumps(case.fit(AutoPeaks)))
    assert_array_equal(model.score_samples(X), -model.outlier_scores_)
    assert ((model.probabilities_ >= 0) & (model.probabilities_ <= 1)).all()
    for fitted in (model, case.fit(DPC, halo=True), case.fit(YACARE)):
        assert_array_equal(fitted.predict(X), fitted.labels_)


@pytest.mark.parametrize("dim", [2, 20])
@pytest.mark.parametrize("model", [AutoPeaks(), AutoPeaks(layer=-1), YACARE()], ids=repr)
def test_a_far_point_is_noise_and_an_ordinary_one_is_not(model, dim):
    model.fit(blobs(3, 300, dim)[0])
    new = blobs(3, 300, dim, seed=1)[0]
    assert (model.predict(new[:20] + 1000) == -1).all()
    assert np.mean(model.predict(new) < 0) < np.mean(model.labels_ < 0) + 0.03


@pytest.mark.parametrize(
    "model", [AutoPeaks(noise=False), AutoPeaks(3), YACARE(expand=np.inf), DPC()], ids=repr
)
def test_a_fit_without_noise_predicts_none(model):
    X, _ = blobs(3, 100, 2)
    assert (model.fit(X).predict(X + 1000) >= 0).all()


@pytest.mark.parametrize(
    "model", [AutoPeaks(), DPC(20, halo=True), DPC(20, kernel="knn", halo=True)], ids=repr
)
def test_new_points_are_noise_where_a_fit_with_them_says_so(model):
    X, _ = data.blobs(10_000, 2)
    together = model.fit_predict(X)[:200] < 0
    assert together.any()
    assert np.mean((model.fit(X[200:]).predict(X[:200]) < 0) == together) > 0.93


def test_points_between_piles_are_noise():
    model = AutoPeaks().fit(np.repeat([[0.0], [10.0], [30.0]], 50, axis=0))
    assert_array_equal(
        model.predict([[10], [10.1], [5], [1e4]]), [*model.labels_[[50, 50]], -1, -1]
    )


def test_distances_and_sparse_graphs_give_what_features_give():
    X, _ = data.blobs(2100, 2)
    X, new = X[100:], np.r_[X[:100], [[500, 500]]]
    plain, graph = AutoPeaks().fit(X), KNeighborsTransformer(n_neighbors=25).fit(X)
    for fitted, asked in [(cdist(X, X), cdist(new, X)), (graph.transform(X), graph.transform(new))]:
        model = AutoPeaks(metric="precomputed").fit(fitted)
        assert_allclose(model.score_samples(asked), plain.score_samples(new), rtol=1e-6)
        assert_array_equal(model.predict(asked) < 0, plain.predict(new) < 0)
