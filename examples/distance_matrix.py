"""Sort named genes into families from a matrix of distances between their sequences.

    python examples/distance_matrix.py [MATRIX]

MATRIX is a PHYLIP file or a table with names. Without it, four families are simulated.
"""

import sys

import numpy as np
import pandas as pd

import rhodelta


def toy_matrix(families=("KIN", "ABC", "HOX", "TLR"), members=25, length=400):
    rng = np.random.default_rng(0)
    sequences = np.repeat(rng.integers(4, size=(len(families), length)), members, axis=0)
    mutated = rng.random(sequences.shape) < 0.1
    sequences[mutated] = rng.integers(4, size=mutated.sum())
    names = [f"{family}{i + 1}" for family in families for i in range(members)]
    distances = (sequences[:, None] != sequences).mean(axis=2)
    pd.DataFrame(distances, names, names).to_csv("genes.csv")
    return "genes.csv"


data = rhodelta.io.read(sys.argv[1] if len(sys.argv) > 1 else toy_matrix())
print(data)

model = rhodelta.AutoPeaks(**data.params).fit(data.X)
for cluster, center in enumerate(model.center_indices_):
    members = data.names[model.labels_ == cluster]
    print(f"family of {data.names[center]}: {len(members)} genes, {members[0]} to {members[-1]}")

rhodelta.io.write_csv("families.csv", {"name": data.names, "label": model.labels_})
rhodelta.plot.cluster_distances(model, data.X).figure.savefig("distance_matrix.png")
