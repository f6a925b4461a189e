"""Molecules and runs whose states are known, written as real files."""

import warnings
from typing import NamedTuple

import numpy as np
from scipy.signal import lfilter
from scipy.spatial.transform import Rotation

N_RESIDUES = 8
BOX = 60.0


class Run(NamedTuple):
    structure: object
    trajectory: object
    positions: np.ndarray
    states: np.ndarray


def write_run(folder, n_frames=120, suffix=".xtc", split=False):
    """Write a structure and a trajectory; the last atom is water. `split` wraps them in the box."""
    import MDAnalysis as mda

    rng = np.random.default_rng(0)
    n = 4 * N_RESIDUES
    steps = rng.normal(size=(3, n, 3))
    shapes = np.cumsum(1.5 * steps / np.linalg.norm(steps, axis=2, keepdims=True), axis=1)
    states = np.arange(n_frames) // 7 % 3
    peptide = shapes[states] + rng.normal(scale=0.1, size=(n_frames, n, 3))
    peptide = peptide @ Rotation.random(n_frames, 0).as_matrix() + (0 if split else BOX / 2)
    positions = np.concatenate([peptide, rng.uniform(0, BOX, (n_frames, 1, 3))], axis=1)

    universe = mda.Universe.empty(
        n + 1, N_RESIDUES + 1, atom_resindex=np.arange(n + 1) // 4, trajectory=True
    )
    universe.add_TopologyAttr("names", ["N", "CA", "C", "O"] * N_RESIDUES + ["OW"])
    universe.add_TopologyAttr("resnames", ["GLY"] * N_RESIDUES + ["SOL"])
    universe.add_TopologyAttr("resids", np.arange(N_RESIDUES + 1) + 1)
    universe.add_TopologyAttr("bonds", [(i, i + 1) for i in range(n - 1) if i != n // 2 - 1])
    universe.dimensions = [BOX, BOX, BOX, 90, 90, 90]
    run = Run(folder / "peptide.pdb", folder / f"run{suffix}", positions, states)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        universe.atoms.positions = positions[0]
        universe.atoms.write(run.structure, bonds="all")
        with mda.Writer(str(run.trajectory), n + 1) as writer:
            for frame, coordinates in enumerate(positions):
                universe.atoms.positions = coordinates % BOX if split else coordinates
                universe.trajectory.ts.time = 2.0 * frame
                writer.write(universe.atoms)
    return run


def write_atoms(stem, residues, positions, box=BOX, step=2.0):
    """Write STEM.pdb and STEM.xtc. `residues` lists each one's name and its atoms' names."""
    import MDAnalysis as mda

    sizes = [len(atoms) for _, atoms in residues]
    places = np.repeat(np.arange(len(residues)), sizes)
    universe = mda.Universe.empty(sum(sizes), len(sizes), atom_resindex=places, trajectory=True)
    universe.add_TopologyAttr("names", [atom for _, atoms in residues for atom in atoms])
    universe.add_TopologyAttr("resnames", [name for name, _ in residues])
    universe.add_TopologyAttr("resids", np.arange(len(residues)) + 1)
    universe.dimensions = [box, box, box, 90, 90, 90]
    structure, trajectory = stem.with_suffix(".pdb"), stem.with_suffix(".xtc")
    with warnings.catch_warnings(action="ignore"), mda.Writer(str(trajectory), sum(sizes)) as file:
        for frame, coordinates in enumerate(positions):
            universe.atoms.positions, universe.trajectory.ts.time = coordinates, step * frame
            file.write(universe.atoms)
        universe.atoms.positions = positions[0]
        universe.atoms.write(structure)
    return structure, trajectory


def tumbled(positions, seed=0):
    """Turn each frame at random, and move it to about the middle of the box."""
    turns = Rotation.random(len(positions), seed).as_matrix()
    return positions @ turns + np.random.default_rng(seed).normal(BOX / 2, 1, (len(turns), 1, 3))


def write_complex(stem, n_frames=120, seed=0, jumps=False):
    """A protein whose rigid ligand has two poses 10 Å apart. `jumps` puts it in other images."""
    shapes, rng = np.random.default_rng(0), np.random.default_rng(seed)
    protein, ligand = shapes.normal(scale=3, size=(24, 3)), shapes.normal(size=(5, 3))
    states = (np.arange(n_frames) // 10 + seed) % 2
    poses = ligand + np.array([[6, 5, 0], [6, -5, 0]])[states, None]
    positions = np.concatenate([np.broadcast_to(protein, (n_frames, 24, 3)), poses], axis=1)
    positions = tumbled(positions + rng.normal(scale=0.1, size=positions.shape), seed)
    if jumps:
        positions[::3, 24:, 0] += BOX
    residues = [("GLY", ["N", "CA", "C", "O"])] * 6 + [("LIG", ["C1", "C2", "C3", "N1", "O1"])]
    return Run(*write_atoms(stem, residues, positions), positions, states)


def backbone(phi_psi):
    """Build the atoms N, CA and C of chains with these angles, (frames, residues, 2) in degrees."""
    n = len(phi_psi)
    omega = np.full((*phi_psi.shape[:2], 1), 180)
    torsions = np.radians(np.concatenate([phi_psi, omega], axis=2).reshape(n, -1)[:, 1:-2])
    atoms = [np.tile(place, (n, 1)) for place in ([0, 0, 0], [1.45, 0, 0], [2.0, 1.35, 0])]
    for torsion in torsions.T[:, :, None]:
        along = (atoms[-1] - atoms[-2]) / np.linalg.norm(atoms[-1] - atoms[-2], axis=1)[:, None]
        normal = np.cross(atoms[-2] - atoms[-3], along)
        normal /= np.linalg.norm(normal, axis=1)[:, None]
        across = np.cos(torsion) * np.cross(normal, along) + np.sin(torsion) * normal
        atoms.append(atoms[-1] + 0.55 * along + 1.35 * across)
    return np.stack(atoms, axis=1)


def hops(n_frames, stay, n_states=2, seed=0):
    """The states of a Markov chain in which each lives for 1 / (1 - stay) frames."""
    rng = np.random.default_rng(seed)
    jumps = (rng.random(n_frames) > stay) * rng.integers(1, n_states, n_frames)
    return jumps.cumsum() % n_states


def diffusion(n_frames, relaxation, n_features, seed=0):
    """Diffusion in one harmonic well, which relaxes in this many frames."""
    memory = np.exp(-1 / relaxation)
    kicks = np.random.default_rng(seed).normal(size=(2 * n_frames, n_features))
    return lfilter([np.sqrt(1 - memory**2)], [1, -memory], kicks, axis=0)[n_frames:]
