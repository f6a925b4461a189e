"""Clustering without parameters."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy.sparse import issparse
from sklearn.utils.validation import check_is_fitted

from . import _checks, _core
from ._basins import migrated
from ._cluster_tree import cut, tree_and_decision
from ._estimator import Clusterer
from ._peaks import check_n_clusters
from ._running import running
from ._source import Source
from ._sparse import SparseSource
from ._types import Integers, Reals


class AutoPeaks(Clusterer):
    """Finds the number of clusters and the background noise from the data.

    Points climb to density peaks and form basins, and a tree joins the basins over the graph of
    nearest neighbours. Up to four levels of that tree are offered as layers, from coarse to fine.
    Time is about n log n in few dimensions, and memory is linear.

    Parameters
    ----------
    n_clusters : int, optional
        Cut the tree into exactly this many clusters, with no noise.
    layer : int, optional
        Take this row of ``layers_``; -1 is the finest. By default, the most persistent one.
    min_cluster_size : int or float, optional
        A count, or a share of the points. Smaller clusters are noise or, with ``noise=False`` or
        ``n_clusters``, join a neighbour.
    noise : bool
        Label the points far sparser than their cluster -1. False labels every point.
    metric : {"euclidean", "manhattan", "cosine", "rmsd", "precomputed"}
        ``"rmsd"`` takes frames (n, atoms, 3) and superposes each pair. ``"precomputed"`` takes a
        square or condensed matrix, which is not copied; AutoPeaks alone also takes a sparse
        graph of each point's distances to 15 or more neighbours.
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
    layers_ : ndarray of shape (n_layers, n)
        One to four nested labellings, from coarse to fine.
    layer_ : int or None
        The row of ``layers_`` that ``labels_`` is; None if ``n_clusters`` is given.
    density_, delta_, parent_ : ndarray of shape (n,)
        One over the smoothed mean neighbour distance, and the decision graph as for `DPC`.
    basins_ : ndarray of shape (n,)
        Each point's leaf of the tree.
    tree_ : ndarray of shape (n_basins - 1, 4)
        The merges of basins, as a SciPy linkage matrix. A height is one plus the separation
        of the two sides, on a log scale, or under one if the data supports none.

    Notes
    -----
    `recut` takes ``n_clusters``, ``layer``, ``min_cluster_size`` and ``noise``.
    """

    _recut_parameters = ("n_clusters", "layer", "min_cluster_size", "noise")

    def __init__(
        self,
        n_clusters: int | None = None,
        *,
        layer: int | None = None,
        min_cluster_size: int | float | None = None,
        noise: bool = True,
        metric: str = "euclidean",
        period: ArrayLike | None = None,
        atom_weights: ArrayLike | None = None,
        n_jobs: int | None = None,
        verbose: bool = False,
    ) -> None:
        self.n_clusters = n_clusters
        self.layer = layer
        self.min_cluster_size = min_cluster_size
        self.noise = noise
        self.metric = metric
        self.period = period
        self.atom_weights = atom_weights
        self.n_jobs = n_jobs
        self.verbose = verbose

    @property
    def tree_(self) -> Reals:
        check_is_fitted(self)
        with running(1) as runner:
            pairs = _core.tree_children(runner, self._tree).reshape(-1, 2)
        counts = [1] * (len(pairs) + 1)
        for a, b in pairs.tolist():
            counts.append(counts[a] + counts[b])
        return np.column_stack([pairs, self._tree["heights"], counts[len(pairs) + 1 :]])

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(migrated(state))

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

    def _displaced_by(self, params: dict[str, Any]) -> dict[str, Any]:
        ways = {"n_clusters": "layer", "layer": "n_clusters"}
        return {other: None for name, other in ways.items() if name in params}

    def _min_size(self) -> int:
        if self.min_cluster_size is None:
            return 1
        n = self._source.n
        if (size := _checks.count_or_share("min_cluster_size", self.min_cluster_size, n)) > n:
            raise ValueError(f"min_cluster_size={size} is more than the n_samples={n} points")
        return size

    def _check_cut(self) -> None:
        check_n_clusters(self.n_clusters, self._source.n)
        if self.layer is not None:
            if self.n_clusters is not None:
                raise ValueError("give only one of n_clusters and layer")
            _checks.count("layer", self.layer, least=-_core.MOST_LAYERS, most=_core.MOST_LAYERS - 1)
        self._min_size()
        _checks.flag("noise", self.noise)

    def _search(self, runner: _core.Runner) -> None:
        self._tree, decision = tree_and_decision(runner, self._source)
        self.basins_ = self._tree["leaves"]
        self.density_, self.delta_, self.parent_ = decision
        self._layer_settings: tuple[int, bool] | None = None

    def _cut(self, runner: _core.Runner) -> None:
        tree, settings = self._tree, (self._min_size(), bool(self.noise))
        count = len(tree["layers"]) // len(tree["peaks"])
        if settings != self._layer_settings:
            labels, centers = zip(
                *_core.label_layers(runner, tree, list(range(count)), *settings), strict=True
            )
            self.layers_: Integers = np.stack(labels)
            self._layer_centers, self._layer_settings = centers, settings
        if self.n_clusters is not None:
            decision = self.density_, self.delta_, self.parent_
            self.layer_: int | None = None
            self._set_clusters(*cut(runner, tree, decision, int(self.n_clusters), settings[0]))
            return
        layer = tree["default_layer"] if self.layer is None else int(self.layer)
        if not -count <= layer < count:
            have = f"{count} layers, numbered from 0" if count > 1 else "one layer, numbered 0"
            raise ValueError(f"layer={layer}, but the data supports only {have}")
        self.layer_ = layer % count
        self._set_clusters(self.layers_[layer].copy(), self._layer_centers[layer].copy())
