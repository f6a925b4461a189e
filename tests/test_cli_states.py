"""The command on simulations: replicas, bias, kinetics, and fits on part of the frames."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import pdist, squareform

import rhodelta
from molecules import backbone, diffusion, hops, write_atoms, write_complex
from reference import kinetics as reference
from rhodelta.cli import main

KT = 2.494339  # In kJ/mol, at 300 K.


@pytest.fixture(autouse=True)
def elsewhere(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def run(arguments, figures="--no-figures"):
    assert main([*arguments.split(), "-o", "out", "--overwrite", figures]) == 0
    return pd.read_csv("out/labels.csv"), pd.read_csv("out/clusters.csv")


def wells(states, seed=0):
    return np.random.default_rng(seed).normal(size=(len(states), 2)) + 20 * states[:, None]


def write_colvar(name, X, **others):
    values = np.column_stack([0.5 * np.arange(len(X)), X, *others.values()])
    fields = " ".join(["! FIELDS time", *(f"cv{i}" for i in range(X.shape[1])), *others])
    np.savetxt(name, values, header=fields, comments="#")


def test_a_biased_run(capsys):
    states = np.tile(np.repeat([0, 1], [70, 30]), 12)
    bias = -KT * np.log(97 / 3 * 30 / 70) * states
    bias[:200] = 50
    write_colvar("COLVAR", wells(states), **{"opes.bias": bias})
    plain, clusters = run("auto COLVAR --no-noise --skip-frames 200")
    printed = capsys.readouterr().out
    assert "share of frames" in printed
    assert "pass --bias opes.bias --temperature K" in printed
    assert_array_equal(clusters["population"], clusters["share"])

    labels, clusters = run(
        "auto COLVAR --no-noise --skip-frames 200 --bias opes.bias --temperature 300"
    )
    assert labels.equals(plain)
    assert labels["frame"][0] == 200
    clusters = clusters.sort_values("size")
    assert_allclose(clusters[["share", "population"]], [[0.3, 0.03], [0.7, 0.97]], rtol=1e-6)
    assert_allclose(clusters["free_energy"], [KT * np.log(97 / 3), 0], rtol=1e-6)
    printed = capsys.readouterr().out
    assert "share of frames" not in printed
    assert "not physical" in printed


def test_metadynamics_is_reweighted_by_its_steady_part(capsys):
    states = hops(300, 0.9)
    write_colvar("COLVAR", wells(states), **{"m.bias": states, "m.rbias": states})
    run("auto COLVAR")
    assert "pass --bias m.rbias --temperature" in capsys.readouterr().out
    run("auto COLVAR --bias m.bias --temperature 300")
    assert "use m.rbias" in capsys.readouterr().out


def test_replicas_of_a_table():
    runs = [np.repeat([0, 1, 0], [50, 40, 10]), np.repeat([1, 2, 1, 2], [30, 60, 10, 50])]
    for number, states in enumerate(runs):
        write_colvar(f"r{number}", wells(states, number))
    labels, clusters = run("auto r0 r1 --no-noise")
    assert labels["replica"].tolist() == [0] * 100 + [1] * 150
    assert labels["frame"].tolist() == [*range(100), *range(150)]
    assert rhodelta.scores.accuracy(np.concatenate(runs), labels["label"]) == 1

    found = [own["label"].to_numpy() for _, own in labels.groupby("replica")]
    lengths, moves = reference.visits(found)
    transitions = pd.read_csv("out/transitions.csv")
    assert transitions.set_index(["from", "to"])["count"].to_dict() == moves
    assert transitions["count"].sum() == 5
    assert clusters["visits"].tolist() == [len(lengths[state]) for state in range(3)]
    assert_allclose(clusters["lifetime"], [0.5 * np.mean(lengths[state]) for state in range(3)])
    for number, own in enumerate(found):
        shares = np.bincount(own, minlength=3) / len(own)
        assert_allclose(clusters[f"population_replica_{number}"], shares)
        rhodelta.io.write_ndx("expected.ndx", own)
        written = Path(f"out/clusters_replica_{number}.ndx")
        assert written.read_text() == Path("expected.ndx").read_text()
    run("auto r0")
    assert [path.name for path in Path("out").glob("*.ndx")] == ["clusters.ndx"]


def test_replicas_of_a_ligands_poses(tmp_path, capsys):
    pytest.importorskip("MDAnalysis")
    runs = [
        write_complex(tmp_path / name, n, seed) for name, n, seed in [("a", 80, 0), ("b", 60, 1)]
    ]
    command = ["auto", "a.xtc", "b.xtc", "-s", "a.pdb", "--select", "resname LIG", "--no-figures"]
    assert main([*command, "-o", "plain"]) == 0
    assert "--superpose backbone keeps it" in capsys.readouterr().out
    options = "--superpose backbone --no-noise --write-trajectory -o out"
    assert main([*command, *options.split()]) == 0
    labels, clusters = pd.read_csv("out/labels.csv"), pd.read_csv("out/clusters.csv")
    assert rhodelta.scores.accuracy(np.r_[runs[0].states, runs[1].states], labels["label"]) == 1
    assert clusters["lifetime"].tolist() == [20, 20]

    def written(name):
        return rhodelta.io.read(f"out/{name}", structure="a.pdb", select="all").X

    for row in clusters.itertuples():
        expected = runs[row.representative_replica].positions[row.representative]
        assert_allclose(written(f"representative_{row.cluster}.pdb")[0], expected, atol=0.01)
    order = pd.read_csv("out/ordering.csv")[["replica", "frame"]].to_numpy()
    assert_allclose(written("reordered.xtc"), [runs[r].positions[f] for r, f in order], atol=0.01)


def test_dihedrals_across_the_period(tmp_path):
    pytest.importorskip("MDAnalysis")
    pytest.importorskip("matplotlib")
    states = hops(400, 0.9)
    angles = np.array([[-60, -45], [-150, 180]])[states, None]
    angles = angles + np.random.default_rng(0).normal(scale=8, size=(400, 3, 2))
    write_atoms(tmp_path / "a", [("ALA", ["N", "CA", "C"])] * 3, backbone(angles))
    labels, _ = run("auto a.xtc -s a.pdb --dihedrals --no-noise --figure-format svg", "--figures")
    assert rhodelta.scores.accuracy(states, labels["label"]) == 1
    for name, label in {
        "free_energy_surface": "psi_ALA2 (°)",
        "clusters": "phi_ALA2 (°)",
        "timeline": "time (ps)",
        "populations": "population (%)",
        "reordered_matrix": "distance (°)",
        "cluster_distances": "distance (°)",
        "decision_graph": "δ (°)",
    }.items():
        assert label in Path(f"out/{name}.svg").read_text(encoding="utf-8")


@pytest.mark.parametrize("method", ["auto", "yacare", "dpc -k 3"])
@pytest.mark.parametrize("form", ["features", "square", "condensed"])
def test_a_fit_on_some_frames_labels_them_all(method, form, monkeypatch):
    monkeypatch.setattr(rhodelta._summary, "_VALUES_PER_BLOCK", 500)
    states = hops(601, 0.9, 3)
    X = wells(states)
    np.save("in.npy", {"features": X, "square": squareform(pdist(X)), "condensed": pdist(X)}[form])
    metric = "euclidean" if form == "features" else "precomputed"
    labels, clusters = run(f"{method} in.npy --metric {metric} --fit-stride 4 --kinetics")
    summary = json.loads(Path("out/summary.json").read_text())
    parameters = summary["parameters"] | {"metric": "euclidean"}
    name = {"auto": "AutoPeaks", "yacare": "YACARE", "dpc": "DPC"}[summary["method"]]
    model = getattr(rhodelta, name)(**parameters).fit(X[::4])
    assert_array_equal(labels["label"], model.predict(X))
    assert_array_equal(clusters["representative"], 4 * model.center_indices_)
    assert_array_equal(clusters["size"], np.bincount(labels["label"] + 1)[1:])
    assert sorted(pd.read_csv("out/ordering.csv")["row"]) == list(range(0, 601, 4))
    if method == "auto":
        assert_array_equal(labels["layer_0"].dropna(), model.layers_[0])
        assert_array_equal(labels["density"].notna(), labels["row"] % 4 == 0)
        assert_array_equal(
            pd.read_csv("out/labels.csv", dtype=str)["layer_0"][0], str(model.layers_[0, 0])
        )


@pytest.mark.parametrize(("n_features", "seed"), [(2, 0), (2, 1), (3, 0), (3, 1), (3, 2), (3, 3)])
def test_a_short_diffusion_does_not_pass_for_states(n_features, seed, capsys):
    write_colvar("COLVAR", diffusion(5000, 500, n_features, seed))
    _, clusters = run("auto COLVAR -k 7")
    printed = capsys.readouterr().out
    assert printed.count("visited once") == (clusters["visits"] == 1).sum()
    assert "may be a stretch of the path" in printed


def test_a_run_that_never_returns(capsys):
    write_colvar("COLVAR", wells(np.repeat([0, 1, 2], 100)))
    run("auto COLVAR")
    printed = capsys.readouterr().out
    assert printed.count("visited once") == 3
    assert "drifts and never returns" in printed
    write_colvar("COLVAR", wells(hops(3000, 0.95, 3)))
    run("auto COLVAR")
    printed = capsys.readouterr().out
    assert not any(word in printed for word in ("once", "drifts", "stretch"))


def test_kinetics_need_time_order(capsys):
    states = np.tile(np.repeat([0, 1], 30), 5)
    np.save("in.npy", wells(states))
    assert "visits" not in run("auto in.npy")[1]
    assert "--kinetics counts visits" in capsys.readouterr().out
    assert not Path("out/transitions.csv").exists()
    for options, lifetime in [
        ("--kinetics", 30),
        ("--kinetics --stride 3", 30),
        ("--timestep 2", 60),
    ]:
        assert_allclose(run(f"auto in.npy --no-noise {options}")[1]["lifetime"], lifetime)
    pd.DataFrame(wells(states), columns=["x", "y"]).to_csv("in.csv", index_label="frame")
    assert_allclose(run("auto in.csv --no-noise")[1]["lifetime"], 30)
    assert "visits" not in run("auto in.csv --no-kinetics")[1]


def test_alanine_dipeptide_under_opes(shared):
    data = np.load(shared / "data" / "md" / "ala2_vacuum_opes.npz")
    write_colvar("COLVAR", data["X"], **{"opes.bias": KT * data["log_weights"]})
    options = "--period 2pi --skip-frames 2000 --bias opes.bias --temperature 300"
    labels, clusters = run(f"auto COLVAR {options}")
    rare = clusters.loc[labels["label"][data["labels"][2000:] == 2].mode()[0]]
    assert rare["share"] > 0.3
    assert_allclose(rare["population"], 0.03, atol=0.002)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("auto a --bias w", "needs the run's --temperature"),
        ("auto a --bias v --temperature 300", "a: --bias finds no column 'v'"),
        ("yacare a --weights w", "yacare cannot weight its points; auto and dpc take --weights"),
        ("auto a --weights cv0", "weights cannot be negative"),
        ("auto a b", "b: this has the features cv0, cv1, but a has cv0, cv1, w"),
        ("auto a --skip-frames 99", "--skip-frames 99 leaves none"),
        ("auto a --dihedrals", "--dihedrals does not apply"),
        ("auto a --superpose all --no-superpose", "only one of"),
        ("auto a --units nm,nm", "each of the 3 features"),
        ("auto a --colvar b", "pass --bias or --weights"),
        (
            "auto a b --ignore 1 --columns cv0 --trajectory c",
            "--trajectory names 1 file for 2 inputs",
        ),
        ("dpc a --fit-stride 2 --centers 3", "frame 3 is not among"),
    ],
)
def test_errors(arguments, message, capsys):
    states = hops(50, 0.9)
    write_colvar("a", wells(states), w=1 + states)
    write_colvar("b", wells(states))
    assert main([*arguments.split(), "-o", "out"]) == 1
    assert message in capsys.readouterr().err
    assert not Path("out").exists()
