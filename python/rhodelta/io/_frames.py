"""Load a trajectory's coordinates or angles, a block of frames at a time."""

from collections.abc import Iterator
from contextlib import closing
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from tqdm import tqdm

from ._atoms import are_hydrogens, atom_names, chosen_atoms, is_ligand, masses, polymer
from ._dataset import Dataset
from ._dihedrals import backbone_angles, backbone_atoms
from ._errors import ReadError
from ._options import Options
from ._periodic import bring_near, first_split, linked_atoms
from ._superposition import Frames, as_features, superposed
from ._trajectory import Trajectory, quiet

_ATOMS_PER_BLOCK = 2**17


class _Block(NamedTuple):
    points: slice
    frames: Frames
    boxes: Frames


class _Reading:
    """The frames that the options ask for, and their times once they have been read."""

    def __init__(self, trajectory: Trajectory, options: Options) -> None:
        if not len(trajectory):
            raise ReadError("no frame has coordinates")
        self.trajectory, self.options = trajectory, options
        self.kept = options.kept(len(trajectory))
        self.rows: NDArray[np.intp] = np.arange(len(trajectory))[self.kept]
        self.time = np.empty(len(self.rows))

    def blocks(self, atoms: Any) -> Iterator[_Block]:
        """Yield the positions of some atoms, with boxes that are all 0 where there is none."""
        n, size, indices = len(self.rows), max(1, _ATOMS_PER_BLOCK // len(atoms)), atoms.ix
        steps = self.trajectory.visit(self.trajectory.frames[self.kept], atoms)
        progress = tqdm(None, "frames", n, leave=False, disable=not self.options.verbose)
        with closing(steps), progress:
            for start in range(0, n, size):
                count = min(size, n - start)
                frames, boxes = np.empty((count, len(atoms), 3), np.float32), np.zeros((count, 6))
                for i in range(count):
                    try:
                        step = next(steps)
                    except (StopIteration, OSError, EOFError) as error:
                        cause = f"frame {self.rows[start + i]} cannot be read"
                        raise ReadError(cause, "the file may be cut short") from error
                    frames[i], self.time[start + i] = step.positions.take(indices, 0), step.time
                    if (box := step.dimensions) is not None:
                        boxes[i] = box
                yield _Block(slice(start, start + count), frames, boxes)
                progress.update(count)

    def dataset(self, X: Frames, metric: str, notes: list[str], **known: Any) -> Dataset:
        trajectory, n = self.trajectory, len(self.trajectory)
        if skipped := len(trajectory.universe.trajectory) - n:
            notes.append(f"{skipped:,} frames have no coordinates, and are not counted")
        if (time := trajectory.true_times(self.time, self.rows)) is not None:
            known |= {"time": time, "time_unit": "ps"}
        source = f"trajectory ({known['units'][0]}, ps)"
        known |= {"notes": tuple(notes), "trajectory": trajectory}
        return Dataset(X, metric, source, self.rows, n, **known)


def read_trajectory(source: Any, options: Options) -> Dataset:
    """Load the selected atoms of the frames that are kept, in Å, or their angles in degrees."""
    trajectory = Trajectory(source, options.structure, bool(options.unwrap))
    reading = _Reading(trajectory, options)
    with quiet(), trajectory.left_in_place():
        return _read_angles(reading) if options.dihedrals else _read_coordinates(reading)


def _read_angles(reading: _Reading) -> Dataset:
    trajectory, options = reading.trajectory, reading.options
    if options.superpose is not True or options.mass_weighted:
        option = "mass_weighted" if options.mass_weighted else "superpose"
        raise ReadError("is for coordinates, and not for dihedral angles", option=option)
    # Every residue is tried, since a list of the names of residues would miss the unusual ones.
    whole = options.select is None and trajectory.group is None
    chosen = (
        (trajectory.universe.atoms, "all") if whole else chosen_atoms(trajectory, options.select)
    )
    atoms, names = backbone_atoms(chosen[0])
    X = np.empty((len(reading.rows), len(names)), np.float32)
    for points, frames, boxes in reading.blocks(atoms):
        X[points] = backbone_angles(frames, boxes)
    notes = [f"selection: {chosen[1]}", "backbone dihedrals, which need no superposition"]
    known = {"columns": names, "period": np.full(len(names), 360.0), "units": ("°",) * len(names)}
    return reading.dataset(X, options.metric or "euclidean", notes, **known)


def _read_coordinates(reading: _Reading) -> Dataset:
    trajectory, options = reading.trajectory, reading.options
    atoms, words = chosen_atoms(trajectory, options.select)
    guessed, n = trajectory.masses_guessed, len(atoms)
    anchor = (
        trajectory.atoms(options.superpose) if isinstance(options.superpose, str) else atoms[:0]
    )
    reference = options.reference
    if 0 < len(anchor) < 3:
        raise ReadError(
            f"needs three atoms to fix a rotation, not {len(anchor)}", option="superpose"
        )
    if reference is not None and len(reference) != len(anchor):
        cause = f"finds {len(anchor):,} atoms here, but {len(reference):,} in the first input"
        raise ReadError(cause, option="superpose")
    weights = masses(atoms, guessed) if options.mass_weighted else None
    anchor_weights = masses(anchor, guessed) if options.mass_weighted and anchor else None
    # A part of the anchor's own molecule may really lie nearer to another image of it.
    is_free = anchor and not polymer(atoms) and atoms.residues.isdisjoint(anchor.residues)

    X = np.empty((len(reading.rows), n, 3), np.float32)
    linked, n_moved = np.r_[linked_atoms(atoms), n + linked_atoms(anchor)], 0
    for points, frames, boxes in reading.blocks(atoms + anchor):
        if options.unwrap is None and (split := first_split(frames, linked, boxes)) is not None:
            frame = reading.rows[points][split]
            cause = f"in frame {frame} the selection is split across the periodic box"
            remedy = "mend it with {} or `gmx trjconv -pbc mol`, or pass {} to accept that RMSD"
            raise ReadError(cause, remedy, ("unwrap", True), ("unwrap", False))
        own, held = frames[:, :n], frames[:, n:]
        if is_free and options.unwrap is not False:
            n_moved += bring_near(own, held, boxes)
        if anchor:
            reference = held[0].copy() if reference is None else reference
            own = superposed(held, reference, anchor_weights, carried=own)
        X[points] = own

    notes = [f"selection: {words}"]
    if options.mass_weighted:
        notes[0] += ", weighted by mass" + " as guessed from names" * guessed
    if n_moved:
        notes.append(f"in {n_moved:,} frames it was moved across the box, to lie beside the fit")
    known = {"atoms": atom_names(atoms), "atom_weights": weights, "units": ("Å",)}
    data = reading.dataset(X, "rmsd", notes, reference=reference, **known)
    data = with_superposition(data, options.superpose)
    if options.superpose is True and is_ligand(atoms):
        advice = "the selection is a ligand in a complex, and its pose is superposed away"
        data = data.advising(advice + "; {} keeps it", ("superpose", "backbone"))
    if not polymer(atoms) and 2 < np.sum(~are_hydrogens(atoms, guessed)) < n:
        advice = (
            "the selection has hydrogens, whose turns can pass for states; leave them out in {}"
        )
        data = data.advising(advice, ("select", None))
    return data


def with_superposition(data: Dataset, superpose: str | bool) -> Dataset:
    """Say how frames are superposed, and make features of those that must stay as they lie."""
    if superpose is True:
        return data.noting("superposed: each pair of frames, on the atoms that are compared")
    X, atoms = as_features(data.X, data.atom_weights), data.atoms or ("",) * data.X.shape[1]
    how = f"every frame on the first, by {superpose}" if superpose else "nothing"
    data = replace(data, X=X, metric="euclidean", atoms=atoms, atom_weights=None)
    return data.noting(f"superposed: {how}; the RMSD includes where the atoms lie")
