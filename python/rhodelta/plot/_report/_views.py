"""The labellings that the page switches between, each with its table and its branches."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..._summary import distances_among, evenly, is_graph, largest, metric_params
from .._tree import layer_height, layout, sizes_and_owners

_MOST_TABLED, _TYPICAL, _COMPARED, _LEAVES = 200, 5, 100, 120


class View(NamedTuple):
    """A labelling, the clusters in its table with their typical members, and how to get it."""

    name: str
    labels: NDArray[np.intp]
    is_current: bool
    tabled: NDArray[np.intp]
    typical: list[NDArray[np.intp]]
    call: str
    options: str


def views_of(model: Any, X: Any, rows: NDArray[np.intp]) -> list[View]:
    """Return AutoPeaks' layers, and the model's own labels if they are none of those."""
    layer = getattr(model, "layer_", None)
    cuts: list[tuple[str, NDArray[np.intp], bool, dict[str, Any]]] = [
        (f"Layer {number}", labels, number == layer, {"layer": number})
        for number, labels in enumerate(getattr(model, "layers_", ()))
    ]
    if layer is None:
        cuts.append(("As fitted", model.labels_, True, _own_cut(model)))
    views = []
    for name, labels, is_current, cut in cuts:
        centers = model.center_indices_ if is_current else None
        tabled, typical = _typical_members(model, X, labels, centers)
        call = ", ".join(f"{key}={value!r}" for key, value in cut.items())
        if "centers" in cut:
            cut = {"centers": ",".join(map(str, rows[cut["centers"]]))}
        options = [f"--{k.replace('_', '-')} {v}" for k, v in cut.items() if v is not None]
        how = f"model.recut({call})", " ".join(options)
        views.append(View(name, labels, is_current, tabled, typical, *how))
    return views


def describe(view: View, points: NDArray[np.intp], place: NDArray[np.intp]) -> dict[str, Any]:
    """Return a view for the page, whose `points` have each its `place` among them."""
    sizes = np.bincount(view.labels + 1, minlength=view.tabled.max(initial=-1) + 2)
    return {
        "name": view.name,
        "labels": view.labels[points].tolist(),
        "count": len(sizes) - 1,
        "noise": int(sizes[0]),
        "call": view.call,
        "options": view.options,
        "table": [
            {"cluster": cluster, "size": int(sizes[cluster + 1]), "typical": place[own].tolist()}
            for cluster, own in zip(view.tabled.tolist(), view.typical, strict=True)
        ],
    }


def tree_of(model: Any, views: list[View], finest: NDArray[np.intp]) -> dict[str, Any] | None:
    """Return one drawing of the tree, with each view's colours and its line across."""
    tree = np.reshape(model.tree_, (-1, 4))
    if not len(tree):
        return None
    children = tree[:, :2].astype(np.intp)
    drawing = layout(tree, *sizes_and_owners(children, model.basins_, finest), _LEAVES)
    owners = [sizes_and_owners(children, model.basins_, view.labels)[1] for view in views]
    return {
        "lines": np.round(drawing.lines, 4).tolist(),
        "leaves": len(drawing.leaves),
        "basins": len(tree) + 1,
        "owners": [own[drawing.nodes].tolist() for own in owners],
        "heights": [layer_height(tree[:, 2], own) for own in owners],
    }


def _own_cut(model: Any) -> dict[str, Any]:
    """Return the parameters of `recut` that choose the model's clusters."""
    params = model.get_params()
    if "n_clusters" not in params:
        return {"cutoff": None if model.cutoff is None else float(model.cutoff)}
    keys = ("n_clusters", "centers", "min_density", "min_delta")
    given = {key: np.asarray(params[key]).tolist() for key in keys if params.get(key) is not None}
    return given or {"n_clusters": None}


def _typical_members(
    model: Any, X: Any, labels: NDArray[np.intp], centers: NDArray[np.intp] | None
) -> tuple[NDArray[np.intp], list[NDArray[np.intp]]]:
    """Return the largest clusters, and for each its centre and its densest members.

    Among equally dense ones, and for a method without densities, the most central come first.
    """
    sizes = np.bincount(labels + 1)
    tabled, ends = largest(sizes[1:], _MOST_TABLED), sizes.cumsum()
    tabled = tabled[sizes[tabled + 1] > 0]
    order, typical = np.argsort(labels, kind="stable"), []
    density = getattr(model, "density_", np.zeros(len(labels)))
    for cluster in tabled:
        members = order[ends[cluster] : ends[cluster + 1]]
        members = members[np.argsort(-density[members], kind="stable")]
        best = members[:_TYPICAL]
        tied = members[density[members] == density[best[-1]]]
        if len(tied) > 1 and not is_graph(X, model.metric):
            denser, tied = (
                best[density[best] > density[tied[0]]],
                tied[evenly(len(tied), _COMPARED)],
            )
            sums = distances_among(X, tied, **metric_params(model)).sum(axis=0)
            best = np.concatenate([denser, tied[np.argsort(sums, kind="stable")]])[:_TYPICAL]
        if centers is not None and labels[center := centers[cluster]] == cluster:
            best = np.concatenate([[center], best[best != center]])[:_TYPICAL]
        typical.append(best)
    return tabled, typical
