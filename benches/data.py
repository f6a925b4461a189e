"""The benchmarks' inputs."""

from pathlib import Path

import numpy as np


def blobs(n: int, dim: int, seed: int = 0) -> tuple[np.ndarray, np.ndarray]:
    """Twenty unit Gaussians and 10% uniform noise (label -1), shuffled."""
    rng = np.random.default_rng(seed)
    extent = 50 if dim == 2 else 10
    centers = rng.uniform(-extent, extent, (20, dim))
    labels = rng.permutation(np.where(np.arange(n) < n // 10, -1, np.arange(n) % 20))
    X = centers[labels] + rng.normal(size=(n, dim))
    X[labels < 0] = rng.uniform(-extent, extent, (n // 10, dim))
    return X, labels


def unlike_blobs(kind: str, n: int, dim: int, seed: int = 0) -> np.ndarray:
    rng = np.random.default_rng(seed)
    if kind == "uniform":
        return rng.random((n, dim))
    if kind == "sheet":
        return np.sin(rng.random((n, 2)) @ rng.normal(size=(2, dim)) * 2 + rng.random(dim) * 6)
    if kind == "heavy tails":
        return rng.standard_t(1.5, (n, dim))
    X = rng.normal(size=(n, dim))
    if kind == "half duplicates":
        # A quarter of the rows are one point, and another quarter repeat other rows.
        X[: n // 4], X[n // 4 : n // 2] = X[-1], X[rng.integers(n // 2, n, n // 2 - n // 4)]
        return rng.permutation(X)
    return X[np.argsort(X[:, 0])] if kind == "sorted" else (X * 20).round()


KINDS = ("uniform", "sheet", "heavy tails", "half duplicates", "sorted", "integers")


def trajectory(n_frames: int, n_atoms: int, seed: int = 0) -> np.ndarray:
    """A chain of atoms that hops among six shapes and wobbles along a few modes."""
    rng = np.random.default_rng(seed)
    shapes = np.cumsum(rng.normal(size=(n_atoms, 3)), axis=0) + rng.normal(size=(6, n_atoms, 3))
    modes = rng.normal(size=(8, n_atoms * 3)) * 0.1
    wobble = (rng.normal(size=(n_frames, 8)) @ modes).reshape(n_frames, n_atoms, 3)
    frames = shapes[np.arange(n_frames) * 18 // n_frames % 6] + wobble
    return (0.2 * (frames + 0.1 * rng.normal(size=frames.shape))).astype(np.float32)


def load(path: Path) -> tuple[np.ndarray, np.ndarray]:
    """A published set's points, and its accepted labellings in rows."""
    with np.load(path) as stored:
        return stored["X"], np.atleast_2d(stored["labels"])
