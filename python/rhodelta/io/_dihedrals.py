"""The backbone angles φ and ψ of a protein."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._extras import require
from ._errors import STRUCTURE, ReadError
from ._periodic import NEIGHBOURS
from ._superposition import Frames
from ._trajectory import NAMING_ATOMS, shortest_images


def backbone_atoms(atoms: Any) -> tuple[Any, tuple[str, ...]]:
    """Return the five atoms of each residue that has both angles, and the angles' names."""
    everything = atoms.universe.atoms
    if not hasattr(everything, "names"):
        raise ReadError("needs the atoms' names", NAMING_ATOMS, STRUCTURE, option="dihedrals")
    # Each residue's N, CA and C, or -1. The spare row is the neighbour of the first and the last.
    table = np.full((len(atoms.universe.residues) + 1, 3), -1)
    for column, name in enumerate(("N", "CA", "C")):
        named = everything[everything.names == name][::-1]
        table[named.resindices, column] = named.ix
    residues = atoms.residues.ix
    fives = np.column_stack([table[residues - 1, 2], table[residues], table[residues + 1, 0]])
    fives = fives[(fives >= 0).all(axis=1)]
    if len(fives):
        # Residues that follow each other in the file may belong to two chains, or flank a gap.
        bonds = np.diff(everything.positions[fives], axis=1).reshape(-1, 3)
        if (box := everything.dimensions) is not None and box[:3].min() > 2 * NEIGHBOURS:
            bonds = shortest_images(bonds, box)
        joined = (np.linalg.norm(bonds, axis=1) < NEIGHBOURS).reshape(-1, 4).all(axis=1)
        fives = fives[joined & (np.ptp(everything.segindices[fives], axis=1) == 0)]
    if not len(fives):
        cause = "finds no residue with atoms N, CA and C and a neighbour on each side"
        raise ReadError(cause, option="dihedrals")
    return everything[fives.ravel()], _angle_names(everything[fives[:, 2]])


def backbone_angles(frames: Frames, boxes: Frames) -> NDArray[np.float64]:
    """Return φ and ψ in degrees, residue by residue, from the positions of `backbone_atoms`."""
    fives = frames.reshape(len(frames), -1, 5, 3)
    angles = _angles(fives.reshape(-1, 5, 3), None).reshape(len(frames), -1)
    stretched = np.abs(np.diff(fives, axis=2)).max(axis=(1, 2, 3)) > NEIGHBOURS
    for frame in np.flatnonzero(stretched & (boxes[:, 0] > 0)):
        angles[frame] = _angles(fives[frame], boxes[frame]).ravel()
    return angles


def _angles(fives: Frames, box: Frames | None) -> NDArray[np.float64]:
    dihedrals, atoms = require("MDAnalysis.lib.distances").calc_dihedrals, fives.swapaxes(0, 1)
    pairs = np.column_stack([dihedrals(*atoms[:4], box=box), dihedrals(*atoms[1:], box=box)])
    return np.asarray(np.degrees(pairs))


def _angle_names(alphas: Any) -> tuple[str, ...]:
    kinds = getattr(alphas, "resnames", [""] * len(alphas))
    numbers = getattr(alphas, "resids", alphas.resindices + 1)
    if len(set(numbers)) < len(numbers):  # Chains repeat their numbers.
        numbers = alphas.resindices + 1
    pairs = zip(kinds, numbers, strict=True)
    return tuple(f"{angle}_{kind}{number}" for kind, number in pairs for angle in ("phi", "psi"))
