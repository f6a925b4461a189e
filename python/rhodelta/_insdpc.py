"""Density peaks on interactive neighbours similarity."""

from functools import partial

import numpy as np
from numpy.typing import ArrayLike

from . import _checks, _core
from ._basins import basin_tree
from ._peaks import PeakClusterer
from ._source import Source
from ._spreading import dask_client, spread
from ._types import Integers

# Steps of about √2, the likeliest first, since the search stops at one that is good enough.
_CANDIDATES = (14, 10, 20, 7, 28, 5)
_GOOD_ENOUGH = 0.95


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
        ``"auto"`` tries several and keeps the one whose clusters agree best with `AutoPeaks`'.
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
        source = self._source
        if isinstance(self.n_neighbors, str):
            _checks.choice("n_neighbors", self.n_neighbors, ("auto",))
            self._choose_k(runner)
        else:
            k = min(_checks.count("n_neighbors", self.n_neighbors, least=2), source.n)
            source.neighbors(runner, max(k, _core.BASIN_NEIGHBORS * self._chooses_centers))
            self._find_peaks(runner, k)

    def _ins(self, runner: _core.Runner) -> tuple[_core.Ins, _core.Space, _core.Neighbors]:
        source, k = self._source, self.n_neighbors_
        space, lists = source.space(runner), source.neighbors(runner, k)
        kept_k, ins = source.cache.get("ins", (None, None))
        if kept_k != k:
            ins = _core.Ins(runner, space, lists, k)
            source.cache["ins"] = k, ins
        return ins, space, lists

    def _find_peaks(self, runner: _core.Runner, k: int) -> None:
        self.n_neighbors_ = k
        ins, space, lists = self._ins(runner)
        self.density_, self.delta_, self.parent_ = ins.peaks(runner, space, lists)

    def _cut(self, runner: _core.Runner) -> None:
        ins, space, lists = self._ins(runner)
        centers = self._pick_centers(runner)
        self._set_clusters(ins.assign(runner, space, lists, centers), centers)

    def _choose_k(self, runner: _core.Runner) -> None:
        source = self._source
        candidates = list(dict.fromkeys(min(k, source.n) for k in _CANDIDATES))
        if (client := dask_client()) is not None:
            scores = spread(client, partial(_score_alone, self.n_clusters), source, candidates)
            self._find_peaks(runner, candidates[int(np.argmax(scores))])
            return
        best = -np.inf
        for k in candidates:
            score, trial = _try(self.n_clusters, runner, source, k)
            if score > best:
                best, winner, ins = score, trial, source.cache["ins"]
            if score == _GOOD_ENOUGH:
                break
        source.cache["ins"], self.n_neighbors_ = ins, winner.n_neighbors_
        self.density_, self.delta_, self.parent_ = winner.density_, winner.delta_, winner.parent_


def _try(
    n_clusters: int | None, runner: _core.Runner, source: Source, k: int
) -> tuple[float, INSDPC]:
    """Fit with one k, and score the result against the basin tree's."""
    source.neighbors(runner, max(_CANDIDATES))
    trial = INSDPC(n_clusters)
    trial._source = source
    trial._find_peaks(runner, k)
    trial._cut(runner)
    tree = basin_tree(runner, source)
    expected, _ = tree.cut(runner, n_clusters) if n_clusters else tree.natural_cut(noise=False)
    # Where the background goes is arbitrary, and would hide a good match.
    agreement = _adjusted_rand_index(trial.labels_[~tree.noise], expected[~tree.noise])
    return min(agreement, _GOOD_ENOUGH), trial


def _score_alone(n_clusters: int | None, runner: _core.Runner, source: Source, k: int) -> float:
    return _try(n_clusters, runner, source, k)[0]


def _adjusted_rand_index(a: Integers, b: Integers) -> float:
    # scikit-learn's takes longer than a whole small fit.
    sizes = np.bincount(a), np.bincount(b), np.unique_counts(a * (b.max() + 1) + b).counts
    in_a, in_b, in_both = (float((size * (size - 1)).sum()) for size in sizes)
    chance = in_a * in_b / max(len(a) * (len(a) - 1), 1)
    return 1.0 if in_a == in_b == in_both else (in_both - chance) / ((in_a + in_b) / 2 - chance)
