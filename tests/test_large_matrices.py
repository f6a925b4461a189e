"""Matrices past the 32-bit limits, of 46,341 and 65,536 points.

Each takes minutes and up to 17 GB of disk, so they run only with RHODELTA_LARGE=1. The quick test
at the end reaches the same offsets through a file that is mostly holes.
"""

import math
import os

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from scipy.spatial.distance import cdist

import rhodelta
from cases import ESTIMATORS, blobs


@pytest.fixture(scope="module", params=["square", "condensed"])
def large(request, tmp_path_factory):
    if not os.environ.get("RHODELTA_LARGE"):
        pytest.skip("set RHODELTA_LARGE=1 to write and cluster a 17 GB matrix")
    # Whole numbers, so that single precision holds their distances exactly.
    X = (blobs(4, 16_500, 2)[0] * 1e4).round()
    n, path = len(X), tmp_path_factory.mktemp("large") / "matrix"
    with path.open("wb") as file:
        for i in range(n):
            cdist(X[[i]], X[0 if request.param == "square" else i + 1 :], "cityblock").astype(
                "f4"
            ).tofile(file)
    yield X, np.memmap(path, "f4", "r").reshape((n, n) if request.param == "square" else -1)
    path.unlink()


@pytest.mark.parametrize(
    "model",
    [
        rhodelta.AutoPeaks(),
        rhodelta.DPC(4),
        rhodelta.INSDPC(4, n_neighbors=15),
        rhodelta.YACARE(starts="first"),
    ],
    ids=repr,
)
def test_a_large_matrix_gives_its_features_labels(large, model):
    X, matrix = large
    expected = model.set_params(metric="manhattan").fit_predict(X)
    assert_array_equal(model.set_params(metric="precomputed").fit_predict(matrix), expected)


@pytest.mark.parametrize("estimator", ESTIMATORS)
def test_more_than_65536_feature_rows(estimator):
    X, truth = blobs(3, 22_000, 2)
    labels = estimator().fit_predict(X)
    assert (
        len(set(zip(truth[labels >= 0], labels[labels >= 0], strict=True)))
        == len(set(labels) - {-1})
        == 3
    )


def test_entries_beyond_32_bit_offsets(tmp_path):
    n, corner = 92_700, cdist(*[np.random.default_rng(0).random((9, 2))] * 2).astype("f4")
    matrix = np.memmap(tmp_path / "matrix", "f4", "w+", shape=math.comb(n, 2))
    matrix[-36:] = corner[np.triu_indices(9, 1)]
    assert matrix.size > 2**32
    found = rhodelta.stencil(matrix, np.arange(n - 9, n), 2, metric="precomputed")
    assert_array_equal(found, rhodelta.stencil(corner, np.arange(9), 2, metric="precomputed"))
