"""Figures that are matrices: of points, of clusters, and of clusters against known classes."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import PowerNorm
from matplotlib.image import AxesImage
from matplotlib.patches import Rectangle
from numpy.typing import ArrayLike, NDArray

from .._contingency import Contingency
from .._summary import (
    MOST_SHOWN,
    ClusterDistances,
    distances_among,
    evenly,
    largest,
    largest_cluster_distances,
    metric_params,
    ordering_of,
)
from ._style import (
    ACCENT,
    axes,
    cluster_colors,
    colorbar,
    labels_of,
    number_clusters,
    of_the_largest,
    thinned_ticks,
)
from ._units import with_unit

_MOST_ANNOTATED = 16


def reordered_matrix(
    model: Any,
    X: ArrayLike,
    *,
    vmax: float | None = None,
    resolution: int = 1000,
    unit: str = "",
    ax: Axes | None = None,
) -> Axes:
    """Show the distance matrix in the model's order, with a box round each cluster.

    For YACARE the order is ``ordering_`` and the boxes are its runs, before noise is taken in.
    Otherwise the points go by cluster, densest first. The strip on top gives each point's final
    cluster.

    Parameters
    ----------
    model : fitted estimator
    X : array-like
        What was clustered.
    vmax : float, optional
        The top of the colour scale. Lower it when outliers hide the clusters.
    resolution : int, default=1000
        The most points shown, evenly spaced along the order. Only their distances are computed.
    unit : str, optional
        The unit of distance, such as ``data.unit``.
    ax : matplotlib.axes.Axes, optional

    Returns
    -------
    matplotlib.axes.Axes
    """
    labels = labels_of(model)
    order, n = ordering_of(model), len(labels)
    shown = order[evenly(n, resolution)]
    matrix = distances_among(X, shown, **metric_params(model))
    ax = axes(ax)
    image = ax.imshow(matrix, vmin=0, vmax=vmax, extent=(0, n, n, 0))
    clipped = vmax is not None and vmax < matrix.max()
    colorbar(ax, image, with_unit("distance", unit), extend="max" if clipped else "neither")

    if hasattr(model, "runs_"):
        runs = np.reshape(model.runs_, (-1, 2))
    else:
        edges = np.cumsum([0, *np.bincount(labels[labels >= 0])])
        runs = np.column_stack([edges[:-1], edges[1:]])
    for start, stop in runs[runs[:, 1] - runs[:, 0] > n / resolution]:
        side = stop - start
        ax.add_patch(Rectangle((start, start), side, side, fill=False, color=ACCENT, linewidth=1))

    strip = cluster_colors(labels[shown])[None]
    ax.imshow(strip, extent=(0, n, -0.005 * n, -0.045 * n), interpolation="nearest")
    ax.set(xlim=(0, n), ylim=(n, -0.045 * n), xlabel="position in the ordering")
    ax.set_ylabel(ax.get_xlabel())
    ax.set_title("Reordered distances" + f" ({len(shown):,} of {n:,} points)" * (len(shown) < n))
    runs = runs[largest(runs[:, 1] - runs[:, 0])]
    owners = labels[order[runs.sum(axis=1) // 2]]
    number_clusters(ax, owners, runs.mean(axis=1), np.full(len(runs), -0.023 * n))
    return ax


def cluster_distances(
    model: Any,
    X: ArrayLike,
    *,
    vmax: float | None = None,
    deviations: bool = False,
    unit: str = "",
    ax: Axes | None = None,
) -> Axes:
    """Show the mean distance within each cluster (the diagonal) and between each two.

    Two clusters about as near to each other as they are wide are candidates for merging. On
    large inputs the means come from a fixed sample of each cluster, and only the 100 largest
    clusters are shown; the title says so.

    Parameters
    ----------
    model : fitted estimator
    X : array-like
        What was clustered.
    vmax : float, optional
        The top of the colour scale.
    deviations : bool, default=False
        Write the standard deviation under each mean. Values are written for up to 16 clusters.
    unit : str, optional
        The unit of distance, such as ``data.unit``.
    ax : matplotlib.axes.Axes, optional

    Returns
    -------
    matplotlib.axes.Axes
    """
    labels_of(model)
    return draw_cluster_distances(
        largest_cluster_distances(model, X), vmax, deviations, unit, axes(ax)
    )


def draw_cluster_distances(
    measured: ClusterDistances, vmax: float | None, deviations: bool, unit: str, ax: Axes
) -> Axes:
    """Draw `cluster_distances` from distances that have been measured already."""
    clusters, total, means, spreads, cap = measured
    title = "Mean distance within and between clusters" + of_the_largest(len(clusters), total)
    ax.set_title(title if cap is None else f"{title}\n(from up to {cap:,} points of each)")
    if not means.size:
        ax.text(0.5, 0.5, "no clusters", ha="center", transform=ax.transAxes)
        return ax
    image = ax.imshow(means, vmin=0, vmax=vmax)
    colorbar(ax, image, with_unit("mean distance", unit))
    _name_cells(ax, clusters, clusters)
    ax.set(xlabel="cluster", ylabel="cluster")
    if len(means) <= _MOST_ANNOTATED:
        texts = np.char.mod("%.3g", means)
        _write_cells(
            ax, image, np.char.add(texts, np.char.mod("\n±%.2g", spreads)) if deviations else texts
        )
    return ax


def confusion_matrix(truth: ArrayLike, clustering: Any, *, ax: Axes | None = None) -> Axes:
    """Show known classes against clusters, each class's best match on the diagonal.

    The colour is the share of the class, on a square-root scale, so that small classes and
    small mistakes show too. Of more than 100 classes the largest are shown, with the clusters that
    hold most of their points, and the title says so.

    Parameters
    ----------
    truth : array-like of shape (n,)
        Known classes, as numbers or text.
    clustering : fitted estimator, or array-like of shape (n,)
    ax : matplotlib.axes.Axes, optional

    Returns
    -------
    matplotlib.axes.Axes
    """
    table = Contingency(truth, labels_of(clustering))
    sizes = table.counts.sum(axis=1)
    rows = largest(sizes)
    held = table.counts[rows].sum(axis=0)
    columns = largest(held, min(MOST_SHOWN, int(np.count_nonzero(held))))
    counts = table.counts[rows][:, columns].toarray()
    ax = axes(ax)
    shares = counts / sizes[rows, None]
    image = ax.imshow(shares, cmap="Blues", norm=PowerNorm(0.5, 0, 1), aspect="auto")
    colorbar(ax, image, "share of the class")
    _name_cells(ax, table.classes[rows], table.clusters[columns])
    classes = of_the_largest(len(rows), len(sizes), "classes, and their main clusters")
    title = f"Accuracy {table.accuracy:.1%}" + (classes or of_the_largest(len(columns), len(held)))
    ax.set(xlabel="cluster", ylabel="known class", title=title)
    if max(counts.shape) <= 1.5 * _MOST_ANNOTATED:
        _write_cells(ax, image, np.where(counts > 0, counts.astype(str), ""))
    return ax


def _name_cells(ax: Axes, rows: NDArray[Any], columns: NDArray[Any]) -> None:
    ax.set_yticks(**thinned_ticks(rows))
    ax.set_xticks(**thinned_ticks(columns), rotation=90 if len(columns) > 16 else 0)


def _write_cells(ax: Axes, image: AxesImage, texts: NDArray[np.str_]) -> None:
    widest = max(len(line) for text in texts.flat for line in text.split("\n"))
    size = min(9, 1.2 * ax.bbox.width * 72 / ax.figure.dpi / texts.shape[1] / max(widest, 3))
    is_dark = image.to_rgba(np.asarray(image.get_array()))[..., :3] @ [0.3, 0.59, 0.11] < 0.5
    for row, column in np.argwhere(texts != "").tolist():
        color = "white" if is_dark[row, column] else "black"
        style: dict[str, Any] = {"ha": "center", "va": "center", "fontsize": size, "color": color}
        ax.text(column, row, texts[row, column], in_layout=False, **style)
