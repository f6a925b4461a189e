"""Distances and neighbours."""

import numpy as np
from scipy.sparse import issparse


def pairwise(X, metric="euclidean", period=None, atom_weights=None):
    X = np.asarray(X.toarray() if issparse(X) else X, dtype=float)
    if metric in ("jaccard", "hamming"):
        a, b = X[:, None] != 0, X[None, :] != 0
        total = np.maximum((a | b).sum(axis=2), 1) if metric == "jaccard" else X.shape[1]
        return (a != b).sum(axis=2) / total
    if metric == "haversine":
        halves, cosines = np.sin((X[:, None] - X[None, :]) / 2) ** 2, np.cos(X[:, 0])
        squares = halves[..., 0] + np.outer(cosines, cosines) * halves[..., 1]
        return 2 * np.arcsin(np.sqrt(squares.clip(0, 1)))
    if metric == "correlation":
        return pairwise(X - X.mean(axis=1, keepdims=True), "cosine")
    if metric == "rmsd":
        return np.array([[rmsd(a, b, atom_weights) for b in X] for a in X])
    if metric == "cosine":
        units = X / np.linalg.norm(X, axis=1, keepdims=True)
        return np.maximum(1 - units @ units.T, 0)
    gaps = np.abs(X[:, None] - X[None, :])
    if period is not None:
        for column in np.flatnonzero(period):
            rest = gaps[..., column] % period[column]
            gaps[..., column] = np.minimum(rest, period[column] - rest)
    return gaps.sum(axis=2) if metric == "manhattan" else np.sqrt((gaps**2).sum(axis=2))


def rmsd(a, b, weights=None):
    """Kabsch's rotation, applied and measured."""
    shares = np.ones(len(a)) / len(a) if weights is None else weights / np.sum(weights)
    a, b = a - shares @ a, b - shares @ b
    left, _, right = np.linalg.svd((a * shares[:, None]).T @ b)
    left[:, -1] *= np.sign(np.linalg.det(left @ right))
    return np.sqrt(shares @ ((a @ left @ right - b) ** 2).sum(axis=1))


def neighbors(D, k):
    """Each point, then the others by distance and index."""
    return np.argsort(D - np.eye(len(D)), axis=1, kind="stable")[:, :k]


def first_twins(D):
    """For each point, the first earlier distinct one at distance zero, or itself."""
    twins = np.arange(len(D))
    for i in range(len(D)):
        twins[i] = np.flatnonzero((D[i] == 0) & (twins == np.arange(len(D))))[0]
    return twins


def distinct(D):
    """The first row of each distinct point, each row's point, and each point's number of rows."""
    return np.unique(first_twins(D), return_inverse=True, return_counts=True)
