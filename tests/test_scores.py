import tracemalloc
from itertools import permutations

import numpy as np
import pytest
from scipy.optimize import linear_sum_assignment
from sklearn import metrics

from rhodelta import scores


@pytest.mark.parametrize("seed", range(5))
def test_accuracy_is_the_best_over_all_matchings(seed):
    rng = np.random.default_rng(seed)
    truth, labels = rng.integers(3, size=40), rng.integers(5, size=40)
    best = max(np.mean(np.array(match)[labels] == truth) for match in permutations(range(5)))
    assert scores.accuracy(truth, labels) == pytest.approx(best)


def test_noise_is_right_only_where_the_truth_is_noise():
    assert scores.accuracy([0, 0, 1, 1], [-1, -1, 0, 0]) == 0.5
    assert scores.accuracy([-1, -1, 1, 1], [0, 0, 1, 1]) == 0.5
    assert scores.accuracy(["-1", "-1", "a", "a"], [-1, -1, 0, 0]) == 1


def test_compare_agrees_with_scikit_learn():
    truth, labels = list("aaabbbcc"), [1, 1, 0, 0, 0, -1, 2, 2]
    assert scores.compare(truth, labels) == pytest.approx(
        {
            "accuracy": 0.75,
            "ari": metrics.adjusted_rand_score(truth, labels),
            "ami": metrics.adjusted_mutual_info_score(truth, labels),
            "v_measure": metrics.v_measure_score(truth, labels),
            "fowlkes_mallows": metrics.fowlkes_mallows_score(truth, labels),
        }
    )


def test_confusion_puts_matches_on_the_diagonal_and_noise_last():
    table = scores.confusion(list("aaabbbb"), [2, 2, -1, 0, 1, 1, 1])
    assert (table.classes.tolist(), table.clusters.tolist()) == (["a", "b"], [2, 1, 0, -1])
    assert table.counts.tolist() == [[2, 0, 0, 1], [0, 3, 1, 0]]


@pytest.mark.parametrize(
    ("truth", "message"), [([0, 1], "shapes"), ([0, np.nan, 1], "no label at position 1")]
)
def test_bad_labels(truth, message):
    with pytest.raises(ValueError, match=message):
        scores.compare(truth, [0, 1, 1])


RNG = np.random.default_rng(0)


@pytest.mark.parametrize(
    ("truth", "labels"),
    [
        RNG.integers(4, size=(2, 50)),
        RNG.integers(3, size=(2, 30_000)),
        RNG.geometric(0.02, size=(2, 3000)),
        (np.arange(900) // 3, np.arange(900) // 4),
        (np.arange(9), np.arange(9) // 3),
        (np.zeros(9), np.arange(9) // 3),
        (np.zeros(9), np.ones(9)),
        (np.arange(9) // 3, 5 - np.arange(9) // 3),
    ],
)
def test_scores_agree_with_those_of_the_whole_table(truth, labels):
    found, table = scores.compare(truth, labels), metrics.cluster.contingency_matrix(truth, labels)
    assert found["ami"] == pytest.approx(
        metrics.adjusted_mutual_info_score(truth, labels), abs=1e-9
    )
    assert found["accuracy"] == table[linear_sum_assignment(-table)].sum() / len(truth)


def test_many_clusters_need_no_table_of_all_pairs():
    truth = np.arange(60_000) // 6
    tracemalloc.start()
    found = scores.compare(truth, np.roll(truth, 1))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert found["accuracy"] == pytest.approx(5 / 6)
    assert peak < 10_000**2 / 4
