"""Clustering without parameters."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils.validation import check_is_fitted

from . import _checks, _core
from ._chunked import Chunked, is_chunked
from ._estimator import WeightedClusterer
from ._running import running
from ._source import SEARCHES, Source
from ._types import Arrays, Integers, NewPoints, Reals, TreeCut


class AutoPeaks(WeightedClusterer[_core.AutoPeaks]):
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
        A count, or a share of the weight. Smaller clusters are noise or, with ``noise=False`` or
        ``n_clusters``, join a neighbour.
    noise : bool
        Label the points far sparser than their cluster -1. False labels every point.
    search : {"auto", "exact", "approximate"}
        How neighbours are found, as for `nearest_neighbors`. ``"auto"`` is exact wherever that is
        cheap.
    metric : str
        ``"euclidean"``, ``"manhattan"``, ``"cosine"``, ``"jaccard"`` and ``"hamming"`` take dense
        or sparse features, ``"correlation"`` dense ones, and ``"haversine"`` a latitude and a
        longitude in radians. The aliases are ``"l2"``, ``"l1"``, ``"cityblock"``, ``"tanimoto"``.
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
    search_ : {"exact", "approximate"}
        The search that ran.
    layers_ : ndarray of shape (n_layers, n)
        One to four nested labellings, from coarse to fine.
    layer_ : int or None
        The row of ``layers_`` that ``labels_`` is; None if ``n_clusters`` is given.
    probabilities_ : ndarray of shape (n,)
        How firmly each point belongs to its cluster, from 0 for noise to 1. Found on first use.
    outlier_scores_ : ndarray of shape (n,)
        About 1 for an ordinary point, and higher for a stranger one.
    density_, delta_, parent_ : ndarray of shape (n,)
        One over the smoothed mean neighbour distance, and the decision graph as for `DPC`, which
        is found on first use.
    basins_ : ndarray of shape (n,)
        Each point's leaf of the tree.
    tree_ : ndarray of shape (n_basins - 1, 4)
        The merges of basins, as a SciPy linkage matrix. A height is one plus the separation
        of the two sides, on a log scale, or under one if the data supports none.

    Notes
    -----
    `recut` takes ``n_clusters``, ``layer``, ``min_cluster_size`` and ``noise``.
    """

    _engine = _core.AutoPeaks
    _takes_graph = True
    _recut_parameters = ("n_clusters", "layer", "min_cluster_size", "noise")

    def __init__(
        self,
        n_clusters: int | None = None,
        *,
        layer: int | None = None,
        min_cluster_size: int | float | None = None,
        noise: bool = True,
        search: str = "auto",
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
        self.search = search
        self.metric = metric
        self.period = period
        self.atom_weights = atom_weights
        self.n_jobs = n_jobs
        self.verbose = verbose

    @property
    def tree_(self) -> Reals:
        check_is_fitted(self)
        with running(1) as runner:
            pairs = self._fit.children(runner).reshape(-1, 2)
        counts = [1] * (len(pairs) + 1)
        for a, b in pairs.tolist():
            counts.append(counts[a] + counts[b])
        return np.column_stack([pairs, self._fit_arrays["heights"], counts[len(pairs) + 1 :]])

    @property
    def delta_(self) -> Reals:
        return np.asarray(self._peaks()["delta"])

    @property
    def parent_(self) -> Integers:
        return np.asarray(self._peaks()["parent"])

    @property
    def outlier_scores_(self) -> Reals:
        return np.asarray(self._outliers()["scores"])

    @property
    def probabilities_(self) -> Reals:
        self._outliers()
        if "probabilities" not in (kept := self._cut_arrays):
            with running(self.n_jobs) as runner:
                data = self._source.data(runner)
                kept["probabilities"] = self._fit.probabilities(runner, data, self.labels_)
        return np.asarray(kept["probabilities"])

    def score_samples(self, X: ArrayLike) -> Reals:
        """Return minus the outlier score of each new point, so that higher is more ordinary.

        Parameters
        ----------
        X : array-like
            As for `predict`.
        """
        new = self._new_points(X)
        with running(self.n_jobs) as runner:
            return -self._fit.outlier_scores(runner, self._source.data(runner), new)

    def _peaks(self) -> Arrays:
        check_is_fitted(self)
        if self._fit_arrays["peaks"] is None:
            with running(self.n_jobs) as runner:
                self._fit_arrays["peaks"] = self._fit.peaks(runner, self._source.data(runner))
        return dict(self._fit_arrays["peaks"])

    def _outliers(self) -> Arrays:
        check_is_fitted(self)
        if self._fit_arrays["outliers"] is None:
            raise AttributeError("this model was stored without confidence scores; fit it again")
        return dict(self._fit_arrays["outliers"])

    def _read(self, X: ArrayLike) -> Source:
        self.__dict__.pop("_chunked", None)
        if not is_chunked(X, self.metric):
            return super()._read(X)
        self._chunked = Chunked(X, self.metric, self.period, self.atom_weights)
        graph, search = self._chunked.graph(_checks.choice("search", self.search, SEARCHES))
        return Source("precomputed", len(graph[0]) - 1, graph, np.empty(0), search=search)

    def _new_points(self, X: ArrayLike) -> NewPoints:
        check_is_fitted(self)
        if self._source.metric != "precomputed" or self.metric == "precomputed":
            return super()._new_points(X)
        if "_chunked" not in vars(self):
            raise ValueError(
                "this model was fitted on a Dask array, which its pickle does not hold, so it "
                "cannot place new points; call predict before storing it"
            )
        return self._chunked.new_points(X)

    def __getstate__(self) -> Arrays:
        state = super().__getstate__()
        state["attributes"].pop("_chunked", None)
        return state

    def _displaced_by(self, params: dict[str, Any]) -> dict[str, Any]:
        ways = {"n_clusters": "layer", "layer": "n_clusters"}
        return {other: None for name, other in ways.items() if name in params}

    def _check_cut(self) -> TreeCut:
        count, layer = _checks.n_clusters(self.n_clusters, self._source.n), self.layer
        if layer is not None:
            if count is not None:
                raise ValueError("give only one of n_clusters and layer")
            layer = _checks.count("layer", layer, -_core.MOST_LAYERS, _core.MOST_LAYERS - 1)
        size = _checks.count_or_share("min_cluster_size", self.min_cluster_size)
        return count, layer, size, _checks.flag("noise", self.noise)

    def _search(self, runner: _core.Runner) -> _core.AutoPeaks:
        if "_chunked" in vars(self):
            self.search_ = self._source.search
            return _core.AutoPeaks.fit(runner, self._source.data(runner))
        with self._searching(runner, self.search) as data:
            return _core.AutoPeaks.fit(runner, data)

    def _cut(self, runner: _core.Runner) -> None:
        data, cut, tree = self._source.data(runner), self._check_cut(), self._fit_arrays
        clusters, self.layer_ = self._fit.cut(runner, data, cut)
        self._set_clusters(clusters)
        self.basins_: Integers = tree["leaves"]
        self.density_: Reals = tree["density"]
        # A count of 1 and a share of 1.0 are equal as numbers.
        if repr(self._cut_arrays.get("cut", ())[2:]) != repr(cut[2:]):
            self.layers_: Integers = np.stack(
                [
                    self.labels_
                    if layer == self.layer_
                    else self._fit.cut(runner, data, (None, layer, *cut[2:]))[0][0]
                    for layer in range(len(tree["layers"]) // len(tree["summits"]))
                ]
            )
        self._cut_arrays = {"cut": cut}

    def _predict(self, runner: _core.Runner, data: _core.Data, new: NewPoints) -> Integers:
        return self._fit.predict(runner, data, self._cut_arrays["cut"], self.labels_, new)
