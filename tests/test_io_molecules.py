"""Which atoms are read, how they are superposed, their angles, and inputs that are no files."""

import tracemalloc

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import cdist

import rhodelta
from molecules import BOX, backbone, tumbled, write_atoms, write_complex, write_run
from rhodelta.io import ReadError, _frames, read

mda = pytest.importorskip("MDAnalysis")
pytestmark = pytest.mark.filterwarnings("ignore::UserWarning:MDAnalysis")
POSE = {"select": "resname LIG", "superpose": "backbone"}


@pytest.fixture(autouse=True)
def small_blocks(monkeypatch):
    monkeypatch.setattr(_frames, "_ATOMS_PER_BLOCK", 500)


@pytest.fixture
def bound(tmp_path):
    return write_complex(tmp_path / "bound")


def accuracy(data, states):
    labels = rhodelta.AutoPeaks(noise=False, **data.params).fit_predict(data.X)
    return rhodelta.scores.accuracy(states, labels)


def test_a_small_molecule_is_compared_by_its_heavy_atoms(tmp_path):
    rng, n = np.random.default_rng(0), 300
    states = np.arange(n) % 2
    heavy = rng.normal(scale=1.5, size=(2, 5, 3))[states]
    turns = 2 * np.pi / 3 * (rng.integers(3, size=(n, 1)) + np.arange(3))
    hydrogens = heavy[:, :1] + np.stack([np.cos(turns), np.sin(turns), 0 * turns], axis=2)
    positions = np.concatenate([heavy, hydrogens], axis=1) + rng.normal(0, 0.03, (n, 8, 3))
    names = ["C1", "C2", "N", "O", "CL", "H1", "2H1", "HC3"]
    structure, frames = write_atoms(tmp_path / "a", [("MOL", names)], tumbled(positions))
    data = read(frames, structure=structure)
    assert data.atoms == tuple(f"MOL {name}" for name in names[:5])
    assert accuracy(data, states) == 1
    assert "selection: heavy atoms" in str(data)
    assert not data.advice
    everything = read(frames, structure=structure, select="all")
    assert accuracy(everything, states) < 0.6
    assert "has hydrogens" in str(everything)


def test_hydrogens_are_told_by_repartitioned_masses():
    universe = mda.Universe.empty(5, trajectory=True)
    universe.add_TopologyAttr("names", ["HG", "A", "B", "C", "D"])
    universe.add_TopologyAttr("masses", [200.6, 5.96, 3.024, 16, 0])
    assert read(universe).atoms == ("HG", "A", "C")


@pytest.mark.parametrize("mass_weighted", [False, True])
def test_superposition_agrees_with_mdanalysis(bound, mass_weighted):
    from MDAnalysis.analysis.rms import RMSD

    data = read(bound.trajectory, structure=bound.structure, mass_weighted=mass_weighted, **POSE)
    universe = mda.Universe(bound.structure, bound.trajectory)
    weights = {"weights": "mass", "weights_groupselections": ["mass"]} if mass_weighted else {}
    theirs = RMSD(universe, select="backbone", groupselections=["resname LIG"], **weights).run()
    ours = rhodelta.pairwise_distances(data.X, **data.params)[0]
    assert_allclose(ours, theirs.results.rmsd[:, 3], atol=1e-3)
    assert_allclose(ours[bound.states == 1], 10, atol=0.5)


def test_a_ligands_pose_is_kept_only_on_request(bound):
    plain = read(bound.trajectory, structure=bound.structure, select="resname LIG")
    assert accuracy(plain, bound.states) < 0.7
    assert "each pair of frames" in str(plain)
    assert "superpose='backbone' keeps it" in str(plain)
    posed = read(bound.trajectory, structure=bound.structure, **POSE)
    assert accuracy(posed, bound.states) == 1
    assert "120 frames of 5 atoms" in str(posed)
    assert "every frame on the first, by backbone" in str(posed)
    assert not posed.advice
    assert not read(bound.trajectory, structure=bound.structure, select="resid 2-3").advice


def test_a_ligand_in_another_image_of_the_box(bound, tmp_path):
    run = write_complex(tmp_path / "jumps", jumps=True)
    data = read(run.trajectory, structure=run.structure, **POSE)
    assert_allclose(data.X, read(bound.trajectory, structure=bound.structure, **POSE).X, atol=0.01)
    assert "in 40 frames it was moved" in str(data)
    assert np.ptp(read(run.trajectory, structure=run.structure, unwrap=False, **POSE).X) > BOX / 2


def test_without_superposition(bound, tmp_path):
    np.save(tmp_path / "a.npy", ligand := bound.positions[:, 24:])
    expected = cdist(*[ligand.reshape(len(ligand), -1)] * 2) / np.sqrt(5)
    for data in (
        read(bound.trajectory, structure=bound.structure, select="resname LIG", superpose=False),
        read(tmp_path / "a.npy", superpose=False),
    ):
        assert_allclose(rhodelta.pairwise_distances(data.X, **data.params), expected, atol=0.02)
        assert "superposed: nothing" in str(data)


def test_replicas_are_superposed_on_one_frame(bound, tmp_path):
    other = write_complex(tmp_path / "other", 60, seed=1)
    data = read([bound.trajectory, other.trajectory], structure=bound.structure, **POSE)
    assert accuracy(data, np.r_[bound.states, other.states]) == 1


