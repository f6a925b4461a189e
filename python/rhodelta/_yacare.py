"""Clustering by reordering."""

import warnings
from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils import check_random_state
from sklearn.utils.validation import check_is_fitted

from . import _checks, _core
from ._estimator import Clusterer
from ._functions import between
from ._running import running
from ._spreading import dask_client, spread
from ._types import Integers, NewPoints, Reals, RunsCut, Starts

_CRITERIA = ("auto", "size_over_variance", "inverse_variance")
_STRATEGIES = ("auto", "first", "all", "even", "random", "medoids")
_MERGE_ORDERS = ("most_neighbors", "fewest_neighbors", "smallest", "largest")


class YACARE(Clusterer[_core.YACARE]):
    """YACARE (Descamps et al., "Clustering data by reordering them", 2025).

    A nearest-neighbour chain orders the points. A stencil slid along it gives Δd, which is low
    inside a cluster; runs of low Δd are merged, and then expanded into the noise. Time is
    quadratic in the number of points, and memory linear.

    Parameters
    ----------
    stencil : float, optional
        The stencil's size, as a share of the points. By default 1%, but at least 8 points.
        With that default and ``criterion="auto"``, the copies of a row count as one point.
    min_cluster_size : int or float, optional
        The shortest run, as a count or a share. By default 2%, but at least 5 points. With
        ``criterion="auto"``, the default shrinks to suit the data's smallest cluster.
    starts : {"auto", "first", "all", "even", "random", "medoids"} or list of int
        The chain's starts to try. ``"auto"`` is all up to 2,000 points, and else ``"even"``.
    n_starts : int, optional
        How many even or random starts; 16 by default.
    criterion : {"auto", "size_over_variance", "inverse_variance"}
        The score that picks the cut-off on Δd. ``"auto"`` is how well the runs recover the
        clusters of `AutoPeaks`. Runs then also end where those change, and each cluster gets
        one. The others are the paper's.
    cutoff : float, optional
        A cut-off to use instead.
    cutoff_floor : float
        Ignore this lowest share of Δd's range when picking the cut-off.
    merge : "auto", float, list of lists of int, or None
        The paper's α, groups of numbers of ``runs_``, or None to keep every run apart.
        ``"auto"`` joins the runs that lie mostly in the same cluster of `AutoPeaks`, and noise
        may then join only its own.
    merge_order : {"most_neighbors", "fewest_neighbors", "smallest", "largest"}
        Which runs gather their neighbours first, when ``merge`` is α.
    expand : float or None
        The paper's β. Infinity leaves no noise, and None adds none of it.
    random_state : int, RandomState or None
        For ``starts="random"``.
    metric, period, atom_weights, n_jobs, verbose
        As for `AutoPeaks`.

    Attributes
    ----------
    labels_ : ndarray of shape (n,)
        Largest cluster first; -1 for noise.
    center_indices_ : ndarray of shape (n_clusters_,)
        The medoids.
    ordering_ : ndarray of shape (n,)
        The chain from ``start_``.
    stencil_ : ndarray of shape (n - 2 * stencil_width_,)
        Δd, from position ``stencil_width_`` on.
    cutoffs_, scores_ : ndarray of shape (201,)
        The cut-offs tried and their scores under ``criterion_``, which is ``"agreement"`` for
        ``"auto"``.
    cutoff_ : float
    runs_ : ndarray of shape (n_runs, 2)
        Half-open ranges of positions in ``ordering_``.
    groups_ : list of lists of int
        ``groups_[i]`` holds the numbers of the runs that were merged into cluster ``i``.
    cluster_distances_, cluster_deviations_ : ndarray of shape (n_clusters_, n_clusters_)
        Means and deviations of the distances within and between clusters, measured on first use.

    Notes
    -----
    `recut` takes ``min_cluster_size``, ``criterion``, ``cutoff``, ``cutoff_floor``, ``merge``,
    ``merge_order`` and ``expand``. It keeps the ordering and the stencil.
    """

    _engine = _core.YACARE
    _recut_parameters = (
        "min_cluster_size",
        "criterion",
        "cutoff",
        "cutoff_floor",
        "merge",
        "merge_order",
        "expand",
    )

    def __init__(
        self,
        *,
        stencil: float | None = None,
        min_cluster_size: int | float | None = None,
        starts: str | ArrayLike = "auto",
        n_starts: int | None = None,
        criterion: str = "auto",
        cutoff: float | None = None,
        cutoff_floor: float = 0.0,
        merge: str | float | Sequence[Sequence[int]] | None = "auto",
        merge_order: str = "most_neighbors",
        expand: float | None = 1.0,
        random_state: int | np.random.RandomState | None = 0,
        metric: str = "euclidean",
        period: ArrayLike | None = None,
        atom_weights: ArrayLike | None = None,
        n_jobs: int | None = None,
        verbose: bool = False,
    ) -> None:
        self.stencil = stencil
        self.min_cluster_size = min_cluster_size
        self.starts = starts
        self.n_starts = n_starts
        self.criterion = criterion
        self.cutoff = cutoff
        self.cutoff_floor = cutoff_floor
        self.merge = merge
        self.merge_order = merge_order
        self.expand = expand
        self.random_state = random_state
        self.metric = metric
        self.period = period
        self.atom_weights = atom_weights
        self.n_jobs = n_jobs
        self.verbose = verbose

    @property
    def cluster_distances_(self) -> Reals:
        return self._between_clusters()[0]

    @property
    def cluster_deviations_(self) -> Reals:
        return self._between_clusters()[1]

    def _between_clusters(self) -> tuple[Reals, Reals]:
        check_is_fitted(self)
        if "between" not in (kept := self._cut_arrays):
            with running(self.n_jobs) as runner:
                kept["between"] = between(runner, self._source.space(runner), self.labels_)
        means, deviations = kept["between"]
        return means, deviations

    def _starts(self) -> Starts:
        n = self._source.n
        count = min(16 if self.n_starts is None else _checks.count("n_starts", self.n_starts), n)
        if not isinstance(self.starts, str):
            return _checks.indices("starts", self.starts, n)
        match _checks.choice("starts", self.starts, _STRATEGIES):
            case "random":
                rows = check_random_state(self.random_state).choice(n, count, replace=False)
                return np.asarray(rows, dtype=np.int64)
            case "auto" if self.n_starts is None:
                return "auto"
            case "medoids":
                return "medoids"
            case strategy:
                return {"first": 1, "all": n}.get(strategy, count)

    def _search(self, runner: _core.Runner) -> _core.YACARE:
        share, starts, cut = self.stencil, self._starts(), self._check_cut()
        if share is not None:
            share = _checks.number("stencil", share, above=0, most=1)
        data = self._source.data(runner)
        if (client := dask_client()) is not None:
            starts = _core.YACARE.starts(runner, data, share, starts, cut)
            n_parts = 4 * max(2, sum(client.nthreads().values()))
            if len(starts) > 1:
                parts = np.array_split(starts, min(n_parts, len(starts)))
                starts = np.array(spread(client, partial(_best, share, cut), self._source, parts))
        return _core.YACARE.fit(runner, data, share, starts, cut)

    def _displaced_by(self, params: dict[str, Any]) -> dict[str, Any]:
        return {"cutoff": None} if {"criterion", "cutoff_floor"} & params.keys() else {}

    def _merge(self) -> float | list[list[int]] | None:
        if self.merge is None:
            return []
        if isinstance(self.merge, str):
            _checks.choice("merge", self.merge, ("auto",))
            return None
        if np.iterable(self.merge):
            n = self._source.n
            return [_checks.indices("each group in merge", runs, n).tolist() for runs in self.merge]
        return _checks.number("merge", self.merge, least=0)

    def _check_cut(self) -> RunsCut:
        cutoff, beta = self.cutoff, self.expand
        return {
            "min_size": _checks.count_or_share("min_cluster_size", self.min_cluster_size),
            "criterion": _checks.choice("criterion", self.criterion, _CRITERIA),
            "cutoff": None if cutoff is None else _checks.number("cutoff", cutoff, finite=False),
            "cutoff_floor": _checks.number("cutoff_floor", self.cutoff_floor, least=0, most=1),
            "merge": self._merge(),
            "merge_order": _checks.choice("merge_order", self.merge_order, _MERGE_ORDERS),
            "expand": None
            if beta is None
            else _checks.number("expand", beta, least=0, finite=False),
        }

    def _cut(self, runner: _core.Runner) -> None:
        found = self._fit.cut(runner, self._source.data(runner), self._check_cut())
        self._set_clusters(found["clusters"])
        self.ordering_: Integers = self._fit_arrays["ordering"]
        self.stencil_: Reals = self._fit_arrays["stencil"]
        self.stencil_width_: int = self._fit_arrays["width"]
        self.start_ = int(self.ordering_[0])
        self.criterion_ = "agreement" if self.criterion == "auto" else self.criterion
        self.cutoffs_: Reals = found["cutoffs"]
        self.scores_: Reals = found["scores"]
        self.cutoff_: float = found["cutoff"]
        self.runs_: Integers = found["runs"].reshape(-1, 2)
        self.groups_: list[list[int]] = found["groups"]
        self._cut_arrays = {"limits": found["limits"]}
        if self.n_clusters_ == 0:
            warnings.warn(
                f"no run of {found['min_size']} points has Δd at or below the cut-off "
                f"{self.cutoff_:.6g} (the lowest Δd is {self.stencil_.min():.6g}), so every point "
                "is noise",
                stacklevel=3,
            )

    def _predict(self, runner: _core.Runner, data: _core.Data, new: NewPoints) -> Integers:
        return _core.YACARE.predict(runner, data, self.labels_, self._cut_arrays["limits"], new)


def _best(
    share: float | None, cut: RunsCut, runner: _core.Runner, data: _core.Data, rows: Integers
) -> int:
    return _core.YACARE.best_start(runner, data, share, rows, cut)
