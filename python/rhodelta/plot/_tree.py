"""The tree in which AutoPeaks joins its basins."""

from typing import Any, NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from numpy.typing import NDArray

from ._style import axes, cluster_colors, fitted, number_clusters

_MIXED = -2


class Drawing(NamedTuple):
    """Each branch's corners, the node that it rises from, and the basins from left to right."""

    lines: list[list[tuple[float, float]]]
    nodes: list[int]
    leaves: list[int]


def basin_tree(model: Any, *, max_leaves: int = 120, ax: Axes | None = None) -> Axes:
    """Draw how the basins of density join, with each branch in its cluster's colour.

    A long bare stem is a well separated group, and a dashed line is a layer. Of a large tree only
    the main branches are drawn: the joins that part clusters, and those whose smaller side holds
    most points.

    Parameters
    ----------
    model : fitted AutoPeaks
    max_leaves : int, default=120
        The most branches to draw.
    ax : matplotlib.axes.Axes, optional

    Returns
    -------
    matplotlib.axes.Axes
    """
    tree = np.reshape(fitted(model, "tree_", "AutoPeaks"), (-1, 4))
    n_basins, children = len(tree) + 1, tree[:, :2].astype(np.intp)
    sizes, owners = sizes_and_owners(children, model.basins_, model.labels_)
    lines, nodes, leaves = layout(tree, sizes, owners, max_leaves)
    colors = cluster_colors(owners[nodes])
    colors[owners[nodes] == _MIXED] = 0.2

    ax = axes(ax)
    ax.add_collection(LineCollection(lines, colors=colors, linewidths=1.2))
    leaf_owners, top = owners[leaves], tree[:, 2].max(initial=0) or 1
    positions = np.arange(len(leaf_owners))
    ax.scatter(positions, 0 * positions, s=10, c=cluster_colors(leaf_owners), zorder=3)
    _mark_layers(ax, model, tree[:, 2], children)
    shown = f"{len(positions):,} of " * (len(positions) < n_basins)
    ax.set(
        xlim=(-1, len(positions)),
        ylim=(-0.09 * top, 1.04 * top),
        xticks=[],
        xlabel=f"{shown}{n_basins:,} basins, by cluster",
        ylabel="separation (unsupported below 1)",
        title="Basin tree",
    )
    numbers = np.unique(leaf_owners[leaf_owners >= 0])
    middles = np.array([np.median(positions[leaf_owners == number]) for number in numbers])
    rows = middles.argsort().argsort() % 2 * (len(numbers) > 20)
    number_clusters(ax, numbers, middles, -top * (0.035 + 0.03 * rows))
    return ax


def layout(
    tree: NDArray[np.float64], sizes: NDArray[np.intp], owners: NDArray[np.intp], max_leaves: int
) -> Drawing:
    """Lay out the joins that part clusters, and those whose smaller side holds most points."""
    n_basins, children = len(tree) + 1, tree[:, :2].astype(np.intp)
    parts_clusters = (owners[n_basins:] == _MIXED) & (owners[children] != -1).all(axis=1)
    by_importance = np.lexsort((-sizes[children].min(axis=1), ~parts_clusters))
    drawn = set(by_importance[: max_leaves - 1].tolist())

    # Bottom up, each node becomes the leaves below it and the top of its stem. A join that is
    # not drawn passes on its sides that hold drawn joins, or else its larger side.
    leaves: list[list[int]] = [[basin] for basin in range(n_basins)]
    tops, joins = list(range(n_basins)), []
    for join, pair in enumerate(children.tolist()):
        large, small = sorted(pair, key=lambda node: (len(leaves[node]) < 2, -sizes[node]))
        if join in drawn or len(leaves[small]) > 1:
            joins.append((n_basins + join, tops[large], tops[small]))
            leaves.append(leaves[large] + leaves[small])
            tops.append(n_basins + join)
        else:
            leaves.append(leaves[large])
            tops.append(tops[large])

    heights = np.concatenate([np.zeros(n_basins), tree[:, 2]])
    x = dict(zip(leaves[-1], map(float, range(len(leaves[-1]))), strict=True))
    lines, nodes = [], []
    for node, *sides in joins:
        x[node] = (x[sides[0]] + x[sides[1]]) / 2
        for side in sides:
            lines.append(
                [(x[side], heights[side]), (x[side], heights[node]), (x[node], heights[node])]
            )
            nodes.append(side)
    return Drawing(lines, nodes, leaves[-1])


def layer_height(heights: NDArray[np.float64], owners: NDArray[np.intp]) -> float | None:
    """Return a height just under the lowest join that a labelling undoes, if it undoes any."""
    undone = owners[len(heights) + 1 :] == _MIXED
    if not undone.any():
        return None
    lowest = undone.argmax()
    return float(heights[lowest] + (heights[lowest - 1] if lowest else 0)) / 2


def _mark_layers(
    ax: Axes, model: Any, heights: NDArray[np.float64], children: NDArray[np.intp]
) -> None:
    """Draw each layer of several clusters."""
    for number, labels in enumerate(model.layers_):
        height = layer_height(heights, sizes_and_owners(children, model.basins_, labels)[1])
        if height is not None:
            color = "0.1" if number == model.layer_ else "0.55"
            ax.axhline(height, color=color, linestyle="--", linewidth=0.8, zorder=0)
            ax.annotate(
                f"layer {number}: {labels.max() + 1:,}",
                (1, height),
                (3, 0),
                xycoords=ax.get_yaxis_transform(),
                textcoords="offset points",
                va="center",
                color=color,
                fontsize="small",
            )


def sizes_and_owners(
    children: NDArray[np.intp], basins: NDArray[np.intp], labels: NDArray[np.intp]
) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """Return each node's number of points, and its one cluster (noise aside) or `_MIXED`."""
    of_basin = np.full(len(children) + 1, -1)
    np.maximum.at(of_basin, basins, labels)
    sizes, owners = np.bincount(basins, minlength=len(of_basin)).tolist(), of_basin.tolist()
    for a, b in children.tolist():
        sizes.append(sizes[a] + sizes[b])
        found = {owners[a], owners[b]} - {-1}
        owners.append(_MIXED if len(found) > 1 else max(found, default=-1))
    return np.array(sizes), np.array(owners)
