"""Density peaks on interactive neighbours similarity."""

from functools import partial

import numpy as np
from numpy.typing import ArrayLike

from . import _checks, _core
from ._peaks import PeakClusterer
from ._spreading import dask_client, spread
from ._types import Centers


class INSDPC(PeakClusterer[_core.INSDPC]):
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
        ``"auto"`` tries several and keeps the one whose clusters agree best with `AutoPeaks`';
        it counts the copies of a row as one neighbour. A k that you give needs a check of the
        cluster sizes: under the paper's rules a centre's core can stop at a few points, and a
        neighbouring cluster then takes the rest. Large inputs need a larger k for that reason,
        such as 30 for a million points.
    search : {"exact", "approximate", "auto"}
        As for `AutoPeaks`.
    metric, period, atom_weights, n_jobs, verbose
        As for `AutoPeaks`.

    Attributes
    ----------
    labels_, density_, delta_, parent_, center_indices_, n_clusters_
        As for `DPC`.
    n_neighbors_ : int
    search_ : {"exact", "approximate"}

    Notes
    -----
    `recut` takes ``n_clusters``, ``centers``, ``min_density`` and ``min_delta``. It keeps
    ``n_neighbors_``, and so the decision graph.
    """

    _engine = _core.INSDPC
    _recut_parameters = ("n_clusters", "centers", "min_density", "min_delta")

    def __init__(
        self,
        n_clusters: int | None = None,
        *,
        n_neighbors: int | str = "auto",
        search: str = "exact",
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
        self.search = search
        self.centers = centers
        self.min_density = min_density
        self.min_delta = min_delta
        self.metric = metric
        self.period = period
        self.atom_weights = atom_weights
        self.n_jobs = n_jobs
        self.verbose = verbose

    def _search(self, runner: _core.Runner) -> _core.INSDPC:
        centers, ks = self._check_cut(), _core.INSDPC.CANDIDATES
        if not isinstance(self.n_neighbors, str):
            k = _checks.count("n_neighbors", self.n_neighbors, least=2)
            with self._searching(runner, self.search) as data:
                return _core.INSDPC.fit(runner, data, k, centers)
        _checks.choice("n_neighbors", self.n_neighbors, ("auto",))
        with self._searching(runner, self.search) as data:
            if (client := dask_client()) is not None:
                ks = [ks[np.argmax(spread(client, partial(_score, centers), self._source, ks))]]
            return _core.INSDPC.fit(runner, data, ks, centers)

    def _cut(self, runner: _core.Runner) -> None:
        self._set_clusters(self._fit.cut(runner, self._source.data(runner), self._check_cut()))
        self._set_peaks(self._fit_arrays["peaks"])
        self.n_neighbors_: int = self._fit_arrays["n_neighbors"]


def _score(centers: Centers, runner: _core.Runner, data: _core.Data, k: int) -> float:
    return _core.INSDPC.score(runner, data, k, centers)
