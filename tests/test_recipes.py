"""Runs each recipe on data whose answer is known, and measures its advice on the real sets."""

import os
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.sparse import csr_array
from sklearn.metrics import adjusted_rand_score, pairwise_distances_argmin

import data
from rhodelta import AutoPeaks

PAGE = (Path(__file__).parents[1] / "docs" / "recipes.md").read_text()
RECIPES = dict(re.findall(r"^## (.*?)\n.*?^```python\n(.*?)^```", PAGE, re.MULTILINE | re.DOTALL))
TRUTH = np.arange(900) % 3


@pytest.fixture
def follow(tmp_path, monkeypatch):
    def run(title, *packages, **given):
        for package in packages:
            pytest.importorskip(package, reason=f"`make test-integrations` brings {package}")
        monkeypatch.chdir(tmp_path)
        exec(RECIPES[title], given)
        return given

    return run


def agreement(truth, labels):
    return adjusted_rand_score(truth, np.asarray(labels, int))


def test_every_block_is_run_here():
    texts = ["Text", "Text without embeddings"]
    assert list(RECIPES) == ["Single cells", "Cytometry", *texts, "Molecules", "Places"]
    assert PAGE.count("```python") == len(RECIPES)


def test_single_cells(follow):
    sc = pytest.importorskip("scanpy", reason="`make test-integrations` brings scanpy")
    pytest.importorskip("matplotlib").use("Agg")
    counts = np.random.default_rng(0).poisson(1 + 4 * (np.arange(200) // 20 == TRUTH[:, None]))
    follow("Single cells", adata=(adata := sc.AnnData(np.log1p(counts))))
    assert agreement(TRUTH, adata.obs["autopeaks"]) > 0.95


def test_cytometry(follow):
    rng = np.random.default_rng(0)
    levels = np.array([[0, 0], [1500, 0], [30_000, 30_000]])[TRUTH]
    events = levels * rng.lognormal(0, 0.5, levels.shape) + rng.normal(0, 60, levels.shape)
    found = follow("Cytometry", events=pd.DataFrame(events, columns=["CD4", "CD8"]))
    assert agreement(TRUTH, found["model"].labels_) > 0.95


def test_text(follow):
    texts = np.array(["comet orbit", "bread oven", "violin chord"])[TRUTH].tolist()
    embeddings = np.eye(32)[TRUTH] + np.random.default_rng(0).normal(0, 0.05, (900, 32))
    found = follow("Text", "bertopic", texts=texts, embeddings=embeddings)
    assert agreement(TRUTH, found["topics"]) > 0.95
    assert "violin chord" in Path("topics.html").read_text(encoding="utf-8")


def test_text_without_embeddings(follow):
    rng = np.random.default_rng(0)
    texts = [" ".join(f"w{w}" for w in rng.integers(40 * t, 40 * t + 50, 20)) for t in TRUTH]
    found = follow("Text without embeddings", texts=texts)
    assert agreement(TRUTH, found["model"].labels_) > 0.95


def test_molecules(follow):
    scaffolds = [
        "c1cc({})c2ncc({})cc2c1",
        "O=C1N2C(C({})=O)C(C)(C)SC2C1{}",
        "OC1C(O)C({})OC({})C1O",
    ]
    groups = ["C", "CC", "O", "N", "F", "Cl", "OC", "C#N", "CO", "NC"]
    smiles = [core.format(a, b) for core in scaffolds for a in groups for b in groups]
    found = follow("Molecules", "rdkit", smiles=smiles)
    assert agreement(np.arange(300) // 100, found["model"].labels_) > 0.95


def test_places(follow):
    towns = np.array([[-16.8, 180], [-17.8, 178], [-18.5, -178]])[TRUTH]
    degrees = towns + np.random.default_rng(0).normal(0, 0.1, towns.shape)
    degrees[:, 1] = (degrees[:, 1] + 180) % 360 - 180
    found = follow("Places", places=pd.DataFrame(degrees, columns=["latitude", "longitude"]))
    assert agreement(TRUTH, found["model"].labels_) > 0.95
    assert len(found["hubs"]) == 3 != AutoPeaks().fit(degrees).n_clusters_


def scores(shared, pattern, ways, labellings=slice(None)):
    """Each way's mean ARI with the labelling that suits it best, once noise is filled in."""
    found = {name: [] for name in ways}
    for path in sorted((shared / "data" / "real").glob(f"{pattern}*.npz")):
        X, truths = data.load(path)
        for name, cluster in ways.items():
            labels = cluster(X := X.astype(np.float32)).copy()
            if (noise := labels < 0).any():
                labels[noise] = labels[~noise][pairwise_distances_argmin(X[noise], X[~noise])]
            found[name].append(
                max(agreement(t[t >= 0], labels[t >= 0]) for t in truths[labellings])
            )
    means = {name: round(float(np.mean(values)), 3) for name, values in found.items()}
    print(pattern, means)
    return means


def test_fewer_components_help_single_cells(shared):
    ways = {k: lambda X, k=k: AutoPeaks().fit_predict(X[:, :k]) for k in (10, 20, 30, 50)}
    found = scores(shared, "scrna", ways)
    assert min(found[10], found[20]) > found[50]


def test_the_finest_layer_finds_subsets_of_t_cells(shared):
    ways = {"default": AutoPeaks().fit_predict, "finest": AutoPeaks(layer=-1).fit_predict}
    found = scores(shared, "cyto_hipc", ways, slice(-1, None))
    assert found["finest"] > found["default"] + 0.3


@pytest.mark.skipif("RHODELTA_UMAP" not in os.environ, reason="takes minutes: set RHODELTA_UMAP")
def test_umap_does_not_help_text(shared):
    reduce = pytest.importorskip("umap").UMAP(15, 5, "cosine", min_dist=0.0, random_state=0)
    ways = {
        "as they are": AutoPeaks(metric="cosine").fit_predict,
        "UMAP": lambda X: AutoPeaks().fit_predict(reduce.fit_transform(X)),
    }
    found = scores(shared, "text", ways)
    assert found["as they are"] > found["UMAP"]


def test_cosine_suits_tf_idf(shared):
    metrics = ("cosine", "manhattan")
    ways = {m: lambda X, m=m: AutoPeaks(metric=m).fit_predict(csr_array(X)) for m in metrics}
    found = scores(shared, "sparse_bbc", ways)
    assert found["cosine"] > found["manhattan"] + 0.3


def test_tanimoto_helps_fingerprints(shared):
    metrics = ("euclidean", "cosine", "tanimoto")
    ways = {m: lambda X, m=m: AutoPeaks(metric=m).fit_predict(X > 0) for m in metrics}
    found = scores(shared, "sparse_dud", ways)
    assert min(found["tanimoto"], found["cosine"]) > found["euclidean"] + 0.05
