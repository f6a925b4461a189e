"""Choosing centres on a decision graph, for DPC, INSDPC and DPCTF."""

from typing import Any

from numpy.typing import ArrayLike

from . import _checks
from ._estimator import Clusterer, EngineFit
from ._types import Arrays, Centers, Integers, Reals

_WAYS = (("n_clusters",), ("centers",), ("min_density", "min_delta"))


class PeakClusterer[Fit: EngineFit](Clusterer[Fit]):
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

    def _check_cut(self) -> Centers:
        if sum(any(getattr(self, name) is not None for name in way) for way in _WAYS) > 1:
            raise ValueError("give only one of n_clusters, centers, or min_density and min_delta")
        if self.centers is not None:
            return _checks.indices("centers", self.centers, self._source.n, distinct=True)
        if self.min_density is None and self.min_delta is None:
            return _checks.n_clusters(self.n_clusters, self._source.n)
        density, delta = (
            0.0
            if getattr(self, name) is None
            else _checks.number(name, getattr(self, name), least=0)
            for name in _WAYS[2]
        )
        return density, delta

    def _set_peaks(self, peaks: Arrays) -> None:
        self.density_, self.delta_, self.parent_ = peaks["density"], peaks["delta"], peaks["parent"]
