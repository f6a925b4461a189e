"""The cluster tree: AutoPeaks' result, and how the other methods count their clusters."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from . import _core
from ._source import Source
from ._sparse import SparseSource
from ._types import Decision, Integers, Tree


def tree_and_decision(runner: _core.Runner, source: Source) -> tuple[Tree, Decision]:
    """The tree, and the decision graph of its density."""
    if "tree and decision" not in source.cache:
        if isinstance(source, SparseSource):
            source.cache["tree and decision"] = _core.cluster_tree_of_graph(
                runner, *source.arrays()
            )
        else:
            lists = source.neighbors(runner, _core.TREE_NEIGHBORS)
            found = _core.cluster_tree(runner, source.space(runner), lists, with_peaks=True)
            source.cache["tree and decision"] = found
    both: tuple[Tree, Decision] = source.cache["tree and decision"]
    return both


def cut(
    runner: _core.Runner, tree: Tree, decision: Decision, n_clusters: int, min_size: int = 1
) -> tuple[Integers, Integers]:
    """The labels and centres of exactly this many clusters."""
    splits_leaves = n_clusters > len(tree["peaks"])
    return _core.cut_tree(runner, tree, n_clusters, min_size, decision if splits_leaves else None)


def default_noise(tree: Tree) -> NDArray[np.bool_]:
    """Which points are noise in the default layer."""
    return (tree["noise"] & 1 << tree["default_layer"]).astype(bool)


class NaturalClusters(NamedTuple):
    """Each point's cluster, and the same with -1 for noise."""

    of_all: Integers
    with_noise: Integers


def natural_clusters(runner: _core.Runner, source: Source) -> NaturalClusters:
    """AutoPeaks' default labels, without the cost of its decision graph."""
    if "natural clusters" not in source.cache:
        lists = source.neighbors(runner, _core.TREE_NEIGHBORS)
        tree, _ = _core.cluster_tree(runner, source.space(runner), lists, with_peaks=False)
        ((labels, _),) = _core.label_layers(runner, tree, [tree["default_layer"]], 1, noise=False)
        with_noise = np.where(default_noise(tree), -1, labels)
        source.cache["natural clusters"] = NaturalClusters(labels, with_noise)
    found: NaturalClusters = source.cache["natural clusters"]
    return found
