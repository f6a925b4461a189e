"""Compare a clustering with known labels."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.optimize import linear_sum_assignment
from sklearn import metrics

__all__ = ["Confusion", "accuracy", "compare", "confusion"]


class Confusion(NamedTuple):
    """A confusion matrix whose columns are matched to its rows.

    Attributes
    ----------
    counts : ndarray of shape (n_classes, n_clusters)
        Points of each class in each cluster.
    classes : ndarray of shape (n_classes,)
        The class of each row, sorted, with noise last.
    clusters : ndarray of shape (n_clusters,)
        The cluster of each column: the matched ones in the order of their classes, then the
        others, then noise.
    correct : int
        Points that lie in the cluster matched to their class.
    """

    counts: NDArray[np.intp]
    classes: NDArray[Any]
    clusters: NDArray[Any]
    correct: int


def confusion(truth: ArrayLike, labels: ArrayLike) -> Confusion:
    """Count classes against clusters, matched one to one so that most points agree.

    Noise (-1) is matched only to noise.

    Parameters
    ----------
    truth : array-like of shape (n,)
        Known classes, as numbers or text.
    labels : array-like of shape (n,)
        Clusters found.

    Returns
    -------
    Confusion
    """
    (classes, rows), (clusters, columns) = _encode_both(truth, labels)
    counts = np.bincount(rows * len(clusters) + columns, minlength=len(classes) * len(clusters))
    counts = counts.reshape(len(classes), len(clusters))
    true_noise, found_noise = _is_noise(classes), _is_noise(clusters)
    gains = np.where(true_noise[:, None] == found_noise, counts, 0)
    matched_rows, matched_columns = linear_sum_assignment(gains, maximize=True)
    agreeing = gains[matched_rows, matched_columns]

    place = len(classes) + counts.argmax(axis=0)
    place[matched_columns[agreeing > 0]] = matched_rows[agreeing > 0]
    by_row, by_column = np.argsort(true_noise, kind="stable"), np.lexsort((place, found_noise))
    return Confusion(
        counts[np.ix_(by_row, by_column)], classes[by_row], clusters[by_column], int(agreeing.sum())
    )


def accuracy(truth: ArrayLike, labels: ArrayLike) -> float:
    """Return the share of points that are right under the best one-to-one matching.

    A point labelled as noise (-1) is right only if its known class is -1 too.

    Parameters
    ----------
    truth : array-like of shape (n,)
        Known classes, as numbers or text.
    labels : array-like of shape (n,)
        Clusters found.

    Returns
    -------
    float
    """
    table = confusion(truth, labels)
    return table.correct / int(table.counts.sum())


def compare(truth: ArrayLike, labels: ArrayLike) -> dict[str, float]:
    """Score a clustering against known labels in five ways; 1 is a perfect match in each.

    Parameters
    ----------
    truth : array-like of shape (n,)
        Known classes, as numbers or text.
    labels : array-like of shape (n,)
        Clusters found.

    Returns
    -------
    dict
        ``accuracy`` (see `accuracy`), ``ari`` (adjusted Rand index), ``ami`` (adjusted mutual
        information), ``v_measure`` and ``fowlkes_mallows``. The last four are scikit-learn's,
        and count noise as one more cluster.
    """
    (_, known), (_, found) = _encode_both(truth, labels)
    return {
        "accuracy": accuracy(truth, labels),
        "ari": float(metrics.adjusted_rand_score(known, found)),
        "ami": float(metrics.adjusted_mutual_info_score(known, found)),
        "v_measure": float(metrics.v_measure_score(known, found)),
        "fowlkes_mallows": float(metrics.fowlkes_mallows_score(known, found)),
    }


_Encoded = tuple[NDArray[Any], NDArray[np.intp]]


def _encode_both(truth: ArrayLike, labels: ArrayLike) -> tuple[_Encoded, _Encoded]:
    known, found = np.asarray(truth), np.asarray(labels)
    if known.ndim != 1 or known.shape != found.shape or not known.size:
        raise ValueError(
            "truth and labels must each hold one label per point, "
            f"but their shapes are {known.shape} and {found.shape}"
        )
    return _encode(known, "truth"), _encode(found, "labels")


def _encode(values: NDArray[Any], name: str) -> _Encoded:
    import pandas as pd

    codes, distinct = pd.factorize(values, sort=True)
    if codes.min() < 0:
        raise ValueError(f"{name} has no label at position {codes.argmin()}")
    return np.asarray(distinct), codes


def _is_noise(distinct: NDArray[Any]) -> NDArray[np.bool_]:
    return np.isin(distinct.astype(str), ["-1", "-1.0"])
