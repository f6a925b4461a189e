"""The basin tree: AutoPeaks' result, and how the other methods count their clusters."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from . import _core
from ._source import Source
from ._sparse import SparseSource
from ._types import Integers, Reals


@dataclass(frozen=True)
class BasinTree:
    basins: Integers
    summits: Integers
    merges: Integers
    n_clusters: int
    noise: NDArray[np.bool_]
    decision: tuple[Reals, Reals, Integers]

    def cut(self, runner: _core.Runner, n_clusters: int) -> tuple[Integers, Integers]:
        """Labels without noise, and each cluster's peak."""
        if n_clusters <= len(self.summits):
            clusters = _core.cut_tree(runner, self.merges, n_clusters)
            return clusters[self.basins], self.summits[np.unique(clusters, return_index=True)[1]]
        # There are too few basins, so the most prominent other points become peaks as well.
        density, delta, parent = self.decision
        delta = delta.copy()
        delta[self.summits] = np.inf
        centers = _core.top_centers(runner, density, delta, parent, n_clusters)
        return _core.follow_parents(runner, None, parent, centers), centers

    def natural_cut(self, runner: _core.Runner) -> tuple[Integers, Integers]:
        """The clusters that the data suggests, with their noise, and each one's peak."""
        labels, centers = self.cut(runner, self.n_clusters)
        np.putmask(labels, self.noise, -1)
        return labels, centers


def basin_tree(runner: _core.Runner, source: Source) -> BasinTree:
    if isinstance(source, SparseSource):
        return BasinTree(*_core.basin_tree_of_graph(runner, *source.arrays()))
    if "basin tree" not in source.cache:
        lists = source.neighbors(runner, _core.BASIN_NEIGHBORS)
        source.cache["basin tree"] = BasinTree(
            *_core.basin_tree(runner, source.space(runner), lists)
        )
    tree: BasinTree = source.cache["basin tree"]
    return tree
