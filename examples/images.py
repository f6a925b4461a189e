"""Cluster the handwritten digits that come with scikit-learn, and compare with their labels.

python examples/images.py
"""

import matplotlib.pyplot as plt
import numpy as np
from sklearn.datasets import load_digits

import rhodelta

digits = load_digits()
model = rhodelta.AutoPeaks(n_clusters=10).fit(digits.data)
for name, score in rhodelta.scores.compare(digits.target, model.labels_).items():
    print(f"{name}: {score:.2f}")

figure, (top, bottom) = plt.subplots(2, figsize=(7, 7), height_ratios=[1, 6], layout="constrained")
top.imshow(np.hstack(digits.images[model.center_indices_]), cmap="gray_r")
top.set(title="The peak of each cluster", xticks=[], yticks=[])
rhodelta.plot.confusion_matrix(digits.target, model, ax=bottom)
figure.savefig("images.png")
