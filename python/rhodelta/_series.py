"""Check the labels of frames, and what comes with them."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray


def checked_labels(
    labels: ArrayLike, n_clusters: int | None = None
) -> tuple[NDArray[np.intp], int]:
    """Return the labels, and the number of clusters."""
    values = np.asarray(labels)
    if values.ndim != 1 or not values.size or values.dtype.kind not in "iu" or values.min() < -1:
        raise ValueError("labels must hold one integer a point, a cluster or -1, as labels_ does")
    found = int(values.max()) + 1
    if n_clusters is not None and n_clusters < found:
        raise ValueError(f"n_clusters={n_clusters}, but there is a label {found - 1}")
    return values.astype(np.intp), found if n_clusters is None else n_clusters


def per_point(name: str, values: ArrayLike, n: int, dtype: Any = np.float64) -> NDArray[Any]:
    """Return one value for each of `n` points."""
    array = np.asarray(values, dtype=dtype)
    if array.shape != (n,):
        raise ValueError(f"there are {n} labels but {name} has shape {array.shape}")
    return array


def replica_numbers(replica: ArrayLike | None, n: int) -> NDArray[np.intp]:
    """Number the replicas from 0, in the order in which they come."""
    if replica is None:
        return np.zeros(n, np.intp)
    names = per_point("replica", replica, n, dtype=None)
    starts = np.r_[True, names[1:] != names[:-1]]
    if len(np.unique(names[starts])) < starts.sum():
        raise ValueError("the frames of each replica must follow each other")
    return np.asarray(np.cumsum(starts) - 1)


def durations(
    time: ArrayLike | None, replicas: NDArray[np.intp]
) -> tuple[NDArray[np.float64], NDArray[np.bool_]]:
    """Return how long each frame lasts, and whether an unbroken stretch of a run starts at it.

    A stretch ends with its replica, where time goes back or is missing, and at a gap of more
    than ten usual steps.
    """
    n, starts = len(replicas), np.r_[True, np.diff(replicas) != 0]
    if time is None:
        return np.ones(n), starts
    steps = np.append(np.diff(per_point("time", time, n)), np.nan)
    steps[np.roll(starts, -1)] = np.nan
    if not (steps > 0).any():
        raise ValueError("time never advances; leave it out, to count in frames")
    usual = np.median(steps[steps > 0])
    for own in np.split(steps, np.flatnonzero(starts)[1:]):
        step = np.median(own[own > 0]) if (own > 0).any() else usual
        own[(own < 0) | (own > 10 * step)] = np.nan
        # A frame after which the run breaks off is marked by its sign, and lasts the usual step.
        own[np.isnan(own)] = -step
    return np.abs(steps), np.roll(steps < 0, 1)
