"""The less usual output of simulation programs: as written here, and as they really wrote it."""

import bz2
import shutil
import warnings

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from molecules import write_run
from rhodelta.io import ReadError, read

TIMED = '@    xaxis  label "Time (ps)"\n'
TURN = 2 * np.pi
TEXTS = {
    "none.xvg": (
        "0.0 5\n0.1 6\n0.2 4\n\n0.0 8\n0.1 9\n0.2 1\n\n",
        {"X": [[5, 8], [6, 9], [4, 1]], "time": [0, 0.1, 0.2]},
    ),
    "blank_line.xvg": ("1 5\n7 6\n\n2 4\n3 8\n", {"X": [[1, 5], [7, 6], [2, 4], [3, 8]]}),
    "joined_runs.xvg": (f"{TIMED}0 5\n1 6\n\n" * 2, {"X": [[5], [6], [5], [6]]}),
    "sets.agr": (
        '@with g0\n@  xaxis label "Frame"\n@  s0 legend "a"\n@target G0.S0\n@type xy\n'
        '1 5\n2 6\n3 4\n@  s1 legend "b"\n@target G0.S1\n@type xy\n1 8\n2 9\n3 1\n',
        {"X": [[5, 8], [6, 9], [4, 1]], "columns": ("a", "b")},
    ),
    "chi.xvg": (
        '@ xaxis label "\\xf\\f{} (deg)"\n@ yaxis label "\\xy\\f{} (deg)"\n-60 170\n55 -170\n1 2\n',
        {"period": [360, 360], "columns": ("phi (deg)", "psi (deg)")},
    ),
    "radians.xvg": (TIMED + '@ yaxis label "Angle (rad)"\n0 3\n1 -3\n', {"period": [TURN]}),
    "speed.xvg": (TIMED + '@ yaxis label "(rad/ps)"\n0 3\n1 -3\n', {"period": None}),
    "rmsf.xvg": (
        '@ xaxis label "Residue"\n' + "".join(f"{i} {i % 3}\n" for i in range(1, 12)),
        {"columns": ("column 2",)},
    ),
    "xmgr.xvg": (
        TIMED + '@ legend string 0 "U"\n@ legend string 1 "T"\n0 1 2\n1 3 5\n2 1 1\n',
        {"columns": ("U", "T")},
    ),
    "COLVAR_vector": (
        "#! FIELDS time dd.1 tt.1 tt.2\n#! SET min_tt -pi\n#! SET max_tt pi\n0 1 2 3\n1 2 1 0\n",
        {"period": [0, TURN, TURN]},
    ),
    "COLVAR_components": (
        "#! FIELDS time don_acc acc net_work d.x m.acc m.maxbias m.transbias m.rct r.d_cntr ene\n"
        "0 1 2 3 4 5 6 7 8 9 1\n1 2 1 0 2 1 0 2 1 0 2\n",
        {"columns": ("don_acc", "acc", "net_work", "d.x")},
    ),
    "a.colvars.traj": (
        "# step  dv  r_end  fa_dv  ft_x v_x x r_x E_wall\n"
        " 0 ( 1.5 , 2 , -3 ) 7 ( 1 , 1 , 1 ) 1 1 4 1 1\n"
        * 2
        + " 20 ( 0.5 , 1 , 3 ) 8 ( 2 , 2 , 2 ) 1 1 5 1 1\n",
        {
            "X": [[1.5, 2, -3, 7, 4], [1.5, 2, -3, 7, 4], [0.5, 1, 3, 8, 5]],
            "columns": ("dv.1", "dv.2", "dv.3", "r_end", "x"),
        },
    ),
    "numbers.dist": (
        "3\n1\n2\t0.5\n3\t1\t2\n",
        {"X": [[0, 0.5, 1], [0.5, 0, 2], [1, 2, 0]], "names": ["1", "2", "3"]},
    ),
}


@pytest.mark.parametrize("name", TEXTS)
def test_text_formats(tmp_path, name):
    text, expected = TEXTS[name]
    (tmp_path / name).write_text(text)
    data = read(tmp_path / name)
    for key, value in expected.items():
        assert_array_equal(getattr(data, key), value)
    assert ("no units" in str(data)) == (name.endswith(("xvg", "agr")) and "yaxis" not in text)


@pytest.mark.parametrize(
    ("low", "high", "period"),
    [
        ("0", "pi*2", TURN),
        ("-2*pi", "+2pi", 2 * TURN),
        ("-pi/2", "3*pi/2", TURN),
        ("-1e-1", "1", 1.1),
    ],
)
def test_plumed_bounds(tmp_path, low, high, period):
    path = tmp_path / "COLVAR"
    path.write_text(f"#! FIELDS time a\n#! SET min_a {low}\n#! SET max_a {high}\n0 1\n1 0\n")
    assert_allclose(read(path).period, [period])


@pytest.fixture
def mda():
    return pytest.importorskip("MDAnalysis")


