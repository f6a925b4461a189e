"""What all five estimators share."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, ClassVar, Protocol, Self

from numpy.typing import ArrayLike
from scipy.sparse import issparse
from sklearn.base import BaseEstimator, ClusterMixin
from sklearn.utils.validation import check_is_fitted, validate_data

from . import _checks, _core, _stored
from ._arrays import SHAPES, as_numbers, as_weights, unwrapped
from ._running import running
from ._source import SEARCHES, Source
from ._types import Arrays, Clusters, Integers, NewPoints


class EngineFit(Protocol):
    def __new__(cls, arrays: Arrays) -> Self: ...
    def arrays(self) -> Arrays: ...


class Clusterer[Fit: EngineFit](ClusterMixin, BaseEstimator):  # type: ignore[misc]
    """A fit is a costly `_search` followed by a cheap `_cut`, which `recut` repeats."""

    _engine: type[Fit]
    _recut_parameters: ClassVar[tuple[str, ...]]
    _takes_graph: ClassVar[bool] = False
    _takes_sparse_features: ClassVar[bool] = True

    # The engine's fit and its arrays, and what the last cut leaves for later calls.
    _fit: Fit
    _fit_arrays: Arrays
    _cut_arrays: Arrays

    metric: str
    period: ArrayLike | None
    atom_weights: ArrayLike | None
    n_jobs: int | None
    verbose: bool

    labels_: Integers
    center_indices_: Integers
    n_clusters_: int

    def fit(self, X: ArrayLike, y: object = None) -> Self:
        """Cluster X, which is never changed.

        Parameters
        ----------
        X : array-like
            Features (n, d), dense or sparse; frames (n, atoms, 3) with ``metric="rmsd"``; or a
            square or condensed distance matrix with ``metric="precomputed"``.
        y : ignored
        """
        return self._fit_rows(X, None)

    def _fit_rows(self, X: ArrayLike, sample_weight: ArrayLike | None) -> Self:
        with self._all_or_nothing() as runner:
            X = unwrapped(X)
            self._source = source = self._read(X)
            if self.metric == "precomputed":
                self.n_features_in_ = source.n
                self.__dict__.pop("feature_names_in_", None)
            else:
                validate_data(self, X, skip_check_array=True)
            if sample_weight is not None:
                source.weights = as_weights(sample_weight, source.n)
            self._check_cut()
            source.keep(X)
            self._keep(self._search(runner))
            self._cut_arrays = {}
            self._cut(runner)
        return self

    def recut(self, **params: Any) -> Self:
        """Change the parameters of the last steps and relabel, without searching again.

        The class's notes list these parameters, and say what is kept from the fit.
        """
        check_is_fitted(self)
        if unknown := sorted(params.keys() - set(self._recut_parameters)):
            raise ValueError(
                f"recut cannot change {', '.join(unknown)}; it takes "
                f"{', '.join(self._recut_parameters)}. For others use set_params and fit."
            )
        with self._all_or_nothing() as runner:
            for name, value in (self._displaced_by(params) | params).items():
                setattr(self, name, value)
            self._check_cut()
            self._cut(runner)
        return self

    def predict(self, X: ArrayLike) -> Integers:
        """Give each new point the label of the nearest fitted point.

        Where the fit marks noise, a point that it would have called noise gets -1.

        Parameters
        ----------
        X : array-like
            New points or, with ``metric="precomputed"``, their distances (n_new, n_fitted).
        """
        new = self._new_points(X)
        with running(self.n_jobs) as runner:
            return self._predict(runner, self._source.data(runner), new)

    def __getstate__(self) -> Arrays:
        return _stored.state_of(dict(vars(self)))

    def __setstate__(self, state: Arrays) -> None:
        self.__dict__.update(_stored.attributes_of(state, self._engine.__name__))
        if "_fit_arrays" in vars(self):
            self._fit = self._engine(self._fit_arrays)

    def __sklearn_is_fitted__(self) -> bool:
        return "labels_" in vars(self)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.pairwise = tags.input_tags.positive_only = self.metric == "precomputed"
        is_graph = self.metric == "precomputed"
        tags.input_tags.sparse = self._takes_graph if is_graph else self._takes_sparse_features
        return tags

    @contextmanager
    def _all_or_nothing(self) -> Iterator[_core.Runner]:
        """An error or Ctrl-C leaves the estimator as it was."""
        before = dict(vars(self))
        label = type(self).__name__ if _checks.flag("verbose", self.verbose) else None
        try:
            with running(self.n_jobs, label) as runner:
                yield runner
        except BaseException:
            self.__dict__ = before
            raise

    def _keep(self, fit: Fit) -> None:
        self._fit, self._fit_arrays = fit, fit.arrays()

    @contextmanager
    def _searching(self, runner: _core.Runner, search: str) -> Iterator[_core.Data]:
        """The data under this kind of search. Sets ``search_`` to the one that ran."""
        self._source.search = _checks.choice("search", search, SEARCHES)
        data = self._source.data(runner)
        yield data
        self.search_ = self._source.search = "approximate" if data.is_approximate else "exact"

    def _set_clusters(self, clusters: Clusters) -> None:
        self.labels_, self.center_indices_ = clusters
        self.n_clusters_ = len(self.center_indices_)

    def _read(self, X: ArrayLike) -> Source:
        return Source.of(
            X, self.metric, self.period, self.atom_weights, takes_graph=self._takes_graph
        )

    def _new_points(self, X: Any) -> NewPoints:
        check_is_fitted(self)
        if self._source.metric not in SHAPES:
            given = unwrapped(X)
            X = given if issparse(given) else as_numbers(given, self._source.metric)
            validate_data(self, given, reset=False, skip_check_array=True)
        return self._source.new_points(X)

    def _predict(self, runner: _core.Runner, data: _core.Data, new: NewPoints) -> Integers:
        return data.nearest_labels(runner, self.labels_, new)

    def _displaced_by(self, params: dict[str, Any]) -> dict[str, Any]:
        """New values for the parameters that would contradict those given to `recut`."""
        return {}

    def _check_cut(self) -> object:
        """Check the parameters of `_cut`, so that a mistake does not wait for the search."""
        raise NotImplementedError

    def _search(self, runner: _core.Runner) -> Fit:
        raise NotImplementedError

    def _cut(self, runner: _core.Runner) -> None:
        raise NotImplementedError


class WeightedClusterer[Fit: EngineFit](Clusterer[Fit]):
    def fit(self, X: ArrayLike, y: object = None, sample_weight: ArrayLike | None = None) -> Self:
        """Cluster X, which is never changed.

        Parameters
        ----------
        X : array-like
            Features (n, d), dense or sparse; frames (n, atoms, 3) with ``metric="rmsd"``; or a
            square or condensed distance matrix with ``metric="precomputed"``.
        y : ignored
        sample_weight : array-like of shape (n,), optional
            Whole weights are numbers of copies. Any others are relative: they shape the density,
            but each row is still one observation. A row of weight zero takes no part, and is
            labelled like a new point.
        """
        return self._fit_rows(X, sample_weight)
