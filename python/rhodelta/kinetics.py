"""Visits, lifetimes and transitions of the states that a run passes through.

A frame that crosses a border and comes straight back has not visited the other state. So find
the states' cores with `core_labels`, and give those labels to `count_visits`.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from scipy.sparse import csr_array

import rhodelta

from ._arrays import count_points
from ._series import checked_labels, durations, replica_numbers
from ._summary import as_rows, at_most, nearest_among, subset

__all__ = ["Kinetics", "core_labels", "count_visits"]

# Each state is sampled alike, so that a border is as wide for a rare state as for a common one,
# and no narrower in a longer run.
_SAMPLE, _SAMPLE_PER_STATE = 4000, (20, 200)
_NEIGHBOR_SHARE, _FEWEST_NEIGHBORS = 0.05, 3
_SHARE_OF_MEDIAN, _MANY_RADII = 0.75, 10


@dataclass(frozen=True, eq=False)
class Kinetics:
    """What `count_visits` returns.

    Attributes
    ----------
    visits : ndarray of shape (n_clusters,)
        How often each state was entered, or was the first of a run.
    lifetimes : ndarray of shape (n_clusters,)
        The mean length of a visit, in the unit of time or else in frames; NaN without a visit.
        The ends of a run cut visits short, so with few visits it is too low.
    transitions : scipy.sparse.csr_array of shape (n_clusters, n_clusters)
        How often the run went from the row's state to the column's. The diagonal is 0.
    rates : scipy.sparse.csr_array of shape (n_clusters, n_clusters)
        Those counts over the time spent in the row's state.
    overlap : float
        The share that the first and the second half of the runs have in common: the sum over
        states of the smaller of their two populations. It nears 1 in a long run.
    """

    visits: NDArray[np.intp]
    lifetimes: NDArray[np.float64]
    transitions: csr_array[np.intp]
    rates: csr_array[np.float64]
    overlap: float

    @property
    def never_returns(self) -> bool:
        """Whether states were left, and none was entered twice."""
        return bool(self.transitions.nnz and self.visits.max() == 1)

    @property
    def drifts(self) -> bool:
        """Whether the run never returns, or its two halves lie mostly in different states."""
        return self.never_returns or self.overlap < 0.5


def core_labels(
    labels: ArrayLike, X: ArrayLike, metric: str = "euclidean", **params: Any
) -> NDArray[np.intp]:
    """Keep the labels of the frames in the cores of their states, and give the others -1.

    Up to 200 frames are sampled from each state. A sampled frame's radius is the distance to its
    10th nearest in the sample, and its depth is how much farther the nearest of another state
    lies. It is in the core if it is at least three quarters as deep as the median of its state, or
    ten radii deep. Any other frame goes by the nearest sampled one. States that lie far apart are
    nearly all core.

    Parameters
    ----------
    labels : array-like of shape (n,)
        The state of each frame, -1 for noise, from any method.
    X : array-like
        The features, frames or distances of all the frames.
    metric, period, atom_weights, n_jobs
        As for the estimators: ``**data.params``.

    Returns
    -------
    ndarray of shape (n,)
    """
    labels, _ = checked_labels(labels)
    X, params = as_rows(X), {"metric": metric, **params}
    if count_points(X.shape, metric) != len(labels):
        raise ValueError(f"there are {len(labels)} labels but X has shape {X.shape}")
    count = np.count_nonzero(np.bincount(labels + 1)[1:])
    if count < 2:
        return labels
    each = int(np.clip(_SAMPLE // count, *_SAMPLE_PER_STATE))
    sample = np.flatnonzero(at_most(labels, each) >= 0)
    states = labels[sample]
    cores = np.where(_are_deep(subset(X, sample, metric), states, each, params), states, -1)
    return np.where(cores[nearest_among(X, sample, **params)] == labels, labels, -1)


def _are_deep(
    points: NDArray[Any], states: NDArray[np.intp], each: int, params: dict[str, Any]
) -> NDArray[np.bool_]:
    # A state has at most `each` frames here, so one more neighbour is sure to be foreign.
    distances, neighbors = rhodelta.nearest_neighbors(points, min(each + 1, len(states)), **params)
    first_foreign = (states[neighbors] != states[:, None]).argmax(axis=1)
    rows, rank = np.arange(len(states)), max(_FEWEST_NEIGHBORS, int(_NEIGHBOR_SHARE * each))
    radii = distances[rows, np.minimum(rank, np.bincount(states)[states] - 1)]
    # In many dimensions all distances are much alike, and only their differences tell.
    depths = distances[rows, first_foreign] - radii
    usual = pd.Series(depths).groupby(states).transform("median").to_numpy()
    enough = np.minimum(usual, _SHARE_OF_MEDIAN * usual)
    return np.asarray(depths >= np.minimum(enough, _MANY_RADII * radii))


def count_visits(
    labels: ArrayLike,
    time: ArrayLike | None = None,
    *,
    replica: ArrayLike | None = None,
    n_clusters: int | None = None,
) -> Kinetics:
    """Count the visits to each state, and the transitions between states.

    A visit starts when the run reaches a state's label, and lasts until it reaches another's:
    frames labelled -1 belong to the visit before them. Nothing is counted across a break, which
    is the end of a replica, a step back in time, or a gap of more than ten usual steps.

    Parameters
    ----------
    labels : array-like of shape (n,)
        In time order, and best from `core_labels`.
    time : array-like of shape (n,), optional
        By default, each frame lasts 1.
    replica : array-like of shape (n,), optional
        The run that each frame belongs to.
    n_clusters : int, optional
        The number of states, if the last ones may have no frame.

    Returns
    -------
    Kinetics
    """
    labels, count = checked_labels(labels, n_clusters)
    replicas = replica_numbers(replica, len(labels))
    lasts, starts = durations(time, replicas)
    # Each frame takes the last label given since its stretch began.
    states = labels[
        np.maximum.accumulate(np.where((labels >= 0) | starts, np.arange(len(labels)), 0))
    ]
    before = np.where(starts, -1, np.roll(states, 1))
    known = states >= 0
    entered = known & (states != before)
    visits = np.bincount(states[entered], minlength=count)
    spent = np.bincount(states[known], lasts[known], minlength=count)

    moved = entered & (before >= 0)
    ones = np.ones(moved.sum(), np.intp)
    transitions = csr_array((ones, (before[moved], states[moved])), shape=(count, count))
    rates = transitions.astype(np.float64)
    with np.errstate(divide="ignore"):  # A frame that a restart repeats lasts no time.
        rates.data /= np.repeat(spent, np.diff(rates.indptr))
    lifetimes = np.divide(spent, visits, out=np.full(count, np.nan), where=visits > 0)
    return Kinetics(visits, lifetimes, transitions, rates, _overlap(states, replicas, count))


def _overlap(states: NDArray[np.intp], replicas: NDArray[np.intp], count: int) -> float:
    sizes = np.bincount(replicas)
    late = np.arange(len(states)) >= (sizes.cumsum() - sizes // 2)[replicas]
    halves = [np.bincount(states[half & (states >= 0)], minlength=count) for half in (~late, late)]
    if not all(half.any() for half in halves):
        return 1.0
    return float(np.min([half / half.sum() for half in halves], axis=0).sum())
