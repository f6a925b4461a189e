"""Density peaks on interactive neighbours similarity."""

from collections.abc import Iterator
from functools import partial

import numpy as np
from numpy.typing import ArrayLike

from . import _checks, _core
from ._cluster_tree import cut, default_noise, natural_clusters, tree_and_decision
from ._peaks import PeakClusterer, leading_centers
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
        if not isinstance(self.n_neighbors, str):
            ks = [min(_checks.count("n_neighbors", self.n_neighbors, least=2), source.n)]
            source.neighbors(runner, max(ks[0], _core.TREE_NEIGHBORS * self._chooses_centers))
        else:
            _checks.choice("n_neighbors", self.n_neighbors, ("auto",))
            ks = list(dict.fromkeys(min(k, source.n) for k in _CANDIDATES))
            if (client := dask_client()) is not None:
                scores = spread(client, partial(_score, self.n_clusters), source, ks)
                ks = [ks[int(np.argmax(scores))]]
        if len(ks) == 1:
            found = _Attempt(runner, source, next(_for_each_k(runner, source, ks)))
        else:
            found = _best_attempt(runner, source, ks, self.n_clusters)
        source.cache["ins"], self.n_neighbors_ = found, found.ins.k
        self.density_, self.delta_, self.parent_ = found.decision

    def _cut(self, runner: _core.Runner) -> None:
        source, k = self._source, self.n_neighbors_
        if "ins" not in source.cache:
            source.cache["ins"] = _Attempt(runner, source, next(_for_each_k(runner, source, [k])))
        centers = self._pick_centers(runner)
        self._set_clusters(source.cache["ins"].labels(runner, source, centers), centers)


class _Attempt:
    """One k's densities and decision graph, and its latest labels."""

    def __init__(self, runner: _core.Runner, source: Source, ins: _core.Ins) -> None:
        self.ins = ins
        self.decision = ins.peaks(runner, source.space(runner), source.neighbors(runner, ins.k))
        self._labelled: tuple[Integers, Integers] | None = None

    def labels(self, runner: _core.Runner, source: Source, centers: Integers) -> Integers:
        if self._labelled is None or not np.array_equal(self._labelled[0], centers):
            lists = source.neighbors(runner, self.ins.k)
            labels = self.ins.assign(runner, source.space(runner), lists, centers)
            self._labelled = centers.copy(), labels
        return self._labelled[1].copy()


def _for_each_k(runner: _core.Runner, source: Source, ks: list[int]) -> Iterator[_core.Ins]:
    done = 0
    while done < len(ks):
        # The first k is often the last that is needed. If it is not, most others are.
        needed = len(ks) - done if done else 1
        lists = source.neighbors(runner, max(ks))
        batch = _core.Ins.leading(runner, source.space(runner), lists, ks[done:], needed)
        done += len(batch)
        while batch:
            yield batch.pop(0)


def _attempts(
    runner: _core.Runner, source: Source, ks: list[int], n_clusters: int | None
) -> Iterator[tuple[float, _Attempt]]:
    """Fit with each k, and score the result against AutoPeaks'."""
    source.neighbors(runner, max(_CANDIDATES))
    # Where the background goes is arbitrary, and would hide a good match.
    if n_clusters:
        tree, decision = tree_and_decision(runner, source)
        expected, counted = cut(runner, tree, decision, n_clusters)[0], ~default_noise(tree)
    else:
        expected = natural_clusters(runner, source).with_noise
        counted = expected >= 0
    expected = expected[counted]
    # Every k agrees on a single cluster.
    for ins in _for_each_k(runner, source, ks if expected.any() else ks[:1]):
        attempt = _Attempt(runner, source, ins)
        centers = leading_centers(runner, source, attempt.decision, n_clusters)
        labels = attempt.labels(runner, source, centers)
        yield min(_adjusted_rand_index(labels[counted], expected), _GOOD_ENOUGH), attempt


def _best_attempt(
    runner: _core.Runner, source: Source, ks: list[int], n_clusters: int | None
) -> _Attempt:
    best = -np.inf
    for score, attempt in _attempts(runner, source, ks, n_clusters):
        if score > best:
            best, winner = score, attempt
        if score == _GOOD_ENOUGH:
            break
    return winner


def _score(n_clusters: int | None, runner: _core.Runner, source: Source, k: int) -> float:
    return next(_attempts(runner, source, [k], n_clusters))[0]


def _adjusted_rand_index(a: Integers, b: Integers) -> float:
    # scikit-learn's takes longer than a whole small fit.
    sizes = np.bincount(a), np.bincount(b), np.unique_counts(a * (b.max() + 1) + b).counts
    in_a, in_b, in_both = (float((size * (size - 1)).sum()) for size in sizes)
    chance = in_a * in_b / max(len(a) * (len(a) - 1), 1)
    return 1.0 if in_a == in_b == in_both else (in_both - chance) / ((in_a + in_b) / 2 - chance)