ANGLES = np.random.default_rng(0).uniform(-179, 179, (70, 5, 2))
RESIDUES = [(name, ["N", "CA", "C"]) for name in ("GLY", "ALA", "SER", "ALA", "GLY")]


@pytest.mark.parametrize("wrapped", [False, True])
def test_dihedrals_are_those_built_and_those_of_mdanalysis(tmp_path, wrapped):
    from MDAnalysis.analysis.dihedrals import Ramachandran

    positions = (tumbled(backbone(ANGLES)) + wrapped * BOX / 2) % BOX
    structure, frames = write_atoms(tmp_path / "a", RESIDUES, positions)
    data = read(frames, structure=structure, dihedrals=True)
    assert_allclose(data.X, ANGLES[:, 1:-1].reshape(70, 6), atol=1)
    theirs = Ramachandran(mda.Universe(structure, frames).select_atoms("resid 2-4")).run()
    assert_allclose(data.X, theirs.results.angles.reshape(70, 6), atol=1e-3)
    assert_array_equal(data.params["period"], [360] * 6)
    one = read(frames, structure=structure, dihedrals=True, select="resname SER", stride=3)
    assert (one.columns, one.unit) == (("phi_SER3", "psi_SER3"), "°")
    assert_array_equal(one.X, data.X[::3, 2:4])


def test_no_dihedral_spans_two_chains(tmp_path):
    chain = backbone(ANGLES)
    files = write_atoms(tmp_path / "a", RESIDUES * 2, np.concatenate([chain, chain + 25], axis=1))
    data = read(files[1], structure=files[0], dihedrals=True)
    assert [int(name[7:]) for name in data.columns[::2]] == [2, 3, 4, 7, 8, 9]


@pytest.mark.parametrize("in_memory", [False, True])
def test_a_universe_is_read_as_its_files_and_left_as_it_was(tmp_path, in_memory):
    run = write_run(tmp_path, 20, split=True)
    universe = mda.Universe(run.structure, run.trajectory, in_memory=in_memory)
    before = universe.trajectory.timeseries(order="afc").copy()
    universe.trajectory[7]
    expected = read(run.trajectory, structure=run.structure, select="name CA", unwrap=True)
    for source, select in [
        (universe, "name CA"),
        (universe.select_atoms("name CA"), None),
        (universe.select_atoms("name CA OW"), "protein"),
    ]:
        data = read(source, select=select, unwrap=True)
        assert_array_equal(data.X, expected.X)
        assert_array_equal(data.time, expected.time)
        assert universe.trajectory.frame == 7
    with pytest.raises(ReadError, match="split across"):
        read(universe)
    assert_array_equal(universe.atoms.positions, before[:, 7])
    assert_array_equal(universe.trajectory.timeseries(order="afc"), before)


def test_mdtraj_lengths_become_angstroms(bound, tmp_path):
    mdtraj = pytest.importorskip("mdtraj")
    frames = mdtraj.load(bound.trajectory, top=bound.structure)
    before = frames.xyz.copy()
    for options in ({}, POSE, {"stride": 2, "skip_frames": 5}, {"mass_weighted": True}):
        data, expected = (
            read(frames, **options),
            read(bound.trajectory, structure=bound.structure, **options),
        )
        assert_allclose(data.X, expected.X, atol=0.02)
        assert_array_equal(data.time, expected.time)
    assert_allclose(data.atom_weights, expected.atom_weights, rtol=1e-3)
    assert_array_equal(frames.xyz, before)
    data.trajectory.write(tmp_path / "one.pdb", 3)
    assert_allclose(read(tmp_path / "one.pdb", select="all").X[0], bound.positions[3], atol=0.01)
    bare = read(mdtraj.Trajectory(before, None), select="all")
    assert_allclose(bare.X, 10 * before)
    assert bare.time is None


def test_only_the_selected_atoms_are_kept_in_memory(tmp_path):
    positions = np.random.default_rng(0).uniform(0, BOX, (1000, 2003, 3)).astype(np.float32)
    residues = [("GLY", ["N", "CA", "C"]), *[("SOL", ["OW"] * 20)] * 100]
    universe = mda.Universe(*write_atoms(tmp_path / "a", residues, positions))
    tracemalloc.start()
    data = read(universe, unwrap=False)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert data.X.shape == (1000, 3, 3)
    assert peak < positions.nbytes / 10


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"superpose": "resid 1 and name CA"}, "three atoms"),
        ({"superpose": "name XX"}, "matches no atom"),
        ({"dihedrals": True, "superpose": False}, "not for dihedral angles"),
        ({"dihedrals": True, "select": "resname LIG"}, "finds no residue"),
        ({"dihedrals": True, "metric": "rmsd"}, "does not suit"),
        ({"skip_frames": 120}, "leaves none of the 120"),
        ({"bias_column": "opes.bias"}, "colvar="),
    ],
)
def test_faults_are_named(bound, options, message):
    with pytest.raises(ReadError, match=message):
        read(bound.trajectory, structure=bound.structure, **options)


def test_other_objects_are_refused(bound):
    with pytest.raises(TypeError, match="not ndarray"):
        read(bound.positions)
    with pytest.raises(ReadError, match="is empty"):
        read(mda.Universe(bound.structure).atoms[:0])
    with pytest.raises(ReadError, match="names its own atoms"):
        read(mda.Universe(bound.structure), structure=bound.structure)
