import csv
import json
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import cdist, pdist
from sklearn.datasets import make_blobs

import rhodelta
from cases import needs_gensim
from molecules import write_run
from rhodelta.cli import _arguments, _results, main

X, TRUTH = make_blobs(150, centers=[[0, 0], [12, 0], [0, 20]], random_state=0)
NAMES = [f"p{i}" for i in range(len(X))]
TABLES = {"labels.csv", "clusters.csv", "ordering.csv", "clusters.ndx", "summary.json"}
OF_A_RUN = {"timeline", "populations", "free_energy_surface"}


@pytest.fixture(autouse=True)
def table(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    columns = {"name": NAMES, "x": X[:, 0], "y": X[:, 1], "kind": np.array(list("abc"))[TRUTH]}
    pd.DataFrame(columns).to_csv("in.csv", index=False)


def run(arguments):
    assert main([*arguments.split(), "-o", "out", "--no-figures"]) == 0
    return pd.read_csv("out/labels.csv"), json.loads(Path("out/summary.json").read_text())


def test_every_layer_is_printed_and_written(capsys):
    points = np.r_[X, X + 500]
    np.save("far.npy", points)
    labels, summary = run("auto far.npy")
    model, printed = rhodelta.AutoPeaks().fit(points), capsys.readouterr().out
    assert len(model.layers_) > 1
    assert summary["chosen"]["layer"] == model.layer_
    for number, layer in enumerate(model.layers_):
        assert labels[f"layer_{number}"].tolist() == layer.tolist()
        assert f"Layer {number}: {layer.max() + 1} clusters" in printed


def test_confidence_comes_after_the_other_columns():
    labels, _ = run("auto in.csv")
    model = rhodelta.AutoPeaks().fit(X)
    assert labels.columns[:6].tolist() == ["row", "name", "label", "density", "delta", "layer_0"]
    assert_allclose(labels.iloc[:, -2:], np.c_[model.probabilities_, model.outlier_scores_])
    assert labels.columns[-2:].tolist() == ["probability", "outlier_score"]


@pytest.mark.parametrize(("method", "estimator"), [("auto", "AutoPeaks"), ("dpc", "DPC")])
@pytest.mark.parametrize("stride", [1, 2])
def test_weights_count_in_the_fit_and_in_the_population(method, estimator, stride):
    weights = np.random.default_rng(0).uniform(0, 1, 150) * 10.0**TRUTH
    weights[4] = 0
    pd.DataFrame({"x": X[:, 0], "w": weights, "y": X[:, 1]}).to_csv("w.csv", index=False)
    labels, _ = run(f"{method} w.csv --weights w --fit-stride {stride}")
    model = getattr(rhodelta, estimator)().fit(X[::stride], sample_weight=weights[::stride])
    assert_array_equal(labels["label"][::stride], model.labels_)
    assert_allclose(labels["density"][::stride], model.density_)
    clusters = pd.read_csv("out/clusters.csv")
    sums = [weights[labels["label"] == cluster].sum() for cluster in clusters["cluster"]]
    assert_allclose(clusters["population"], sums / weights.sum())
    assert_allclose(clusters["share"], clusters["size"] / 150)


def files(folder="out"):
    return {path.name: path.read_bytes() for path in Path(folder).iterdir()}


@pytest.mark.parametrize(
    ("arguments", "estimator", "params"),
    [
        ("auto", "AutoPeaks", {}),
        ("auto --layer 0 --no-noise --min-cluster-size 10%", "AutoPeaks",
         {"layer": 0, "noise": False, "min_cluster_size": 0.1}),
        ("dpc -k 4 --kernel cutoff --cutoff 1 --halo", "DPC",
         {"n_clusters": 4, "kernel": "cutoff", "cutoff": 1, "halo": True}),
        ("insdpc -k 5 --n-neighbors 8 --metric manhattan", "INSDPC",
         {"n_clusters": 5, "n_neighbors": 8, "metric": "manhattan"}),
        pytest.param("dpctf -k 3 --topology paper --n-walks 2", "DPCTF",
         {"n_clusters": 3, "topology": "paper", "n_walks": 2}, marks=needs_gensim),
        ("yacare --stencil 4% --min-cluster-size 6 --merge none --expand inf", "YACARE",
         {"stencil": 0.04, "min_cluster_size": 6, "merge": None, "expand": np.inf}),
        ("yacare --starts 3,9 --expand none", "YACARE", {"starts": [3, 9], "expand": None}),
        ("yacare --merge 0+1 --min-cluster-size 0.05 --period 30,0", "YACARE",
         {"merge": [[0, 1]], "min_cluster_size": 0.05, "period": [30, 0]}),
    ],
)  # fmt: skip
def test_the_command_gives_the_estimators_labels(arguments, estimator, params):
    labels, summary = run(f"{arguments} in.csv")
    model = getattr(rhodelta, estimator)(**params).fit(rhodelta.io.read("in.csv").X)
    assert_array_equal(labels["label"], model.labels_)
    assert labels["name"].tolist() == NAMES
    assert set(files()) == set(summary["files"]) == TABLES
    assert (summary["version"], summary["n_clusters"]) == (rhodelta.__version__, model.n_clusters_)
    assert summary["chosen"]["centers"] == model.center_indices_.tolist()
    for key, value in params.items():
        assert summary["parameters"][key] == ("inf" if value == np.inf else value)


@pytest.mark.parametrize("method", _arguments.METHODS)
def test_every_parameter_is_an_option(method):
    estimator, _, options = _arguments.METHODS[method]
    common = {"metric", "period", "atom_weights", "n_jobs", "verbose"}
    assert set(getattr(rhodelta, estimator)().get_params()) - common == set(options)


@pytest.mark.parametrize("method", ["auto", "insdpc --n-neighbors 15", "dpc --kernel knn"])
@pytest.mark.parametrize("search", ["exact", "approximate"])
def test_the_search_that_ran_is_told(method, search, capsys):
    points, truth = make_blobs(6000, 64, random_state=0)
    np.save("wide.npy", points)
    labels, summary = run(f"{method} wide.npy -k 3 --search {search}")
    assert rhodelta.scores.accuracy(truth, labels["label"]) > 0.99
    assert summary["parameters"]["search"] == summary["chosen"]["search"] == search
    assert f"search for neighbours was {search}" in capsys.readouterr().out


@pytest.mark.parametrize("dtype", ["float16", "int8", "uint8"])
def test_narrow_arrays_reach_the_fit_as_they_are_mapped(dtype, monkeypatch):
    np.save("narrow.npy", (4 * np.c_[X, X] + 20).astype(dtype))
    fit, given = rhodelta.AutoPeaks.fit, []
    monkeypatch.setattr(rhodelta.AutoPeaks, "fit", lambda m, X: given.append(X) or fit(m, X))
    labels, _ = run("auto narrow.npy -k 3")
    assert (type(given[0]), given[0].dtype) == (np.memmap, dtype)
    assert rhodelta.scores.accuracy(TRUTH, labels["label"]) == 1


def test_what_is_printed_and_tabulated(capsys):
    labels, summary = run("dpc in.csv -k 3 --truth kind")
    out, err = capsys.readouterr()
    assert "150 points with 2 features" in out
    assert "features: x, y" in out
    assert "Found 3 clusters" in out
    assert "ARI 1.000" in out
    assert err == ""
    assert summary["scores"]["accuracy"] == 1

    groups = [X[labels["label"] == cluster] for cluster in range(3)]
    for row in pd.read_csv("out/clusters.csv").itertuples():
        own = groups[row.cluster]
        gaps = [np.inf if other is own else cdist(own, other).mean() for other in groups]
        assert (row.size, row.nearest_cluster) == (50, np.argmin(gaps))
        assert_allclose([row.spread, row.nearest_distance], [pdist(own).mean(), min(gaps)])
        assert labels["label"][row.representative] == row.cluster
        assert row.representative_name == NAMES[row.representative]
    ordering = pd.read_csv("out/ordering.csv")
    assert sorted(ordering["row"]) == list(range(150))
    assert ordering["label"].is_monotonic_increasing


def test_a_cluster_that_is_all_halo():
    labels, _ = run("dpc in.csv -k 30 --halo --cutoff 2")
    clusters = pd.read_csv("out/clusters.csv")
    assert_array_equal(clusters["size"], [sum(labels["label"] == c) for c in range(30)])
    assert clusters["size"].min() == 0
    assert_array_equal(clusters["nearest_cluster"].isna(), clusters["size"] == 0)


def test_rows_are_numbered_as_in_the_file_under_a_stride():
    np.savetxt("truth.txt", TRUTH, "%d")
    centers = [int(np.flatnonzero(TRUTH[::3] == blob)[0]) * 3 for blob in range(3)]
    listed = ",".join(map(str, centers))
    labels, summary = run(f"dpc in.csv --stride 3 --centers {listed} --truth truth.txt")
    assert labels["row"].tolist() == list(range(0, 150, 3))
    assert labels["name"].tolist() == NAMES[::3]
    assert sorted(summary["chosen"]["centers"]) == sorted(centers)
    assert_array_equal(labels["truth"], TRUTH[::3])


def test_standardizing(capsys):
    wide = np.random.default_rng(0).uniform(0, 1e4, 150)
    pd.DataFrame({"a": TRUTH + X[:, 0] / 1e3, "b": wide}).to_csv("wide.csv", index=False)
    plain, _ = run("auto wide.csv -k 3")
    assert "b varies far more" in capsys.readouterr().out
    scaled, _ = run("auto wide.csv -k 3 --standardise --overwrite")
    assert rhodelta.scores.accuracy(TRUTH, plain["label"]) < 0.6
    assert rhodelta.scores.accuracy(TRUTH, scaled["label"]) > 0.9


def test_names_are_not_formulas():
    pd.DataFrame(X, index=[f"=cmd({i})" for i in range(150)]).to_csv("named.csv")
    run("auto named.csv")
    for name in ("labels.csv", "clusters.csv", "ordering.csv"):
        rows = csv.reader(Path("out", name).read_text().splitlines())
        assert {cell[:2] for row in rows for cell in row if "cmd" in cell} == {"'="}


def test_a_trajectory_under_a_stride(tmp_path):
    pytest.importorskip("MDAnalysis")
    md = write_run(tmp_path, 180)
    labels, _ = run("yacare run.xtc -s peptide.pdb --stride 2 --expand inf --write-trajectory")
    assert rhodelta.scores.accuracy(md.states[::2], labels["label"]) == 1
    assert_array_equal(labels["time"], 2 * labels["frame"])

    def positions(name):
        return rhodelta.io.read(f"out/{name}", structure="peptide.pdb", select="all").X

    for cluster, frame in enumerate(pd.read_csv("out/clusters.csv")["representative"]):
        assert_allclose(
            positions(f"representative_{cluster}.pdb")[0], md.positions[frame], atol=0.01
        )
    order = pd.read_csv("out/ordering.csv")["frame"]
    assert_allclose(positions("reordered.xtc"), md.positions[order], atol=0.01)


@pytest.mark.parametrize(
    ("arguments", "figures"),
    [
        ("auto --truth kind", {"decision_graph", "basin_tree", "confusion_matrix"}),
        ("yacare --input-stride 2 --vmax 5", {"stencil", "cutoff_scores", *OF_A_RUN}),
    ],
)
def test_figures(arguments, figures, capsys):
    pytest.importorskip("matplotlib")
    assert main([*arguments.split(), "in.csv", "-o", "out"]) == 0
    figures |= {"clusters", "reordered_matrix", "cluster_distances"}
    assert set(files()) - {"transitions.csv"} == TABLES | {"report.html"} | {
        f"{name}.png" for name in figures
    }
    assert capsys.readouterr().err == ""


def test_without_matplotlib(monkeypatch, capsys):
    monkeypatch.setitem(sys.modules, "matplotlib", None)
    assert main(["auto", "in.csv", "-o", "out"]) == 0
    assert set(files()) == TABLES
    assert "pip install matplotlib" in capsys.readouterr().out
    assert main(["auto", "in.csv", "-o", "other", "--figures"]) == 1


def test_overwriting_replaces_only_the_earlier_run(capsys):
    _, summary = run("auto in.csv")
    summary["files"] += ["representative_7.pdb", "../in.csv", "notes.txt"]
    Path("out/summary.json").write_text(json.dumps(summary))
    for name in ("representative_7.pdb", "notes.txt", "timeline.png"):
        Path("out", name).write_text("kept unless it was a result")
    before = files()
    assert main(["dpc", "in.csv", "-o", "out"]) == 1
    assert "--overwrite" in capsys.readouterr().err
    assert files() == before

    assert run("dpc in.csv -k 2 --overwrite")[1]["n_clusters"] == 2
    assert set(files()) == TABLES | {"notes.txt", "timeline.png"}
    assert main(["auto", "out/labels.csv", "-o", "out", "--overwrite"]) == 1
    assert "would replace the input" in capsys.readouterr().err


@pytest.mark.parametrize("how", ["full disk", "terminated", "failed move"])
def test_a_failed_run_changes_nothing(monkeypatch, how):
    run("auto in.csv")
    before, rename = files(), Path.rename

    def fail(*_):
        if how == "terminated":
            signal.raise_signal(signal.SIGTERM)
        raise OSError(28, "No space left on device")

    def fail_to_move(path, target):
        if path.name == "new" or path.match("new/summary.json"):
            fail()
        return rename(path, target)

    if how == "failed move":
        monkeypatch.setattr(Path, "rename", fail_to_move)
    else:
        monkeypatch.setattr(_results, "write_ndx", fail)
    for folder in ("out", "fresh"):
        status = main(f"dpc in.csv -k 2 -o {folder} --overwrite --no-figures".split())
        assert status == (130 if how == "terminated" else 1)
    assert files() == before
    assert sorted(path.name for path in Path().iterdir()) == ["in.csv", "out"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("auto absent.csv", "absent.csv: No such file"),
        ("auto .", "this is a folder"),
        ("auto in.csv -k 500", "500"),
        ("auto in.csv -k 0", "a whole number from 1"),
        ("auto in.csv --halo", "--halo (see rhodelta auto --help)"),
        ("auto in.csv --columns z", "no column 'z'"),
        ("auto in.csv --truth species", "neither a file nor a column"),
        ("auto in.csv --select protein", "--select does not apply"),
        ("auto in.csv --period 1,2,3", "each of the 2 features"),
        ("dpctf in.csv --atom-weights w.txt", "is for coordinates"),
        ("auto in.csv --write-trajectory", "--trajectory"),
        ("dpc in.csv --stride 2 --centers 3", "row 3 is not among"),
        ("auto gap.csv", "line 3: 'b' is empty; fill it in, or pass --drop-missing to"),
        ("auto unsure.csv", "--header or --no-header, or --skip-lines 1"),
        ("dpctf matrix.csv", "needs features"),
        ("auto matrix.csv --standardize", "only features"),
    ],
)
def test_errors_are_one_line(arguments, message, capsys):
    Path("gap.csv").write_text("a,b\n1,2\n3,\n5,1\n")
    Path("unsure.csv").write_text("a,2\n1,2\n3,7\n5,1\n")
    Path("matrix.csv").write_text("0,1,5\n1,0,5\n5,5,0\n")
    try:
        status = main([*arguments.split(), "-o", "out"])
    except SystemExit as exit:
        status = exit.code
    (line,) = capsys.readouterr().err.splitlines()
    assert status in (1, 2)
    assert line.startswith("rhodelta: error: ")
    assert message in line
    assert not Path("out").exists()


