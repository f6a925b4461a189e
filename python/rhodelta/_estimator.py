"""What all five estimators share."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, ClassVar, Self

from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClusterMixin
from sklearn.utils.validation import check_is_fitted, validate_data

from . import _checks, _core
from ._running import running
from ._source import Source, as_floats
from ._types import Integers


class Clusterer(ClusterMixin, BaseEstimator):  # type: ignore[misc]
    """A fit is a costly `_search` followed by a cheap `_cut`, which `recut` repeats."""

    _recut_parameters: ClassVar[tuple[str, ...]]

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
            Features (n, d); frames (n, atoms, 3) with ``metric="rmsd"``; or a square or
            condensed distance matrix with ``metric="precomputed"``.
        y : ignored
        """
        with self._all_or_nothing() as runner:
            self._source = self._read(X)
            if self.metric == "precomputed":
                self.n_features_in_ = self._source.n
                self.__dict__.pop("feature_names_in_", None)
            else:
                validate_data(self, X, skip_check_array=True)
                # A later change to the caller's array must not reach recut or a pickle.
                self._source.array = self._source.array.copy()
            self._check_cut()
            self._search(runner)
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

        Parameters
        ----------
        X : array-like
            New points or, with ``metric="precomputed"``, their distances (n_new, n_fitted).
        """
        check_is_fitted(self)
        if self._source.metric not in ("precomputed", "rmsd"):
            given, X = X, as_floats(X, self._source.metric)
            validate_data(self, given, reset=False, skip_check_array=True)
        with running(self.n_jobs) as runner:
            return self.labels_[self._source.nearest_to(runner, X)]

    def __sklearn_is_fitted__(self) -> bool:
        return "labels_" in vars(self)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.pairwise = tags.input_tags.positive_only = self.metric == "precomputed"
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

    def _set_clusters(self, labels: Integers, centers: Integers) -> None:
        self.labels_, self.center_indices_, self.n_clusters_ = labels, centers, len(centers)

    def _read(self, X: ArrayLike) -> Source:
        return Source(X, self.metric, self.period, self.atom_weights)

    def _displaced_by(self, params: dict[str, Any]) -> dict[str, Any]:
        """New values for the parameters that would contradict those given to `recut`."""
        return {}

    def _check_cut(self) -> None:
        """Check the parameters of `_cut`, so that a mistake does not wait for the search."""
        raise NotImplementedError

    def _search(self, runner: _core.Runner) -> None:
        raise NotImplementedError

    def _cut(self, runner: _core.Runner) -> None:
        raise NotImplementedError
