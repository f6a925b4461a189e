"""The estimators as scikit-learn expects them, and what all five promise alike."""

import pickle

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_array_equal
from scipy.spatial.distance import cdist
from sklearn.base import clone
from sklearn.metrics import adjusted_rand_score
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import check_estimator

from cases import ESTIMATORS, ON_DISTANCES, blobs, cases
from rhodelta import DPC, DPCTF, INSDPC, YACARE, AutoPeaks

X, TRUTH = blobs(4, 80, 2)
RECUTS = {
    AutoPeaks: {"n_clusters": 7},
    DPC: {"n_clusters": 7, "halo": True},
    INSDPC: {"n_clusters": 7},
    DPCTF: {"n_clusters": 7, "assignment": "fuzzy"},
    YACARE: {"min_cluster_size": 4, "criterion": "inverse_variance", "merge": 0.5, "expand": 2.0},
}
every_estimator = pytest.mark.parametrize("estimator", ESTIMATORS)


@every_estimator
def test_check_estimator(estimator):
    results = check_estimator(estimator(), on_skip=None)
    assert sum(result["status"] == "passed" for result in results) > 35


@every_estimator
def test_pipeline_and_grid_search(estimator):
    step = estimator.__name__.lower()
    grid = {f"{step}__metric": ["cosine", "euclidean"]}
    pipeline = make_pipeline(StandardScaler(with_mean=False), estimator())
    search = GridSearchCV(pipeline, grid, scoring="adjusted_rand_score", cv=2).fit(X, TRUTH)
    assert search.best_params_ == {f"{step}__metric": "euclidean"}
    assert search.best_score_ > 0.75


def test_cross_validation_slices_a_matrix_both_ways():
    search = GridSearchCV(
        DPC(metric="precomputed"), {"n_clusters": [2, 4, 8]}, scoring="adjusted_rand_score"
    )
    assert search.fit(cdist(X, X), TRUTH).best_params_ == {"n_clusters": 4}


@every_estimator
def test_recut_equals_a_new_fit_even_after_pickling(estimator):
    model = estimator(n_neighbors=10) if estimator is INSDPC else estimator()
    restored = pickle.loads(pickle.dumps(model.fit(X)))
    assert_array_equal(restored.predict(X + 0.01), model.predict(X + 0.01))
    expected = clone(model).set_params(**RECUTS[estimator]).fit_predict(X)
    assert not np.array_equal(expected, model.labels_)
    for fitted in (model, restored):
        assert_array_equal(fitted.recut(**RECUTS[estimator]).labels_, expected)
        assert_array_equal(clone(fitted).fit_predict(X), expected)


@every_estimator
def test_recut_refuses_what_needs_a_search(estimator):
    with pytest.raises(ValueError, match="recut cannot change metric"):
        estimator().fit(X).recut(metric="cosine")


@pytest.mark.filterwarnings("ignore:no run")
@given(cases(most=250, matrices=False), st.sampled_from(ON_DISTANCES))
def test_features_and_their_own_matrix_give_the_same_labels(case, estimator):
    from_matrix = estimator(metric="precomputed", n_jobs=3).fit(case.D)
    from_features = case.fit(estimator)
    assert_array_equal(from_features.labels_, from_matrix.labels_)
    assert_array_equal(from_features.center_indices_, from_matrix.center_indices_)


@pytest.mark.parametrize("estimator", ON_DISTANCES)
def test_fit_on_every_tenth_point_and_label_the_rest(estimator):
    points, truth = blobs(3, 1000, 2)
    some = points[::10]
    labels = estimator().fit(some).predict(points)
    assert adjusted_rand_score(truth, labels) > 0.8
    model = estimator(metric="precomputed").fit(cdist(some, some))
    assert_array_equal(model.predict(cdist(points, some)), labels)
    with pytest.raises(ValueError, match=r"shape \(n_new, 300\)"):
        model.predict(cdist(some, points))
    with pytest.raises(ValueError, match="NaN at row 0, column 0"):
        model.predict(np.full((1, 300), np.nan))


def test_predict_refuses_reordered_columns():
    frame = pd.DataFrame(X, columns=["a", "b"])
    with pytest.raises(ValueError, match="same order"):
        DPC().fit(frame).predict(frame[["b", "a"]])


@every_estimator
def test_changing_the_data_after_a_fit_does_not_reach_a_pickle(estimator):
    mine = X.copy()
    model = estimator().fit(mine)
    mine[:] = mine[::-1]
    assert_array_equal(pickle.loads(pickle.dumps(model)).predict(X), model.labels_)
