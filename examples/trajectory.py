"""Find the conformations in a trajectory, and write them out for GROMACS and a viewer.

    python examples/trajectory.py [MD.tpr MD.xtc]

Without arguments it makes a toy trajectory: a chain that is by turns straight, bent and folded.
It needs the extras ``md`` and ``plot``.
"""

import sys

import matplotlib.pyplot as plt
import MDAnalysis as mda
import numpy as np

import rhodelta


def toy_trajectory(n_frames=600, n_atoms=20):
    rng = np.random.default_rng(0)
    universe = mda.Universe.empty(n_atoms, trajectory=True)
    universe.add_TopologyAttr("names", ["C"] * n_atoms)
    with mda.Writer("toy.xyz", n_atoms) as writer:
        for bend in np.repeat(rng.permutation([0.0, 1.2, 2.6] * 4), n_frames // 12):
            angles = np.where(np.arange(n_atoms) < n_atoms // 2, 0, rng.normal(bend, 0.05))
            steps = 3.8 * np.column_stack([np.cos(angles), np.sin(angles), 0 * angles])
            universe.atoms.positions = steps.cumsum(axis=0) + rng.normal(0, 0.3, (n_atoms, 3))
            writer.write(universe.atoms)
    return "toy.xyz", "toy.xyz"


structure, trajectory = sys.argv[1:] or toy_trajectory()
data = rhodelta.io.read(trajectory, structure=structure, stride=2)
print(data)

model = rhodelta.AutoPeaks(**data.params).fit(data.X)
cores = rhodelta.kinetics.core_labels(model.labels_, data.X, **data.params)
print(
    f"{model.n_clusters_} conformations, with visits {rhodelta.kinetics.count_visits(cores).visits}"
)

rhodelta.io.write_ndx("clusters.ndx", model.labels_, data.rows)
data.trajectory.write("representatives.pdb", data.rows[model.center_indices_])

figure, (left, right) = plt.subplots(1, 2, figsize=(11, 4.5), layout="constrained")
rhodelta.plot.reordered_matrix(model, data.X, unit=data.unit, ax=left)
rhodelta.plot.timeline(model, data.time, ax=right)
figure.savefig("trajectory.png")
