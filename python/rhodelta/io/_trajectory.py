"""Read and write molecular dynamics trajectories through MDAnalysis."""

from __future__ import annotations

import os
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from tqdm import tqdm

from .._extras import require
from ._dataset import Dataset
from ._options import Options

_BACKBONE = "backbone or nucleicbackbone"
# Consecutive atoms this close, in Å, are taken to be in one molecule; it spans a Cα-Cα step.
_NEIGHBOURS = 4.5


class Trajectory:
    """An open trajectory, from which chosen frames can be written.

    Parameters
    ----------
    path : path-like
        Any trajectory that MDAnalysis reads.
    structure : path-like, optional
        The file that names the atoms (.tpr, .gro, .pdb, .psf, ...), unless `path` does.
    unwrap : bool, default=False
        Make molecules whole across the periodic box, and gather them round the first. The
        structure must hold bonds.

    Attributes
    ----------
    path : pathlib.Path
    universe : MDAnalysis.Universe
    """

    def __init__(
        self,
        path: str | os.PathLike[str],
        structure: str | os.PathLike[str] | None = None,
        unwrap: bool = False,
    ) -> None:
        mda = require("MDAnalysis")
        self.path, self._unwrap = Path(path), unwrap
        files = [os.fspath(file) for file in (structure, path) if file is not None]
        for file in files:
            os.stat(file)
        with _quiet():
            try:
                self.universe: Any = mda.Universe(*files)
            except Exception as error:  # Each parser fails in its own way on a damaged file.
                raise ValueError(
                    f"MDAnalysis cannot open {' with '.join(files)}: {error}"
                ) from error
        if unwrap and not len(getattr(self.universe, "bonds", ())):
            raise ValueError("unwrap=True needs bonds: give a .tpr or .psf file as structure=")

    def __len__(self) -> int:
        return len(self.universe.trajectory)

    def atoms(self, select: str) -> Any:
        """Return the MDAnalysis atom group of a selection, which must not be empty."""
        try:
            atoms = self.universe.select_atoms(select)
        except AttributeError as error:
            raise ValueError(
                f"the selection {select!r} needs more than this file says about its atoms; "
                "give a .tpr, .gro, .pdb or .psf file as structure="
            ) from error
        except require("MDAnalysis").SelectionError as error:
            raise ValueError(f"the selection {select!r} is not valid: {error}") from error
        if not atoms:
            raise ValueError(f"the selection {select!r} matches no atom")
        return atoms

    def write(self, path: str | os.PathLike[str], frames: ArrayLike, select: str = "all") -> None:
        """Write frames in the order given, in the format that the file's extension names.

        Parameters
        ----------
        path : path-like
        frames : int or array-like of int
            Frame numbers from 0, such as ``data.rows[model.ordering_]``.
        select : str, default="all"
            The atoms to write, in MDAnalysis' selection language.
        """
        atoms, numbers = self.atoms(select), np.atleast_1d(frames)
        many = {"multiframe": True} if len(numbers) > 1 else {}
        with _quiet(), require("MDAnalysis").Writer(os.fspath(path), len(atoms), **many) as writer:
            for _ in self._visit(numbers.tolist(), atoms):
                writer.write(atoms)

    def _visit(self, frames: slice | list[int], atoms: Any) -> Iterator[Any]:
        if not self._unwrap:
            yield from self.universe.trajectory[frames]
            return
        everything = self.universe.atoms
        molecules = everything[np.isin(everything.fragindices, atoms.fragindices)]
        molecule_of_atom = np.unique(molecules.fragindices, return_inverse=True)[1]
        for step in self.universe.trajectory[frames]:
            molecules.unwrap(reference=None)
            # Whole chains of one complex may still lie in different images of the box.
            centers = molecules.center_of_geometry(compound="fragments")
            offsets = centers - centers[0]
            shifts = _shortest_images(offsets, step.dimensions) - offsets
            molecules.positions += shifts[molecule_of_atom]
            yield step


def read_trajectory(path: Path, options: Options) -> Dataset:
    """Load the selected atoms of every `stride`-th frame, in Å."""
    trajectory = Trajectory(path, options.structure, bool(options.unwrap))
    select = options.select or _default_selection(trajectory.universe)
    atoms = trajectory.atoms(select)
    rows = np.arange(0, len(trajectory), options.stride)
    X, time = np.empty((len(rows), len(atoms), 3), np.float32), np.empty(len(rows))
    linked = np.flatnonzero((np.diff(atoms.resindices) <= 1) & (np.diff(atoms.segindices) == 0))
    steps, n_read = trajectory._visit(slice(None, None, options.stride), atoms), 0
    with _quiet():
        for step in tqdm(steps, "frames", len(rows), leave=False, disable=not options.verbose):
            X[n_read], time[n_read] = atoms.positions, step.time
            if options.unwrap is None and _is_broken(X[n_read], linked, step.dimensions):
                raise ValueError(
                    f"in frame {step.frame} the selection is split across the periodic box, which "
                    "spoils the RMSD; pass unwrap=True, or run `gmx trjconv -pbc mol` first, or "
                    "pass unwrap=False to take the frames as they are"
                )
            n_read += 1
    if n_read < len(rows):
        raise ValueError(f"frame {rows[n_read]} cannot be read; the file may be cut short")

    weights = _masses(atoms) if options.mass_weighted else None
    note = f"selection: {select}" + ", weighted by mass" * options.mass_weighted
    return Dataset(
        X,
        "rmsd",
        "trajectory (Å, ps)",
        rows,
        len(trajectory),
        time=time,
        atom_weights=weights,
        trajectory=trajectory,
        notes=(note,),
    )


def _default_selection(universe: Any) -> str:
    if hasattr(universe.atoms, "resnames") and universe.select_atoms(_BACKBONE):
        return _BACKBONE
    if hasattr(universe.atoms, "names") and len(universe.residues) == 1:
        return "all"
    # All atoms would usually mean the solvent, whose RMSD says nothing.
    if hasattr(universe.atoms, "names"):
        raise ValueError("there is no protein or nucleic acid; choose the atoms with select=")
    raise ValueError(
        "the file does not name its atoms; give a .tpr, .gro, .pdb or .psf file as structure=, "
        "or pass select='all'"
    )


def _masses(atoms: Any) -> NDArray[np.float64]:
    masses = np.asarray(getattr(atoms, "masses", [0]), dtype=np.float64)
    if not masses.sum() > 0:
        raise ValueError("mass_weighted=True needs masses: give a .tpr or .psf file as structure=")
    return masses


def _is_broken(positions: NDArray[np.float32], linked: NDArray[np.intp], box: Any) -> bool:
    """Tell whether consecutive atoms are far apart, but neighbours through a wall of the box."""
    if box is None or box[:3].min() < 3 * _NEIGHBOURS:
        return False
    steps = (positions[1:] - positions[:-1])[linked]
    jumps = steps[np.einsum("ij,ij->i", steps, steps) > (box[:3].min() / 2) ** 2]
    if not len(jumps):
        return False
    return bool(np.linalg.norm(_shortest_images(jumps, box), axis=1).min() < _NEIGHBOURS)


def _shortest_images(vectors: NDArray[Any], box: Any) -> NDArray[Any]:
    return np.asarray(require("MDAnalysis.lib.distances").minimize_vectors(vectors, box))


@contextmanager
def _quiet() -> Iterator[None]:
    """Silence MDAnalysis' remarks on fields that clustering does not use, such as occupancies."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        yield
