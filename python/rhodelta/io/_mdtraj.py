"""Turn a trajectory of mdtraj into a universe of MDAnalysis, so that one reader serves both."""

from typing import Any

import numpy as np

from .._extras import require

_ANGSTROMS_PER_NM = 10


def as_universe(trajectory: Any) -> Any:
    """Return a universe with a copy of the coordinates, in Å."""
    topology, layout = trajectory.topology, {}
    if topology is not None:
        atoms = sorted(topology.atoms, key=lambda atom: atom.index)
        residues = sorted(topology.residues, key=lambda residue: residue.index)
        layout = {
            "n_residues": len(residues),
            "n_segments": topology.n_chains,
            "atom_resindex": [atom.residue.index for atom in atoms],
            "residue_segindex": [residue.chain.index for residue in residues],
        }
    universe = require("MDAnalysis").Universe.empty(trajectory.n_atoms, **layout)
    if topology is not None:
        chains = [chain.chain_id or str(chain.index) for chain in topology.chains]
        attributes = {
            "names": [atom.name for atom in atoms],
            "elements": [atom.element.symbol for atom in atoms],
            "masses": [atom.element.mass for atom in atoms],
            "chainIDs": [chains[atom.residue.chain.index] for atom in atoms],
            "resnames": [residue.name for residue in residues],
            "resids": [residue.resSeq for residue in residues],
            "segids": chains,
            "bonds": [(bond.atom1.index, bond.atom2.index) for bond in topology.bonds],
        }
        for name, values in attributes.items():
            universe.add_TopologyAttr(name, values)
    boxes = None
    if trajectory.unitcell_lengths is not None:
        sides = _ANGSTROMS_PER_NM * trajectory.unitcell_lengths
        boxes = np.hstack([sides, trajectory.unitcell_angles])
    return universe.load_new(_ANGSTROMS_PER_NM * trajectory.xyz, order="fac", dimensions=boxes)
