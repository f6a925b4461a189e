"""Draw AutoPeaks' basins, tree and default layer: ``python examples/layers.py layers.png``."""

import sys

import matplotlib.pyplot as plt
import numpy as np
from sklearn.datasets import make_blobs, make_moons

from rhodelta import AutoPeaks, plot

centers = [[4, 1], [4.9, 1.2], [4.5, -0.6]]
X = np.vstack(
    [
        make_moons(900, noise=0.08, random_state=0)[0],
        make_blobs(900, centers=centers, cluster_std=0.17, random_state=0)[0],
        np.random.default_rng(0).uniform([-1.5, -1.4], [5.8, 2], (80, 2)),
    ]
)
model = AutoPeaks().fit(X)

figure, axes = plt.subplot_mosaic("ab;cb", figsize=(11, 5), layout="constrained")
axes["a"].scatter(*X.T, s=5, c=model.basins_ % 20, cmap="tab20", linewidths=0)
plot.basin_tree(model, ax=axes["b"])
plot.clusters(model, X, ax=axes["c"])
for key, title in (("a", "Basins"), ("c", f"Layer {model.layer_}, the default")):
    axes[key].set(title=title, xlabel="", ylabel="", xticks=[], yticks=[], aspect="auto")
figure.savefig(sys.argv[1] if len(sys.argv) > 1 else "layers.png", dpi=90)
