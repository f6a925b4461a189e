"""Default quality beside the peers: ``python benches/quality.py DATA [--ours]``.

DATA holds ``suite/`` and ``papers/``, with one ``.npz`` of ``X`` and ``labels`` for each set.
"""

from collections.abc import Callable, Iterable

import numpy as np
from sklearn.base import ClusterMixin
from sklearn.metrics import adjusted_rand_score, pairwise_distances_argmin

from rhodelta import DPC, DPCTF, INSDPC, YACARE, AutoPeaks

# From the number of clusters, which may be ignored, and the number of points.
Method = Callable[[int, int], ClusterMixin]
Sets = Iterable[tuple[np.ndarray, np.ndarray]]

UNAIDED: dict[str, Method] = {
    "AutoPeaks()": lambda k, n: AutoPeaks(),
    "DPC()": lambda k, n: DPC(),
    "INSDPC()": lambda k, n: INSDPC(),
    "DPCTF()": lambda k, n: DPCTF(),
    "YACARE()": lambda k, n: YACARE(),
}
GIVEN_K: dict[str, Method] = {
    "AutoPeaks(K)": lambda k, n: AutoPeaks(k),
    "DPC(K)": lambda k, n: DPC(k),
    "INSDPC(K)": lambda k, n: INSDPC(k),
    "DPCTF(K)": lambda k, n: DPCTF(k),
}


def score(X: np.ndarray, truth: np.ndarray, labels: np.ndarray) -> float:
    """ARI outside the reference noise, once predicted noise has its nearest clustered label."""
    labels, known = labels.copy(), truth >= 0
    lost, kept = (labels < 0) & known, labels >= 0
    if lost.any() and kept.any():
        labels[lost] = labels[kept][pairwise_distances_argmin(X[lost], X[kept])]
    return float(adjusted_rand_score(truth[known], labels[known]))


def scores(method: Method, sets: Sets) -> list[float]:
    """Each set's best score over its accepted labellings."""
    found = []
    for X, truths in sets:
        models = [method(len(set(truth) - {-1}), len(X)) for truth in truths]
        found.append(
            max(score(X, t, m.fit_predict(X)) for t, m in zip(truths, models, strict=True))
        )
    return found
