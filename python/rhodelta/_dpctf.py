"""Density peaks with topological features."""

from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils import check_random_state

from . import _checks, _core, _topology
from ._cluster_tree import natural_clusters
from ._deepwalk import Corpus, deepwalk
from ._dpc import default_cutoff
from ._peaks import PeakClusterer
from ._source import Source
from ._types import Integers, Reals

_CORPORA = {
    # Smoothing does the work, so a small corpus is enough.
    "stable": Corpus(n_walks=1, walk_length=10, window=2, learning_rate=0.2, most_words=4096),
    "paper": Corpus(n_walks=10, walk_length=40, window=5, learning_rate=0.025),
}
_STABLE_MIN_DEGREE = 4
# In multiples of the data's own spread.
_FEATURE_LENGTH = 3.0
# gensim silently drops the rest of a longer sentence.
_LONGEST_WALK = 10_000


class DPCTF(PeakClusterer):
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
        ``"paper"`` appends raw DeepWalk vectors, and its result swings with the seed.
        ``"stable"`` first smooths them into the graph's slowest modes.
    assignment : {"peaks", "fuzzy"}
        Take labels from DPC, or from the largest membership.
    n_dimensions : int, optional
        The number of appended features. By default 1 for ``"paper"``, and for ``"stable"`` the
        number of clusters, up to 16.
    n_walks, walk_length, window : int, optional
        Walks from each point, nodes in a walk, and the skip-gram window. By default 10, 40 and 5
        for ``"paper"``, and 1, 10 and 2 for ``"stable"``, which above 4,096 points treats each
        cell of nearby points as one.
    fuzzifier, tol, max_iter
        Fuzzy c-means stops when no membership moves by ``tol``, or after ``max_iter`` updates.
    random_state : int, RandomState or None
        An integer gives the same result in any process and for any ``n_jobs``.
    metric : {"euclidean", "manhattan", "cosine"}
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
        if self.metric in ("precomputed", "rmsd"):
            raise ValueError(
                f"DPCTF appends features, so it needs vectors, not metric={self.metric!r}"
            )
        return Source(X, self.metric, self.period)

    def _check_cut(self) -> None:
        super()._check_cut()
        _checks.choice("assignment", self.assignment, ("peaks", "fuzzy"))
        _checks.number("fuzzifier", self.fuzzifier, above=1)
        _checks.number("tol", self.tol, least=0)
        _checks.count("max_iter", self.max_iter)

    def _corpus(self) -> Corpus:
        limits = {
            "n_walks": (1, 10**6),
            "walk_length": (2, _LONGEST_WALK),
            "window": (1, _LONGEST_WALK),
        }
        given = {
            name: _checks.count(name, getattr(self, name), *span)
            for name, span in limits.items()
            if getattr(self, name) is not None
        }
        return replace(_CORPORA[_checks.choice("topology", self.topology, _CORPORA)], **given)

    def _search(self, runner: _core.Runner) -> None:
        corpus, stable = self._corpus(), self.topology == "stable"
        if self.n_dimensions is not None:
            _checks.count(
                "n_dimensions", self.n_dimensions, most=_topology.MODES if stable else 1024
            )
        seed = int(check_random_state(self.random_state).randint(2**31))
        if self.radius is not None:
            self.radius_ = _checks.number("radius", self.radius, above=0)
        # One search serves the duplicates, the radius, the graph and the number of clusters.
        wanted = max(_core.TREE_NEIGHBORS, _topology.links_to_connect(self._source.n) + 1)
        self._source.neighbors(runner, wanted)
        # Identical rows are one node, so they get the same features and label.
        distinct, node_of = self._source.distinct(runner)
        n = distinct.n
        self._vectors, self._n_components, self._appended = np.ones((1, 1)), 1, 0
        if self.radius is None:
            self.radius_ = _topology.default_radius(runner, distinct) if n > 1 else 1.0
        else:
            _topology.refuse_dense_graph(runner, distinct, self.radius_)
        if n > 1:
            degree = min(_STABLE_MIN_DEGREE, _topology.links_to_connect(n)) if stable else 1
            space, lists = distinct.space(runner), distinct.neighbors(runner, degree + 1)
            graph = _core.Graph(runner, space, lists, self.radius_, degree)
            dimensions = _topology.MODES - 1 if stable else self.n_dimensions or 1
            self._vectors = deepwalk(runner, graph, n, dimensions, corpus, seed)
            if stable:
                self._vectors, self._n_components = _topology.slow_modes(
                    runner, graph, self._vectors
                )
            node_of = np.argsort(graph.points())[node_of]
        self._vectors = self._vectors[node_of]

    def _append_features(self, runner: _core.Runner, count: int) -> None:
        """Run DPC on the data with ``count`` topological features."""
        source = self._source
        X, metric = source.array.astype(np.float64), source.metric
        if metric == "cosine":
            X /= np.abs(X).max(axis=1, keepdims=True)
            X, metric = X / np.linalg.norm(X, axis=1, keepdims=True), "euclidean"
        self._features = self.embedding_ = np.ascontiguousarray(self._vectors[:, :count])
        if self.topology == "stable":
            self._features = self._features / np.linalg.norm(self._features, axis=1, keepdims=True)
            self.embedding_ = self._features * (
                _FEATURE_LENGTH * _spread(X, metric, source.settings)
            )
        periods = np.pad(source.settings, (0, count)) if source.settings.size else None
        space = Source(np.hstack([X, self.embedding_]), metric, periods).space(runner)
        self.cutoff_ = default_cutoff(runner, space, source.n)
        self.density_, self.delta_, self.parent_ = _core.dpc(
            runner, space, "gaussian", self.cutoff_, 0, None
        )
        self._appended = count

    def _cut(self, runner: _core.Runner) -> None:
        wanted = self.n_clusters
        if self.centers is not None and not self._appended:
            wanted = np.size(self.centers)
        if wanted is None and (self._chooses_centers or not self._appended):
            # A mode too many would split a large cluster.
            sizes = np.bincount(natural_clusters(runner, self._source).of_all)
            wanted = int(_topology.have_modes(sizes).sum())
        if wanted is not None:
            count = self._vectors.shape[1]
            if self.topology == "stable":
                # Components are equally slow modes, so taking only some would be arbitrary.
                count = min(count, self.n_dimensions or max(wanted, self._n_components))
            if count != self._appended:
                self._append_features(runner, count)
        centers = self._pick_centers(runner)
        self.membership_ = self._memberships(runner, centers)
        if self.assignment == "peaks":
            labels = _core.follow_parents(runner, self._source.space(runner), self.parent_, centers)
        else:
            # A centre that wins no point is dropped, so that every label has members.
            while len(winners := np.unique(labels := self.membership_.argmax(axis=1))) < len(
                centers
            ):
                centers = centers[winners]
                self.membership_ = self._memberships(runner, centers)
        self._set_clusters(labels, centers)

    def _memberships(self, runner: _core.Runner, centers: Integers) -> Reals:
        n, dim = self._features.shape
        settings = self.fuzzifier, self.tol, self.max_iter
        shares, self.n_iter_ = _core.memberships(
            runner, self._features.ravel(), dim, centers, *settings
        )
        return shares.reshape(n, -1)


def _spread(X: Reals, metric: str, periods: Reals) -> float:
    """The length of the vector of the columns' standard deviations."""
    unit = np.abs(X).max() or 1.0
    deviations = (X / unit).std(axis=0)
    if periods.size:
        # Where a circle is cut open must not inflate a column beyond a uniform one.
        deviations = np.minimum(deviations, np.where(periods > 0, periods / unit / 12**0.5, np.inf))
    return float(unit * np.linalg.norm(deviations, 1 if metric == "manhattan" else 2))
