"""Compare a clustering with known labels."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.special import entr, gammaln
from sklearn import metrics

from ._contingency import Contingency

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
    table = Contingency(truth, labels)
    return Confusion(table.counts.toarray(), table.classes, table.clusters, table.correct)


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
    return Contingency(truth, labels).accuracy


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
        information), ``v_measure`` and ``fowlkes_mallows``. The last four are defined as in
        scikit-learn, and count noise as one more cluster.
    """
    table = Contingency(truth, labels)
    known, found = table.codes
    return {
        "accuracy": table.accuracy,
        "ari": float(metrics.adjusted_rand_score(known, found)),
        "ami": _adjusted_mutual_information(table.counts),
        "v_measure": float(metrics.v_measure_score(known, found)),
        "fowlkes_mallows": float(metrics.fowlkes_mallows_score(known, found)),
    }


def _adjusted_mutual_information(counts: Any) -> float:
    """scikit-learn's own function visits every pair of a class and a cluster."""
    rows, columns = counts.sum(axis=1), counts.sum(axis=0)
    if counts.nnz == len(rows) == len(columns):
        return 1.0
    if 1 in counts.shape:
        return 0.0
    n = int(rows.sum())
    entropies = [entr(sizes / n).sum() for sizes in (rows, columns, counts.data)]
    mutual, expected = entropies[0] + entropies[1] - entropies[2], _chance(rows, columns, n)
    return float((mutual - expected) / ((entropies[0] + entropies[1]) / 2 - expected))


def _chance(rows: NDArray[np.intp], columns: NDArray[np.intp], n: int) -> float:
    """Return the mutual information that random labellings with these sizes have on average.

    A pair's term depends only on its two sizes, and n points allow fewer than √(2n) different ones.
    """
    sizes, repeats = np.unique(columns, return_counts=True)
    log_factorial, total = gammaln(np.arange(n + 1) + 1), 0.0
    for a, times in zip(*np.unique(rows, return_counts=True), strict=True):
        # The overlap is hypergeometric; beyond this reach of its mean, chances are below 1e-20.
        mean = a * sizes / n
        reach = 10 * np.sqrt(mean) + 35
        low = np.maximum(np.maximum(1, a + sizes - n), mean - reach).astype(np.intp)
        lengths = np.minimum(np.minimum(a, sizes), mean + reach).astype(np.intp) - low + 1
        b, weight = np.repeat(sizes, lengths), np.repeat(repeats, lengths)
        both = np.arange(len(b)) + np.repeat(low - (lengths.cumsum() - lengths), lengths)
        margins = log_factorial[[a, n - a]].sum() + log_factorial[b] + log_factorial[n - b]
        cells = log_factorial[[both, a - both, b - both, n - a - b + both]].sum(axis=0)
        chances = np.exp(margins - log_factorial[n] - cells)
        total += times * np.sum(weight * chances * both / n * np.log(both / a * n / b))
    return total
