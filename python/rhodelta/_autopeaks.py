"""Clustering without parameters."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy.sparse import issparse
from sklearn.utils.validation import check_is_fitted

from . import _core
from ._basins import basin_tree
from ._estimator import Clusterer
from ._peaks import check_n_clusters
from ._source import Source
from ._sparse import SparseSource
from ._types import Reals


class AutoPeaks(Clusterer):
    """Finds the number of clusters and the background noise from the data.

    Points climb to density peaks and form basins, and a tree joins the basins over the graph of
    nearest neighbours. Time is about n log n in few dimensions, and memory is linear.

    Parameters
    ----------
    n_clusters : int, optional
        Return exactly this many clusters, and no noise.
    metric : {"euclidean", "manhattan", "cosine", "rmsd", "precomputed"}
        ``"rmsd"`` takes frames (n, atoms, 3) and superposes each pair. ``"precomputed"`` takes a
        square or condensed matrix, which is not copied; AutoPeaks alone also takes a sparse
        graph of each point's distances to about 15 neighbours.
    period : float or array of shape (n_features,), optional
        The period of each column, such as 360 for dihedral angles, or 0 for none.
    atom_weights : array of shape (n_atoms,), optional
        Weights for ``"rmsd"``, such as masses.
    n_jobs : int, optional
        Threads. None uses the available cores, capped by ``OMP_NUM_THREADS``. The result does
        not depend on it.
    verbose : bool
        Show a progress bar.

    Attributes
    ----------
    labels_ : ndarray of shape (n,)
        Densest cluster first; -1 for noise.
    center_indices_ : ndarray of shape (n_clusters_,)
        Each cluster's peak.
    n_clusters_ : int
    density_, delta_, parent_ : ndarray of shape (n,)
        One over the smoothed mean neighbour distance, and the decision graph as for `DPC`.
    basins_ : ndarray of shape (n,)
    tree_ : ndarray of shape (n_basins - 1, 4)
        The merges of basins, as a SciPy linkage matrix. A height is the log of the number of
        basins over the number of groups left.

    Notes
    -----
    `recut` takes ``n_clusters``.
    """

    _recut_parameters = ("n_clusters",)

    def __init__(
        self,
        n_clusters: int | None = None,
        *,
        metric: str = "euclidean",
        period: ArrayLike | None = None,
        atom_weights: ArrayLike | None = None,
        n_jobs: int | None = None,
        verbose: bool = False,
    ) -> None:
        self.n_clusters = n_clusters
        self.metric = metric
        self.period = period
        self.atom_weights = atom_weights
        self.n_jobs = n_jobs
        self.verbose = verbose

    @property
    def tree_(self) -> Reals:
        check_is_fitted(self)
        pairs = self._tree.valleys.merges.reshape(-1, 2)
        counts = [1] * (len(pairs) + 1)
        for a, b in pairs.tolist():
            counts.append(counts[a] + counts[b])
        heights = np.log((len(pairs) + 1) / np.arange(len(pairs), 0, -1))
        return np.column_stack([pairs, heights, counts[len(pairs) + 1 :]])

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = self.metric == "precomputed"
        return tags

    def _read(self, X: ArrayLike) -> Source:
        if self.metric == "precomputed" and issparse(X):
            if self.period is not None or self.atom_weights is not None:
                raise ValueError("period and atom_weights cannot be used with a sparse graph")
            return SparseSource(X)
        return super()._read(X)

    def _check_cut(self) -> None:
        check_n_clusters(self.n_clusters, self._source.n)

    def _search(self, runner: _core.Runner) -> None:
        self._tree = basin_tree(runner, self._source)
        self.basins_ = self._tree.valleys.leaves
        self.density_, self.delta_, self.parent_ = self._tree.decision

    def _cut(self, runner: _core.Runner) -> None:
        if self.n_clusters is None:
            self._set_clusters(*self._tree.natural_cut())
        else:
            self._set_clusters(*self._tree.cut(runner, self.n_clusters))
