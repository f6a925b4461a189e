"""Bits, places, correlations and sparse features: against SciPy, and on known answers."""

import pickle
import tracemalloc

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from scipy.spatial.distance import cdist
from sklearn.metrics import adjusted_rand_score
from sklearn.metrics.pairwise import haversine_distances

from cases import ON_DISTANCES, SPARSE_METRICS, blobs, cases, searching
from reference import distances as reference
from rhodelta import DPCTF, AutoPeaks, nearest_neighbors, pairwise_distances
from rhodelta.kinetics import core_labels

TAKE_SPARSE = [name.split()[1] for name in SPARSE_METRICS]


def fingerprints(n=900, bits=1024, seed=0):
    """Six scaffolds of 40 bits, of which each molecule loses a few and gains others."""
    rng = np.random.default_rng(seed)
    labels, scaffolds = rng.integers(6, size=n), rng.random((6, bits)) < 40 / bits
    kept, gained = rng.random((n, bits)) < 0.8, rng.random((n, bits)) < 12 / bits
    return scaffolds[labels] & kept | gained, labels


def documents(n, words, length, seed=0):
    """Word counts: a fifth from a common vocabulary, and the rest from one of six topics."""
    rng = np.random.default_rng(seed)
    labels, ranks = rng.integers(6, size=n), (500 ** rng.random((n, length))).astype(int)
    topics = np.where(rng.random((n, length)) < 0.2, 6, labels[:, None])
    rows, columns = np.arange(n).repeat(length), (topics * (words // 7) + ranks).ravel()
    return sparse.coo_array((np.ones(n * length), (rows, columns)), shape=(n, words)), labels


def towns(n=900, seed=0):
    """On the date line, round a pole, and two that are 3 km apart, in radians."""
    rng = np.random.default_rng(seed)
    north, east = np.radians([[-17, 90, 52.5, 52.527], [180, 0, 13.4, 13.4]])
    centers = np.c_[np.cos(north) * np.cos(east), np.cos(north) * np.sin(east), np.sin(north)]
    labels = rng.integers(4, size=n)
    x, y, z = (centers[labels] + 3e-5 * rng.normal(size=(n, 3))).T
    return np.c_[np.arctan2(z, np.hypot(x, y)), np.arctan2(y, x)], labels


def profiles(n=600, seed=0):
    """Four shapes, each at any level and scale."""
    rng = np.random.default_rng(seed)
    labels = rng.integers(4, size=n)
    shapes = rng.normal(size=(4, 30))[labels] + 0.3 * rng.normal(size=(n, 30))
    return shapes * rng.uniform(0.1, 10, (n, 1)) + rng.normal(0, 100, (n, 1)), labels


@given(
    cases(most=60, matrices=False, metrics=("correlation", "jaccard", "hamming", *SPARSE_METRICS))
)
def test_distances_agree_with_scipy(case):
    X, metric = sparse.csr_array(case.X).toarray().astype(float), case.options["metric"]
    X = X != 0 if metric == "jaccard" else X
    expected = cdist(X, X, metric.replace("manhattan", "cityblock"))
    assert_allclose(case.D, expected, rtol=1e-9, atol=1e-12)


@given(cases(most=60, matrices=False, metrics=("haversine",)))
def test_angles_agree_with_scikit_learn(case):
    assert_allclose(case.D, haversine_distances(case.X.astype(float)), rtol=1e-7, atol=1e-14)


def test_angles_keep_their_digits_and_their_order():
    east = np.geomspace(1e-9, 3, 5000)
    found = pairwise_distances(np.c_[0 * east, np.r_[0, east[1:]]], "haversine")[0]
    assert_allclose(found[1:], east[1:], rtol=1e-14)
    # Where one series gives way to the other.
    east = 2 * np.arcsin(512**-0.5) * (1 + np.arange(-200, 200) * 2.0**-52)
    found = pairwise_distances(np.c_[np.zeros(401), np.r_[0, east]], "haversine")[0]
    assert (np.diff(found) >= 0).all()


@pytest.mark.parametrize("metric", ["jaccard", "hamming"])
@pytest.mark.parametrize(("bits", "share"), [(2048, 0.02), (1000, 0.97), (70_000, 0.00005)])
def test_long_rows_of_bits(metric, bits, share):
    X = np.random.default_rng(0).random((300, bits)) < share
    counts, common = X.sum(axis=1), X.astype(np.float32) @ X.T.astype(np.float32)
    union = counts + counts[:, None] - common.astype(int)
    expected = (union - common) / (np.maximum(union, 1) if metric == "jaccard" else bits)
    assert_array_equal(pairwise_distances(X, metric), expected)
    assert_array_equal(pairwise_distances(sparse.csr_array(X), metric), expected)


@pytest.mark.parametrize("metric", TAKE_SPARSE)
@pytest.mark.parametrize("length", [1, 3, 30])
def test_the_inverted_index_agrees_with_the_scan_on_many_blocks(metric, length):
    rng = np.random.default_rng(length)
    rows, columns = (
        np.arange(9000).repeat(length),
        (20_000 ** rng.random(9000 * length)).astype(int),
    )
    X = sparse.csr_array((rng.choice([-1.0, 1, 2], len(rows)), (rows, columns)))
    X = X.astype(bool) if metric in ("jaccard", "hamming") else X[abs(X).sum(axis=1) > 0]
    with searching("scan"):
        expected = nearest_neighbors(X, 7, metric=metric)
    assert_array_equal(nearest_neighbors(X, 7, metric=metric), expected)


@given(st.sampled_from(["euclidean", "manhattan"]), st.sampled_from([1e-200, 1, 1e200]))
def test_close_sparse_rows_lose_no_digits(metric, scale):
    X = np.c_[np.full(30, 1e9), np.random.default_rng(0).integers(0, 3, (30, 4))]
    found = pairwise_distances(sparse.csr_array(X * scale), metric)
    assert_allclose(found / scale, reference.pairwise(X, metric), rtol=1e-12)


@pytest.mark.parametrize("form", ["coo", "csc", "lil", "dok", "bsr"])
def test_any_sparse_format_with_repeats_and_stored_zeros(form):
    X = documents(40, 4000, 20)[0]
    X.data[::7] = 0
    given, before = sparse.coo_matrix(X).asformat(form), X.toarray()
    for metric in ("manhattan", "jaccard"):
        assert_array_equal(pairwise_distances(given, metric), pairwise_distances(before, metric))
    assert_array_equal(given.toarray(), before)


def test_sparse_features_are_never_made_dense():
    X, truth = documents(1200, 2**31 - 1, 40)
    tracemalloc.start()
    model = AutoPeaks(metric="cosine").fit(X)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 5e6
    assert (model.n_features_in_, model.search_) == (2**31 - 1, "exact")
    assert adjusted_rand_score(truth, model.labels_) > 0.95


@pytest.mark.parametrize("estimator", ON_DISTANCES)
@pytest.mark.parametrize(
    ("metric", "make"),
    [
        ("jaccard", fingerprints),
        ("hamming", fingerprints),
        ("haversine", towns),
        ("correlation", profiles),
        ("cosine", lambda: documents(900, 5000, 80)),
        ("jaccard", lambda: documents(900, 5000, 80)),
    ],
)
def test_defaults_find_known_groups_and_predict_after_pickling(estimator, metric, make):
    X, truth = make()
    X = X.tocsr() if sparse.issparse(X) else X
    model = pickle.loads(pickle.dumps(estimator(metric=metric).fit(X[100:])))
    assert adjusted_rand_score(truth, np.r_[model.predict(X[:100]), model.labels_]) > 0.9
    assert_array_equal(model.predict(X[100:]), model.labels_)


@pytest.mark.parametrize(("metric", "make"), [("haversine", towns), ("correlation", profiles)])
def test_dpctf_takes_the_metrics_of_vectors(metric, make):
    X, truth = make()
    assert adjusted_rand_score(truth, DPCTF(metric=metric, random_state=0).fit_predict(X)) > 0.9


def test_the_cores_of_sparse_features():
    X, labels = blobs(3, 200, 4, gap=4)
    assert_array_equal(core_labels(labels, sparse.csr_array(X)), core_labels(labels, X))


def test_new_points_may_be_sparse_or_dense_whatever_the_fit_was():
    X = blobs(3, 60, 4)[0]
    for model in (AutoPeaks().fit(X), AutoPeaks().fit(sparse.csr_array(X))):
        for new in (X, sparse.csc_matrix(X)):
            assert_array_equal(model.predict(new), model.labels_)
        with pytest.raises(ValueError, match="has 3 features"):
            model.predict(sparse.csr_array(X[:, :3]))


@pytest.mark.parametrize("metric", ["jaccard", "hamming", "correlation"])
def test_the_approximate_search_serves_the_metric(metric):
    X = fingerprints(20_000, 256)[0]
    found, exact = (
        nearest_neighbors(X, 10, metric=metric, search=s)[0] for s in ("approximate", "exact")
    )
    assert np.mean(found[:, 1:] <= exact[:, -1:]) > 0.96
    assert (found >= exact).all()


@pytest.mark.parametrize(
    ("alias", "name"),
    [("l2", "euclidean"), ("l1", "manhattan"), ("cityblock", "manhattan"), ("tanimoto", "jaccard")],
)
def test_aliases(alias, name):
    X = fingerprints(200)[0]
    assert_array_equal(pairwise_distances(X, alias), pairwise_distances(X, name))
    model = AutoPeaks(metric=alias).fit(X)
    assert model.metric == alias
    assert_array_equal(model.predict(X), AutoPeaks(metric=name).fit_predict(X))


def with_flaw(value, shape=(20, 4)):
    X = np.indices(shape).sum(axis=0) % 2.0
    X[7, 1] = value
    return X


@pytest.mark.parametrize(
    ("X", "options", "message"),
    [
        (with_flaw(13.4, (20, 2)), {"metric": "haversine"}, "row 7 holds 1 and 13.4.*degrees"),
        (with_flaw(0), {"metric": "haversine"}, "two columns.*has 4"),
        (with_flaw(2), {"metric": "hamming"}, "needs 0 and 1.*2 at row 7, column 1"),
        (with_flaw(-1), {"metric": "jaccard"}, "bits or counts.*-1 at row 7, column 1"),
        (with_flaw(np.nan), {"metric": "jaccard"}, "NaN at row 7, column 1"),
        (with_flaw(0) + 0.5, {"metric": "jaccard"}, "no zeros"),
        (with_flaw(1, (20, 2)) * 0.1, {"metric": "correlation"}, "row 7 is constant"),
        (with_flaw(0), {"metric": "correlation", "period": 1}, "period cannot"),
        (sparse.csr_array(with_flaw(np.inf)), {}, "infinity at row 7, column 1"),
        (sparse.csr_array(with_flaw(3)), {"metric": "hamming"}, "3 at row 7, column 1"),
        (sparse.eye_array(9, 7), {"metric": "cosine"}, "row 7 is a zero vector"),
        (sparse.eye_array(9), {"metric": "correlation"}, "only euclidean.*take sparse"),
        (sparse.eye_array(9), {"metric": "rmsd"}, "not a sparse matrix"),
        (sparse.eye_array(9), {"period": 1}, "period.*sparse"),
        (sparse.eye_array(9, dtype=complex), {}, "real numbers"),
        (pd.Series([[1, 2], [3, 4], [5]]), {}, "vectors of 2 values, but row 2 is a vector of 1"),
        (pd.Series([None, [3, 4], [5, 6]]), {}, "row 0 is None"),
        (np.packbits(fingerprints()[0], axis=1), {"metric": "jaccard"}, "unpackbits"),
        (pd.DataFrame(np.eye(2), columns=["Lon", "Lat"]), {"metric": "haversine"}, "not 'Lon'"),
        (["0101", "0110"], {"metric": "jaccard"}, "row 0 of X is a str"),
        ([{1, 2}, {2, 3}], {"metric": "jaccard"}, "row 0 of X is a set"),
        ({"a": [1, 2]}, {}, "of type dict.*pass an array"),
        (iter([[1, 2]]), {}, "pass an array"),
        ("points.csv", {}, "rhodelta.io.read"),
    ],
)
def test_bad_input_is_named(X, options, message):
    with pytest.raises(ValueError, match=message):
        AutoPeaks(**options).fit(X)


@pytest.mark.parametrize(
    ("X", "metric"), [(sparse.eye_array(9), "cosine"), (np.eye(9), "tanimoto")]
)
def test_dpctf_refuses_what_it_cannot_append_to(X, metric):
    with pytest.raises(ValueError, match="DPCTF appends features"):
        DPCTF(metric=metric).fit(X)


@pytest.mark.parametrize(
    "wrap",
    [
        lambda X: pd.Series(list(X), index=np.arange(len(X))[::-1]),
        lambda X: pd.DataFrame({"embedding": X.tolist()}),
        lambda X: pd.Series(list(X)).to_numpy(),
        lambda X: pd.DataFrame(X).astype(pd.SparseDtype(float, 0)),
    ],
)
def test_a_data_frames_column_of_vectors(wrap):
    X = blobs(3, 60, 4)[0]
    model = AutoPeaks().fit(wrap(X))
    assert model.n_features_in_ == 4
    assert_array_equal(model.labels_, AutoPeaks().fit_predict(X))
    assert_array_equal(model.predict(wrap(X[:5])), model.labels_[:5])
    assert_array_equal(nearest_neighbors(wrap(X), 3)[1], nearest_neighbors(X, 3)[1])
