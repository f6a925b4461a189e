import runpy
import sys
from pathlib import Path

import pytest

import rhodelta

pyplot = pytest.importorskip("matplotlib.pyplot")
EXAMPLES = Path(__file__).parents[1] / "examples"


@pytest.fixture
def run(tmp_path, monkeypatch):
    def run(name):
        monkeypatch.setattr(sys, "argv", [name])
        variables = runpy.run_path(str(EXAMPLES / f"{name}.py"), run_name="__main__")
        assert (tmp_path / f"{name}.png").stat().st_size > 5000
        return variables

    monkeypatch.chdir(tmp_path)
    pyplot.switch_backend("agg")
    yield run
    pyplot.close("all")


def test_trajectory(run):
    pytest.importorskip("MDAnalysis")
    assert run("trajectory")["model"].n_clusters_ == 3
    assert len(rhodelta.io.read("representatives.pdb").X) == 3


def test_distance_matrix(run):
    variables = run("distance_matrix")
    families = [name[:3] for name in variables["data"].names]
    assert rhodelta.scores.accuracy(families, variables["model"].labels_) == 1


def test_images(run):
    variables = run("images")
    assert rhodelta.scores.accuracy(variables["digits"].target, variables["model"].labels_) > 0.7


def test_shapes(run):
    assert run("shapes")["labels"].max() + 1 == 7


def test_layers(run):
    assert 5 in run("layers")["model"].layers_.max(axis=1) + 1
