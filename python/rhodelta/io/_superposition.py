"""Turn and shift frames onto a reference structure."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

Frames = NDArray[np.floating[Any]]

_MOST_ROUNDS = 30


def shares(weights: ArrayLike | None, n_atoms: int) -> NDArray[np.float64]:
    """Return the atoms' weights, equal by default, so that they sum to 1."""
    given = np.ones(n_atoms) if weights is None else np.asarray(weights, dtype=np.float64)
    return np.asarray(given / given.sum())


def superposed(
    frames: Frames, reference: Frames, weights: ArrayLike | None, carried: Frames | None = None
) -> Frames:
    """Fit each frame on the reference (Kabsch), and return it, or the atoms carried along."""
    share = shares(weights, len(reference))
    centers, target = (share @ frames)[:, None], share @ reference
    # The weighted reference is centred, so the frames need not be.
    left, _, right = np.linalg.svd(frames.swapaxes(1, 2) @ ((reference - target) * share[:, None]))
    left[:, :, -1] *= np.sign(np.linalg.det(left @ right))[:, None]
    return np.asarray(
        ((frames if carried is None else carried) - centers) @ (left @ right) + target
    )


def mean_structure(frames: Frames, weights: ArrayLike | None) -> Frames:
    """Return the structure that is the mean of the frames once they are superposed on it."""
    mean: Frames = frames[0].astype(np.float64)
    for _ in range(_MOST_ROUNDS):
        previous, mean = mean, superposed(frames, mean, weights).mean(axis=0)
        if np.abs(mean - previous).max() <= 1e-4 * np.ptp(mean, axis=0).max():
            break
    return mean


def as_features(frames: Frames, weights: ArrayLike | None) -> Frames:
    """Flatten frames so that the Euclidean distance between two is their RMSD as they lie."""
    root = np.sqrt(shares(weights, frames.shape[1]))[:, None]
    scaled = frames * root.astype(np.result_type(frames, np.float32))
    return np.asarray(scaled.reshape(len(frames), -1))
