"""Open a molecular dynamics trajectory through MDAnalysis, and write frames of it."""

import os
import struct
import warnings
from collections.abc import Generator, Iterator, Sequence
from contextlib import contextmanager
from itertools import groupby, islice
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .._extras import require
from ._errors import STRUCTURE, ReadError
from ._mdtraj import as_universe
from ._text import File, open_file

# MDAnalysis' remarks on fields that clustering does not use, on its own cache of offsets, and on
# the times and masses that it makes up, which the reader refuses to use. Any other is shown.
_HARMLESS = (
    "Found (no information for attr|missing chainIDs|chainIDs)|Unit cell dimensions not found"
    "|1 A.3 CRYST1|Element information is missing|Unknown element|DCDReader currently|No dimensions"
    "|Reload offsets|Cannot write lock/offset|Couldn't save offsets|Unknown masses"
    "|seek failed|Reader has no dt|there is no reference attributes"
)
NAMING_ATOMS = "give a .tpr, .gro, .pdb or .psf file as {}"
FULL_TOPOLOGY = "give a .tpr or .psf file as {}"


def in_memory(source: object) -> bool:
    """Tell a universe or an atom group of MDAnalysis, or a trajectory of mdtraj, from a path."""
    return hasattr(source, "universe") or hasattr(source, "xyz")


