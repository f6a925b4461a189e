"""Clustering by reordering."""

import math
import warnings
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils import check_random_state
from sklearn.utils.validation import check_is_fitted

from . import _checks, _core
from . import _yacare_steps as steps
from ._cluster_tree import natural_clusters
from ._estimator import Clusterer
from ._functions import between
from ._running import running
from ._types import Integers, Reals

_CRITERIA = ("size_over_variance", "inverse_variance")
_STRATEGIES = ("auto", "first", "all", "even", "random", "medoids")


class YACARE(Clusterer):
    """YACARE (Descamps et al., "Clustering data by reordering them", 2025).

    A nearest-neighbour chain orders the points. A stencil slid along it gives Δd, which is low
    inside a cluster; runs of low Δd are merged, and then expanded into the noise. Time is
    quadratic in the number of points, and memory linear.

    Parameters
    ----------
    stencil : float, optional
        The stencil's size, as a share of the points. By default 1%, but at least 8 points.
    min_cluster_size : int or float, optional
        The shortest run, as a count or a share. By default 2%, but at least 5 points. With
        ``criterion="auto"``, both defaults shrink to suit the data's smallest cluster.
    starts : {"auto", "first", "all", "even", "random", "medoids"} or list of int
        The chain's starts to try. ``"auto"`` is all up to 2,000 points, and else ``"even"``.
    n_starts : int, optional
        How many even or random starts; 16 by default.
    criterion : {"auto", "size_over_variance", "inverse_variance"}
        The score that picks the cut-off on Δd. ``"auto"`` is how well the runs recover the
        clusters of `AutoPeaks`; the others are the paper's.
    cutoff : float, optional
        A cut-off to use instead.
    cutoff_floor : float
        Ignore this lowest share of Δd's range when picking the cut-off.
    merge : "auto", float, list of lists of int, or None
        The paper's α, groups of numbers of ``runs_``, or None to keep every run apart.
        ``"auto"`` joins the runs that lie mostly in the same cluster of `AutoPeaks`.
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
        The runs that were merged into each cluster.
    cluster_distances_, cluster_deviations_ : ndarray of shape (n_clusters_, n_clusters_)
        Means and deviations of the distances within and between clusters, measured on first use.

    Notes
    -----
    `recut` takes ``min_cluster_size``, ``criterion``, ``cutoff``, ``cutoff_floor``, ``merge``,
    ``merge_order`` and ``expand``. It keeps the ordering and the stencil.
    """

    _between: tuple[Reals, Reals] | None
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
        if self._between is None:
            with running(self.n_jobs) as runner:
                self._between = between(runner, self._source.space(runner), self.labels_)
        return self._between

    def _finest_detail(self, runner: _core.Runner) -> int:
        """A cap on the default stencil and run length, so that small clusters are not missed."""
        if self.criterion != "auto":
            return self._source.n
        labels = natural_clusters(runner, self._source).with_noise
        return max(2, int(np.bincount(labels[labels >= 0]).min()) // 4)

    def _default_width(self, runner: _core.Runner) -> int:
        n = self._source.n
        return min(max(n // 200, min(4, n // 8), 1), self._finest_detail(runner)) if n > 3 else 0

    def _given_width(self) -> int | None:
        if self.stencil is None:
            return None
        share, n = _checks.number("stencil", self.stencil, above=0, most=1), self._source.n
        width = max(1, math.floor(_checks.share_of(n, share) / 2))
        if n >= 3 and 2 * width >= n:
            raise ValueError(f"stencil={share} covers all {n} points; it is a share, such as 0.01")
        return width if n >= 3 else 0

    def _min_size(self, runner: _core.Runner) -> int:
        n = self._source.n
        usual = max(math.ceil(_checks.share_of(n, 0.02)), min(5, n // 4), 2)
        return self._given_min_size() or min(usual, self._finest_detail(runner), n)

    def _given_min_size(self) -> int | None:
        if self.min_cluster_size is None:
            return None
        return max(
            2, _checks.count_or_share("min_cluster_size", self.min_cluster_size, self._source.n)
        )

    def _listed_starts(self) -> Integers | None:
        """The starts to try, unless they are medoids, which take a search to find."""
        n = self._source.n
        count = min(16 if self.n_starts is None else _checks.count("n_starts", self.n_starts), n)
        if not isinstance(self.starts, str):
            return _checks.indices("starts", self.starts, n)
        strategy = _checks.choice("starts", self.starts, _STRATEGIES)
        if strategy == "first":
            return np.array([0])
        if strategy == "medoids":
            return None
        if strategy == "random":
            return np.asarray(check_random_state(self.random_state).choice(n, count, replace=False))
        if strategy == "all" or (strategy == "auto" and n <= 2000 and self.n_starts is None):
            return np.arange(n)
        return np.arange(count) * n // count

    def _search(self, runner: _core.Runner) -> None:
        source, width, starts = self._source, self._given_width(), self._listed_starts()
        # The chains need the longest neighbour lists, so asking first saves a second search.
        lists = steps.chain_lists(runner, source, 16 if starts is None else len(starts))
        self.stencil_width_ = width = self._default_width(runner) if width is None else width
        space = source.space(runner)
        if width == 0:
            # Very few points leave no room for a stencil, and are one cluster.
            self.start_ = 0 if starts is None else int(starts.min())
        else:
            starts = steps.medoid_starts(runner, source, width) if starts is None else starts
            self.start_ = steps.best_start(runner, source, starts, width)
        self.ordering_ = order = _core.chain(runner, space, lists, self.start_)
        self.stencil_ = _core.stencil(runner, space, order, width) if width else np.zeros(source.n)
        self._sweep: tuple[Any, Reals, float] | None = None

    def _displaced_by(self, params: dict[str, Any]) -> dict[str, Any]:
        return {"cutoff": None} if {"criterion", "cutoff_floor"} & params.keys() else {}

    def _check_cut(self) -> None:
        self._given_min_size()
        _checks.choice("criterion", self.criterion, ("auto", *_CRITERIA))
        _checks.choice("merge_order", self.merge_order, steps.MERGE_ORDERS)
        _checks.number("cutoff_floor", self.cutoff_floor, least=0, most=1)
        if self.cutoff is not None:
            _checks.number("cutoff", self.cutoff, finite=False)
        if self.expand is not None:
            _checks.number("expand", self.expand, least=0, finite=False)
        if isinstance(self.merge, str):
            _checks.choice("merge", self.merge, ("auto",))
        elif self.merge is not None and not np.iterable(self.merge):
            _checks.number("merge", self.merge, least=0)

    def _candidate_cutoffs(self) -> Reals:
        low, high = self.stencil_.min(), self.stencil_.max()
        low = min(low + self.cutoff_floor * (high - low), high)
        if self.criterion != "auto":
            return np.linspace(low, high, steps.N_CUTOFFS)
        # One far outlier makes a spike that would leave a single even step for all the rest.
        values, half = np.sort(self.stencil_[self.stencil_ >= low]), steps.N_CUTOFFS // 2
        quantiles = values[np.arange(1, half + 1) * len(values) // (half + 1)]
        return np.sort(np.concatenate([np.linspace(low, high, half + 1), quantiles]))

    def _score_cutoffs(self, runner: _core.Runner, min_size: int) -> tuple[Reals, float]:
        """The score of each of ``cutoffs_``, and its unit of length."""
        line = self.ordering_, self.stencil_, self.cutoffs_, min_size
        if not self.stencil_width_:
            return np.zeros(steps.N_CUTOFFS), 1.0
        if self.criterion == "auto":
            labels = natural_clusters(runner, self._source).with_noise
            return _core.agreement_scores(runner, labels, *line), 1.0
        settings = self.cutoff_floor, min_size
        if self._sweep is None or self._sweep[0] != settings:
            self._sweep = (
                settings,
                *_core.variance_scores(runner, self._source.space(runner), *line),
            )
        _, scores, unit = self._sweep
        return scores[_CRITERIA.index(self.criterion) :: 2], unit

    def _groups(self, runner: _core.Runner) -> list[list[int]]:
        merge, apart = self.merge, [[run] for run in range(len(self.runs_))]
        if merge is None or not apart:
            return apart
        if isinstance(merge, str):
            labels = natural_clusters(runner, self._source).of_all
            return steps.group_by_majority(labels[self.ordering_], self.runs_)
        if np.iterable(merge):
            given = [_checks.indices("each group in merge", g, len(apart)).tolist() for g in merge]
            named = [run for group in given for run in group]
            if named:
                _checks.indices("merge", named, len(apart), distinct=True)
            return sorted([*map(sorted, given), *(run for run in apart if run[0] not in named)])
        labels = steps.label_runs(self.ordering_, self.runs_, apart)
        means, deviations = between(runner, self._source.space(runner), labels)
        sizes = self.runs_[:, 1] - self.runs_[:, 0]
        return steps.group_by_spread(means, deviations, sizes, merge, self.merge_order)

    def _cut(self, runner: _core.Runner) -> None:
        source, min_size = self._source, self._min_size(runner)
        self.cutoffs_ = self._candidate_cutoffs()
        scores, unit = self._score_cutoffs(runner, min_size)
        self.criterion_ = "agreement" if self.criterion == "auto" else self.criterion
        self.cutoff_ = float(self.cutoffs_[scores.argmax()] if self.cutoff is None else self.cutoff)
        with np.errstate(over="ignore", under="ignore"):
            self.scores_ = scores / unit / unit
        self.runs_ = steps.runs_at(self.stencil_, self.stencil_width_, self.cutoff_, min_size)
        self.groups_ = self._groups(runner)
        cores = steps.cores(
            runner, source, steps.label_runs(self.ordering_, self.runs_, self.groups_)
        )
        self._set_clusters(*cores.expand(runner, source.space(runner), self.expand))
        self._between = None
        if self.n_clusters_ == 0:
            warnings.warn(
                f"no run of {min_size} points has Δd at or below the cut-off {self.cutoff_:.6g} "
                f"(the lowest Δd is {self.stencil_.min():.6g}), so every point is noise",
                stacklevel=3,
            )
