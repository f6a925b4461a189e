"""The populations of states, and the free energy surface on which they lie."""

from collections.abc import Sequence
from typing import Any

import matplotlib as mpl
import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import ListedColormap
from matplotlib.patheffects import withStroke
from matplotlib.ticker import MaxNLocator
from numpy.typing import ArrayLike, NDArray

from .. import thermodynamics
from .._grid import Grid
from .._summary import dense, largest
from ._points import number_middles
from ._projection import on_map
from ._style import (
    axes,
    cluster_colors,
    colorbar,
    labels_of,
    largest_clusters,
    of_the_largest,
    thinned_ticks,
)
from ._units import feature_axes

_MOST_OUTLINED, _MOST_WRITTEN = 30, 12
_BINS = 100


def populations(
    found: thermodynamics.Populations, *, errors: bool = True, ax: Axes | None = None
) -> Axes:
    """Chart the states' populations with their standard errors, and a dot for each replica.

    Of more than 100 states the most populated are shown, and the title says so.

    Parameters
    ----------
    found : Populations
        From `rhodelta.thermodynamics.populations`.
    errors : bool, default=True
        Turn them off for points that are not in time order.
    ax : matplotlib.axes.Axes, optional

    Returns
    -------
    matplotlib.axes.Axes
    """
    if not isinstance(found, thermodynamics.Populations):
        raise ValueError("this figure needs the result of rhodelta.thermodynamics.populations")
    shown = largest(found.shares)
    x, heights = np.arange(len(shown)), 100 * found.shares[shown]
    bars = np.nan_to_num(100 * found.errors[shown]) * errors
    ax = axes(ax)
    ax.bar(x, heights, 0.7, color=cluster_colors(shown))
    if errors and len(shown):
        cap = min(4, 80 / len(shown))
        style: dict[str, Any] = {"color": "black", "capsize": cap, "label": "standard error"}
        ax.errorbar(x, heights, bars, linestyle="", **style)
    tops, replicas = heights + bars, 100 * found.by_replica[:, shown]
    if len(replicas) > 1:
        across = (x + np.linspace(-0.25, 0.25, len(replicas))[:, None]).ravel()
        size = float(np.clip(100 / max(1, len(shown)), 2, 5))
        style = {"markerfacecolor": "white", "markeredgecolor": "0.2", "markersize": size}
        ax.plot(across, replicas.ravel(), "o", label="replicas", clip_on=False, **style)
        tops = np.fmax(tops, np.fmax.reduce(replicas))
    if len(shown) <= _MOST_WRITTEN:
        for place, height, top in zip(x, heights, tops, strict=True):
            style = {"textcoords": "offset points", "ha": "center", "fontsize": 9}
            ax.annotate(f"{height:.3g}", (place, top), (0, 6), **style)
    ax.set_xticks(**thinned_ticks(shown), rotation=90 * (len(shown) > 30))
    title = "Populations" + of_the_largest(len(shown), len(found.shares))
    ax.set(xlabel="cluster", ylabel="population (%)", title=title)
    ax.set_ylim(0, 1.2 * tops.max(initial=0) or 1)
    if ax.get_legend_handles_labels()[0]:
        ax.legend(loc="upper right", ncols=2, frameon=False)
    return ax


def free_energy_surface(
    clustering: Any,
    X: ArrayLike,
    *,
    weights: ArrayLike | None = None,
    temperature: float | None = None,
    columns: Any = None,
    units: str | Sequence[str] = "",
    period: ArrayLike | None = None,
    vmax: float | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Map the free energy over two variables, with a line round each state.

    A state's line encloses the cells in which it has most frames. Where there are no frames the
    map is blank. The 30 largest states are outlined.

    Parameters
    ----------
    clustering : fitted estimator, or array-like of shape (n,)
    X : array-like of shape (n, 2)
        Any two variables; they need not be those that were clustered.
    weights : array-like of shape (n,), optional
        Such as those of `rhodelta.thermodynamics.bias_weights`.
    temperature : float, optional
        In kelvin, for a scale in kJ/mol and not in kT.
    columns, units, period : optional
        As for `clusters`.
    vmax : float, optional
        The top of the colour scale.
    ax : matplotlib.axes.Axes, optional

    Returns
    -------
    matplotlib.axes.Axes
    """
    labels = labels_of(clustering)
    if np.shape(X) != (len(labels), 2):
        raise ValueError(
            f"a surface needs two variables for {len(labels)} labels, not {np.shape(X)}"
        )
    period = getattr(clustering, "period", None) if period is None else period
    if getattr(clustering, "metric", None) == "haversine":
        X, (horizontal, vertical) = on_map(X)
    else:
        X, (horizontal, vertical) = dense(X), feature_axes(X, columns, units, period)
    scales = np.array([horizontal.scale, vertical.scale])
    plane, period = np.asarray(X) * scales, None if period is None else period * scales
    settings: dict[str, Any] = {"period": period, "temperature": temperature, "bins": _BINS}
    energies = thermodynamics.free_energy_surface(plane, weights, **settings).free_energies
    grid = Grid(plane, period, _BINS)
    x, y = (
        np.r_[2 * middles[0] - middles[1], middles, 2 * middles[-1] - middles[-2]]
        for middles in grid.axes
    )

    ax = axes(ax)
    top = vmax or np.nanquantile(energies, 0.98) or 1
    levels = MaxNLocator(12).tick_values(0, top)
    # Grey leaves colour to the states.
    greys = ListedColormap(mpl.colormaps["Greys_r"](np.linspace(0.12, 0.93, 256)))
    surface = ax.contourf(x, y, _framed(energies, grid), levels, cmap=greys, extend="max")
    colorbar(ax, surface, f"free energy ({'kT' if temperature is None else 'kJ/mol'})")
    numbers, total = largest_clusters(labels, _MOST_OUTLINED)
    _outline(ax, (x, y), grid, labels, numbers)
    for ruler, axis, places in ((ax.xaxis, horizontal, x), (ax.yaxis, vertical, y)):
        axis.mark(ruler)
        ax.set(**{f"{ruler.axis_name}lim": (places[:2].mean(), places[-2:].mean())})
    ax.set_title("Free energy and states" + of_the_largest(len(numbers), total))
    number_middles(ax, numbers, plane, labels)
    return ax


def _outline(
    ax: Axes, mesh: tuple[Any, Any], grid: Grid, labels: NDArray[np.intp], numbers: NDArray[np.intp]
) -> None:
    own = [grid.density(labels == number) for number in numbers]
    rest = np.maximum(grid.density(~np.isin(labels, numbers)), grid.floor)
    ranked = np.sort([*own, rest], axis=0)
    for density, color in zip(own, cluster_colors(numbers), strict=True):
        rival = np.where(density == ranked[-1], ranked[-2], ranked[-1])
        # Drawn a little inside the border, so that the lines of two neighbours lie side by side.
        lead = _framed(density / (density + rival) - 0.6, grid)
        if lead.max() > 0:
            lines = ax.contour(*mesh, lead, [0], colors=[color], linewidths=1.6)
            lines.set_path_effects([withStroke(linewidth=2.6, foreground="white")])


def _framed(values: NDArray[np.float64], grid: Grid) -> NDArray[np.float64]:
    """Add a cell on every side, so that contours reach the edges, and put y along the rows."""
    for widths, period in zip((((1, 1), (0, 0)), ((0, 0), (1, 1))), grid.periods, strict=True):
        values = np.pad(values, widths, "wrap" if period else "edge")
    return values.T
