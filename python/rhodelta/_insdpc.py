"""Density peaks on interactive neighbours similarity."""

from functools import partial

import numpy as np
from numpy.typing import ArrayLike

from . import _checks, _core
from ._peaks import PeakClusterer
from ._source import Source
from ._spreading import dask_client, spread

_CANDIDATES = (5, 7, 10, 14, 20, 28, 40)
_JUDGING_NEIGHBORS = 10


class INSDPC(PeakClusterer):
    """INSDPC (Liu, He, Yang and Yu, AIMS Mathematics, 2025, doi:10.3934/math.2025447).

    Density comes from shared neighbours, so it adapts to clusters of unequal density. Labels
    spread from the centres along strong links, and the remaining points vote. Memory is linear
    in the number of points.

    Parameters
    ----------
    n_clusters, centers, min_density, min_delta
        Choose the centres, as for `DPC`.
    n_neighbors : int or "auto"
        The paper's k. It counts the point itself, and is capped at the number of points.
        ``"auto"`` tries several and keeps the one whose clusters cut the neighbour graph least.
    metric, period, atom_weights, n_jobs, verbose
        As for `AutoPeaks`.

    Attributes
    ----------
    labels_, density_, delta_, parent_, center_indices_, n_clusters_
        As for `DPC`.
    n_neighbors_ : int

    Notes
    -----
    `recut` takes ``n_clusters``, ``centers``, ``min_density`` and ``min_delta``. It keeps
    ``n_neighbors_``, and so the decision graph.
    """

    _recut_parameters = ("n_clusters", "centers", "min_density", "min_delta")

    def __init__(
        self,
        n_clusters: int | None = None,
        *,
        n_neighbors: int | str = "auto",
        centers: ArrayLike | None = None,
        min_density: float | None = None,
        min_delta: float | None = None,
        metric: str = "euclidean",
        period: ArrayLike | None = None,
        atom_weights: ArrayLike | None = None,
        n_jobs: int | None = None,
        verbose: bool = False,
    ) -> None:
        self.n_clusters = n_clusters
        self.n_neighbors = n_neighbors
        self.centers = centers
        self.min_density = min_density
        self.min_delta = min_delta
        self.metric = metric
        self.period = period
        self.atom_weights = atom_weights
        self.n_jobs = n_jobs
        self.verbose = verbose

    def _search(self, runner: _core.Runner) -> None:
        if isinstance(self.n_neighbors, str):
            _checks.choice("n_neighbors", self.n_neighbors, ("auto",))
            k = self._best_k(runner)
        else:
            k = min(_checks.count("n_neighbors", self.n_neighbors, least=2), self._source.n)
        self.n_neighbors_ = k
        self._find_peaks(runner)

    def _ins(self, runner: _core.Runner) -> tuple[_core.Ins, _core.Space, _core.Neighbors]:
        source, k = self._source, self.n_neighbors_
        space, lists = source.space(runner), source.neighbors(runner, k)
        kept_k, ins = source.cache.get("ins", (None, None))
        if kept_k != k:
            ins = _core.Ins(runner, space, lists, k)
            source.cache["ins"] = k, ins
        return ins, space, lists

    def _find_peaks(self, runner: _core.Runner) -> None:
        ins, space, lists = self._ins(runner)
        self.density_, self.delta_, self.parent_ = ins.peaks(runner, space, lists)

    def _cut(self, runner: _core.Runner) -> None:
        ins, space, lists = self._ins(runner)
        centers = self._pick_centers(runner)
        self._set_clusters(ins.assign(runner, space, lists, centers), centers)

    def _best_k(self, runner: _core.Runner) -> int:
        source = self._source
        candidates = sorted({min(k, source.n) for k in _CANDIDATES})
        judge = partial(_cut_with, self.n_clusters)
        if (client := dask_client()) is not None:
            cuts = spread(client, judge, source, candidates)
        else:
            cuts = [judge(runner, source, k) for k in candidates]
        return candidates[int(np.argmin(cuts))]


def _cut_with(n_clusters: int | None, runner: _core.Runner, source: Source, k: int) -> float:
    lists = source.neighbors(runner, _CANDIDATES[-1])
    trial = INSDPC(n_clusters)
    trial._source, trial.n_neighbors_ = source, k
    trial._find_peaks(runner)
    trial._cut(runner)
    judging = min(_JUDGING_NEIGHBORS, source.n)
    return _core.normalized_cut(runner, source.space(runner), lists, judging, trial.labels_)
