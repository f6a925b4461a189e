"""What the defaults find, with no parameters."""

import numpy as np
import pytest
from sklearn.datasets import load_digits
from sklearn.metrics import adjusted_rand_score

import data
import papers
import quality
from cases import ESTIMATORS, blobs
from rhodelta import YACARE, AutoPeaks


@pytest.mark.parametrize("dim", [2, 3, 10, 50])
@pytest.mark.parametrize("n", [300, 2000, 20_000])
def test_one_gaussian_is_one_cluster(n, dim):
    for seed in range(max(1, 6000 // n)):
        labels = AutoPeaks().fit_predict(np.random.default_rng(seed).normal(size=(n, dim)))
        assert labels.max() == 0
        assert (labels < 0).mean() < 0.05


@pytest.mark.parametrize("kind", ["uniform", "sorted"])
@pytest.mark.parametrize(("n", "dim"), [(150, 768), (500, 128), (500, 2000), (3000, 768)])
def test_hubs_in_many_dimensions_are_not_clusters(n, dim, kind):
    for seed in range(2):
        assert AutoPeaks().fit(data.unlike_blobs(kind, n, dim, seed)).n_clusters_ == 1


def test_small_weak_clusters_in_many_dimensions_are_not_taken_for_hubs():
    rng, truth = np.random.default_rng(0), np.arange(10).repeat(20)
    X = 0.45 * rng.normal(size=(10, 200))[truth] + rng.normal(size=(200, 200))
    assert adjusted_rand_score(truth, AutoPeaks().fit_predict(X)) > 0.7


@pytest.mark.parametrize("estimator", ESTIMATORS)
@pytest.mark.parametrize("dim", [2, 50])
@pytest.mark.parametrize(
    ("count", "size"), [(1, 400), (2, 500), (3, 20), (3, 200), (12, 100), (60, 100)]
)
def test_separated_blobs_are_counted(estimator, count, size, dim):
    X, truth = blobs(count, size, dim)
    model = estimator().fit(X)
    kept = model.labels_ >= 0
    assert model.n_clusters_ == count
    assert kept.mean() > (0.85 if estimator is YACARE else 0.95)
    assert adjusted_rand_score(truth[kept], model.labels_[kept]) > 0.98


@pytest.mark.parametrize(("n", "dim"), [(10_000, 2), (100_000, 2), (10_000, 8), (10_000, 128)])
def test_quality_holds_as_the_benchmark_grows(n, dim):
    X, truth = data.blobs(n, dim)
    assert quality.score(X, truth, AutoPeaks().fit_predict(X)) >= 0.93


@pytest.mark.parametrize(("estimator", "least"), [(AutoPeaks, 0.80), (YACARE, 0.60)])
def test_digits(estimator, least):
    X, truth = load_digits(return_X_y=True)
    assert quality.score(X, truth, estimator().fit_predict(X)) >= least


def test_toy_and_mnist(shared):
    X, (truth,) = data.load(shared / "data/papers/toy.npz")
    assert adjusted_rand_score(truth, AutoPeaks().fit_predict(X)) >= 0.84
    assert YACARE().fit(X).n_clusters_ == AutoPeaks().fit(X).n_clusters_
    X, (truth,) = data.load(shared / "data/papers/mnist.npz")
    assert quality.score(X, truth, AutoPeaks().fit_predict(X)) >= 0.78


@pytest.mark.parametrize(
    ("name", "least"), [("AutoPeaks()", 0.73), ("AutoPeaks(K)", 0.78), ("INSDPC(K)", 0.69)]
)
def test_the_suite(shared, name, least):
    sets = map(data.load, (shared / "data/suite").glob("*.npz"))
    assert np.mean(quality.scores(quality.OURS[name], sets)) >= least


def test_the_real_sets(shared):
    sets = map(data.load, (shared / "data/real").glob("*.npz"))
    assert np.mean(quality.scores(quality.OURS["AutoPeaks()"], sets)) >= 0.55


@pytest.mark.parametrize("name", papers.PEAKS)
def test_the_published_peak_tables(shared, name):
    # Dermatology's whole-number features tie, and rounding decides between them.
    tolerance = 0.005 if name == "dermatology" else 0.00006
    found = papers.peak_scores(shared / "data/papers", name)
    assert found == pytest.approx(papers.PEAKS[name][1:], abs=tolerance)


@pytest.mark.parametrize("name", papers.REORDERED)
def test_the_published_yacare_table(shared, name):
    found = papers.yacare_scores(shared / "data/papers", name)
    assert found == pytest.approx(papers.REORDERED[name][1], abs=0.005)


@pytest.mark.parametrize("estimator", ESTIMATORS)
@pytest.mark.parametrize("outliers", [np.full((2, 2), -300.0), np.full((5, 2), -9999.0)])
def test_a_few_sentinel_rows_do_not_merge_the_blobs(estimator, outliers):
    for seed in range(3):
        X, truth = blobs(3, 300, 2, seed, gap=12)
        labels = estimator().fit_predict(np.r_[X, outliers])[:900]
        assert quality.score(X, truth, labels) > 0.99


@pytest.mark.parametrize("estimator", ESTIMATORS)
def test_small_blobs_beside_a_large_one(estimator):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(5080, 2)) + np.repeat([[0, 0], [30, 0], [0, 30]], [5000, 40, 40], axis=0)
    assert estimator().fit(X).n_clusters_ == 3


@pytest.mark.parametrize("n", [1000, 20_000, 200_000])
def test_one_column(n):
    for seed in range(5):
        X = np.random.default_rng(seed).normal(size=(n, 1))
        assert AutoPeaks().fit(X).n_clusters_ == 1
        wells = 15 * X + 120 * (np.arange(n) % 3)[:, None]
        assert AutoPeaks(period=360).fit(wells).n_clusters_ == 3


def test_repeating_every_row_changes_nothing():
    X, _ = blobs(3, 100, 20)
    assert (AutoPeaks().fit_predict(X.repeat(20, axis=0))[::20] == AutoPeaks().fit_predict(X)).all()
