"""Choosing centres on a decision graph, for DPC, INSDPC and DPCTF."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from . import _checks, _core
from ._cluster_tree import natural_clusters
from ._estimator import Clusterer
from ._source import Source
from ._types import Decision, Integers, Reals

_WAYS = (("n_clusters",), ("centers",), ("min_density", "min_delta"))


def check_n_clusters(n_clusters: object, n: int) -> None:
    if n_clusters is not None and (wanted := _checks.count("n_clusters", n_clusters)) > n:
        raise ValueError(f"n_clusters={wanted} is more than the n_samples={n} points")


def leading_centers(
    runner: _core.Runner, source: Source, decision: Decision, n_clusters: int | None
) -> Integers:
    """The most prominent points overall or, without a count, in each of AutoPeaks' clusters."""
    if n_clusters is not None:
        return _core.top_centers(runner, *decision, int(n_clusters))
    labels = natural_clusters(runner, source).with_noise
    return _core.best_of_each(runner, decision[0], decision[1], labels)


class PeakClusterer(Clusterer):
    """Centres come from a count, a list, thresholds or, given none of these, from the data."""

    n_clusters: int | None
    centers: ArrayLike | None
    min_density: float | None
    min_delta: float | None

    density_: Reals
    delta_: Reals
    parent_: Integers

    def _displaced_by(self, params: dict[str, Any]) -> dict[str, Any]:
        unused = [way for way in _WAYS if params.keys().isdisjoint(way)]
        return {name: None for way in unused for name in way} if len(unused) < len(_WAYS) else {}

    def _check_cut(self) -> None:
        if sum(any(getattr(self, name) is not None for name in way) for way in _WAYS) > 1:
            raise ValueError("give only one of n_clusters, centers, or min_density and min_delta")
        check_n_clusters(self.n_clusters, self._source.n)
        if self.centers is not None:
            _checks.indices("centers", self.centers, self._source.n, distinct=True)
        for name in _WAYS[2]:
            if getattr(self, name) is not None:
                _checks.number(name, getattr(self, name), least=0)

    @property
    def _chooses_centers(self) -> bool:
        return all(getattr(self, name) is None for way in _WAYS for name in way)

    def _pick_centers(self, runner: _core.Runner) -> Integers:
        density, delta, parent = self.density_, self.delta_, self.parent_
        if self.n_clusters is not None or self._chooses_centers:
            return leading_centers(runner, self._source, (density, delta, parent), self.n_clusters)
        distinct = (delta > 0) | (parent < 0)
        if self.centers is not None:
            centers = np.array(self.centers, dtype=np.int64)
            if not distinct[centers].all():
                copy = centers[~distinct[centers]][0]
                raise ValueError(
                    f"centers holds {copy}, a duplicate of point {parent[copy]}; use that one"
                )
            return centers
        chosen = np.flatnonzero(
            distinct & (density >= (self.min_density or 0)) & (delta >= (self.min_delta or 0))
        )
        if chosen.size == 0:
            raise ValueError(
                f"min_density={self.min_density} and min_delta={self.min_delta} select no centre: "
                f"density reaches {density.max():.6g} and delta {delta.max():.6g}"
            )
        ranking = _core.top_centers(
            runner, density[chosen], delta[chosen], parent[chosen], chosen.size
        )
        return chosen[ranking]