def test_progress_shows_only_on_a_terminal(monkeypatch, capsys):
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    run("yacare in.csv")
    assert "%" in capsys.readouterr().err
    run("yacare in.csv --quiet --overwrite")
    assert capsys.readouterr() == ("", "")


def test_help_loads_no_library():
    command = [sys.executable, "-X", "importtime", "-m", "rhodelta", "yacare", "--help"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    assert "--min-cluster-size" in done.stdout
    assert "rhodelta.cli" in done.stderr
    assert "numpy" not in done.stderr


@pytest.mark.parametrize("earlier", [False, True])
@pytest.mark.parametrize("name", ["labels.csv", "clusters.png", "summary.json"])
def test_a_file_that_no_run_wrote_is_never_replaced(monkeypatch, capsys, name, earlier):
    pytest.importorskip("matplotlib")
    Path("out").mkdir()
    if earlier:
        _, summary = run("auto in.csv")
        summary["files"] = [listed for listed in summary["files"] if listed != name]
        Path("out/summary.json").write_text(json.dumps(summary))
    Path("out", name).write_text('{"files": ["summary.json", "labels.csv"]}')
    before = files()
    monkeypatch.setattr(rhodelta.AutoPeaks, "fit", lambda *_: pytest.fail("refused too late"))
    assert main(["auto", "in.csv", "-o", "out", "--overwrite"]) == 1
    assert "stands where a result goes" in capsys.readouterr().err
    assert files() == before


def test_a_file_that_appears_during_the_run_is_kept(monkeypatch):
    Path("out").mkdir()
    monkeypatch.setattr(_results, "write_ndx", lambda *_: Path("out/labels.csv").write_text("a"))
    assert main(["auto", "in.csv", "-o", "out", "--overwrite", "--no-figures"]) == 1
    assert files() == {"labels.csv": b"a"}


@pytest.mark.parametrize("release", ["0.1.0", "0.2.0"])
def test_results_of_a_release_are_replaced_whole(release):
    Path("out").mkdir()
    shutil.copy(Path(__file__).parent / f"stored/{release}-summary.json", "out/summary.json")
    for name in set(json.loads(Path("out/summary.json").read_text())["files"]) - {"summary.json"}:
        Path("out", name).write_text("old")
    assert len(files()) > len(TABLES)
    assert main(["auto", "in.csv", "-o", "out"]) == 1
    assert run("auto in.csv --overwrite")[1]["format"] == 1
    assert set(files()) == TABLES
    assert b"old" not in files().values()


def run_apart(preparation):
    """Run the command in a process of its own, after some lines of Python."""
    code = "import resource, signal\nfrom rhodelta.cli import _results, main\n" + preparation
    code += "\nraise SystemExit(main('auto in.csv -o out --no-figures'.split()))"
    return subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)


