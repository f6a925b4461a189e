"""Every point in its cluster's colour: in a plane, or against time."""

from __future__ import annotations

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from numpy.typing import ArrayLike, NDArray

from .._summary import evenly, largest, metric_params
from ._projection import project
from ._style import axes, draw_points, labels_of, number_clusters, of_the_largest, thinned_ticks


def clusters(clustering: Any, X: ArrayLike, *, columns: Any = None, ax: Axes | None = None) -> Axes:
    """Plot the points in a plane, with each cluster's number on it.

    Two features are shown as they are, and more on their first two principal components.
    Periodic features enter those as sine and cosine, and frames after superposition. A distance
    matrix is laid out by classical scaling.

    Parameters
    ----------
    clustering : fitted estimator, or array-like of shape (n,)
        With bare labels, `X` is taken to hold plain features or coordinates.
    X : array-like
        What was clustered.
    columns : sequence of str, optional
        The features' names, for the axes. A data frame supplies its own.
    ax : matplotlib.axes.Axes, optional

    Returns
    -------
    matplotlib.axes.Axes
    """
    labels = labels_of(clustering)
    params = metric_params(clustering) if hasattr(clustering, "get_params") else {}
    columns = getattr(X, "columns", ()) if columns is None else columns
    plane, names = project(np.asarray(X), len(labels), [str(c) for c in columns], params)
    ax = axes(ax)
    draw_points(ax, plane[:, 0], plane[:, 1], labels)
    ax.set_xlabel(names[0], parse_math=False)
    ax.set_ylabel(names[1], parse_math=False)
    numbers, total = _largest_clusters(labels)
    noise = np.mean(labels < 0)
    title = f"{total:,} cluster{'s' * (total != 1)}" + (f", {noise:.1%} noise" if noise else "")
    ax.set_title(title + f"\n(numbers are on the {len(numbers)} largest)" * (len(numbers) < total))
    places = np.reshape([_middle(plane[labels == number]) for number in numbers], (-1, 2))
    number_clusters(ax, numbers, places[:, 0], places[:, 1], fontweight="bold")
    return ax


def timeline(
    clustering: Any,
    time: ArrayLike | None = None,
    *,
    xlabel: str | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Plot each point's cluster against time, to show visits and transitions.

    Of more than 100 clusters the largest are shown, and the title says so.

    Parameters
    ----------
    clustering : fitted estimator, or array-like of shape (n,)
    time : array-like of shape (n,), optional
        By default, the points' positions.
    xlabel : str, optional
        The name of the time axis.
    ax : matplotlib.axes.Axes, optional

    Returns
    -------
    matplotlib.axes.Axes
    """
    labels = labels_of(clustering)
    x = np.arange(len(labels)) if time is None else np.asarray(time)
    if x.shape != labels.shape:
        raise ValueError(f"there are {len(labels)} labels but time has shape {x.shape}")
    numbers, total = _largest_clusters(labels)
    shown = (labels < 0) | np.isin(labels, numbers)
    distinct, lanes = np.unique(labels[shown], return_inverse=True)
    ax = axes(ax)
    lane_height = ax.bbox.height * 72 / ax.figure.dpi / len(distinct)
    width = float(np.clip(400 / len(labels), 0.8, 2))
    height = float(np.clip(0.8 * lane_height, 1, 24))
    style = {"marker": "|", "markersize": height, "markeredgewidth": width}
    draw_points(ax, x[shown], lanes, labels[shown], **style)
    ax.set_yticks(**thinned_ticks(distinct))
    ax.set(
        ylim=(-0.7, len(distinct) - 0.3),
        xlabel=xlabel or ("frame" if time is None else "time"),
        ylabel="cluster",
        title="Clusters over time" + of_the_largest(len(numbers), total),
    )
    return ax


def _largest_clusters(labels: NDArray[np.intp]) -> tuple[NDArray[np.intp], int]:
    """Return the clusters that a figure has room for, and how many there are in all."""
    numbers, sizes = np.unique(labels[labels >= 0], return_counts=True)
    return numbers[largest(sizes)], len(numbers)


def _middle(points: NDArray[np.float64]) -> NDArray[np.float64]:
    """Return a central member: the median itself may lie off a curved cluster."""
    points = points[evenly(len(points), 1000)]
    middle: NDArray[np.float64] = points[np.abs(points - np.median(points, 0)).sum(1).argmin()]
    return middle
