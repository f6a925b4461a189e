"""Lay points out in a plane, whatever their metric."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.decomposition import PCA

from .._summary import distances_between, evenly

Plane = tuple[NDArray[np.float64], list[str]]

# The axes are found from this many points, and applied to the others this many at a time.
_BLOCK = 4000
_LANDMARKS = 300


def project(X: NDArray[Any], n: int, columns: list[str], params: dict[str, Any]) -> Plane:
    """Return two coordinates for each of `n` points, and the names of the axes."""
    condensed = params.get("metric") == "precomputed" and X.ndim == 1
    if len(X) != (n * (n - 1) // 2 if condensed else n):
        raise ValueError(f"there are {n} labels but X has shape {X.shape}")
    if params.get("metric") == "precomputed":
        return _classical_scaling(X, n)
    X = X.reshape(n, 1) if X.ndim == 1 else X
    if X.ndim == 2 and X.shape[1] <= 2:
        names = columns or ["feature 1", "feature 2"]
        if X.shape[1] == 1:
            return np.column_stack([np.arange(n), X]), ["row", names[0]]
        return X.astype(np.float64), names
    if n < 3:
        return np.column_stack([np.arange(n), np.zeros(n)]), ["row", ""]

    sample = _as_vectors(X[evenly(n, _BLOCK)], X[0], params)
    with np.errstate(invalid="ignore"):  # Identical points have no variance to share out.
        pca = PCA(2, random_state=0).fit(sample)
    blocks = np.array_split(X, -(-n // _BLOCK))
    plane = np.vstack([pca.transform(_as_vectors(block, X[0], params)) for block in blocks])
    shares = np.nan_to_num(pca.explained_variance_ratio_)
    return plane, [f"principal component {i + 1} ({share:.0%})" for i, share in enumerate(shares)]


def _as_vectors(X: NDArray[Any], first: NDArray[Any], params: dict[str, Any]) -> NDArray[Any]:
    """Return vectors whose Euclidean distances resemble those that were clustered."""
    X = X.astype(np.float64)
    if X.ndim == 3:
        return _superposed(X, first, params.get("atom_weights")).reshape(len(X), -1)
    if params.get("metric") == "cosine":
        lengths = np.linalg.norm(X, axis=1, keepdims=True)
        return np.asarray(X / np.where(lengths > 0, lengths, 1))
    if params.get("period") is None:
        return X
    radius = np.broadcast_to(params["period"], X.shape[1]) / (2 * np.pi)
    periodic = radius > 0
    radius, angles = radius[periodic], X[:, periodic] / radius[periodic]
    return np.hstack([X[:, ~periodic], radius * np.cos(angles), radius * np.sin(angles)])


def _superposed(frames: NDArray[Any], reference: NDArray[Any], weights: Any) -> NDArray[Any]:
    """Turn every frame onto the reference (Kabsch), and scale atoms by their weights' roots."""
    weights = np.ones(len(reference)) if weights is None else np.asarray(weights, dtype=np.float64)
    weights = weights / weights.sum()
    root = np.sqrt(weights)[:, None]
    frames = (frames - (weights @ frames)[:, None]) * root
    left, _, right = np.linalg.svd(
        frames.swapaxes(1, 2) @ ((reference - weights @ reference) * root)
    )
    left[:, :, -1] *= np.sign(np.linalg.det(left @ right))[:, None]
    return np.asarray(frames @ (left @ right))


def _classical_scaling(matrix: NDArray[Any], n: int) -> Plane:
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
    plane = np.vstack([-0.5 * (block**2 - means) @ weights for block in distances])
    return plane, ["principal coordinate 1", "principal coordinate 2"]
