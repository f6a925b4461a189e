"""report.html: what it holds, and what it does in a browser."""

import copy
import json
import re
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import pdist
from sklearn.datasets import make_blobs
from sklearn.decomposition import PCA
from sklearn.neighbors import kneighbors_graph

import browser
import rhodelta
from data import trajectory
from rhodelta.cli import main

pytest.importorskip("plotly")
from matplotlib.colors import to_hex

from rhodelta import plot
from rhodelta.plot import _tsne
from rhodelta.plot._report import _content, _decision

CENTERS = [[0, 0], [12, 0], [0, 14], [80, 60], [92, 60], [80, 74]]
X, TRUTH = make_blobs(600, centers=CENTERS, random_state=0)
NAMES = [f"p{i}" for i in range(len(X))]
MARKUP = "</script><!--<script><img src=x onerror=document.title=1><b>$js &amp; %{x} '\" \u2028é"


@pytest.fixture(autouse=True)
def _in_scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="module")
def driver():
    with browser.start() as started:
        yield started


@pytest.fixture
def visit(driver):
    yield lambda path="report.html", **options: browser.Page(driver, Path(path), **options)
    # A request that the page's policy blocks is logged too.
    assert driver.get_log("browser") == []


def content(html):
    return json.loads(re.search(r'type="application/json">(.*?)</script>', html)[1])


def by_color(labels):
    return {
        to_hex(plot.cluster_colors([label])[0]): np.flatnonzero(labels == label).tolist()
        for label in np.unique(labels)
    }


def recut(model, call):
    return eval(call, {"model": copy.deepcopy(model)})


def kept_apart(x, y, labels):
    nearest = rhodelta.nearest_neighbors(np.c_[x, y], 6)[1][:, 1:]
    return np.mean(labels[nearest] == labels[:, None])


def test_each_layer_is_drawn_tabled_and_reproduced(visit):
    model = rhodelta.AutoPeaks(4).fit(X)
    plot.report(model, X, "report.html", names=NAMES)
    page = visit()
    assert page.text("#call") == "model.recut(n_clusters=4)"
    buttons = page.all("#views button")
    assert len(buttons) > 2
    for button, labels in zip(buttons, [*model.layers_, model.labels_], strict=True):
        button.click()
        assert page.colors() == by_color(labels)
        assert_array_equal(recut(model, page.text("#call")).labels_, labels)
        sizes = [int(cell.text) for cell in page.all("#clusters td:nth-child(2)")]
        assert sizes == np.bincount(labels[labels >= 0]).tolist()
    members = [cell.text for cell in page.all("#clusters tr:first-child .member")]
    assert members[0] == NAMES[model.center_indices_[0]]
    densities = model.density_[[NAMES.index(name) for name in members]]
    assert densities.min() == np.sort(model.density_[model.labels_ == 0])[-5]


def test_clicks_on_the_table_the_plane_and_the_tree(visit):
    model = rhodelta.AutoPeaks(layer=-1).fit(X)
    height = content(plot.report(model, X, "report.html").html)["tree"]["heights"][0]
    page = visit()
    page.all("#clusters tr")[2].click()
    faded = page.colors()["#e8e8e8"]
    assert faded == np.flatnonzero(model.labels_ != 2).tolist()
    page.point_at(page.pixel("plane", *X[model.center_indices_[4]]), click=True)
    page.wait(lambda: page.text('tr[aria-selected="true"] td') == "4")
    page.point_at(page.pixel("tree", 0, height), click=True)
    page.wait(lambda: page.text("#options") == "--layer 0")
    assert page.colors() == by_color(model.layers_[0])


@pytest.mark.parametrize("estimator", [rhodelta.DPC, rhodelta.INSDPC, rhodelta.AutoPeaks])
def test_dragging_picks_the_centres_that_recut_picks(visit, estimator):
    points = np.r_[X, X[:50]]
    model = estimator(6).fit(points)
    plot.report(model, points, "report.html")
    page = visit()
    assert page.text("#picked") == "6 centres"
    density = np.quantile(model.density_, 0.3)
    page.point_at(page.pixel("decision", density, 40), holding="#density-line")
    page.point_at(page.pixel("decision", density, 40), holding="#delta-line")
    found = [float(page.all(name)[0].get_property("value")) for name in ("#density", "#delta")]
    assert_allclose(found, [density, 40], rtol=0.03)
    expected = np.flatnonzero((model.density_ >= found[0]) & (model.delta_ >= found[1])).tolist()
    assert len(expected) == 2
    page.wait(lambda: page.ringed() == expected)
    rings = sorted([ring.rect["x"] + 7, ring.rect["y"] + 7] for ring in page.all(".ring"))
    dots = [page.pixel("decision", model.density_[row], model.delta_[row]) for row in expected]
    assert_allclose(rings, sorted(dots), atol=1.5)
    again = recut(model, page.text("#picked-call"))
    assert again.n_clusters_ == 2
    if estimator is not rhodelta.AutoPeaks:
        assert sorted(again.center_indices_) == expected
        page.all("#delta")[0].clear()
        page.all("#delta")[0].send_keys("0\n")
        count = recut(model, page.text("#picked-call")).n_clusters_
        assert page.text("#picked") == f"{count} centres"


