"""A small peptide of two chains that hops between three shapes, written as real files."""

import warnings
from typing import NamedTuple

import numpy as np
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
