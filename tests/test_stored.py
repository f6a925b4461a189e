"""Models that a release pickled still open, predict and recut."""

import pickle
import pickletools
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.cluster.hierarchy import is_valid_linkage
from sklearn.base import clone
from sklearn.metrics import adjusted_rand_score

from cases import ESTIMATORS, blobs
from rhodelta import YACARE, AutoPeaks, pairwise_distances


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.InconsistentVersionWarning")
@pytest.mark.parametrize("name", ["AutoPeaks", "DPC", "INSDPC", "DPCTF", "YACARE", "sparse"])
@pytest.mark.parametrize("release", ["0.1.0", "0.2.0"])
def test_a_stored_model(release, name):
    stored = pickle.loads((Path(__file__).parent / f"stored/{release}.pickle").read_bytes())
    model = stored["models"][name]
    X = pairwise_distances(stored["X"]) if name == "sparse" else stored["X"]
    labels = model.labels_.copy()
    model = pickle.loads(pickle.dumps(model))
    assert model.n_clusters_ == 3
    assert_array_equal(model.predict(X), labels)
    assert adjusted_rand_score(model.recut().labels_, labels) > 0.9
    if not isinstance(model, YACARE):
        assert_array_equal(model.labels_, labels)
    model.recut(**({"expand": 3.0} if isinstance(model, YACARE) else {"n_clusters": 3}))
    assert adjusted_rand_score(model.labels_, clone(model).fit(X).labels_) == 1


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.InconsistentVersionWarning")
def test_autopeaks_from_before_layers_keeps_its_tree():
    stored = pickle.loads((Path(__file__).parent / "stored/0.1.0.pickle").read_bytes())
    model = pickle.loads(pickle.dumps(stored["models"]["AutoPeaks"]))
    assert_array_equal(model.layers_, [model.labels_])
    assert (model.layer_, model.get_params()["noise"]) == (0, True)
    basins = model.basins_.max() + 1
    assert is_valid_linkage(model.tree_)
    assert_allclose(model.tree_[:, 2], np.log(basins / np.arange(basins - 1, 0, -1)))
    for k in (1, 2, basins, basins + 5):
        assert set(model.recut(n_clusters=k).labels_) == set(range(k))
    assert (model.recut(layer=0, noise=False).labels_ >= 0).all()
    assert model.delta_.shape == model.parent_.shape == (90,)
    with pytest.raises(AttributeError, match="fit it again"):
        _ = model.probabilities_


@pytest.mark.parametrize("estimator", ESTIMATORS)
def test_a_pickle_names_nothing_private_but_its_class(estimator):
    model = estimator().fit(blobs(3, 40, 2)[0])
    words = {arg for _, arg, _ in pickletools.genops(pickle.dumps(model)) if isinstance(arg, str)}
    assert {word for word in words if "rhodelta" in word} == {estimator.__module__}
    assert {word for word in words if word.startswith("_")} <= {"_reconstruct", "_frombuffer"}
    assert model.__getstate__()["format"] == 1


def test_a_later_format_is_refused():
    with pytest.raises(ValueError, match=r"format 2.*upgrade"):
        AutoPeaks().__setstate__({"format": 2})
