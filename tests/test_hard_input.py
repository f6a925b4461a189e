"""Input that has broken other clustering tools, for all five estimators."""

import math

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import cdist, pdist, squareform
from sklearn.metrics import adjusted_rand_score

import rhodelta
from cases import ESTIMATORS, ON_DISTANCES, blobs
from rhodelta import DPC, DPCTF, INSDPC, YACARE, AutoPeaks

X, TRUTH = blobs(3, 60, 3)
D = cdist(X, X)
every_estimator = pytest.mark.parametrize("estimator", ESTIMATORS)
on_distances = pytest.mark.parametrize("estimator", ON_DISTANCES)


def assert_finds(labels, truth):
    kept = labels >= 0
    assert kept.mean() > 0.75
    assert adjusted_rand_score(truth[kept], labels[kept]) == 1


@every_estimator
@pytest.mark.parametrize("n", [1, 2, 3, 5000])
def test_identical_rows_are_one_cluster(estimator, n):
    model = estimator().fit(np.full((n, 2), 7.0))
    assert_array_equal(model.labels_, np.zeros(n))
    assert_array_equal(model.center_indices_, [0])


@every_estimator
@pytest.mark.parametrize("n", range(1, 13))
def test_a_handful_of_points(estimator, n):
    model = estimator().fit(X[:n])
    assert model.n_clusters_ >= 1
    assert_array_equal(model.labels_[model.center_indices_], range(model.n_clusters_))


@every_estimator
def test_three_rows_repeated(estimator):
    assert_finds(estimator().fit_predict(np.array([[0, 0], [9, 0], [0, 9]])[TRUTH]), TRUTH)


@every_estimator
def test_mostly_duplicate_rows_keep_their_twins_label(estimator):
    rows = np.random.default_rng(0).permutation(
        np.r_[np.arange(180), np.zeros(1000, int), np.arange(180)]
    )
    labels = estimator().fit_predict(X[rows])
    assert len(set(zip(rows, labels, strict=True))) == 180
    assert labels[rows == 0][0] >= 0


@pytest.mark.parametrize("estimator", [AutoPeaks, DPC, INSDPC, DPCTF])
def test_as_many_clusters_as_distinct_points_and_no_more(estimator):
    rows = X[np.arange(40) % 5]
    assert adjusted_rand_score(np.arange(40) % 5, estimator(5).fit_predict(rows)) == 1
    with pytest.raises(ValueError, match="only 5 distinct"):
        estimator(6).fit(rows)


@pytest.mark.parametrize("model", [DPC(2, kernel="knn", n_neighbors=50), INSDPC(2, n_neighbors=50)])
def test_more_neighbors_than_points_means_all(model):
    assert_array_equal(
        model.fit(X[:9]).density_, model.set_params(n_neighbors=9).fit(X[:9]).density_
    )


@every_estimator
def test_a_constant_column_changes_nothing(estimator):
    assert_array_equal(
        estimator().fit_predict(np.c_[X, np.full(180, 1e6)]), estimator().fit_predict(X)
    )


@every_estimator
@pytest.mark.parametrize("dim", [3, 300])
def test_float32_far_from_the_origin(estimator, dim):
    near = blobs(3, 200, dim, gap=100)[0].round().astype(np.float32)
    assert_array_equal(
        estimator().fit_predict(near + np.float32(10_000)), estimator().fit_predict(near)
    )


@every_estimator
@pytest.mark.parametrize(
    ("dtype", "unit"), [("f8", 1e-250), ("f8", 1e250), ("f4", 1e-30), ("f4", 1e30)]
)
def test_extreme_units(estimator, dtype, unit):
    assert_finds(estimator().fit_predict((X * unit).astype(dtype)), TRUTH)


@on_distances
@pytest.mark.parametrize("unit", [2.0**-800, 2.0**800])
def test_extreme_units_of_a_matrix(estimator, unit):
    model = estimator(metric="precomputed")
    assert_array_equal(model.fit_predict(D * unit), model.fit_predict(D))


def test_an_enormous_outlier_does_not_blur_the_rest():
    distances, _ = rhodelta.nearest_neighbors(np.r_[X, [[1e200, 0, 0]]], 2)
    assert_allclose(distances[:-1, 1], np.sort(D)[:, 1])


@every_estimator
def test_a_zero_vector_has_no_cosine(estimator):
    with pytest.raises(ValueError, match="row 180 is a zero vector"):
        estimator(metric="cosine").fit(np.r_[X, np.zeros((1, 3))])


@pytest.mark.parametrize("estimator", [DPC, INSDPC, DPCTF])
def test_thresholds_that_select_no_center_lose_nothing(estimator):
    model = estimator(3).fit(X)
    with pytest.raises(ValueError, match="select no centre"):
        model.recut(min_delta=1e9)
    assert (model.n_clusters, model.min_delta) == (3, None)
    assert_finds(model.labels_, TRUTH)


def test_a_cutoff_that_leaves_no_cluster():
    with pytest.warns(UserWarning, match="every point is noise"):
        model = YACARE(cutoff=-1.0, expand=np.inf).fit(X)
    assert_array_equal(model.labels_, np.full(180, -1))
    assert model.cluster_distances_.shape == (0, 0)
    assert model.recut(cutoff=None).n_clusters_ == 3


def read_only(array):
    array = array.copy()
    array.flags.writeable = False
    return array


def unaligned(array):
    return np.frombuffer(b"x" + array.tobytes(), array.dtype, offset=1).reshape(array.shape)


