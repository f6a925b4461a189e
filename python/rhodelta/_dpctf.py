"""Density peaks with topological features."""

import numpy as np
from numpy.typing import ArrayLike
from scipy.sparse import issparse
from sklearn.utils import check_random_state

from . import _checks, _core
from ._deepwalk import Corpus, deepwalk
from ._extras import require
from ._metrics import canonical
from ._peaks import PeakClusterer
from ._source import Source
from ._types import Centers, Reals


class DPCTF(PeakClusterer[_core.DPCTF]):
    """Density peak clustering considering topological features.

    Random walks on a radius graph give each point features that say where in the graph it lies.
    They are appended to the data, and `DPC` clusters the result. Memory is linear in the number
    of points, plus ``membership_``.

    Parameters
    ----------
    n_clusters, centers, min_density, min_delta
        Choose the centres, as for `DPC`.
    radius : float, optional
        Link points closer than this. By default most points get about log2(n) links.
    topology : {"stable", "paper"}
        ``"paper"`` appends raw DeepWalk vectors, and its result swings with the seed. It
        needs the ``deepwalk`` extra. ``"stable"`` appends the walk's slowest modes.
    assignment : {"peaks", "fuzzy"}
        Take labels from DPC, or from the largest membership.
    n_dimensions : int, optional
        The number of appended features. By default 1 for ``"paper"``, and for ``"stable"`` the
        number of clusters, up to 16.
    n_walks, walk_length, window : int, optional
        Walks from each point, nodes in a walk, and the skip-gram window. By default 10, 40 and 5.
        Only ``"paper"`` uses them.
    fuzzifier, tol, max_iter
        Fuzzy c-means stops when no membership moves by ``tol``, or after ``max_iter`` updates.
    random_state : int, RandomState or None
        An integer gives the same result in any process and for any ``n_jobs``.
    metric : {"euclidean", "manhattan", "cosine", "correlation", "haversine"}
    period, n_jobs, verbose
        As for `AutoPeaks`.

    Attributes
    ----------
    labels_, density_, delta_, parent_, center_indices_, n_clusters_, cutoff_
        As for `DPC`, on the data with its features appended.
    embedding_ : ndarray of shape (n, n_appended)
        The appended features.
    membership_ : ndarray of shape (n, n_clusters_)
        Each row sums to 1.
    radius_ : float
    n_iter_ : int
        The updates that fuzzy c-means took.

    Notes
    -----
    `recut` takes ``n_clusters``, ``centers``, ``min_density``, ``min_delta``, ``assignment``,
    ``fuzzifier``, ``tol`` and ``max_iter``. A new ``n_clusters`` changes how many stable features
    are appended, and so repeats DPC; centres and thresholds keep the decision graph.
    """

    _engine = _core.DPCTF
    _takes_sparse_features = False
    _recut_parameters = (
        "n_clusters",
        "centers",
        "min_density",
        "min_delta",
        "assignment",
        "fuzzifier",
        "tol",
        "max_iter",
    )

    def __init__(
        self,
        n_clusters: int | None = None,
        *,
        radius: float | None = None,
        topology: str = "stable",
        assignment: str = "peaks",
        n_dimensions: int | None = None,
        n_walks: int | None = None,
        walk_length: int | None = None,
        window: int | None = None,
        fuzzifier: float = 2.0,
        tol: float = 1e-4,
        max_iter: int = 100,
        random_state: int | np.random.RandomState | None = 0,
        centers: ArrayLike | None = None,
        min_density: float | None = None,
        min_delta: float | None = None,
        metric: str = "euclidean",
        period: ArrayLike | None = None,
        n_jobs: int | None = None,
        verbose: bool = False,
    ) -> None:
        self.n_clusters = n_clusters
        self.radius = radius
        self.topology = topology
        self.assignment = assignment
        self.n_dimensions = n_dimensions
        self.n_walks = n_walks
        self.walk_length = walk_length
        self.window = window
        self.fuzzifier = fuzzifier
        self.tol = tol
        self.max_iter = max_iter
        self.random_state = random_state
        self.centers = centers
        self.min_density = min_density
        self.min_delta = min_delta
        self.metric = metric
        self.period = period
        self.n_jobs = n_jobs
        self.verbose = verbose

    def _read(self, X: ArrayLike) -> Source:
        if issparse(X):
            raise ValueError("DPCTF appends features, so it needs dense vectors, not sparse ones")
        if canonical(self.metric) in ("precomputed", "rmsd", "jaccard", "hamming"):
            raise ValueError(
                f"DPCTF appends features, so it needs vectors, not metric={self.metric!r}"
            )
        return Source.of(X, self.metric, self.period)

    def _check_cut(self) -> Centers:
        _checks.choice("assignment", self.assignment, ("peaks", "fuzzy"))
        _checks.number("fuzzifier", self.fuzzifier, above=1)
        _checks.number("tol", self.tol, least=0)
        _checks.count("max_iter", self.max_iter)
        return super()._check_cut()

    def _search(self, runner: _core.Runner) -> _core.DPCTF:
        stable = _checks.choice("topology", self.topology, ("stable", "paper")) == "stable"
        corpus, count = Corpus.of(self.n_walks, self.walk_length, self.window), self.n_dimensions
        if count is not None:
            count = _checks.count("n_dimensions", count, most=_core.DPCTF.MODES if stable else 1024)
        radius = None if self.radius is None else _checks.number("radius", self.radius, above=0)
        seed = int(check_random_state(self.random_state).randint(2**31))
        if not stable:
            require("gensim")
        data = self._source.data(runner)
        graph = _core.Graph(runner, data, radius, stable)
        vectors = None if stable else deepwalk(runner, graph, count or 1, corpus, seed).ravel()
        self.radius_ = graph.radius
        return _core.DPCTF.fit(runner, data, graph, vectors, seed, count)

    def _cut(self, runner: _core.Runner) -> None:
        n, fuzzy = self._source.n, self.assignment == "fuzzy"
        c_means = self.fuzzifier, self.tol, self.max_iter
        fit, clusters, membership, self.n_iter_ = self._fit.cut(
            runner, self._source.data(runner), self._check_cut(), fuzzy, c_means
        )
        self._keep(fit)
        appended = self._fit_arrays["appended"]
        self._set_clusters(clusters)
        self._set_peaks(appended["peaks"])
        self.cutoff_: float = appended["cutoff"]
        self.embedding_: Reals = appended["embedding"].reshape(n, -1)
        self.membership_ = membership.reshape(n, -1)
