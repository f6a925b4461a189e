"""Lay points out in a plane, whatever their metric."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.decomposition import PCA

from .._arrays import count_points
from .._summary import distances_between, evenly
from ..io._superposition import as_features, mean_structure, superposed
from ._units import Axis, common_axis

Plane = tuple[NDArray[np.float64], list[Axis]]

# The axes are found from this many points, and applied to the others this many at a time.
_BLOCK = 4000
_LANDMARKS = 300


def project(X: NDArray[Any], n: int, features: list[Axis], params: dict[str, Any]) -> Plane:
    """Return two coordinates for each of `n` points, and their axes."""
    metric = params.get("metric", "euclidean")
    if count_points(X.shape, metric) != n:
        raise ValueError(f"there are {n} labels but X has shape {X.shape}")
    common = common_axis(features) if metric != "cosine" else Axis("")
    if metric == "precomputed":
        names = [common._replace(name=f"principal coordinate {i}") for i in (1, 2)]
        return classical_scaling(X, n), names
    X = X.reshape(n, 1) if X.ndim == 1 else X
    if X.ndim == 2 and X.shape[1] <= 2:
        values = X.astype(np.float64) * [feature.scale for feature in features]
        if X.shape[1] == 1:
            return np.column_stack([np.arange(n), values]), [Axis("row"), *features]
        return values, features
    if n < 3:
        return np.column_stack([np.arange(n), np.zeros(n)]), [Axis("row"), Axis("")]

    sample = X[evenly(n, _BLOCK)]
    mean = mean_structure(sample, params.get("atom_weights")) if X.ndim == 3 else sample[0]
    with np.errstate(invalid="ignore"):  # Identical points have no variance to share out.
        pca = PCA(2, random_state=0).fit(_as_vectors(sample, mean, params))
    blocks = np.array_split(X, -(-n // _BLOCK))
    plane = np.vstack([pca.transform(_as_vectors(block, mean, params)) for block in blocks])
    shares = enumerate(np.nan_to_num(pca.explained_variance_ratio_), 1)
    texts = [f"principal component {i}, {share:.0%} of the variance" for i, share in shares]
    return plane * common.scale, [common._replace(name=text) for text in texts]


def _as_vectors(X: NDArray[Any], mean: NDArray[Any], params: dict[str, Any]) -> NDArray[Any]:
    """Return vectors whose Euclidean distances resemble those that were clustered."""
    X = X.astype(np.float64)
    if X.ndim == 3:
        weights = params.get("atom_weights")
        return as_features(superposed(X, mean, weights), weights)
    if params.get("metric") == "cosine":
        lengths = np.linalg.norm(X, axis=1, keepdims=True)
        return np.asarray(X / np.where(lengths > 0, lengths, 1))
    if params.get("period") is None:
        return X
    radius = np.broadcast_to(params["period"], X.shape[1]) / (2 * np.pi)
    periodic = radius > 0
    radius, angles = radius[periodic], X[:, periodic] / radius[periodic]
    return np.hstack([X[:, ~periodic], radius * np.cos(angles), radius * np.sin(angles)])


def classical_scaling(matrix: NDArray[Any], n: int) -> NDArray[np.float64]:
    """Scale a few landmarks exactly, and place every point by its distances to them."""
    landmarks = evenly(n, _LANDMARKS)
    squares = distances_between(matrix, landmarks, landmarks).astype(np.float64) ** 2
    means = squares.mean(axis=0)
    values, vectors = np.linalg.eigh(-0.5 * (squares - means - means[:, None] + means.mean()))
    weights = np.zeros((len(landmarks), 2))
    for axis in range(min(2, n)):
        if values[-1 - axis] > 1e-9 * values[-1]:
            weights[:, axis] = vectors[:, -1 - axis] / np.sqrt(values[-1 - axis])
    blocks = np.array_split(np.arange(n), -(-n // _BLOCK))
    distances = (distances_between(matrix, landmarks, b).T.astype(np.float64) for b in blocks)
    return np.vstack([-0.5 * (block**2 - means) @ weights for block in distances])
