"""Several inputs, and the columns of weights and bias."""

from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from molecules import write_atoms, write_complex
from rhodelta.io import ReadError, read, read_labels

FIRST = "time (ps),x,y\n0,1,5\n1,4,2\n2,3,9\n"


@pytest.fixture(autouse=True)
def first(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("a.csv").write_text(FIRST)


def test_tables_are_joined_by_their_columns_names():
    Path("b.csv").write_text("time (ps),y,x\n0,0,0\n1,7,8\n2,6,1\n3,2,2\n")
    data = read(["a.csv", "b.csv"], skip_frames=1)
    assert_array_equal(data.X, [[4, 2], [3, 9], [8, 7], [1, 6], [2, 2]])
    assert (data.replica.tolist(), data.rows.tolist()) == ([0, 0, 1, 1, 1], [1, 2, 1, 2, 3])
    assert (data.time.tolist(), data.time_unit, data.n_rows) == ([1, 2, 1, 2, 3], "ps", 7)
    assert "0 is a.csv (2), 1 is b.csv (3)" in str(data)
    np.savetxt("truth.txt", np.arange(7), "%d")
    assert read_labels("truth.txt", data).tolist() == [1, 2, 4, 5, 6]
    assert read(["a.csv"]).replica is None


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (FIRST.replace(",y", ",z"), "b: this has the features x, z, but a.csv has x, y"),
        (FIRST.replace("ps", "ns"), "times in ns, but a.csv has them in ps"),
        ("x,y\n1,5\n4,2\n3,9\n", "no times, but a.csv has them"),
        ("#! FIELDS time x y\n#! SET min_y 0\n#! SET max_y 9\n0 1 2\n1 0 1\n", "period of 9 for y"),
        ("0,1,5\n1,0,5\n5,5,0\n", "b: a distance matrix cannot"),
        (FIRST + "3,,1\n", "b: line 5"),
    ],
)
def test_tables_that_differ_are_refused(text, message):
    Path("b").write_text(text)
    with pytest.raises(ReadError, match=message):
        read(["a.csv", "b"])


def test_an_input_is_given_once(tmp_path):
    with pytest.raises(ReadError, match=r"is the same as a\.csv"):
        read(["a.csv", tmp_path / "a.csv"])
    with pytest.raises(ReadError, match="is empty"):
        read([])


def test_trajectories_must_hold_the_same_selected_atoms(tmp_path):
    pytest.importorskip("MDAnalysis")
    run, glycine = write_complex(tmp_path / "a", 4), [("GLY", ["N", "CA", "C", "O"])]

    def with_first(name, residues):
        n = sum(len(atoms) for _, atoms in residues)
        structure, frames = write_atoms(tmp_path / name, residues, run.positions[:, :n])
        return read([run.trajectory, frames], structure=[run.structure, structure])

    solvated = with_first("b", [*glycine * 6, ("SOL", ["OW"])])
    assert_array_equal(solvated.X[:4], solvated.X[4:])
    assert [replica.trajectory.path.name for replica in solvated.replicas] == ["a.xtc", "b.xtc"]
    with pytest.raises(ReadError, match=r"c\.xtc: this has 20 atoms selected, but .*a\.xtc has 24"):
        with_first("c", glycine * 5)
    with pytest.raises(ReadError, match=r"ALA N as atom 21 of the selection, but .* has GLY N"):
        with_first("d", [*glycine * 5, ("ALA", glycine[0][1])])
    np.save("frames.npy", run.positions)
    with pytest.raises(ReadError, match=r"has features, but .* has coordinates"):
        read(["frames.npy", "a.csv"])


def test_a_difference_is_found_before_the_frames_are_read(tmp_path):
    pytest.importorskip("MDAnalysis")
    run = write_complex(tmp_path / "a", 30)
    other = write_atoms(tmp_path / "b", [("GLY", ["N", "CA", "C", "O"])], run.positions[:, :4])
    run.trajectory.write_bytes(run.trajectory.read_bytes()[:-40])
    with pytest.raises(ReadError, match="4 atoms selected"):
        read([run.trajectory, other[1]], structure=[run.structure, other[0]])
    with pytest.raises(ReadError, match=r"a\.xtc: frame 29 cannot be read"):
        read(run.trajectory, structure=run.structure, skip_frames=3)


def test_weights_and_bias_are_no_features():
    rows = np.array([[0, 1, 0.5, 2, 10], [1, 4, 0, 3, 20], [2, 3, 2, 1, 30]])
    np.savetxt("b.csv", rows, delimiter=",", header="t,x,w,opes.bias,wall.bias", comments="")
    np.save("b.npy", rows[:, 1:])
    assert read("b.csv").columns == ("x", "w")
    for data in (
        read("b.csv", weight_column="w", bias_column="*.bias", columns="2-5", stride=2),
        read("b.npy", weight_column=2, bias_column="3-4", stride=2),
    ):
        assert_array_equal(np.c_[data.X, data.weights, data.bias], [[1, 0.5, 12], [3, 2, 31]])


@pytest.mark.parametrize(
    ("cell", "message"),
    [
        ("-1e-3", "line 4: 'w' holds -1e-3; weights cannot be negative"),
        ("", "line 4: 'w' is empty"),
        ("nan", "line 4: 'w' holds 'nan'"),
        ("inf", "line 4: .* not finite"),
        ("heavy", "line 4: .* not a plain number; correct it$"),
        ("0", "every weight is 0"),
    ],
)
def test_a_bad_weight_names_its_line(cell, message):
    Path("b.csv").write_text(f"x,w,y\n1,-0.0,2\n\n4,{cell},3\n2,0,9\n")
    with pytest.raises(ReadError, match=message):
        read("b.csv", weight_column="w")


def test_missing_weights():
    np.save("b.npy", [[1, 1], [4, np.nan], [2, 3]])
    with pytest.raises(ReadError, match="weight of row 1, counted from 0, is missing"):
        read("b.npy", weight_column=2)
    assert read("b.npy", weight_column=2, drop_missing=True).weights.tolist() == [1, 3]


def test_the_bias_of_a_trajectory_comes_from_its_colvar(tmp_path):
    pytest.importorskip("MDAnalysis")
    run = write_complex(tmp_path / "a", 10)

    def bias_from(times):
        np.savetxt("COLVAR", np.c_[times, -times], header="! FIELDS time b.bias", comments="#")
        settings = {"bias_column": "b.bias", "colvar": "COLVAR", "skip_frames": 3}
        return read(run.trajectory, structure=run.structure, **settings).bias

    for times in (np.arange(0, 20, 0.5), np.arange(0, 20, 2), np.r_[0:12, 8:20]):
        assert_allclose(bias_from(times), -np.arange(6, 20, 2))
    with pytest.raises(ReadError, match="COLVAR: no row has the time of frame 6, 12"):
        bias_from(np.arange(0, 12, 0.5))
    with pytest.raises(ReadError, match="no row has the time of frame 4, 8"):
        bias_from(np.arange(0, 30, 3))
