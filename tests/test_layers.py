"""AutoPeaks' layers, its other cuts, and the options that shape them."""

import itertools
import pickle

import numpy as np
import pytest
from hypothesis import given
from numpy.testing import assert_array_equal
from scipy.cluster.hierarchy import fcluster
from sklearn.datasets import load_digits
from sklearn.metrics import adjusted_rand_score

import known
from cases import blobs, cases
from reference.distances import first_twins
from rhodelta import AutoPeaks

DIGITS = load_digits().data
RNG = np.random.default_rng(0)
# Three families of three blobs.
CENTERS = [(60 * family + 6 * (i % 2), 6 * (i // 2)) for family in range(3) for i in range(3)]
FAMILIES, TRUTH = known.parts(*known.around(RNG, CENTERS, 300))


def nests(coarse, fine):
    both = (coarse >= 0) & (fine >= 0)
    return len(set(zip(coarse[both], fine[both], strict=True))) == len(set(fine[both]))


def check_nesting(model, counts):
    cuts = [*model.layers_, *(model.recut(n_clusters=k).labels_ for k in counts)]
    assert all(nests(*pair) for pair in itertools.pairwise(sorted(cuts, key=np.max)))


@given(cases(most=150))
def test_all_cuts_nest(case):
    model = case.fit(AutoPeaks)
    assert 1 <= len(model.layers_) <= 4
    assert (np.diff(model.layers_.max(axis=1)) > 0).all()
    assert_array_equal(model.layers_[model.layer_], model.labels_)
    for layer in range(len(model.layers_)):
        labels = model.recut(layer=layer).labels_
        assert_array_equal(labels[model.center_indices_], range(labels.max() + 1))
    check_nesting(model, range(1, min(len(set(first_twins(case.D))), 30) + 1))


def test_the_cuts_of_real_data_nest_and_are_levels_of_the_tree():
    model = AutoPeaks(noise=False).fit(DIGITS)
    assert len(model.layers_) == 4
    for labels in [*model.layers_, *(model.recut(n_clusters=k).labels_ for k in range(1, 40))]:
        level = fcluster(model.tree_, labels.max() + 1, "maxclust")[model.basins_]
        assert adjusted_rand_score(labels, level) == 1
    check_nesting(model, [*range(1, 40), 200, 600])


def test_both_levels_of_a_hierarchy_are_layers():
    layers = AutoPeaks(noise=False).fit(FAMILIES).layers_
    for truth in (TRUTH // 3, TRUTH):
        assert max(adjusted_rand_score(truth, labels) for labels in layers) > 0.97


@pytest.mark.parametrize("dim", [1, 2, 10, 100])
def test_structureless_data_has_one_layer(dim):
    model = AutoPeaks().fit(np.random.default_rng(0).normal(size=(3000, dim)))
    assert (model.layers_.shape, model.layer_, model.n_clusters_) == ((1, 3000), 0, 1)


def test_heights_rise_with_the_gap():
    tops = [AutoPeaks().fit(blobs(2, 1000, 2, gap=gap)[0]).tree_[-1, 2] for gap in (0, 5, 20, 2000)]
    assert (np.diff(tops) > 1).all()


def test_the_nearest_islands_join_first():
    X, truth = known.parts(*known.around(RNG, [(0, 0), (900, 0), (30, 0)], 200))
    assert adjusted_rand_score(truth == 1, AutoPeaks(2).fit_predict(X)) == 1


def test_a_given_count_makes_no_fragment_of_far_points():
    far = np.r_[RNG.normal(500, 1, (6, 2)), [[-900, 0]], RNG.normal(-300, 1, (3, 2))]
    X, truth = blobs(3, 400, 2, gap=6)
    assert adjusted_rand_score(truth, AutoPeaks(3).fit_predict(np.r_[X, far])[:1200]) > 0.97


def test_recut_switches_between_a_layer_and_a_count():
    model = AutoPeaks().fit(DIGITS)
    layers, default = model.layers_.copy(), model.layer_
    assert model.recut(n_clusters=7).layer_ is None
    assert (model.recut(layer=-1).layer_, model.n_clusters) == (3, None)
    assert_array_equal(model.labels_, layers[-1])
    assert_array_equal(AutoPeaks(layer=0).fit_predict(DIGITS), layers[0])
    assert pickle.loads(pickle.dumps(model)).recut(layer=None).layer_ == default


def test_without_noise_every_point_keeps_its_cluster():
    X, _ = known.background(RNG, 8)
    model = AutoPeaks().fit(X)
    before = model.layers_.copy()
    assert (before < 0).any()
    assert (model.recut(noise=False).layers_ >= 0).all()
    assert_array_equal(model.layers_[before >= 0], before[before >= 0])


@pytest.mark.parametrize("size", [50, 0.1])
def test_small_clusters_are_noise_or_join_a_neighbour(size):
    large, small = known.around(RNG, [(0, 0), (100, 0)], 300), known.around(RNG, [(112, 0)], 30)
    X, truth = known.parts(*large, *small)
    assert AutoPeaks().fit(X).n_clusters_ == 3
    model = AutoPeaks(min_cluster_size=size).fit(X)
    assert model.n_clusters_ == 2
    assert_array_equal(model.labels_[truth == 2], -1)
    assert adjusted_rand_score(truth > 0, model.recut(noise=False).labels_) == 1


@pytest.mark.parametrize("noise", [True, False])
def test_no_cut_has_a_cluster_under_the_least_size(noise):
    model = AutoPeaks(min_cluster_size=120, noise=noise).fit(DIGITS)
    assert all(nests(*pair) for pair in itertools.pairwise(model.layers_))
    for labels in [*model.layers_, model.recut(n_clusters=8).labels_]:
        assert np.bincount(labels[labels >= 0]).min() >= 120
    assert model.n_clusters_ == 8


@pytest.mark.parametrize(
    ("params", "cause"),
    [
        ({"layer": 1}, "supports only one layer"),
        ({"layer": 7}, "layer must be an integer from -4 to 3"),
        ({"layer": 0, "n_clusters": 2}, "only one of"),
        ({"min_cluster_size": 0}, "min_cluster_size must be"),
        ({"min_cluster_size": 501}, "more than the n_samples=500"),
        ({"min_cluster_size": 200, "n_clusters": 3}, "of 200 points or more"),
        ({"noise": "no"}, "noise must be"),
    ],
)
def test_bad_options_are_named(params, cause):
    with pytest.raises(ValueError, match=cause):
        AutoPeaks(**params).fit(np.random.default_rng(0).normal(size=(500, 2)))
