"""Open a molecular dynamics trajectory through MDAnalysis, and write frames of it."""

import os
import struct
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .._extras import require
from ._errors import STRUCTURE, ReadError
from ._text import File, open_file

# MDAnalysis' remarks on fields that clustering does not use, on its own cache of offsets, and on
# the times and masses that it makes up, which the reader refuses to use. Any other is shown.
_HARMLESS = (
    "Found (no information for attr|missing chainIDs|chainIDs)|Unit cell dimensions not found"
    "|1 A.3 CRYST1|Element information is missing|Unknown element|DCDReader currently|No dimensions"
    "|Reload offsets|Cannot write lock/offset|Couldn't save offsets|Unknown masses"
    "|Reader has no dt|there is no reference attributes"
)
NAMING_ATOMS = "give a .tpr, .gro, .pdb or .psf file as {}"
FULL_TOPOLOGY = "give a .tpr or .psf file as {}"


class Trajectory:
    """An open trajectory, from which chosen frames can be written.

    Parameters
    ----------
    path : path-like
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

    def __init__(self, path: File, structure: File | None = None, unwrap: bool = False) -> None:
        mda = require("MDAnalysis")
        self.path, self._unwrap = Path(path), unwrap
        files = [os.fspath(file) for file in (structure, path) if file is not None]
        for file in files:
            os.stat(file)
        try:
            with quiet():
                self.universe: Any = mda.Universe(*files, to_guess=())
                self.masses_guessed = not hasattr(self.universe.atoms, "masses")
                guesses = {"to_guess": ("types", "masses"), "error_if_missing": False}
                self.universe.guess_TopologyAttrs(**guesses)
            reader = self.universe.trajectory
        except Exception as error:  # Each parser fails in its own way on a damaged file.
            raise ReadError(f"MDAnalysis cannot open {' with '.join(files)}: {error}") from error
        # As in GROMACS, only the frames that have coordinates are counted.
        self.frames = _with_coordinates(self.path) if reader.format == "TRR" else range(len(reader))
        if reader.format == "GRO":
            with open_file(self.path, "rb") as lines:
                if any(line.strip() for line in islice(lines, reader.n_atoms + 4, None)):
                    cause = f"{self.path.name} has several frames, and MDAnalysis reads only one"
                    raise ReadError(cause, "convert it with `gmx trjconv -o frames.xtc`")
        if unwrap and not len(getattr(self.universe, "bonds", ())):
            raise ReadError("needs bonds", FULL_TOPOLOGY, STRUCTURE, option="unwrap")

    def __len__(self) -> int:
        return len(self.frames)

    def atoms(self, select: str) -> Any:
        """Return the MDAnalysis atom group of a selection, which must not be empty."""
        try:
            atoms = self.universe.select_atoms(select)
        except AttributeError as error:
            cause = f"the selection {select!r} needs more than this file says about its atoms"
            raise ReadError(cause, NAMING_ATOMS, STRUCTURE) from error
        except require("MDAnalysis").SelectionError as error:
            raise ReadError(f"the selection {select!r} is not valid: {error}") from error
        if not atoms:
            raise ReadError(f"the selection {select!r} matches no atom")
        return atoms

    def write(self, path: File, frames: ArrayLike, select: str = "all") -> None:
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
        with quiet(), require("MDAnalysis").Writer(os.fspath(path), len(atoms), **many) as writer:
            for _ in self.visit([self.frames[i] for i in numbers], atoms):
                writer.write(atoms)

    def visit(self, frames: Sequence[int], atoms: Any) -> Iterator[Any]:
        """Move the universe to each of these of its frames, and yield the time step."""
        # Given a slice, MDAnalysis reads on without seeking.
        wanted = slice(None, None, frames.step) if isinstance(frames, range) else frames
        if not self._unwrap:
            yield from self.universe.trajectory[wanted]
            return
        everything = self.universe.atoms
        molecules = everything[np.isin(everything.fragindices, atoms.fragindices)]
        molecule_of_atom = np.unique(molecules.fragindices, return_inverse=True)[1]
        for step in self.universe.trajectory[wanted]:
            molecules.unwrap(reference=None)
            # Whole chains of one complex may still lie in different images of the box.
            centers = molecules.center_of_geometry(compound="fragments")
            offsets = centers - centers[0]
            shifts = shortest_images(offsets, step.dimensions) - offsets
            molecules.positions += shifts[molecule_of_atom]
            yield step


def _with_coordinates(path: Path) -> Sequence[int]:
    """List the frames of a .trr file that hold more than velocities or forces, by their headers."""
    filled = []
    with path.open("rb") as file:
        while len(header := file.read(76)) == 76:
            *_, box, virial, pressure, _, _, x, v, f, n_atoms = struct.unpack(">17i", header[:68])
            real = box // 9 or max(x, v, f) // (3 * n_atoms)
            file.seek(2 * real + box + virial + pressure + x + v + f, os.SEEK_CUR)
            filled.append(x > 0)
    return range(len(filled)) if all(filled) else np.flatnonzero(filled).tolist()


def shortest_images(vectors: NDArray[Any], box: Any) -> NDArray[Any]:
    """Return the shortest vectors that differ from these by whole boxes."""
    return np.asarray(require("MDAnalysis.lib.distances").minimize_vectors(vectors, box))


@contextmanager
def quiet() -> Iterator[None]:
    """Silence the warnings of MDAnalysis that are known to be harmless."""
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", _HARMLESS)
        yield
