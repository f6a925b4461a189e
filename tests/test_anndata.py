"""`rhodelta.anndata` and .h5ad files, with real scanpy."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from scipy.sparse import csr_array, csr_matrix

import rhodelta
from rhodelta.anndata import cluster
from rhodelta.cli import main
from rhodelta.io import ReadError, read

sc = pytest.importorskip("scanpy", reason="`make test-integrations` brings scanpy")
TYPES = np.arange(400) % 4


@pytest.fixture(scope="module")
def prepared():
    """Four types of cell in two lineages, each type and lineage with its own marker genes."""
    genes = np.arange(200)
    rates = 1 + 2.0 * (genes // 15 == TYPES[:, None]) + 6 * (genes // 40 - 3 == TYPES[:, None] // 2)
    adata = sc.AnnData(csr_matrix(np.random.default_rng(0).poisson(rates), dtype=np.float32))
    adata.obs_names = [f"cell-{i}" for i in range(400)]
    adata.obs["kind"] = pd.Categorical(np.array(list("abcd"))[TYPES])
    adata.obs["time"] = np.arange(400.0)
    adata.layers["counts"] = adata.X.copy()
    sc.pp.normalize_total(adata)
    sc.pp.log1p(adata)
    sc.pp.pca(adata, 20)
    sc.pp.neighbors(adata, n_pcs=5)
    sc.pp.neighbors(adata, n_pcs=5, method="gauss", key_added="gauss")
    return adata


@pytest.fixture
def adata(prepared, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return prepared.copy()


def test_the_result_is_stored_as_scanpy_stores_its_own(adata):
    adata.obsm["X_pca"][0] += 100
    model = rhodelta.AutoPeaks(layer=1).fit(adata.obsm["X_pca"][:, :5])
    assert cluster(adata, n_pcs=5, layer=1) is None
    categories = adata.obs["autopeaks"].cat.categories.tolist()
    assert categories == [*map(str, range(model.n_clusters_)), "-1"]
    assert adata.obs["autopeaks"]["cell-0"] == "-1"
    assert_array_equal(adata.obs["autopeaks"].astype(int), model.labels_)
    for number, layer in enumerate(model.layers_):
        assert_array_equal(adata.obs[f"autopeaks_layer_{number}"].astype(int), layer)
    assert_array_equal(adata.obs["autopeaks_probability"], model.probabilities_)
    assert adata.obs["autopeaks_outlier_score"].idxmax() == "cell-0"

    adata.write_h5ad("cells.h5ad")
    record = sc.read_h5ad("cells.h5ad").uns["autopeaks"]
    assert {"use_rep": "X_pca", "n_pcs": 5, "layer": 1}.items() <= record["params"].items()
    assert record["centers"].tolist() == [f"cell-{i}" for i in model.center_indices_]


def test_scanpy_finds_the_markers_and_draws_the_clusters(adata):
    pytest.importorskip("matplotlib").use("Agg")
    cluster(adata, 4, key_added="peaks")
    sc.tl.rank_genes_groups(adata, "peaks")
    for group, kind in adata.obs.groupby("peaks", observed=True)["kind"]:
        markers = adata.uns["rank_genes_groups"]["names"][group][:55].astype(int)
        assert np.sum(markers // 15 == kind.cat.codes.mode()[0]) >= 12
    sc.pl.pca(adata, color="peaks", show=False)
    assert len(adata.uns["peaks_colors"]) == 4


@pytest.mark.parametrize(
    "where", [{"obsp": "distances"}, {"neighbors_key": "neighbors"}, {"neighbors_key": "gauss"}]
)
def test_a_graph(adata, where):
    cluster(adata, 4, **where)
    assert rhodelta.scores.accuracy(TYPES, adata.obs["autopeaks"].astype(int)) > 0.98
    assert adata.uns["autopeaks"]["params"]["obsp"].endswith("distances")


@pytest.mark.parametrize(("method", "knn"), [("umap", True), ("gauss", True), ("gauss", False)])
def test_the_estimator_tells_connectivities_from_distances(adata, method, knn):
    sc.pp.neighbors(adata, method=method, knn=knn)
    model = rhodelta.AutoPeaks(metric="precomputed")
    for graph in (adata.obsp["connectivities"], csr_matrix(adata.obsp["connectivities"])):
        with pytest.raises(ValueError, match="holds similarities"):
            model.fit(graph)
    distances = adata.obsp["distances"]
    assert model.fit(distances / distances.max()).n_clusters_ > 1


@pytest.mark.parametrize("metric", ["cosine", "l2", "tanimoto"])
def test_sparse_genes_are_clustered_as_they_are(adata, metric, monkeypatch):
    expected = rhodelta.AutoPeaks(metric=metric).fit_predict(adata.X)
    adata.write_h5ad("genes.h5ad")
    for kind in (csr_matrix, csr_array):
        monkeypatch.setattr(kind, "toarray", None)
    cluster(adata, use_rep="X", metric=metric)
    assert_array_equal(adata.obs["autopeaks"].astype(int), expected)
    assert main(["auto", "genes.h5ad", "--array", "X", "--metric", metric, "-o", "out"]) == 0
    assert_array_equal(pd.read_csv("out/labels.csv")["label"], expected)


@pytest.mark.parametrize("key", ["connectivities", "gauss_connectivities", "weights"])
def test_connectivities_are_refused(adata, key):
    adata.obsp["weights"] = adata.obsp["gauss_connectivities"]
    adata.uns["gauss"]["connectivities_key"] = "weights"
    with pytest.raises(ValueError, match="holds connectivities"):
        cluster(adata, obsp=key)
    adata.write_h5ad("cells.h5ad")
    with pytest.raises(ReadError, match="holds connectivities"):
        read("cells.h5ad", array=key)


def test_copies_views_and_files_left_on_disk(adata):
    labels = cluster(adata, copy=True).obs["autopeaks"]
    assert "autopeaks" not in adata.obs
    adata.write_h5ad("cells.h5ad")
    cluster(backed := sc.read_h5ad("cells.h5ad", backed="r"))
    assert backed.obs["autopeaks"].equals(labels)
    cluster(view := adata[TYPES < 2], 2, n_pcs=5)
    assert rhodelta.scores.accuracy(TYPES[TYPES < 2], view.obs["autopeaks"].astype(int)) > 0.98
    assert "autopeaks" not in {*adata.obs, *adata.uns}


def test_a_second_run_leaves_no_stale_layer(adata):
    cluster(adata, n_pcs=5)
    assert "autopeaks_layer_1" in adata.obs
    adata.obsm["flat"] = pd.DataFrame(
        np.random.default_rng(0).normal(size=(400, 2)), adata.obs_names
    )
    cluster(adata, use_rep="flat")
    assert [name for name in adata.obs if "layer" in name] == ["autopeaks_layer_0"]


def test_a_few_markers_need_no_components(adata):
    markers = sc.AnnData(csr_matrix(adata.obsm["X_pca"][:, :5]))
    markers.write_h5ad("markers.h5ad")
    assert_array_equal(read("markers.h5ad", columns="1-5").X, adata.obsm["X_pca"][:, :5])
    for each in (markers, sc.read_h5ad("markers.h5ad", backed="r")):
        cluster(each, 4)
        assert rhodelta.scores.accuracy(TYPES, each.obs["autopeaks"].astype(int)) > 0.98


@pytest.mark.parametrize(
    ("params", "cause"),
    [
        ({"use_rep": "X_scvi"}, "obsm has no 'X_scvi'; it holds 'X_pca'"),
        ({"neighbors_key": "other"}, "uns has no 'other'"),
        ({"n_pcs": 21}, "n_pcs"),
        ({"n_pcs": 5, "obsp": "distances"}, "only one of"),
        ({"obsp": "distances", "metric": "cosine"}, "takes no metric"),
        ({"key_added": "pca"}, r"uns\['pca'\] holds something else"),
    ],
)
def test_a_mistake_changes_nothing(adata, params, cause):
    with pytest.raises(ValueError, match=cause):
        cluster(adata, **params)
    assert adata.obs.columns.tolist() == ["kind", "time"]


def test_raw_genes_are_not_clustered_unasked(adata):
    del adata.obsm["X_pca"]
    with pytest.raises(ValueError, match=r"200 variables and no X_pca; run scanpy\.pp\.pca"):
        cluster(adata)
    adata.write_h5ad("cells.h5ad")
    with pytest.raises(ReadError, match=r"no X_pca.*layers/counts; choose with array="):
        read("cells.h5ad")
    assert (adata.layers["counts"] != read("cells.h5ad", array="counts").X).nnz == 0


@pytest.mark.parametrize("options", ["--columns 1-5", "--array distances"])
def test_the_command(adata, options, capsys):
    adata.write_h5ad("cells.h5ad", compression="gzip")
    assert main(f"auto cells.h5ad -o out -k 4 --truth kind {options}".split()) == 0
    summary = json.loads(Path("out/summary.json").read_text())
    assert summary["scores"]["accuracy"] > 0.98
    assert summary["kinetics"] is None
    assert "report.html" in summary["files"]
    assert pd.read_csv("out/labels.csv")["name"].tolist() == adata.obs_names.tolist()
    assert capsys.readouterr().err == ""


def test_a_broken_file(adata):
    adata.write_h5ad(path := Path("cells.h5ad"))
    path.write_bytes(path.read_bytes()[:5000])
    with pytest.raises(ReadError, match=r"cells\.h5ad: this cannot be opened"):
        read(path)
