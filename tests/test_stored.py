"""Models that a release pickled still open, predict and recut."""

import pickle
from pathlib import Path

import pytest
from numpy.testing import assert_array_equal
from sklearn.base import clone

from rhodelta import YACARE, pairwise_distances


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.InconsistentVersionWarning")
@pytest.mark.parametrize("name", ["AutoPeaks", "DPC", "INSDPC", "DPCTF", "YACARE", "sparse"])
@pytest.mark.parametrize("release", ["0.1.0"])
def test_a_stored_model(release, name):
    stored = pickle.loads((Path(__file__).parent / f"stored/{release}.pickle").read_bytes())
    model = stored["models"][name]
    X = pairwise_distances(stored["X"]) if name == "sparse" else stored["X"]
    labels = model.labels_.copy()
    assert model.n_clusters_ == 3
    assert_array_equal(model.predict(X), labels)
    assert_array_equal(model.recut().labels_, labels)
    model.recut(**({"expand": 3.0} if isinstance(model, YACARE) else {"n_clusters": 3}))
    assert_array_equal(model.labels_, clone(model).fit(X).labels_)
