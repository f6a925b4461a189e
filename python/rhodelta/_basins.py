"""Opens the AutoPeaks models that release 0.1.0 pickled, which name this module's two classes."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._types import Decision, Integers, Tree


class Hierarchy:
    leaves: Integers
    summits: Integers
    merges: Integers


class BasinTree:
    valleys: Hierarchy
    cluster_of_basin: Integers
    noise: NDArray[np.bool_]
    decision: Decision


def migrated(state: dict[str, Any]) -> dict[str, Any]:
    """A model's attributes in today's form. Its automatic clusters become its only layer."""
    state = {"layer": None, "min_cluster_size": None, "noise": True, **state}
    if isinstance(old := state.get("_tree"), BasinTree):
        labels = np.where(old.noise, -1, old.cluster_of_basin[old.valleys.leaves])
        state["_tree"], state["layers_"] = _as_tree(old), labels[None]
        state["_layer_settings"] = None
        state["layer_"] = 0 if state["n_clusters"] is None else None
    return state


def _as_tree(old: BasinTree) -> Tree:
    pairs, count = old.valleys.merges.reshape(-1, 2), len(old.valleys.summits)
    first_leaf = list(range(count))
    for a, b in pairs.tolist():
        first_leaf.append(min(first_leaf[a], first_leaf[b]))
    return {
        "leaves": old.valleys.leaves,
        "peaks": old.valleys.summits,
        "merges": np.array(first_leaf)[old.valleys.merges],
        # That release's heights were ranks.
        "heights": np.log(count / np.arange(count - 1, 0, -1)),
        "layers": old.cluster_of_basin,
        "default_layer": 0,
        "noise": old.noise.astype(np.uint8),
    }
