"""Density peaks."""

from numpy.typing import ArrayLike

from . import _checks, _core
from ._estimator import WeightedClusterer
from ._peaks import PeakClusterer
from ._types import Centers, Integers, NewPoints


class DPC(PeakClusterer[_core.DPC], WeightedClusterer[_core.DPC]):
    """Density peak clustering (Rodriguez and Laio, Science 344, 2014).

    Centres are dense points that lie far from any denser one. Every other point takes the label
    of its nearest denser point. Memory is linear in the number of points.

    Parameters
    ----------
    n_clusters : int, optional
        Take this many points of largest ``density_ * delta_`` as centres. Without it, and without
        ``centers`` or thresholds, the centres are found from the data.
    kernel : {"gaussian", "cutoff", "knn"}
        Density is the sum of ``exp(-(d / cutoff)**2)``, the count of points closer than
        ``cutoff``, or one over the distance to the last of ``n_neighbors``.
    cutoff : float, optional
        By default, the distance within which a point has 2% of the others, but at most 200.
    n_neighbors : int
        For the ``knn`` kernel. It counts the point itself, and is capped at the number of points.
    search : {"exact", "approximate", "auto"}
        For the ``knn`` kernel, as for `AutoPeaks`. The other kernels are always exact.
    halo : bool
        Label as noise the points less dense than their cluster's border.
    centers : list of int, optional
        Indices of hand-picked centres.
    min_density, min_delta : float, optional
        Take every point that reaches both thresholds as a centre.
    metric, period, atom_weights, n_jobs, verbose
        As for `AutoPeaks`.

    Attributes
    ----------
    labels_, density_, delta_, parent_ : ndarray of shape (n,)
        ``parent_`` is the nearest denser point (-1 for the densest), ``delta_`` its distance.
    halo_ : ndarray of bool, shape (n,)
        The points that ``halo=True`` labelled as noise.
    center_indices_ : ndarray of shape (n_clusters_,)
    n_clusters_ : int
    cutoff_ : float
    search_ : {"exact", "approximate"}

    Notes
    -----
    `recut` takes ``n_clusters``, ``centers``, ``min_density``, ``min_delta`` and ``halo``.
    """

    _engine = _core.DPC
    _recut_parameters = ("n_clusters", "centers", "min_density", "min_delta", "halo")

    def __init__(
        self,
        n_clusters: int | None = None,
        *,
        kernel: str = "gaussian",
        cutoff: float | None = None,
        n_neighbors: int = 15,
        search: str = "exact",
        halo: bool = False,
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
        self.kernel = kernel
        self.cutoff = cutoff
        self.n_neighbors = n_neighbors
        self.search = search
        self.halo = halo
        self.centers = centers
        self.min_density = min_density
        self.min_delta = min_delta
        self.metric = metric
        self.period = period
        self.atom_weights = atom_weights
        self.n_jobs = n_jobs
        self.verbose = verbose

    def _check_cut(self) -> Centers:
        _checks.flag("halo", self.halo)
        return super()._check_cut()

    def _search(self, runner: _core.Runner) -> _core.DPC:
        kernel = _checks.choice("kernel", self.kernel, ("gaussian", "cutoff", "knn"))
        k = _checks.count("n_neighbors", self.n_neighbors, least=2)
        cutoff = None if self.cutoff is None else _checks.number("cutoff", self.cutoff, above=0)
        if self.search == "approximate" and kernel != "knn":
            raise ValueError(f"search='approximate' needs kernel='knn', not {kernel!r}")
        is_sum = self.search == "auto" and kernel != "knn"
        with self._searching(runner, "exact" if is_sum else self.search) as data:
            return _core.DPC.fit(runner, data, kernel, k, cutoff, self._check_cut())

    def _cut(self, runner: _core.Runner) -> None:
        clusters, borders = self._fit.cut(
            runner, self._source.data(runner), self._check_cut(), bool(self.halo)
        )
        self._set_peaks(self._fit_arrays["peaks"])
        self._set_clusters(clusters)
        self.cutoff_: float = self._fit_arrays["cutoff"]
        self.halo_, self._cut_arrays = self.labels_ < 0, {"borders": borders}

    def _predict(self, runner: _core.Runner, data: _core.Data, new: NewPoints) -> Integers:
        return self._fit.predict(runner, data, self.labels_, self._cut_arrays["borders"], new)
