"""Each cluster's spread and nearest neighbour, found without a table of all pairs of clusters."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import pdist, squareform

import rhodelta
from rhodelta import _summary

RNG = np.random.default_rng(0)
GRID = np.stack(np.divmod(np.arange(130), 12), axis=1) * 40 + RNG.uniform(-9, 9, (130, 2))
X = np.repeat(GRID, 6, axis=0) + RNG.normal(size=(780, 2))


@pytest.mark.parametrize("most_points", [1000, 100], ids=["all pairs", "closest centres"])
@pytest.mark.parametrize(
    ("data", "params"),
    [
        (X, {}),
        (X, {"period": 480}),
        (pdist(X), {"metric": "precomputed"}),
        (squareform(pdist(X)), {"metric": "precomputed"}),
    ],
    ids=["features", "periodic", "condensed", "square"],
)
def test_groups_of_clusters_give_the_whole_tables_result(monkeypatch, data, params, most_points):
    model = rhodelta.DPC(130, **params).fit(data)
    means, deviations = rhodelta.cluster_distances(data, model.labels_, **params)
    between = means + np.diag(np.full(130, np.inf))
    measure, sides = rhodelta.cluster_distances, []

    def measure_and_note(X, labels, **params):
        sides.append(labels.max() + 1)
        return measure(X, labels, **params)

    monkeypatch.setattr(_summary, "_MOST_TABLED", 60)
    monkeypatch.setattr(_summary, "_MOST_POINTS", most_points)
    largest = _summary.largest_cluster_distances(model, data)
    monkeypatch.setattr(rhodelta, "cluster_distances", measure_and_note)
    found = _summary.nearest_clusters(model, data, largest)
    assert found.exhaustive == (most_points == 1000)
    assert max(sides) <= 60
    assert_array_equal(found.others, between.argmin(axis=1))
    assert_allclose(found.gaps, between.min(axis=1))
    assert_allclose([found.spreads, found.deviations], [means.diagonal(), deviations.diagonal()])
