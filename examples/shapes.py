"""Draw the README's picture: ``python examples/shapes.py shapes.png``."""

import sys

import matplotlib.pyplot as plt
import numpy as np
from sklearn.datasets import make_blobs, make_circles, make_moons

from rhodelta import AutoPeaks

parts = [
    make_circles(3000, factor=0.45, noise=0.045, random_state=0)[0],
    make_moons(2500, noise=0.06, random_state=0)[0] + [2.4, -0.25],
    make_blobs(
        1800,
        centers=[[5.5, 0.6], [6.6, 0.5], [6, -0.6]],
        cluster_std=[0.1, 0.2, 0.15],
        random_state=0,
    )[0],
    np.random.default_rng(0).uniform([-1.5, -1.4], [7.5, 1.4], (400, 2)),
]
X = np.vstack(parts)
labels = AutoPeaks().fit_predict(X)

figure, axes = plt.subplots(figsize=(9, 2.9), layout="constrained")
axes.scatter(*X[labels < 0].T, s=4, color="0.7", linewidths=0)
axes.scatter(*X[labels >= 0].T, s=4, c=labels[labels >= 0], cmap="tab10", vmax=10, linewidths=0)
axes.set(aspect="equal", xticks=[], yticks=[])
figure.savefig(sys.argv[1] if len(sys.argv) > 1 else "shapes.png", dpi=100)
