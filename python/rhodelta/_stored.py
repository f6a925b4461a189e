"""What a pickle holds, and the migration of those that earlier releases wrote."""

import sys
from types import SimpleNamespace
from typing import Any

import numpy as np

from ._source import Source
from ._types import Arrays

FORMAT = 1


def state_of(attributes: Arrays) -> Arrays:
    """An estimator's state: its parameters and results, and plain arrays for the rest."""
    state: Arrays = {"format": FORMAT, "attributes": attributes}
    if attributes.pop("_fit", None) is not None:
        state["input"] = attributes.pop("_source").__getstate__()
        state["fit"], state["cut"] = attributes.pop("_fit_arrays"), attributes.pop("_cut_arrays")
    return state


def attributes_of(state: Arrays, method: str) -> Arrays:
    """The inverse of `state_of`, for a state of any release."""
    if "format" not in state:
        state = _from_unversioned(dict(state), method)
    if state["format"] > FORMAT:
        raise ValueError(
            f"this model was stored in format {state['format']}, but this rhodelta reads only up "
            f"to {FORMAT}; upgrade it"
        )
    if "fit" not in state:
        return dict(state["attributes"])
    private = {"_fit_arrays": dict(state["fit"]), "_cut_arrays": dict(state["cut"])}
    return {**state["attributes"], **private, "_source": Source(**state["input"])}


class _Record(SimpleNamespace):
    """Stands in for the private classes that pickles of 0.1.0 name."""


_OLD_NAMES = {"_basins": ("BasinTree", "Hierarchy"), "_sparse": ("SparseSource",)}
for _module, _names in _OLD_NAMES.items():
    _stand_in = sys.modules[f"{__package__}.{_module}"] = type(sys)(f"{__package__}.{_module}")
    vars(_stand_in).update(dict.fromkeys(_names, _Record))


def _from_unversioned(old: Arrays, method: str) -> Arrays:
    """Release 0.1.0 pickled its attributes as they were."""
    if method == "AutoPeaks":
        old = {"layer": None, "min_cluster_size": None, "noise": True, **old}
    if method in ("AutoPeaks", "DPC", "INSDPC"):
        old |= {"search": "exact", "search_": "exact"} if "_source" in old else {"search": "exact"}
    state: Arrays = {"format": 1, "attributes": old}
    if "_source" not in old:
        return state
    source = vars(old.pop("_source"))
    # It did not store a sparse graph.
    no_graph = np.zeros(source["n"] + 1, np.int64), np.empty(0, np.int32), np.empty(0)
    state["input"] = {
        "metric": source["metric"],
        "n": source["n"],
        "values": source.get("array", no_graph),
        "settings": source.get("settings", np.empty(0)),
    }
    state["fit"], state["cut"] = _CONVERTERS[method](old)
    return state


def _peaks(old: Arrays) -> Arrays:
    return {name: old[f"{name}_"] for name in ("density", "delta", "parent")}


def _autopeaks(old: Arrays) -> tuple[Arrays, Arrays]:
    """Its automatic clusters become its only layer."""
    tree = old.pop("_tree")
    basins, count = tree.valleys, len(tree.valleys.summits)
    first_leaf = list(range(count))
    for a, b in basins.merges.reshape(-1, 2).tolist():
        first_leaf.append(min(first_leaf[a], first_leaf[b]))
    fit = {
        "leaves": basins.leaves,
        "summits": basins.summits,
        "merges": np.array(first_leaf, dtype=np.int64)[basins.merges],
        # Its heights were ranks.
        "heights": np.log(count / np.arange(count - 1, 0, -1)),
        "layers": tree.cluster_of_basin,
        "default_layer": 0,
        "noise": tree.noise.astype(np.uint8),
        "density": old["density_"],
        "outliers": None,
        "peaks": _peaks(old),
    }
    del old["delta_"], old["parent_"]
    old["layers_"] = np.where(tree.noise, -1, tree.cluster_of_basin[basins.leaves])[None]
    old["layer_"] = 0 if old["n_clusters"] is None else None
    return fit, {"cut": (None, None, None, True)}


def _dpc(old: Arrays) -> tuple[Arrays, Arrays]:
    fit = {name: old[name] for name in ("kernel", "n_neighbors")}
    return {**fit, "cutoff": old["cutoff_"], "peaks": _peaks(old)}, {"borders": np.empty(0)}


def _insdpc(old: Arrays) -> tuple[Arrays, Arrays]:
    return {"n_neighbors": old["n_neighbors_"], "distinct": False, "peaks": _peaks(old)}, {}


def _dpctf(old: Arrays) -> tuple[Arrays, Arrays]:
    del old["_features"], old["_appended"]
    embedding = old["embedding_"].ravel()
    return {
        "vectors": old.pop("_vectors").ravel(),
        "stable": old["topology"] == "stable",
        "n_dimensions": old["n_dimensions"],
        "components": old.pop("_n_components"),
        "appended": {"embedding": embedding, "cutoff": old["cutoff_"], "peaks": _peaks(old)},
    }, {}


def _yacare(old: Arrays) -> tuple[Arrays, Arrays]:
    del old["_sweep"], old["_between"]
    fit = {"ordering": old["ordering_"], "stencil": old["stencil_"], "width": old["stencil_width_"]}
    limits = {"gaps": np.empty(0), "medoids": np.empty(0, np.int64), "reaches": np.empty(0)}
    return {**fit, "distinct": False}, {"limits": limits}


_CONVERTERS: dict[str, Any] = {
    "AutoPeaks": _autopeaks,
    "DPC": _dpc,
    "INSDPC": _insdpc,
    "DPCTF": _dpctf,
    "YACARE": _yacare,
}
