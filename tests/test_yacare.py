"""YACARE against the reference. Each stage is checked on the engine's own previous stage."""

import math

import numpy as np
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.metrics import adjusted_rand_score

import rhodelta
from cases import blobs, cases, make_points, searching
from reference import yacare as reference
from reference.distances import distinct
from rhodelta import YACARE

PAPER = {"criterion": "size_over_variance", "merge": 1.0}
ORDERS = ["most_neighbors", "fewest_neighbors", "smallest", "largest"]


@given(cases(least=3, most=500), st.data())
def test_chain_and_stencil(case, data):
    start = data.draw(st.integers(0, case.n - 1))
    order = case.call(rhodelta.reorder, start)
    assert_array_equal(order, reference.chain(case.merged, start))
    w = data.draw(st.integers(1, (case.n - 1) // 2))
    found = case.call(rhodelta.stencil, order, w)
    assert_allclose(found, reference.stencil(case.D, order, w), atol=1e-12 * case.D.max())


def test_a_long_stencil_is_computed_in_parts():
    X, _ = blobs(5, 1000, 3)
    order = rhodelta.reorder(X)
    expected = reference.stencil(rhodelta.pairwise_distances(X), order, 11)
    assert_allclose(rhodelta.stencil(X, order, 11), expected, rtol=1e-10)


@settings(max_examples=30)
@given(cases(least=3, most=50), st.booleans(), st.data())
def test_the_best_of_few_and_of_many_starts(case, many, data):
    w = data.draw(st.integers(1, (case.n - 1) // 2))
    starts = np.arange(0, case.n, 1 if many else 7)
    model = case.fit(YACARE, stencil=(2 * w + 0.5) / case.n, starts=starts[::-1])
    integrals = [reference.integral(case.merged, start, w) for start in starts]
    assert integrals[list(starts).index(model.start_)] <= min(integrals) + 1e-8 * case.D.max()


@pytest.mark.parametrize("copies", [1, 2])
def test_the_best_of_enough_starts_to_remember_their_chains(copies):
    X = blobs(3, 45, 2, gap=5)[0]
    X = np.r_[X, X[: 40 * (copies - 1)]]
    D = rhodelta.pairwise_distances(X)
    integrals = [reference.integral(D, start, 4) for start in range(135)]
    assert YACARE(stencil=8.5 / len(X), starts="all").fit(X).start_ == np.argmin(integrals)


@pytest.mark.filterwarnings("ignore:no run")
@given(
    cases(least=10, most=200),
    st.sampled_from(["size_over_variance", "inverse_variance"]),
    st.sampled_from([None, 0.0, 1.0, 2.5]),
    st.sampled_from(ORDERS),
    st.sampled_from([None, 0.0, 0.7, np.inf]),
    st.sampled_from([0.0, 0.1]),
)
def test_every_later_stage(case, criterion, alpha, merge_order, beta, floor):
    D = case.merged
    model = case.fit(
        YACARE,
        stencil=0.05,
        min_cluster_size=3,
        criterion=criterion,
        cutoff_floor=floor,
        merge=alpha,
        merge_order=merge_order,
        expand=beta,
    )
    order, delta, w = model.ordering_, model.stencil_, max(1, case.n // 40)
    assert_array_equal(order, reference.chain(D, model.start_))
    assert_allclose(model.cutoffs_[[0, -1]], [delta.min() + floor * np.ptp(delta), delta.max()])
    for cutoff, score in zip(model.cutoffs_[::10], model.scores_[::10], strict=True):
        clusters = [order[a:b] for a, b in reference.runs(delta, w, cutoff, 3)]
        assert score == pytest.approx(reference.score(D, clusters, criterion), rel=1e-9)
    assert model.cutoff_ == model.cutoffs_[model.scores_.argmax()]
    assert model.runs_.tolist() == reference.runs(delta, w, model.cutoff_, 3)

    runs = [order[a:b] for a, b in model.runs_]
    groups = [[run] for run in range(len(runs))]
    if alpha is not None and runs:
        run_labels = np.full(case.n, -1)
        for label, members in enumerate(runs):
            run_labels[members] = label
        measured = case.call(rhodelta.cluster_distances, run_labels)
        groups = reference.merge(*measured, list(map(len, runs)), alpha, merge_order)
    assert all(group in groups for group in model.groups_)
    assert len(model.groups_) == model.n_clusters_

    # The measured clusters are kept between cuts, and must not remember this one.
    model.recut(expand=3.0).recut(expand=beta)
    merged = [np.concatenate([runs[run] for run in group]) for group in groups]
    labels, medoids = reference.expand(D, merged, beta)
    assert_array_equal(model.labels_, labels)
    assert_array_equal(model.center_indices_, medoids)
    if medoids:
        expected = reference.between(D, [np.flatnonzero(labels == c) for c in range(len(medoids))])
        assert_allclose(model.cluster_distances_, expected[0], rtol=1e-9)
        assert_allclose(model.cluster_deviations_, expected[1], rtol=1e-7, atol=1e-12 * D.max())


@given(cases(least=10, most=300))
def test_the_automatic_steps(case):
    rows, point, _ = distinct(case.D)
    assume(len(rows) > 3)
    model, guide = case.fit(YACARE), case.fit(rhodelta.AutoPeaks)
    with_noise, clusters = guide.labels_[rows], guide.recut(noise=False).labels_[rows]
    D, w, n = case.D[np.ix_(rows, rows)], model.stencil_width_, len(rows)
    assert_array_equal(model.ordering_, reference.chain(case.merged, model.start_))
    order = point[model.ordering_]
    firsts = np.flatnonzero(np.diff(order, prepend=-1, append=-1))
    order, delta = order[firsts[:-1]], model.stencil_[firsts[w : n - w] - w]
    assert_allclose(delta, reference.stencil(D, order, w), atol=1e-12 * D.max())

    least = max(math.ceil(n / 50), min(5, n // 4), 2)
    least = min(least, max(np.bincount(with_noise + 1)[1:].min() // 4, 2))
    for cutoff, score in zip(model.cutoffs_[::20], model.scores_[::20], strict=True):
        runs = [order[a:b] for a, b in reference.runs(delta, w, cutoff, least)]
        assert score == pytest.approx(reference.agreement(with_noise, runs))
    assert model.cutoff_ == model.cutoffs_[model.scores_.argmax()]
    runs = reference.runs(delta, w, model.cutoff_, least)
    runs = reference.along_clusters(runs, clusters[order], min(least, 5))
    assert_array_equal(model.runs_, firsts[runs])

    hosts = list(dict.fromkeys(clusters[order[a]] for a, _ in runs))
    cores = [
        np.concatenate([order[a:b] for a, b in runs if clusters[order[a]] == c]) for c in hosts
    ]
    labels, medoids = reference.expand(D, cores, 1.0, [hosts.index(c) for c in clusters])
    assert_array_equal(model.labels_ < 0, labels[point] < 0)
    assert adjusted_rand_score(model.labels_, labels[point]) == 1
    assert set(model.center_indices_) == set(rows[medoids])


@pytest.mark.parametrize("params", [{}, PAPER, {"merge": None}])
def test_group_i_is_cluster_i(params):
    X = (
        np.random.default_rng(0).normal(size=(700, 2))
        + np.repeat([0, 20, 40], [100, 400, 200])[:, None]
    )
    model = YACARE(starts="first", **params).fit(X)
    assert len(model.groups_) == model.n_clusters_ > 2
    for label, group in enumerate(model.groups_):
        assert {model.labels_[model.ordering_[a]] for a, _ in model.runs_[group]} == {label}


@pytest.mark.parametrize("seed", range(3))
def test_a_rare_state_beside_touching_basins(seed):
    rng, truth = np.random.default_rng(seed), np.repeat([0, 1, 2], [6000, 4000, 40])
    X = rng.normal(size=(len(truth), 2)) + np.array([[0, 0], [5.5, 0], [0, 15]])[truth]
    labels = YACARE().fit_predict(X)
    assert adjusted_rand_score(truth, labels) > 0.9
    assert np.mean(labels[truth == 2] == 2) > 0.7


def test_the_rare_state_of_alanine_dipeptide(shared):
    with np.load(shared / "data/md/ala2_vacuum_rare.npz") as stored:
        labels, truth = YACARE(period=stored["period"]).fit_predict(stored["X"]), stored["labels"]
    assert adjusted_rand_score(truth[truth >= 0], labels[truth >= 0]) > 0.9
    rare = truth == np.bincount(truth[truth >= 0]).argmin()
    assert np.mean(labels[rare] == labels.max()) > 0.7


def test_medoids_of_clusters_that_span_many_tasks():
    X, _ = blobs(2, 2500, 2)
    model, D = YACARE().fit(X), rhodelta.pairwise_distances(X)
    expected = [reference.medoid(D, np.flatnonzero(model.labels_ == c)) for c in range(2)]
    assert_array_equal(model.center_indices_, expected)


@pytest.fixture(scope="module")
def three_blobs():
    X, _ = blobs(3, 40, 2, gap=7)
    return X, rhodelta.pairwise_distances(X)


@pytest.mark.parametrize(
    ("params", "tried"),
    [
        ({"starts": "first"}, [0]),
        ({"starts": "all"}, range(120)),
        ({"starts": "auto"}, range(120)),
        ({"starts": "even", "n_starts": 7}, [0, 17, 34, 51, 68, 85, 102]),
        ({"starts": [90, 3, 41]}, [3, 41, 90]),
        ({"starts": "random", "n_starts": 5}, np.random.RandomState(0).choice(120, 5, False)),
    ],
)
def test_start_strategies(three_blobs, params, tried):
    X, D = three_blobs
    best = min(tried, key=lambda start: reference.integral(D, start, 4))
    assert YACARE(**params).fit(X).start_ == best


def test_medoid_starts(three_blobs):
    X, D = three_blobs
    order = reference.chain(D, 0)
    delta = reference.stencil(D, order, 4)
    cutoffs = np.linspace(delta.min(), delta.max(), 201)[:101]
    runs = {tuple(run) for cutoff in cutoffs for run in reference.runs(delta, 4, cutoff, 4)}
    tried = {reference.medoid(D, order[a:b]) for a, b in runs}
    assert YACARE(starts="medoids").fit(X).start_ == min(
        tried, key=lambda s: reference.integral(D, s, 4)
    )


def test_tied_starts_go_to_the_lower_index(three_blobs):
    X = np.vstack([three_blobs[0]] * 2)
    assert YACARE(starts="all").fit(X).start_ < 120


def test_given_groups(three_blobs):
    model = YACARE(criterion="inverse_variance", merge=None, expand=None).fit(three_blobs[0])
    runs = [model.ordering_[a:b] for a, b in model.runs_]
    labels = model.recut(merge=[[2, 0]]).labels_
    assert model.n_clusters_ == len(runs) - 1
    assert set(labels[runs[0]]) == set(labels[runs[2]]) != set(labels[runs[1]])
    with pytest.raises(ValueError, match="holds 0 more than once"):
        model.recut(merge=[[0, 1], [0, 2]])


@pytest.mark.parametrize(
    ("n", "share", "width"), [(5400, 0.01, 27), (200, 0.29, 29), (50, 0.01, 1)]
)
def test_stencil_width_survives_float_rounding(n, share, width):
    X = np.random.default_rng(0).normal(size=(n, 2))
    assert YACARE(stencil=share, starts="first", **PAPER).fit(X).stencil_width_ == width


@pytest.mark.parametrize("metric", ["euclidean", "cosine", "manhattan"])
@pytest.mark.parametrize("kind", ["lattice", "heavy tails", "duplicates"])
def test_chains_that_keep_running_out_of_neighbours(kind, metric):
    X = make_points(kind, 2100, 300, np.random.default_rng(0))
    D = rhodelta.pairwise_distances(X, metric)
    with searching("screen"):
        assert_array_equal(rhodelta.reorder(X, 7, metric=metric, n_jobs=3), reference.chain(D, 7))
        model = YACARE(metric=metric, stencil=0.01).fit(X)
    assert model.start_ == YACARE(metric="precomputed", stencil=0.01).fit(D).start_