@pytest.fixture
def run(mda, tmp_path):
    return write_run(tmp_path, 7)


def gro(*names):
    atoms = (
        f"    1DPPC {name:>5}{i:5}{i:8.3f}{i % 2:8.3f}   1.000\n" for i, name in enumerate(names)
    )
    return f"beads\n{len(names)}\n{''.join(atoms)}   9.0 9.0 9.0\n"


@pytest.mark.filterwarnings("error")
def test_times_are_never_made_up(run, tmp_path):
    read(run.trajectory, structure=run.structure).trajectory.write(tmp_path / "a.pdb", range(7))
    (tmp_path / "a.pdb.bz2").write_bytes(bz2.compress((tmp_path / "a.pdb").read_bytes()))
    for name in ("a.pdb", "a.pdb.bz2"):
        data = read(tmp_path / name)
        assert_allclose(data.X, run.positions[:, :-1], atol=0.006)
        assert data.time is None


def test_later_frames_of_a_gro_file_are_not_lost(mda, tmp_path):
    path = tmp_path / "a.gro"
    path.write_text(gro("C1", "C2", "O") + "\n")
    assert read(path).X.shape == (1, 3, 3)
    path.write_text(gro("C1", "C2", "O") * 2)
    with pytest.raises(ReadError, match="several frames"):
        read(path)


def test_a_mass_that_cannot_be_guessed(mda, tmp_path):
    path = tmp_path / "a.gro"
    path.write_text(gro("NC3", "GL1", "C1A"))
    with pytest.raises(ReadError, match="GL1 has none"):
        read(path, mass_weighted=True)
    path.write_text(gro("N", "O", "C"))
    assert "guessed" in str(read(path, mass_weighted=True))


def test_only_frames_with_coordinates_count(mda, run, tmp_path):
    from MDAnalysis.lib.formats.libmdaxdr import TRRFile

    with TRRFile(str(tmp_path / "a.trr"), "w") as file:
        for frame, x in enumerate(run.positions / 10):
            file.write(x if frame % 2 else None, x, None, 6 * np.eye(3), frame, frame, 0, len(x))
    data = read(tmp_path / "a.trr", structure=run.structure, select="all", stride=2)
    assert_allclose(data.X, run.positions[[1, 5]], atol=1e-4)
    assert (data.rows.tolist(), data.n_rows, data.time.tolist()) == ([0, 2], 3, [1, 5])
    data.trajectory.write(tmp_path / "last.pdb", 2)
    assert_allclose(read(tmp_path / "last.pdb", select="all").X[0], run.positions[5], atol=0.006)


def test_an_unknown_warning_is_shown(mda, run, monkeypatch):
    universe = mda.Universe

    def remarking(*files, **options):
        warnings.warn("half the atoms were skipped", stacklevel=1)
        return universe(*files, **options)

    monkeypatch.setattr(mda, "Universe", remarking)
    with pytest.warns(UserWarning, match="half the atoms"):
        read(run.trajectory, structure=run.structure)


@pytest.fixture
def faults(shared, tmp_path):
    """A copy, since MDAnalysis writes beside a trajectory."""
    for path in (shared / "formats" / "faults").iterdir():
        shutil.copyfile(path, tmp_path / path.name)
    return tmp_path


@pytest.mark.parametrize(
    ("name", "shape", "expected"),
    [
        ("anaeig_proj_none.xvg", (121, 3), {}),
        ("cpptraj_two_sets.agr", (121, 2), {"columns": ("phi2", "psi2")}),
        ("chi_rama.xvg", (121, 2), {"period": [360, 360]}),
        ("angle_all_none.xvg", (121, 3), {"period": None}),
        ("energy_xmgr.xvg", (121, 2), {"columns": ("Potential", "Temperature")}),
        ("COLVAR_vector", (121, 4), {"period": [0, 0, TURN, TURN]}),
        ("COLVAR_don_acc", (121, 3), {"columns": ("phi", "don_acc", "d")}),
        ("COLVAR_pi2", (121, 2), {"period": [TURN, 0]}),
        ("vector.colvars.traj", (61, 3), {}),
        ("forces.colvars.traj", (59, 1), {"columns": ("phi",)}),
        ("numnames.dist", (4, 4), {"metric": "precomputed"}),
    ],
)
def test_real_text_files(faults, name, shape, expected):
    data = read(faults / name)
    assert data.X.shape == shape
    for key, value in expected.items():
        assert_array_equal(getattr(data, key), value)


def test_real_trajectories(mda, faults):
    for name in ("frames21.pdb", "frames21.pdb.bz2"):
        data = read(faults / name)
        assert (data.X.shape, data.time) == ((21, 24, 3), None)
    assert len(read(faults / "velocities.trr", select="all").X) == 5
    with pytest.raises(ReadError, match="several frames"):
        read(faults / "frames21.gro")
    with pytest.raises(ReadError, match="needs masses"):
        read(faults / "martini.gro", mass_weighted=True)
