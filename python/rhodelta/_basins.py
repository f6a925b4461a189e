"""The basin tree: AutoPeaks' result, and how the other methods count their clusters."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from . import _core
from ._source import Source
from ._sparse import SparseSource
from ._types import Decision, Integers

# Labels, and each cluster's peak.
Clustering = tuple[Integers, Integers]
# The gap tree's cut wins if its smallest cluster is this many times larger.
_MARGIN = 1.05


@dataclass(frozen=True)
class Hierarchy:
    """Merges over leaves, which are sets of points numbered by the density of their peaks."""

    leaves: Integers
    summits: Integers
    merges: Integers

    def label(self, cluster_of_leaf: Integers) -> Clustering:
        # Clusters are numbered as they first appear, so each first leaf raises the maximum.
        firsts = np.diff(np.maximum.accumulate(cluster_of_leaf), prepend=-1) > 0
        return cluster_of_leaf[self.leaves], self.summits[firsts]

    def cut(self, runner: _core.Runner, n_clusters: int) -> Clustering:
        return self.label(_core.cut_tree(runner, self.merges, n_clusters))


@dataclass(frozen=True)
class BasinTree:
    valleys: Hierarchy
    gaps: Hierarchy
    cluster_of_basin: Integers
    noise: NDArray[np.bool_]
    decision: Decision

    def natural_cut(self) -> Clustering:
        """The clusters that the data suggests, and the noise."""
        labels, centers = self.valleys.label(self.cluster_of_basin)
        np.putmask(labels, self.noise, -1)
        # A crumb of a sparse graph is noise however dense, and cannot stand for a cluster.
        for cluster in np.flatnonzero(labels[centers] < 0):
            centers[cluster] = np.where(labels == cluster, self.decision[0], -1).argmax()
        return labels, centers

    def cut(self, runner: _core.Runner, n_clusters: int) -> Clustering:
        """Exactly this many clusters, from the likelier of the two trees."""
        if n_clusters <= len(self.valleys.summits):
            by_valleys = self.valleys.cut(runner, n_clusters)
        else:
            by_valleys = self._split_basins(runner, n_clusters)
        if n_clusters > len(self.gaps.summits):
            return by_valleys
        by_gaps = self.gaps.cut(runner, n_clusters)
        # A tree that wrongly joins two clusters makes up the number with a fragment. Tiny groups
        # that both trees set apart are outliers, and say nothing.
        ours, theirs = (np.sort(np.bincount(labels)) for labels, _ in (by_gaps, by_valleys))
        telling = np.argmax((ours != theirs) | (ours >= _core.BASIN_NEIGHBORS))
        return by_gaps if ours[telling] > _MARGIN * theirs[telling] else by_valleys

    def _split_basins(self, runner: _core.Runner, n_clusters: int) -> Clustering:
        """Make the most prominent other points peaks as well."""
        density, delta, parent = self.decision
        delta = delta.copy()
        delta[self.valleys.summits] = np.inf
        centers = _core.top_centers(runner, density, delta, parent, n_clusters)
        centers = centers[np.lexsort((centers, -density[centers]))]
        return _core.follow_parents(runner, None, parent, centers), centers


def basin_tree(runner: _core.Runner, source: Source) -> BasinTree:
    if "basin tree" not in source.cache:
        if isinstance(source, SparseSource):
            found = _core.basin_tree_of_graph(runner, *source.arrays())
        else:
            lists = source.neighbors(runner, _core.BASIN_NEIGHBORS)
            found = _core.basin_tree(runner, source.space(runner), lists)
        valleys, gaps = Hierarchy(*found[0]), Hierarchy(*found[1])
        source.cache["basin tree"] = BasinTree(valleys, gaps, *found[2:])
    tree: BasinTree = source.cache["basin tree"]
    return tree


class NaturalClusters(NamedTuple):
    """Each point's cluster, and the same with -1 for noise."""

    of_all: Integers
    with_noise: Integers


def natural_clusters(runner: _core.Runner, source: Source) -> NaturalClusters:
    """AutoPeaks' labels alone, which cost less than its tree."""
    if "natural clusters" not in source.cache:
        lists = source.neighbors(runner, _core.BASIN_NEIGHBORS)
        labels, noise = _core.natural_clusters(runner, source.space(runner), lists)
        source.cache["natural clusters"] = NaturalClusters(labels, np.where(noise, -1, labels))
    found: NaturalClusters = source.cache["natural clusters"]
    return found
