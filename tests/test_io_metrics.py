"""Sparse features, fingerprints and places, from the file to the figures."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.metrics import adjusted_rand_score

import rhodelta
from rhodelta._metrics import FEATURE_METRICS, canonical
from rhodelta.cli import main
from rhodelta.io import ReadError, read

RNG, TRUTH = np.random.default_rng(0), np.arange(240) % 3
BITS = RNG.random((240, 90)) < np.where(np.arange(90) // 30 == TRUTH[:, None], 0.7, 0.03)
BITS[:, 0], BITS[:, 1] = False, True
TOWNS = np.array([[59.9, 10.7], [59.3, 18.0], [60.2, 24.9]])[TRUTH] + RNG.normal(0, 0.1, (240, 2))
NORTH, EAST = TOWNS.T


@pytest.fixture(autouse=True)
def _in_scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def plot():
    pytest.importorskip("plotly")
    pytest.importorskip("matplotlib").use("Agg")
    yield rhodelta.plot
    pytest.importorskip("matplotlib.pyplot").close("all")


def table(columns, **options):
    pd.DataFrame(columns).to_csv("in.csv", index=False, **options)
    return "in.csv"


def assert_clusters_and_draws(capsys, *arguments):
    assert main([*arguments, "-o", "out"]) == 0
    assert capsys.readouterr().err == ""
    assert adjusted_rand_score(TRUTH, pd.read_csv("out/labels.csv")["label"]) > 0.9
    files = json.loads(Path("out/summary.json").read_text())["files"]
    assert {"clusters.png", "reordered_matrix.png", "report.html"} <= set(files)


@pytest.mark.parametrize("metric", FEATURE_METRICS)
def test_every_metric_is_read(metric):
    np.save("in.npy", np.radians(TOWNS))
    assert read("in.npy", metric=metric).metric == canonical(metric)


def test_an_unknown_metric_gets_the_list(capsys):
    with pytest.raises(ReadError, match=r"must be one of .*tanimoto"):
        read(table(BITS), metric="dice")
    with pytest.raises(SystemExit):
        main(["auto", "in.csv", "-o", "out", "--metric", "dice"])
    assert "tanimoto" in capsys.readouterr().err


@pytest.mark.parametrize(
    "words",
    [
        "auto --metric cosine --fit-stride 2",
        "dpc -k 3 --metric tanimoto",
        "insdpc -k 3 --metric hamming",
        "yacare --metric l1",
    ],
)
def test_sparse_features_are_never_made_dense(words, plot, capsys, monkeypatch):
    rows, columns = np.nonzero(BITS)
    X = sparse.coo_array((np.ones(len(rows)), (rows, columns * 10**6)), shape=(240, 10**8))
    sparse.save_npz("in.npz", X)
    for kind in (sparse.csr_array, sparse.csc_array, sparse.coo_array):
        monkeypatch.setattr(kind, "toarray", None)
    method, *options = words.split()
    assert_clusters_and_draws(capsys, method, "in.npz", *options)


def test_sparse_replicas_must_be_equally_wide():
    sparse.save_npz("a.npz", sparse.csr_array(BITS))
    sparse.save_npz("b.npz", sparse.csr_array(BITS[:, 1:]))
    with pytest.raises(ReadError, match=r"89 features, but a\.npz has 90"):
        read(["a.npz", "b.npz"])


@pytest.mark.parametrize("kind", [bool, int])
@pytest.mark.parametrize("headings", [None, range(90), ["has_name", *map("b{}".format, range(89))]])
def test_fingerprints_keep_every_bit(kind, headings):
    path = table(pd.DataFrame(BITS.astype(kind), columns=headings), header=headings is not None)
    assert_array_equal(read(path, metric="tanimoto").X, BITS)


def test_bits_and_places_get_advice():
    bits = pd.DataFrame(BITS).add_prefix("b")
    assert "metric='jaccard'" in str(read(table(bits)))
    assert not read(table(bits), metric="euclidean").advice
    assert "also in pIC50;" in str(read(table(bits.assign(pIC50=NORTH)), metric="jaccard"))
    assert "metric='haversine'" in str(read(table({"lat": NORTH, "lon": EAST})))
    assert not read(table({"x": EAST, "y": NORTH})).advice


@pytest.mark.parametrize("metric", ["jaccard", "correlation"])
def test_fingerprints_go_through_the_command(metric, plot, capsys):
    assert_clusters_and_draws(capsys, "auto", table(BITS), "--metric", metric)


@pytest.mark.parametrize(
    ("columns", "chosen", "how"),
    [
        ({"lat": NORTH, "lon": EAST}, None, "degrees"),
        ({"Longitude": EAST, "height": np.where(TRUTH, 1, np.nan), "LAT": NORTH}, None, "degrees"),
        ({"decimalLongitude": EAST, "decimalLatitude": NORTH}, None, "degrees"),
        ({"X": EAST, "Y": NORTH}, None, "degrees"),
        ({"a": EAST, "b": NORTH}, "b,a", "degrees"),
        ({"to_lat": EAST, "at_lng": EAST, "at_lat": NORTH}, "at_*", "degrees"),
        ({"lon": np.radians(EAST), "lat": np.radians(NORTH)}, None, "radians"),
        ({"a": np.radians(NORTH), "b": np.radians(EAST)}, None, "radians"),
    ],
)
def test_places_become_latitude_and_longitude_in_radians(columns, chosen, how):
    data = read(table(columns), metric="haversine", columns=chosen)
    assert_allclose(data.X, np.radians(TOWNS))
    assert data.notes[0].endswith(how)
    assert data.unit == "rad"


def test_values_tell_the_longitude_and_headings_the_unit():
    np.save("in.npy", np.column_stack([EAST + 100, NORTH]))
    assert_allclose(read("in.npy", metric="haversine").X[:, 0], np.radians(NORTH))
    path = table({"lat (°)": NORTH / 100, "lon (°)": EAST / 100})
    assert_allclose(read(path, metric="haversine").X, np.radians(TOWNS / 100))


@pytest.mark.parametrize(
    ("columns", "cause"),
    [
        ({"a": NORTH, "b": EAST}, "which column is the latitude; pass columns='1,2'"),
        ({"a": NORTH, "b": EAST, "c": EAST}, "one latitude and one longitude.* a, b, c"),
        ({"lat": EAST + 100, "lon": NORTH}, "row 0.*'lat' holds 11.*no latitude in degrees"),
        ({"lat_rad": NORTH, "lon_rad": EAST}, "no latitude in radians"),
        ({"lat_rad": NORTH, "lon_deg": EAST}, "different units"),
    ],
)
def test_doubtful_places_are_refused(columns, cause):
    with pytest.raises(ReadError, match=cause):
        read(table(columns), metric="haversine")


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("haversine --standardize", "places, which cannot be standardised"),
        ("hamming --standardize", "bits, which cannot be standardised"),
        ("haversine --units deg", "--units cannot be used"),
    ],
)
def test_options_that_do_not_suit_the_metric_are_refused(options, cause, capsys):
    path = table({"lat": NORTH, "lon": EAST})
    assert main(["auto", path, "-o", "out", "--metric", *options.split()]) == 1
    assert cause in capsys.readouterr().err


def test_places_go_through_the_command(plot, capsys):
    path = table({"time": np.arange(240), "lon": EAST, "lat": NORTH})
    assert_clusters_and_draws(capsys, "auto", path, "--metric", "haversine")
    assert "longitude (" in Path("out/report.html").read_text(encoding="utf-8")


@pytest.mark.parametrize("shift", [0, 162])
def test_places_are_drawn_in_degrees_and_in_one_piece(plot, shift):
    X = np.radians(np.column_stack([NORTH, (EAST + shift + 180) % 360 - 180]))
    model = rhodelta.AutoPeaks(metric="haversine").fit(X)
    for draw in (plot.clusters, plot.free_energy_surface):
        ax = draw(model, X)
        assert (ax.get_xlabel(), ax.get_ylabel()) == ("longitude (°)", "latitude (°)")
        assert_allclose(ax.dataLim.extents, [10.5 + shift, 59, 25.1 + shift, 60.5], atol=1)


def test_a_map_of_the_world_ends_at_the_poles(plot):
    X = np.radians(RNG.uniform([-60, -180], [60, 180], (200, 2)))
    ax = plot.clusters(rhodelta.AutoPeaks(metric="haversine").fit(X), X)
    ax.figure.canvas.draw()
    assert np.abs(ax.get_ylim()).max() <= 90


@pytest.mark.parametrize("metric", ["l2", "cosine", "tanimoto", "hamming"])
def test_sparse_rows_are_drawn_where_dense_ones_are(plot, metric):
    model = rhodelta.AutoPeaks(metric=metric).fit(BITS)
    boxes = [plot.clusters(model, X).dataLim.size for X in (BITS, sparse.csc_matrix(BITS))]
    assert_allclose(*boxes, rtol=1e-2)


@pytest.mark.parametrize(
    "X", [np.zeros((20, 5)), np.ones((20, 5)), TOWNS, np.eye(20, 9)[:, [0] * 3]]
)
def test_degenerate_sparse_rows_are_drawn(plot, X):
    ax = plot.clusters(np.zeros(len(X), int), sparse.csr_array(X))
    assert np.isfinite(ax.dataLim.extents).all()
