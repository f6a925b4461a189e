"""End to end with the real GROMACS: its files in, and our index file back into it."""

import shutil
import subprocess

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import rhodelta
from molecules import write_run
from rhodelta.cli import main
from rhodelta.io import read

pytest.importorskip("MDAnalysis")
pytestmark = pytest.mark.skipif(not shutil.which("gmx"), reason="GROMACS (gmx) is not installed")


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return write_run(tmp_path, 180)


def gmx(command, answers=""):
    done = subprocess.run(["gmx", *command.split()], input=answers, text=True, capture_output=True)
    assert done.returncode == 0, done.stderr


def rmsd_matrix(options=""):
    gmx(f"rms -s peptide.pdb -f run.xtc -m rmsd.xpm -bin rmsd.dat {options}", "Protein Protein")


def frames_in(name):
    return np.round(read(name, select="all", unwrap=False).time / 2).astype(int)


@pytest.mark.parametrize(
    ("rms_options", "arguments", "step"),
    [
        ("-f2 run.xtc", "rmsd.dat", 1),
        ("", "rmsd.dat --stride 2", 2),
        ("-skip 3", "rmsd.dat --input-stride 3 --trajectory run.xtc -s peptide.pdb", 3),
        (None, "run.xtc -s peptide.pdb --stride 2", 2),
    ],
)
def test_extract_cluster_gives_exactly_our_frames(run, tmp_path, rms_options, arguments, step):
    if rms_options is not None:
        rmsd_matrix(rms_options)
    assert main(f"yacare {arguments} -o out --expand 0 --no-figures".split()) == 0
    gmx("extract-cluster -f run.xtc -clusters out/clusters.ndx -o part.xtc")

    table = pd.read_csv("out/labels.csv")
    assert_array_equal(table["frame"], np.arange(0, 180, step))
    clustered = table[table["label"] >= 0]
    assert rhodelta.scores.accuracy(run.states[clustered["frame"]], clustered["label"]) == 1
    assert len(list(tmp_path.glob("part_*.xtc"))) == table["label"].nunique()
    for label, members in table.groupby("label"):
        group = "Noise" if label < 0 else f"Cluster{label}"
        assert_array_equal(frames_in(f"part_{group}.xtc"), members["frame"])


def test_frames_without_coordinates_are_skipped_as_gromacs_skips_them(run):
    from MDAnalysis.lib.formats.libmdaxdr import TRRFile

    with TRRFile("run.trr", "w") as file:
        for frame, x in enumerate(run.positions / 10):
            file.write(
                None if frame % 3 else x, x, None, 6 * np.eye(3), frame, 2 * frame, 0, len(x)
            )
    command = "dpc run.trr -s peptide.pdb -k 3"
    assert main(f"{command} -o out --no-figures".split()) == 0
    gmx("extract-cluster -f run.trr -clusters out/clusters.ndx -o part.xtc")
    for label, members in pd.read_csv("out/labels.csv").groupby("label"):
        assert_array_equal(2 * frames_in(f"part_Cluster{label}.xtc"), members["time"])


@pytest.mark.parametrize("mass_weighted", [False, True])
def test_our_rmsd_is_that_of_gmx_rms(run, tmp_path, mass_weighted):
    # From a .pdb file, GROMACS guesses the masses of N and CA with their hydrogens.
    data = read("run.xtc", structure="peptide.pdb", select="name C O", mass_weighted=mass_weighted)
    numbers = " ".join(map(str, data.trajectory.atoms("name C O").indices + 1))
    (tmp_path / "atoms.ndx").write_text(f"[ Protein ]\n{numbers}\n")
    rmsd_matrix("-n atoms.ndx" + " -nomw" * (not mass_weighted))
    ours = rhodelta.pairwise_distances(data.X, **data.params)
    assert_allclose(ours / 10, read("rmsd.dat").X, atol=1e-5)


def test_dihedrals_from_gmx_angle(run, tmp_path):
    from MDAnalysis.lib.distances import calc_dihedrals

    (tmp_path / "d.ndx").write_text("[ d ]\n1 2 3 4\n5 6 7 8\n")
    gmx("angle -f run.xtc -n d.ndx -type dihedral -all -ov angles.xvg")
    data = read("angles.xvg")
    atoms = read("run.xtc", structure="peptide.pdb").X[:, :8].reshape(-1, 4, 3).swapaxes(0, 1)
    assert_allclose(data.X.ravel(), np.degrees(calc_dihedrals(*atoms)), atol=0.05)
    assert_array_equal(data.period, [360, 360])