class Trajectory:
    """An open trajectory, from which chosen frames can be written.

    Parameters
    ----------
    path : path-like, MDAnalysis Universe or AtomGroup, or mdtraj Trajectory
    structure : path-like, optional
        The file that names the atoms (.tpr, .gro, .pdb, .psf, ...), unless `path` does.
    unwrap : bool, default=False
        Make molecules whole across the periodic box, and gather them round the first. The
        structure must hold bonds.

    Attributes
    ----------
    path : pathlib.Path or None
    universe : MDAnalysis.Universe
    group : MDAnalysis.AtomGroup or None
        The atoms, if an atom group was given.
    """

    def __init__(self, path: Any, structure: File | None = None, unwrap: bool = False) -> None:
        mda = require("MDAnalysis")
        self._unwrap, self._times = unwrap, None
        self.universe: Any
        self.group: Any = None
        if not in_memory(path):
            self._open(path, structure)
        elif structure is not None:
            raise ReadError("is for files; this input names its own atoms", option="structure")
        else:
            self.universe = path.universe if hasattr(path, "universe") else as_universe(path)
            if hasattr(path, "xyz"):
                self._times = path.time
            elif not isinstance(path, mda.Universe):
                self.group = path.atoms[:]
                if not self.group:
                    raise ReadError("the atom group is empty")
            if not hasattr(self.universe, "trajectory"):
                raise ReadError("the universe has no coordinates")
            told = [attribute.attrname for attribute in self.universe._topology.read_attributes]
            self.masses_guessed = "masses" not in told
        reader = self.universe.trajectory
        self.path = Path(reader.filename) if isinstance(reader.filename, str) else None
        # As in GROMACS, only the frames that have coordinates are counted.
        self.frames: Sequence[int] = range(len(reader))
        if self.path and reader.format == "TRR":
            self.frames = _with_coordinates(self.path)
        if self.path and reader.format == "GRO":
            with open_file(self.path, "rb") as lines:
                if any(line.strip() for line in islice(lines, reader.n_atoms + 4, None)):
                    cause = f"{self.path.name} has several frames, and MDAnalysis reads only one"
                    raise ReadError(cause, "convert it with `gmx trjconv -o frames.xtc`")
        if unwrap and not len(getattr(self.universe, "bonds", ())):
            raise ReadError("needs bonds", FULL_TOPOLOGY, STRUCTURE, option="unwrap")

    def _open(self, path: File, structure: File | None) -> None:
        files = [os.fspath(file) for file in (structure, path) if file is not None]
        for file in files:
            os.stat(file)
        try:
            with quiet():
                self.universe = require("MDAnalysis").Universe(*files, to_guess=())
                self.masses_guessed = not hasattr(self.universe.atoms, "masses")
                guesses = {"to_guess": ("types", "masses"), "error_if_missing": False}
                self.universe.guess_TopologyAttrs(**guesses)
            len(self.universe.trajectory)
        except Exception as error:  # Each parser fails in its own way on a damaged file.
            raise ReadError(f"MDAnalysis cannot open {' with '.join(files)}: {error}") from error

    def __len__(self) -> int:
        return len(self.frames)

    def atoms(self, select: str, within: Any = None) -> Any:
        """Return the MDAnalysis atom group of a selection, which must not be empty."""
        try:
            atoms = (self.universe if within is None else within).select_atoms(select)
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
        write_frames(path, [(self, frame) for frame in np.atleast_1d(frames)], select)

    def visit(self, frames: Sequence[int], atoms: Any) -> Generator[Any]:
        """Move the universe to each of these of its frames, and yield the time step."""
        # Given a slice, MDAnalysis reads on without seeking.
        wanted = slice(frames.start, None, frames.step) if isinstance(frames, range) else frames
        if not self._unwrap:
            # With `yield from`, leaving early would close the reader.
            for step in self.universe.trajectory[wanted]:
                yield step
            return
        everything = self.universe.atoms
        molecules = everything[np.isin(everything.fragindices, atoms.fragindices)]
        molecule_of_atom = np.unique(molecules.fragindices, return_inverse=True)[1]
        for step in self.universe.trajectory[wanted]:
            # A universe in memory would keep the change.
            positions = step.positions
            before = positions.copy()
            try:
                molecules.unwrap(reference=None)
                # Whole chains of one complex may still lie in different images of the box.
                centers = molecules.center_of_geometry(compound="fragments")
                offsets = centers - centers[0]
                shifts = shortest_images(offsets, step.dimensions) - offsets
                molecules.positions += shifts[molecule_of_atom]
                yield step
            finally:
                positions[:] = before

    @contextmanager
    def left_in_place(self) -> Iterator[None]:
        """Put the universe back at its present frame afterwards, since it may be the caller's."""
        frame = self.universe.trajectory.ts.frame
        try:
            yield
        finally:
            self.universe.trajectory[frame]

    def true_times(self, times: NDArray[np.float64], rows: NDArray[np.intp]) -> NDArray[Any] | None:
        """Return the times of some frames, given those that were read, unless they are made up."""
        reader = self.universe.trajectory
        if self._times is not None:
            # mdtraj counts the frames of a file that has no times.
            counted = np.array_equal(self._times, np.arange(len(self)))
            made_up = counted or self._times.dtype.kind in "iu"
            return None if made_up else np.asarray(self._times[rows], dtype=np.float64)
        # Only by a warning, or by a step of 1 in memory, does MDAnalysis tell.
        with warnings.catch_warnings(record=True, action="always") as remarks:
            _ = reader[0].time
        made_up = any("no dt information" in str(remark.message) for remark in remarks or ())
        return None if made_up or (reader.format == "MEMORY" and reader.dt == 1) else times


def write_frames(path: File, frames: Sequence[tuple[Trajectory, int]], select: str) -> None:
    """Write frames of one or several trajectories, which must have as many atoms selected."""
    atoms = {source: source.atoms(select) for source in dict.fromkeys(pair[0] for pair in frames)}
    many = {"multiframe": True} if len(frames) > 1 else {}
    n_atoms = max(map(len, atoms.values()), default=0)
    with quiet(), require("MDAnalysis").Writer(os.fspath(path), n_atoms, **many) as writer:
        for source, pairs in groupby(frames, key=lambda pair: pair[0]):
            with source.left_in_place():
                for _ in source.visit([source.frames[i] for _, i in pairs], atoms[source]):
                    writer.write(atoms[source])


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
