import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import pdist, squareform

import rhodelta
from molecules import diffusion, hops
from reference import kinetics as reference
from rhodelta.kinetics import core_labels, count_visits

RUNS = st.lists(st.lists(st.integers(-1, 3), min_size=2, max_size=30), min_size=1, max_size=4)


@given(RUNS, st.sampled_from(["replicas", "restarts", "gaps"]))
def test_counts_agree_with_a_plain_loop(runs, breaks):
    labels, replica = np.concatenate(runs), np.repeat(range(len(runs)), list(map(len, runs)))
    time = 0.5 * np.arange(len(labels))
    if breaks == "replicas":
        found = count_visits(labels, time, replica=replica, n_clusters=4)
    else:
        found = count_visits(
            labels, time + replica * (100 if breaks == "gaps" else -100), n_clusters=4
        )
    lengths, moves = reference.visits(runs)
    assert found.visits.tolist() == [len(lengths[state]) for state in range(4)]
    assert_allclose(found.lifetimes, [np.mean(lengths[s] or np.nan) / 2 for s in range(4)])
    assert dict(found.transitions.todok().items()) == moves
    for (source, target), count in moves.items():
        assert_allclose(found.rates[source, target], count / (sum(lengths[source]) / 2))


def test_counts_agree_with_deeptime():
    markov = pytest.importorskip("deeptime.markov")
    runs = [hops(500, 0.8, 4, seed) for seed in range(3)]
    counts = markov.TransitionCountEstimator(1, "sliding").fit_fetch(runs).count_matrix
    found = count_visits(np.concatenate(runs), replica=np.repeat(["b", "a", "c"], 500))
    assert_array_equal(found.transitions.toarray(), counts - np.diag(counts.diagonal()))


@given(st.integers(0, 1000), st.sampled_from(["features", "square", "condensed"]))
def test_cores_agree_with_a_plain_loop(seed, form):
    X = np.random.default_rng(seed).normal(size=(90, 2))
    labels = np.where(X[:, 1] > 1.5, -1, np.digitize(X[:, 0], [-0.3, 0.8]))
    data = {"features": X, "square": squareform(pdist(X)), "condensed": pdist(X)}[form]
    found = core_labels(labels, data, "euclidean" if form == "features" else "precomputed")
    assert_array_equal(found, reference.core_labels(labels, squareform(pdist(X))))


@pytest.mark.parametrize("n_features", [2, 50])
def test_states_that_lie_apart_keep_their_shortest_visits(n_features):
    states = hops(20_000, 0.5, 3)
    X = np.random.default_rng(1).normal(size=(len(states), n_features)) + 12 * states[:, None]
    cores = core_labels(states, X)
    assert np.mean(cores == states) > 0.99
    assert_allclose(count_visits(cores).lifetimes, 2, rtol=0.03)


def test_flicker_at_a_border_is_no_visit():
    rng, x = np.random.default_rng(0), [1.0]
    for kick in rng.normal(scale=np.sqrt(2 * 0.002), size=200_000).tolist():
        x.append(x[-1] - 0.002 * 12 * x[-1] * (x[-1] ** 2 - 1) + kick)  # A barrier of 3 kT.
    x = np.array(x)
    X, sides = np.column_stack([x, rng.normal(scale=0.2, size=len(x))]), (x > 0).astype(int)
    between_minima = count_visits(np.where(abs(x) > 1, sides, -1)).visits
    assert (count_visits(sides).visits > 5 * between_minima).all()
    assert_allclose(count_visits(core_labels(sides, X)).visits, between_minima, rtol=0.15)


def test_the_near_part_of_a_state_in_two_parts_is_core_too():
    parts = hops(5000, 0.5, 3)
    X = np.random.default_rng(1).normal(size=(5000, 2)) + np.array([0, 40, 200])[parts, None]
    assert_array_equal(core_labels(np.minimum(parts, 1), X), np.minimum(parts, 1))


def test_copies_of_frames():
    states = hops(3000, 0.9)
    assert_array_equal(core_labels(states, np.eye(2)[states]), states)


def test_the_lifetimes_of_alanine_dipeptide(shared):
    data = np.load(shared / "data" / "md" / "ala2_phipsi_500k.npz")
    X, boxes, period = data["X"], data["labels"], float(data["period"])
    time = 0.08 * np.arange(len(X))
    known = count_visits(boxes, time)
    # The set's own lifetimes leave out the time between its boxes.
    inside = 0.08 * np.bincount(boxes[boxes >= 0])
    assert_allclose(inside / known.visits, [1.2, 1.1, 22.5], rtol=0.05)

    model = rhodelta.AutoPeaks(period=period).fit(X)
    labels = next(layer for layer in model.layers_ if layer.max() == 2)
    same = [np.bincount(labels[boxes == box] + 1).argmax() - 1 for box in range(3)]
    found = count_visits(core_labels(labels, X, period=period), time)
    assert_allclose(found.lifetimes[same], known.lifetimes, rtol=0.1)
    assert_allclose(found.lifetimes[same[2]], known.lifetimes[2], rtol=0.03)
    assert not found.drifts


def test_drift():
    assert count_visits(np.repeat([0, 1, 2], [5, 100, 5])).never_returns
    wandering = count_visits(np.repeat([0, 1, 0, 2, 3, 2], 10))
    assert (wandering.never_returns, wandering.overlap, wandering.drifts) == (False, 0, True)
    assert count_visits(np.tile([0, 1, 2], 6), replica=np.arange(18) // 3).overlap == 0
    assert not count_visits(hops(2000, 0.98, 3)).drifts
    assert not count_visits(np.zeros(10, int)).drifts


def test_a_long_run_in_one_well_does_not_drift():
    X = diffusion(5000, 5, 2)
    assert count_visits(core_labels((X[:, 0] > 0).astype(int), X)).overlap > 0.9


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: count_visits([0.5, 1]), "one integer a point"),
        (lambda: count_visits([0, 1], [0, 1, 2]), "2 labels but time"),
        (lambda: count_visits([0, 1], [3, 3]), "never advances"),
        (lambda: count_visits([0, 1, 0], replica=[0, 1, 0]), "must follow each other"),
        (lambda: count_visits([0, 2], n_clusters=2), "there is a label 2"),
        (lambda: core_labels([0, 1], np.eye(3)), "2 labels but X"),
    ],
)
def test_faults_are_named(call, message):
    with pytest.raises(ValueError, match=message):
        call()
