"""The decision graph of the density peak methods."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from numpy.typing import NDArray

from ._style import axes, cluster_colors, draw_points, fitted, number_clusters
from ._units import with_unit


def decision_graph(model: Any, *, unit: str = "", ax: Axes | None = None) -> Axes:
    """Plot each point's distance to a denser point against its density, and mark the centres.

    Centres stand out at the upper right, and outliers at the upper left. The density axis is
    logarithmic when a few points would squeeze the others against its edge.

    Parameters
    ----------
    model : fitted AutoPeaks, DPC, INSDPC or DPCTF
    unit : str, optional
        The unit of distance, such as ``data.unit``.
    ax : matplotlib.axes.Axes, optional

    Returns
    -------
    matplotlib.axes.Axes
    """
    density = fitted(model, "density_", "AutoPeaks, DPC, INSDPC or DPCTF")
    delta, centers = model.delta_, model.center_indices_
    ax = axes(ax)
    if spans_decades(density):
        ax.set_xscale("log")
    draw_points(ax, density, delta, model.labels_, markersize=3 if len(delta) > 2000 else 4)
    numbers = np.arange(len(centers))
    ax.scatter(
        density[centers],
        delta[centers],
        s=70 if len(centers) <= 20 else 36,
        c=cluster_colors(numbers),
        edgecolors="black",
        linewidths=0.8,
        zorder=3,
        label="centres",
    )
    ax.margins(y=0.07)
    ax.set(xlabel="density ρ (relative)", title="Decision graph")
    ax.set_ylabel(with_unit("distance to a denser point δ", unit), parse_math=False)
    number_clusters(ax, numbers, density[centers], delta[centers], offset=9)
    return ax


def spans_decades(density: NDArray[np.float64]) -> bool:
    """Tell whether a few points would squeeze the others against the edge of a linear axis."""
    return bool(density.min() > 0 and density.max() > 20 * np.median(density))
