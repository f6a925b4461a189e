"""YACARE against the reference. Each stage is checked on the engine's own previous stage."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

import rhodelta
from cases import blobs, cases, make_points, searching
from reference import yacare as reference
from rhodelta import YACARE, _core
from rhodelta._source import Source

PAPER = {"criterion": "size_over_variance", "merge": 1.0}
ORDERS = ["most_neighbors", "fewest_neighbors", "smallest", "largest"]


@given(cases(least=3, most=500), st.data())
def test_chain_and_stencil(case, data):
    start = data.draw(st.integers(0, case.n - 1))
    order = case.call(rhodelta.reorder, start)
    assert_array_equal(order, reference.chain(case.D, start))
    w = data.draw(st.integers(1, (case.n - 1) // 2))
    found = case.call(rhodelta.stencil, order, w)
    assert_allclose(found, reference.stencil(case.D, order, w), atol=1e-12 * case.D.max())


def test_a_long_stencil_is_computed_in_parts():
    X, _ = blobs(5, 1000, 3)
    order = rhodelta.reorder(X)
    expected = reference.stencil(rhodelta.pairwise_distances(X), order, 11)
    assert_allclose(rhodelta.stencil(X, order, 11), expected, rtol=1e-10)


@given(cases(least=3, most=80), st.booleans(), st.data())
def test_integrals_for_few_and_many_starts(case, many, data):
    w = data.draw(st.integers(1, (case.n - 1) // 2))
    starts = np.arange(case.n if many else 1)[::-1].copy()
    source = Source(case.X, *map(case.options.get, ["metric", "period", "atom_weights"]))
    runner = _core.Runner(case.options["n_jobs"])
    found = _core.start_integrals(
        runner, source.space(runner), source.neighbors(runner, 4), starts, w
    )
    expected = [reference.integral(case.D, start, w) for start in starts[::7]]
    assert_allclose(found[::7], expected, atol=1e-11 * case.D.max())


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
    D = case.D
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
    assert model.groups_ == groups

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
def test_the_automatic_cutoff_and_merge(case):
    model, guide = case.fit(YACARE, min_cluster_size=3), case.fit(rhodelta.AutoPeaks)
    order, w = model.ordering_, model.stencil_width_
    for cutoff, score in zip(model.cutoffs_[::20], model.scores_[::20], strict=True):
        runs = [order[a:b] for a, b in reference.runs(model.stencil_, w, cutoff, 3)]
        assert score == pytest.approx(reference.agreement(guide.labels_, runs))
    assert model.cutoff_ == model.cutoffs_[model.scores_.argmax()]
    assert sorted(run for group in model.groups_ for run in group) == list(range(len(model.runs_)))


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