FORMS = {
    "read-only": read_only,
    "strided": lambda a: a.repeat(2, axis=0).repeat(2, axis=1)[::2, ::2],
    "reversed": lambda a: a[::-1].copy()[::-1],
    "fortran": np.asfortranarray,
    "big-endian": lambda a: a.astype(">f8"),
    "unaligned": unaligned,
    "integer": lambda a: a.astype(np.int16),
    "half": lambda a: a.astype(np.float16),
    "frame": lambda a: pd.DataFrame(a).add_prefix("x"),
    "lists": np.ndarray.tolist,
}


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize(
    ("estimator", "metric"),
    [(e, "euclidean") for e in ESTIMATORS] + [(e, "precomputed") for e in ON_DISTANCES],
)
def test_any_array_form_gives_the_same_labels_and_is_left_alone(estimator, metric, form):
    clean = ((D if metric == "precomputed" else X) * 20).round()
    given = FORMS[form](clean.copy())
    model = estimator(metric=metric)
    assert_array_equal(model.fit_predict(given), estimator(metric=metric).fit_predict(clean))
    assert_array_equal(model.predict(given), model.labels_)
    assert_array_equal(np.asarray(given), clean)


@on_distances
def test_rounding_size_flaws_are_accepted(estimator):
    rng = np.random.default_rng(0)
    flawed = D * rng.uniform(1 - 1e-5, 1 + 1e-5, D.shape) + np.diag(
        rng.uniform(-1e-9, 3e-3, 180) * D.max()
    )
    assert_finds(estimator(metric="precomputed").fit_predict(flawed.astype(np.float32)), TRUTH)


@on_distances
@pytest.mark.parametrize("form", [np.ascontiguousarray, np.asfortranarray])
@pytest.mark.parametrize(
    ("value", "cause"),
    [(np.nan, "NaN"), (np.inf, "infinity"), (-0.5, "negative"), (D[7, 150] + 0.5, "not symmetric")],
)
def test_a_flawed_matrix_is_refused_with_the_place(estimator, form, value, cause):
    flawed = D.copy()
    flawed[7, 150] = value
    with pytest.raises(ValueError, match=f"{cause}.* row 7, column 150"):
        estimator(metric="precomputed").fit(form(flawed))


@on_distances
def test_similarities_are_refused(estimator):
    with pytest.raises(ValueError, match=r"row 0, column 0.*similarities"):
        estimator(metric="precomputed").fit(np.exp(-D))
    with pytest.raises(ValueError, match=r"row \d+, column \d+.*similarities"):
        estimator(metric="precomputed").fit(np.corrcoef(X))


def test_a_flaw_in_a_condensed_matrix_is_placed():
    flawed = D.copy()
    flawed[7, 150] = np.nan
    with pytest.raises(ValueError, match="NaN at row 7, column 150"):
        DPC(metric="precomputed").fit(squareform(flawed, checks=False))


@every_estimator
@pytest.mark.parametrize(
    ("data", "params", "cause"),
    [
        (np.where(np.arange(540).reshape(180, 3) == 16, np.nan, X), {}, "NaN at row 5, column 1"),
        (np.where(X > 21, -np.inf, X), {}, "infinity"),
        (np.ma.masked_greater(X, 21), {}, "masked"),
        (X[:, 0], {}, "2D array"),
        (X[:0], {}, "0 sample"),
        (X[:, :, None], {}, "dim 3"),
        (X, {"metric": "chebyshev"}, "metric must be one of"),
        (X, {"metric": "precomputed"}, "precomputed"),
        (pdist(X)[1:], {"metric": "precomputed"}, "precomputed"),
        (X, {"metric": "rmsd"}, "rmsd"),
        (X, {"period": [1, 2]}, "period must hold one number for each column"),
        (X, {"period": -1}, "period must be finite and positive"),
        (X, {"period": 1, "metric": "cosine"}, "period cannot be used"),
        (X, {"n_jobs": 0}, "n_jobs"),
    ],
)
def test_bad_data_names_the_cause(estimator, data, params, cause):
    with pytest.raises(ValueError, match=cause):
        estimator(**params).fit(data)


IMPOSSIBLE = {
    AutoPeaks: {"n_clusters": [0, 2.5, 181, True], "atom_weights": [[1.0]]},
    DPC: {
        "kernel": ["flat"],
        "cutoff": [0, -1, math.nan, math.inf, "auto"],
        "n_neighbors": [1],
        "halo": ["no"],
        "centers": [[], [180], [-1], [1, 1], [0.5]],
        "min_delta": [math.nan],
    },
    INSDPC: {"n_neighbors": [0, "many", 2.5], "n_clusters": [-1]},
    DPCTF: {
        "radius": [0, math.nan],
        "topology": ["other"],
        "assignment": [None],
        "fuzzifier": [1],
        "walk_length": [1, 10**5],
        "n_dimensions": [0, 17],
    },
    YACARE: {
        "stencil": [0, 1, 5],
        "min_cluster_size": [0, 1.5],
        "starts": ["some", [180], []],
        "n_starts": [0],
        "criterion": ["size"],
        "cutoff": [math.nan],
        "cutoff_floor": [2],
        "merge": ["all", -1, [[99]]],
        "merge_order": ["first"],
        "expand": [-1],
    },
}


@pytest.mark.parametrize(
    ("estimator", "name", "value"),
    [(e, name, v) for e, params in IMPOSSIBLE.items() for name, bad in params.items() for v in bad],
)
def test_an_impossible_parameter_is_named(estimator, name, value):
    with pytest.raises(ValueError, match=name):
        estimator(**{name: value}).fit(X)


def test_contradicting_ways_to_choose_centers():
    with pytest.raises(ValueError, match="only one of"):
        DPC(3, centers=[0]).fit(X)