@pytest.mark.parametrize("framed", [False, True], ids=["file", "notebook"])
def test_the_users_text_stays_text(visit, framed):
    points = np.r_[X, [[40, 30]]]
    frame = pd.DataFrame(points, [f"{MARKUP}{i}" for i in range(601)], [MARKUP, "y"])
    model = rhodelta.AutoPeaks().fit(frame)
    report = plot.report(model, frame, title=MARKUP)
    html = f"<meta charset=utf-8><body style='margin:0'>{report._repr_html_()}"
    Path("report.html").write_text(html if framed else report.html, encoding="utf-8")
    page = visit(framed=framed)
    assert page.text("h1") == page.text("#plane .xtitle") == MARKUP
    assert page.text(".member") == f"{MARKUP}{model.center_indices_[0]}"
    page.point_at(page.pixel("plane", 40, 30))
    page.wait(lambda: page.text("#tip") == f"{MARKUP}600\nrow 600, noise")
    assert page.all("img, b") == []


def test_a_large_input_is_sampled_and_says_so(visit):
    rng = np.random.default_rng(0)
    points = np.r_[rng.normal(size=(60_000, 2)), rng.normal(30, 0.1, (15, 2))]
    model = rhodelta.DPC(2, kernel="knn").fit(points)
    plot.report(model, points, "report.html", names=["<語" * 300] * len(points))
    assert Path("report.html").stat().st_size < 10e6
    page = visit()
    assert "a sample of 20,000 of the 60,015 points" in page.text("#notes")
    assert sorted(map(len, page.colors().values())) == [15, 19_985]
    assert page.text("#clusters td:nth-child(2)") in ("60,000", "15")
    assert page.text("#picked") == "2 centres"
    page.all("#delta")[0].clear()
    page.all("#delta")[0].send_keys("0.00001\n")
    assert page.text("#picked").startswith("at least")


@pytest.mark.parametrize(
    ("model", "n"),
    [(rhodelta.YACARE(), 600), (rhodelta.DPCTF(6), 600), (rhodelta.AutoPeaks(), 1)],
    ids=["YACARE", "DPCTF", "one point"],
)
def test_other_models_show_what_they_have(visit, model, n):
    plot.report(model.fit(X[:n]), X[:n], "report.html")
    page = visit()
    assert page.colors() == by_color(model.labels_)
    assert_array_equal(recut(model, page.text("#call")).labels_, model.labels_)
    assert page.all("#decision")[0].is_displayed() == hasattr(model, "density_")
    assert not page.all("#tree")[0].is_displayed()


def test_a_count_is_called_exact_only_if_it_is(monkeypatch):
    monkeypatch.setattr(_content, "MOST_DRAWN", 100)
    monkeypatch.setattr(_decision, "_MOST_CANDIDATES", 20)
    monkeypatch.setattr(_decision, "_STEPS", 10)
    model = rhodelta.DPC().fit(X)
    graph, verdicts = content(plot.report(model, X).html)["decision"], set()
    held, every = np.c_[graph["density"], graph["delta"]], np.c_[model.density_, model.delta_]
    for least in every:
        verdicts.add(exact := not np.all(graph["bounds"] >= least, axis=1).any())
        assert not exact or np.all(held >= least, 1).sum() == np.all(every >= least, 1).sum()
    assert verdicts == {True, False}


@pytest.mark.parametrize("kind", ["euclidean", "cosine", "condensed", "graph"])
def test_the_plane_parts_what_two_components_overlap(kind, monkeypatch):
    monkeypatch.setattr(_tsne, "_LANDMARKS", 300)
    truth = np.arange(900) % 30
    points = 12 * np.eye(30)[truth] + np.random.default_rng(0).normal(size=(900, 30))
    given = {"condensed": pdist(points), "graph": kneighbors_graph(points, 20, mode="distance")}
    model = rhodelta.AutoPeaks(30, metric="precomputed" if kind in given else kind)
    page = content(plot.report(model.fit(given.get(kind, points)), given.get(kind, points)).html)
    assert kept_apart(page["x"], page["y"], truth) > 0.97
    assert kept_apart(*PCA(2).fit_transform(points).T, truth) < 0.6
    assert "t-SNE on 300 points" in page["notes"][0]