@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals")
@pytest.mark.parametrize(
    ("step", "name", "status"), [("write_ndx", "SIGHUP", 130), ("ordering_of", "SIGKILL", -9)]
)
def test_a_stopped_run_leaves_nothing(step, name, status):
    stop = f"_results.{step} = lambda *_: signal.raise_signal(signal.{name})"
    assert run_apart(f"signal.signal(signal.SIGHUP, signal.SIG_DFL)\n{stop}").returncode == status
    assert [path.name for path in Path().iterdir()] == ["in.csv"]


@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals")
def test_a_run_under_nohup_survives_a_hang_up(monkeypatch):
    previous = signal.signal(signal.SIGHUP, signal.SIG_IGN)
    monkeypatch.setattr(
        _results, "write_ndx", lambda path, *_: signal.raise_signal(signal.SIGHUP) or path.touch()
    )
    try:
        run("auto in.csv")
    finally:
        signal.signal(signal.SIGHUP, previous)
    assert set(files()) == TABLES


@pytest.mark.skipif(sys.platform == "win32", reason="needs a limit on the size of files")
def test_a_failed_write_names_its_file():
    done = run_apart("resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))")
    assert done.stderr == "rhodelta: error: out/labels.csv: File too large\n"
    assert [path.name for path in Path().iterdir()] == ["in.csv"]


def test_the_users_text_in_a_message_is_not_respelled(capsys):
    Path("odd.csv").write_text("a,my mass\n1,2\n3,header=True {}\n5,1\n4,4\n")
    assert main(["auto", "odd.csv", "-o", "out"]) == 1
    message = capsys.readouterr().err
    assert "holds 'header=True {}'" in message
    assert "--ignore 'my mass'" in message
