"""Load a trajectory's coordinates."""

import warnings
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from tqdm import tqdm

from ._dataset import Dataset
from ._errors import STRUCTURE, ReadError
from ._options import Options
from ._trajectory import FULL_TOPOLOGY, NAMING_ATOMS, Trajectory, quiet, shortest_images

_BACKBONE = "backbone or nucleicbackbone"
# Consecutive atoms this close, in Å, are taken to be in one molecule; it spans a Cα-Cα step.
_NEIGHBOURS = 4.5


def read_trajectory(path: Path, options: Options) -> Dataset:
    """Load the selected atoms of every `stride`-th frame, in Å."""
    trajectory = Trajectory(path, options.structure, bool(options.unwrap))
    if not (n := len(trajectory)):
        raise ReadError("no frame has coordinates")
    select = options.select or _default_selection(trajectory.universe)
    atoms, known = trajectory.atoms(select), dict[str, Any](trajectory=trajectory)
    notes = [f"selection: {select}"]
    if options.mass_weighted:
        known["atom_weights"] = _masses(atoms, trajectory.masses_guessed)
        notes[0] += ", weighted by mass" + " as guessed from names" * trajectory.masses_guessed
    if skipped := len(trajectory.universe.trajectory) - n:
        notes.append(f"{skipped:,} frames have no coordinates, and are not counted")

    rows = np.arange(0, n, options.stride)
    X, time = np.empty((len(rows), len(atoms), 3), np.float32), np.empty(len(rows))
    linked = np.flatnonzero((np.diff(atoms.resindices) <= 1) & (np.diff(atoms.segindices) == 0))
    steps, n_read = trajectory.visit(trajectory.frames[:: options.stride], atoms), 0
    with quiet():
        for step in tqdm(steps, "frames", len(rows), leave=False, disable=not options.verbose):
            X[n_read], time[n_read] = atoms.positions, step.time
            if options.unwrap is None and _is_broken(X[n_read], linked, step.dimensions):
                cause = f"in frame {rows[n_read]} the selection is split across the periodic box"
                remedy = "mend it with {} or `gmx trjconv -pbc mol`, or pass {} to accept that RMSD"
                raise ReadError(cause, remedy, ("unwrap", True), ("unwrap", False))
            n_read += 1
    if n_read < len(rows):
        raise ReadError(f"frame {rows[n_read]} cannot be read; the file may be cut short")
    # Only by a warning does MDAnalysis tell that it made the times up.
    with warnings.catch_warnings(record=True, action="always") as remarks:
        _ = trajectory.universe.trajectory[0].time
    if not any("no dt information" in str(remark.message) for remark in remarks or ()):
        known["time"] = time
    return Dataset(X, "rmsd", "trajectory (Å, ps)", rows, n, notes=tuple(notes), **known)


def _default_selection(universe: Any) -> str:
    if hasattr(universe.atoms, "resnames") and universe.select_atoms(_BACKBONE):
        return _BACKBONE
    if not hasattr(universe.atoms, "names"):
        cause = "the file does not name its atoms"
        raise ReadError(cause, NAMING_ATOMS + ", or pass {}", STRUCTURE, ("select", "all"))
    # All atoms would usually mean the solvent, whose RMSD says nothing.
    if len(universe.residues) > 1:
        cause = "there is no protein or nucleic acid"
        raise ReadError(cause, "choose the atoms with {}", ("select", None))
    return "all"


def _masses(atoms: Any, guessed: bool) -> NDArray[np.float64]:
    """Return the masses. A topology may give a virtual site none, but a guess of 0 has failed."""
    masses = np.asarray(getattr(atoms, "masses", [0]), dtype=np.float64)
    if not ((masses > 0).all() if guessed else masses.sum() > 0):
        name = f", and {atoms.names[masses.argmin()]} has none" if hasattr(atoms, "names") else ""
        raise ReadError(f"needs masses{name}", FULL_TOPOLOGY, STRUCTURE, option="mass_weighted")
    return masses


def _is_broken(positions: NDArray[np.float32], linked: NDArray[np.intp], box: Any) -> bool:
    """Tell whether consecutive atoms are far apart, but neighbours through a wall of the box."""
    if box is None or box[:3].min() < 3 * _NEIGHBOURS:
        return False
    steps = (positions[1:] - positions[:-1])[linked]
    jumps = steps[np.einsum("ij,ij->i", steps, steps) > (box[:3].min() / 2) ** 2]
    lengths = np.linalg.norm(shortest_images(jumps, box), axis=1) if len(jumps) else ()
    return any(length < _NEIGHBOURS for length in lengths)
