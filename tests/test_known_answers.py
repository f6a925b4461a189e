"""The defaults on inputs whose clusters are beyond dispute."""

import numpy as np
import pytest
from sklearn.datasets import load_iris, load_sample_images
from sklearn.metrics import adjusted_rand_score
from sklearn.neighbors import kneighbors_graph

import data
import known
from rhodelta import DPC, DPCTF, INSDPC, YACARE, AutoPeaks, pairwise_distances


def test_the_known_answers():
    shares = {
        name: np.mean(
            [
                known.is_right(AutoPeaks().fit_predict(X), y)
                for X, y in known.samples(name, range(5))
            ]
        )
        for name in known.CASES
    }
    assert {name: share for name, share in shares.items() if share < 0.7} == {}
    assert np.mean(list(shares.values())) >= 0.95


@pytest.mark.parametrize("estimator", [DPC, INSDPC, DPCTF, YACARE])
@pytest.mark.parametrize("name", [n for n in known.CASES if n.startswith(("one", "discrete"))])
def test_the_other_methods_count_as_many(name, estimator):
    for X, _ in known.samples(name, [0], most=2500):
        assert estimator().fit(X).n_clusters_ == AutoPeaks().fit(X).n_clusters_


def test_thousands_of_clusters_are_all_found():
    centers = 7 * np.argwhere(np.ones((70, 70)))
    X, truth = known.parts(*known.around(np.random.default_rng(0), centers, 40))
    assert known.is_right(AutoPeaks().fit_predict(X), truth)


@pytest.mark.parametrize("n", [10, 20, 30, 50, 100])
@pytest.mark.parametrize("dim", [2, 5])
def test_a_small_sample_is_seldom_split(n, dim):
    samples = np.random.default_rng(0).normal(size=(100, n, dim))
    assert sum(AutoPeaks().fit(X).n_clusters_ > 1 for X in samples) <= 5


@pytest.mark.parametrize("dim", [2, 10])
@pytest.mark.parametrize("k", [5, 10, 14])
def test_short_lists_are_seldom_split(k, dim):
    samples = np.random.default_rng(0).normal(size=(20, 1500, dim))
    graphs = (kneighbors_graph(X, k, mode="distance") for X in samples)
    assert sum(AutoPeaks(metric="precomputed").fit(g).n_clusters_ > 1 for g in graphs) <= 3


@pytest.mark.parametrize("ratio", [1.5, 2, 4])
def test_standardised_whole_numbers_make_no_stripes(ratio):
    X = np.random.default_rng(0).normal(0, [2, 2 * ratio], (5000, 2)).round()
    assert AutoPeaks().fit(X / X.std(axis=0)).n_clusters_ == 1


def test_a_measured_column_with_ties():
    iris = load_iris()
    labels = AutoPeaks(noise=False).fit_predict(iris.data[:, [2]])
    assert adjusted_rand_score(iris.target > 0, labels) == 1


def test_a_large_background_is_noise_and_no_cluster():
    X, truth = data.blobs(200_000, 8)
    model = AutoPeaks().fit(X)
    assert model.n_clusters_ == 20
    assert known.is_right(model.labels_, truth)


def test_items_at_a_capped_distance_are_noise():
    rng = np.random.default_rng(0)
    X, truth = known.parts(*known.three(rng, 600), noise=rng.uniform(100, 1e5, (900, 2)))
    labels = AutoPeaks(metric="precomputed").fit_predict(pairwise_distances(X).clip(max=3))
    assert known.is_right(labels, truth)


@pytest.mark.parametrize("dim", [2, 10, 30])
def test_a_diffuse_state_is_a_cluster_in_some_layer(dim):
    rng = np.random.default_rng(0)
    folded, unfolded = rng.normal(0, 0.3, (2000, dim)), rng.normal(size=(600, dim)) * 2
    unfolded[:, 0] += 7
    X, truth = known.parts(folded, unfolded)
    assert any(known.is_right(labels, truth) for labels in AutoPeaks().fit(X).layers_)


def test_the_unfolded_peptide_is_a_cluster_in_some_layer(shared):
    with np.load(shared / "data/md/chignolin_backbone.npz") as stored:
        frames, unfolded = stored["X"], stored["labels"] == 1
    layers = AutoPeaks(metric="rmsd").fit(frames).layers_
    states = [labels == cluster for labels in layers for cluster in range(labels.max() + 1)]
    assert max(adjusted_rand_score(unfolded, state) for state in states) > 0.9


@pytest.mark.parametrize("stride", [1, 3, 10, 30, 100])
def test_the_stride_of_a_simulation_does_not_matter(shared, stride):
    with np.load(shared / "data/md/ala2_phipsi_500k.npz") as stored:
        angles, truth = stored["X"][::stride], stored["labels"][::stride]
    model, cores = AutoPeaks(period=2 * np.pi).fit(angles), truth >= 0
    assert model.n_clusters_ == 2
    assert max(adjusted_rand_score(truth[cores], layer[cores]) for layer in model.layers_) > 0.9


@pytest.mark.parametrize("photo", [0, 1])
def test_pixels_in_any_order_and_unit(photo):
    pixels = load_sample_images().images[photo].reshape(-1, 3)
    labels, order = (
        AutoPeaks().fit_predict(pixels),
        np.random.default_rng(0).permutation(len(pixels)),
    )
    assert adjusted_rand_score(labels[order], AutoPeaks().fit_predict(pixels[order])) > 0.95
    for dtype in (np.float32, np.float64):
        assert adjusted_rand_score(labels, AutoPeaks().fit_predict(pixels / dtype(255))) > 0.95