def test_frames_copies_and_a_plane_of_ones_own():
    frames = trajectory(120, 10)
    model = rhodelta.AutoPeaks(6, metric="rmsd").fit(frames)
    page = content(plot.report(model, frames).html)
    assert kept_apart(page["x"], page["y"], model.labels_) > 0.97
    page = content(plot.report(model, frames, plane=X[:120] + 1e7).html)
    assert_allclose(np.c_[page["x"], page["y"]] - 1e7, X[:120], atol=0.01)
    same = np.ones((30, 4))
    assert set(content(plot.report(rhodelta.AutoPeaks().fit(same), same).html)["x"]) == {0}


def test_without_densities_the_typical_members_are_the_central_ones():
    model = rhodelta.YACARE().fit(X)
    for row in content(plot.report(model, X).html)["views"][0]["table"]:
        members = np.flatnonzero(model.labels_ == row["cluster"])
        offsets = np.linalg.norm(X - X[members].mean(axis=0), axis=1)
        assert len(set(row["typical"])) == 5
        assert offsets[row["typical"]].max() < np.quantile(offsets[members], 0.2)


def test_rows_without_weight_are_not_offered_as_centres():
    weights = np.arange(600) % 3
    model = rhodelta.DPC(min_delta=0.5).fit(X, sample_weight=weights)
    delta = content(plot.report(model, X, sample_weight=weights).html)["decision"]["delta"]
    assert_array_equal(np.flatnonzero(np.array(delta) >= 0.5), np.sort(model.center_indices_))


def test_the_model_is_left_as_it_was(monkeypatch):
    model = rhodelta.AutoPeaks().fit(X)
    for costly in ("probabilities_", "recut"):
        monkeypatch.setattr(rhodelta.AutoPeaks, costly, property(lambda _: pytest.fail("used")))
    assert content(plot.report(model, X).html)["current"] == model.layer_


@pytest.mark.parametrize(
    ("points", "options", "cause"),
    [
        (X[:9], {}, "fitted on 600 points"),
        (X, {"names": NAMES[:9]}, "9 names for 600 points"),
        (X, {"plane": X[:, 0]}, r"shape \(600, 2\)"),
        (X, {"plane": np.where(np.arange(600)[:, None] == 7, np.nan, X)}, "row 7"),
    ],
)
def test_bad_input(points, options, cause):
    with pytest.raises(ValueError, match=cause):
        plot.report(rhodelta.AutoPeaks().fit(X), points, "report.html", **options)
    assert not Path("report.html").exists()


def test_the_commands_options_reproduce_the_view():
    pd.DataFrame({"name": NAMES, "x": X[:, 0], "y": X[:, 1]}).to_csv("in.csv", index=False)
    common = ["in.csv", "-o", "out", "--stride", "2", "--overwrite", "--no-figures"]
    for method, own in (("auto", []), ("dpc", ["--centers", "0,2,10"])):
        assert main([method, *common, *own, "--report"]) == 0
        page = content(Path("out/report.html").read_text(encoding="utf-8"))
        assert (page["rows"], page["names"]) == (list(range(0, 600, 2)), NAMES[::2])
        for view in page["views"]:
            assert main([method, *common, *view["options"].split()]) == 0
            assert pd.read_csv("out/labels.csv")["label"].tolist() == view["labels"]
            assert not Path("out/report.html").exists()


def test_the_command_keeps_a_strangers_page_and_does_without_plotly(monkeypatch, capsys):
    np.save("in.npy", X)
    Path("out").mkdir()
    Path("out/report.html").write_text("mine")
    assert main(["auto", "in.npy", "-o", "out", "--overwrite"]) == 1
    assert "report.html stands where a result goes" in capsys.readouterr().err
    monkeypatch.setitem(sys.modules, "plotly", None)
    assert main(["auto", "in.npy", "-o", "out", "--report"]) == 1
    assert "pip install plotly" in capsys.readouterr().err
    assert main(["auto", "in.npy", "-o", "out"]) == 0
    assert "report.html needs: pip install plotly" in capsys.readouterr().out
    assert Path("out/report.html").read_text() == "mine"
