"""Every point in its cluster's colour, in a plane."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from numpy.typing import ArrayLike, NDArray

from .._summary import as_rows, evenly, metric_params
from ._projection import project
from ._style import axes, draw_points, labels_of, largest_clusters, number_clusters
from ._units import feature_axes


def clusters(
    clustering: Any,
    X: ArrayLike,
    *,
    columns: Any = None,
    units: str | Sequence[str] = "",
    period: ArrayLike | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Plot the points in a plane, with each cluster's number on it.

    Two features are shown as they are, angles in degrees, and more on their first two principal
    components. Periodic features enter those as sine and cosine, and frames after superposition on
    their mean structure. A distance matrix is laid out by classical scaling. Places are drawn as
    longitude against latitude, in degrees.

    Parameters
    ----------
    clustering : fitted estimator, or array-like of shape (n,)
        With bare labels, `X` is taken to hold plain features or coordinates.
    X : array-like or sparse matrix
        What was clustered.
    columns : sequence of str, optional
        The features' names, for the axes. A data frame supplies its own.
    units : str or sequence of str, optional
        The unit of all values, or of each feature, such as ``data.units``.
    period : float or array of shape (n_features,), optional
        By default, the estimator's.
    ax : matplotlib.axes.Axes, optional

    Returns
    -------
    matplotlib.axes.Axes
    """
    labels = labels_of(clustering)
    params = metric_params(clustering) if hasattr(clustering, "get_params") else {}
    params |= {} if period is None else {"period": period}
    features = feature_axes(X, columns, units, params.get("period"))
    plane, (horizontal, vertical) = project(as_rows(X), len(labels), features, params)
    ax = axes(ax)
    draw_points(ax, plane[:, 0], plane[:, 1], labels)
    if params.get("metric") == "haversine":
        # A degree of longitude shrinks towards the poles.
        middle = (plane[:, 1].min() + plane[:, 1].max()) / 2
        shrunk = max(0.1, np.cos(np.radians(middle)))
        # Filling the axes with a wide region would add latitudes beyond the poles.
        is_wide = abs(middle) + shrunk * np.ptp(plane[:, 0]) / 2 > 90
        ax.set_aspect(1 / shrunk, adjustable="box" if is_wide else "datalim")
    horizontal.mark(ax.xaxis)
    vertical.mark(ax.yaxis)
    numbers, total = largest_clusters(labels)
    noise = np.mean(labels < 0)
    title = f"{total:,} cluster{'s' * (total != 1)}" + (f", {noise:.1%} noise" if noise else "")
    ax.set_title(title + f"\n(numbers are on the {len(numbers)} largest)" * (len(numbers) < total))
    number_middles(ax, numbers, plane, labels)
    return ax


def number_middles(
    ax: Axes, numbers: NDArray[np.intp], plane: NDArray[np.float64], labels: NDArray[np.intp]
) -> None:
    """Write some clusters' numbers on their points."""
    places = np.reshape([_middle(plane[labels == number]) for number in numbers], (-1, 2))
    number_clusters(ax, numbers, places[:, 0], places[:, 1], fontweight="bold")


def _middle(points: NDArray[np.float64]) -> NDArray[np.float64]:
    """Return a central member: the median itself may lie off a curved cluster."""
    points = points[evenly(len(points), 1000)]
    middle: NDArray[np.float64] = points[np.abs(points - np.median(points, 0)).sum(1).argmin()]
    return middle
