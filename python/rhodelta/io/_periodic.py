"""Notice, and undo, what the periodic box does to coordinates."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._superposition import Frames
from ._trajectory import shortest_images

# Atoms this close, in Å, are taken to be in one molecule; it spans a Cα-Cα step.
NEIGHBOURS = 4.5


def linked_atoms(atoms: Any) -> NDArray[np.intp]:
    """Return the atoms that the next one may be bonded to."""
    return np.flatnonzero((np.diff(atoms.resindices) <= 1) & (np.diff(atoms.segindices) == 0))


def first_split(frames: Frames, linked: NDArray[np.intp], boxes: Frames) -> int | None:
    """Find a frame whose consecutive atoms are far apart, but neighbours through the box's wall."""
    sides = _shortest_sides(boxes)
    if np.isinf(sides).all():
        return None
    steps = np.diff(frames, axis=1)[:, linked]
    jumps = _squares(steps) > (sides[:, None] / 2) ** 2
    for frame in np.flatnonzero(jumps.any(axis=1)):
        if (
            _squares(shortest_images(steps[frame, jumps[frame]], boxes[frame])).min()
            < NEIGHBOURS**2
        ):
            return int(frame)
    return None


def bring_near(ligand: Frames, host: Frames, boxes: Frames) -> int:
    """Move a ligand to its image nearest to an atom of the host, and count the frames changed."""
    offsets = ligand.mean(axis=1, keepdims=True) - host
    adrift = (_squares(offsets).min(axis=1) > NEIGHBOURS**2) & np.isfinite(_shortest_sides(boxes))
    moved = 0
    for frame in np.flatnonzero(adrift):
        images = shortest_images(offsets[frame], boxes[frame])
        nearest = _squares(images).argmin()
        if _squares(shift := images[nearest] - offsets[frame, nearest]) > NEIGHBOURS**2:
            ligand[frame] += shift
            moved += 1
    return moved


def _shortest_sides(boxes: Frames) -> Frames:
    """A box that is too small for a molecule stands for none, and counts as endless."""
    sides = boxes[:, :3].min(axis=1)
    return np.where(sides < 3 * NEIGHBOURS, np.inf, sides)


def _squares(vectors: Frames) -> Frames:
    return np.asarray(np.einsum("...i,...i->...", vectors, vectors))
