"""Choose atoms, and tell what they are."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._extras import require
from ._errors import STRUCTURE, ReadError
from ._trajectory import FULL_TOPOLOGY, NAMING_ATOMS, Trajectory

_BACKBONE = "backbone or nucleicbackbone"
_POLYMER = "protein or nucleic"
# In daltons. Repartitioning makes a hydrogen up to 4.03, and leaves a methyl carbon near 6.
_HEAVIEST_HYDROGEN = 4.5


def chosen_atoms(trajectory: Trajectory, select: str | None) -> tuple[Any, str]:
    """Return the atoms to compare, and the words for them."""
    group = trajectory.group
    if select is not None:
        return trajectory.atoms(select, within=group), select
    if group is not None:
        return group, "the atom group"
    atoms = trajectory.universe.atoms
    if hasattr(atoms, "resnames") and (backbone := atoms.select_atoms(_BACKBONE)):
        return backbone, _BACKBONE
    if not hasattr(atoms, "names"):
        cause = "the file does not name its atoms"
        raise ReadError(cause, NAMING_ATOMS + ", or pass {}", STRUCTURE, ("select", "all"))
    # All atoms would usually mean the solvent, whose RMSD says nothing.
    if len(atoms.residues) > 1:
        cause = "there is no protein or nucleic acid"
        raise ReadError(cause, "choose the atoms with {}", ("select", None))
    # With hydrogens, the turns of a methyl group pass for conformations. But two atoms have none.
    heavy = atoms[~are_hydrogens(atoms, trajectory.masses_guessed)]
    return (heavy, "heavy atoms") if 2 < len(heavy) < len(atoms) else (atoms, "all")


def are_hydrogens(atoms: Any, masses_guessed: bool) -> NDArray[np.bool_]:
    """Tell hydrogens by the topology's masses, or else by their elements, or by their names."""
    if not masses_guessed:
        return np.asarray(atoms.masses < _HEAVIEST_HYDROGEN)
    guess = require("MDAnalysis.guesser").DefaultGuesser(None).guess_atom_element
    unknown = [""] * len(atoms)
    pairs = zip(getattr(atoms, "elements", unknown), getattr(atoms, "names", unknown), strict=True)
    return np.array([(element or guess(name)) in ("H", "D") for element, name in pairs])


def masses(atoms: Any, guessed: bool) -> NDArray[np.float64]:
    """Return the masses. A topology may give a virtual site none, but a guess of 0 has failed."""
    values = np.asarray(getattr(atoms, "masses", [0]), dtype=np.float64)
    if not ((values > 0).all() if guessed else values.sum() > 0):
        name = f", and {atoms.names[values.argmin()]} has none" if hasattr(atoms, "names") else ""
        raise ReadError(f"needs masses{name}", FULL_TOPOLOGY, STRUCTURE, option="mass_weighted")
    return values


def atom_names(atoms: Any) -> tuple[str, ...]:
    """Name each atom, with its residue's name where that is known."""
    known = [getattr(atoms, field) for field in ("resnames", "names") if hasattr(atoms, field)]
    return tuple(map(" ".join, zip(*known, strict=True))) or ("",) * len(atoms)


def polymer(atoms: Any) -> Any:
    """Return those of the atoms that are in a protein or a nucleic acid."""
    return atoms.select_atoms(_POLYMER) if hasattr(atoms, "resnames") else atoms[:0]


def is_ligand(atoms: Any) -> bool:
    """Tell whether the atoms' molecule, a chain or not, lies beside a larger one."""
    own = (atoms.segments if polymer(atoms) else atoms.residues).atoms
    others = atoms.universe.atoms - own
    largest_residue = np.bincount(others.resindices, minlength=1).max()
    if polymer(atoms):
        return len(polymer(others)) > len(polymer(own))
    return bool(polymer(others)) or bool(largest_residue > len(own))
