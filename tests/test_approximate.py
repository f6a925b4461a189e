"""The approximate search against the exact one, and input that is read as it is."""

import pickle
import tracemalloc

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_array_equal
from scipy.spatial.transform import Rotation
from sklearn.metrics import adjusted_rand_score

import data
from cases import blobs, make_points
from rhodelta import DPC, INSDPC, AutoPeaks, nearest_neighbors, pairwise_distances


def embedded(n, seed=0):
    """Six blobs in 8 dimensions, among 96 columns."""
    X, truth = blobs(6, n // 6, 8, seed, gap=9)
    return (X @ np.random.default_rng(0).normal(size=(8, 96))).astype(np.float32), truth


def recall(found, exact):
    return np.mean(found[:, 1:] <= exact[:, -1:])


@settings(max_examples=settings.default.max_examples // 2)
@given(
    st.sampled_from(["normal", "blobs", "lattice", "duplicates", "heavy tails"]),
    st.sampled_from(["euclidean", "manhattan", "cosine", "rmsd", "periodic"]),
    st.sampled_from([2, 15, 40]),
    st.integers(0, 2**32),
)
def test_lists_are_nearly_complete_and_their_distances_exact(kind, metric, k, seed):
    rng = np.random.default_rng(seed)
    X = make_points(kind, int(rng.integers(1000, 2500)), 5, rng) @ rng.integers(-2, 3, (5, 42))
    options = {"period": rng.choice([0, 9.0], 42)} if metric == "periodic" else {"metric": metric}
    if metric == "rmsd":
        X = X.reshape(-1, 14, 3) + 9 * rng.normal(size=(14, 3))
        X = X @ Rotation.random(len(X), rng).as_matrix()
    distances, indices = nearest_neighbors(X, k, search="approximate", n_jobs=1, **options)
    D = pairwise_distances(X, **options)
    assert_array_equal(distances, np.take_along_axis(D, indices, 1))
    assert_array_equal(indices[:, 0], range(len(X)))
    assert (np.diff(distances) >= 0).all()
    assert np.diff(np.sort(indices)).all()
    assert recall(distances, np.sort(D)[:, :k]) > (0.96 if k > 2 else 0.93)
    assert_array_equal(
        nearest_neighbors(X, k, search="approximate", n_jobs=3, **options)[1], indices
    )


@pytest.mark.parametrize("metric", ["euclidean", "manhattan", "cosine", "rmsd", "periodic"])
def test_cells_serve_every_metric(metric):
    X, _ = embedded(9000)
    options = {"period": 500.0} if metric == "periodic" else {"metric": metric}
    X = (X + 30 * np.random.default_rng(0).normal(size=96)).reshape(
        len(X), *((-1, 3) if metric == "rmsd" else (-1,))
    )
    model = AutoPeaks(search="approximate", **options).fit(X)
    assert model.search_ == "approximate"
    assert adjusted_rand_score(AutoPeaks(**options).fit_predict(X), model.labels_) > 0.98
    found, exact = (
        nearest_neighbors(X, 15, search=search, **options)[0] for search in ("approximate", "exact")
    )
    assert 0.97 <= recall(found, exact) < 1


def test_real_embeddings(shared):
    X = np.concatenate([data.load(path)[0] for path in sorted(shared.glob("data/real/text_*"))])
    assert (
        recall(nearest_neighbors(X, 15, search="approximate")[0], nearest_neighbors(X, 15)[0])
        >= 0.97
    )


def test_the_search_is_exact_where_that_is_cheap_or_cells_cannot_help():
    rng = np.random.default_rng(0)
    assert AutoPeaks().fit(embedded(6000)[0]).search_ == "exact"
    assert AutoPeaks().fit(rng.random((200_000, 2))).search_ == "exact"
    assert AutoPeaks(search="approximate").fit(rng.random((300, 50))).search_ == "exact"
    # Bytes cannot tell these apart: what varies is far below what is rounded away.
    X = rng.normal(size=(3000, 40)) * np.r_[1e12, np.ones(39)]
    X[:, 0] = np.sign(X[:, 0]) * 1e12
    assert (
        recall(nearest_neighbors(X, 15, search="approximate")[0], nearest_neighbors(X, 15)[0])
        >= 0.97
    )


def test_a_large_fit_is_approximate_and_so_is_its_predict():
    (X, truth), (new, new_truth) = embedded(120_000), embedded(6000, seed=1)
    model = AutoPeaks().fit(X)
    assert model.search_ == "approximate"
    assert (
        adjusted_rand_score(np.r_[truth, new_truth], np.r_[model.labels_, model.predict(new)])
        > 0.99
    )
    stored = pickle.loads(pickle.dumps(model))
    assert_array_equal(stored.predict(X[:5000]), model.labels_[:5000])
    assert_array_equal(stored.score_samples(new[:300]), model.score_samples(new)[:300])
    assert (model.predict(new[:3] + 1000) == -1).all()
    assert (model.density_[model.parent_] >= model.density_)[model.parent_ >= 0].all()
    assert np.sum(model.parent_ < 0) == 1


@pytest.mark.parametrize(
    "model",
    [INSDPC(), INSDPC(6, n_neighbors=20), DPC(kernel="knn"), DPC(6, kernel="knn")],
    ids=repr,
)
def test_the_other_methods_are_approximate_only_if_asked(model):
    X, _ = embedded(9000)
    X[:300] = X[300:600]
    exact = model.fit_predict(X)
    assert model.search_ == "exact"
    assert adjusted_rand_score(exact, model.set_params(search="approximate").fit_predict(X)) > 0.98
    assert model.search_ == "approximate"


def test_near_copies_under_an_approximate_search():
    X, truth = embedded(3000)
    X = X.repeat(5, axis=0) + 1e-4 * np.random.default_rng(0).normal(size=(15_000, 96))
    assert (
        adjusted_rand_score(truth.repeat(5), AutoPeaks(search="approximate").fit_predict(X)) > 0.98
    )


def test_a_sum_over_neighbours_cannot_be_approximate():
    with pytest.raises(ValueError, match="needs kernel='knn'"):
        DPC(search="approximate").fit(np.eye(3))


@pytest.mark.parametrize("dtype", [np.float16, np.uint8, np.int8])
@pytest.mark.parametrize("metric", ["euclidean", "cosine", "rmsd"])
@pytest.mark.parametrize("dim", [6, 48])
def test_small_types_give_what_their_values_give(dtype, metric, dim):
    X = np.random.default_rng(0).uniform(-100 * (dtype != np.uint8), 120, (300, dim)).astype(dtype)
    X = X.reshape(300, -1, 3) if metric == "rmsd" else X
    assert_array_equal(
        nearest_neighbors(X, 9, metric=metric), nearest_neighbors(X.astype(float), 9, metric=metric)
    )
    assert AutoPeaks(metric=metric).fit(X)._source.values.dtype == dtype


@pytest.mark.parametrize("mode", ["r", "r+"])
def test_only_a_read_only_map_is_not_copied(tmp_path, mode):
    np.save(tmp_path / "X.npy", np.tile(embedded(3000)[0], 20).astype(np.float16))
    X = np.load(tmp_path / "X.npy", mmap_mode=mode)
    tracemalloc.start()
    model = AutoPeaks().fit(X)
    copies = tracemalloc.get_traced_memory()[1] / X.nbytes
    tracemalloc.stop()
    assert round(copies) == (mode == "r+")
    assert np.shares_memory(model._source.values, X) == (mode == "r")
