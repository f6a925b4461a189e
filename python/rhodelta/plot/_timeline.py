"""Clusters against time."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from numpy.typing import ArrayLike, NDArray

from .._series import per_point, replica_numbers
from ._style import (
    axes,
    cluster_colors,
    draw_points,
    labels_of,
    largest_clusters,
    of_the_largest,
    thinned_ticks,
)

_MOST_TICKS = 1000
_WINDOWS, _FEWEST_PER_WINDOW = 200, 20
_LANE, _THINNEST = 0.84, 0.06
_MOST_NAMED_REPLICAS = 24


def timeline(
    clustering: Any,
    time: ArrayLike | None = None,
    *,
    replica: ArrayLike | None = None,
    xlabel: str | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Plot each point's cluster against time, to show visits and transitions.

    Above 1,000 points, single ticks would merge into solid bars. Time is then cut into windows,
    and the thickness of a cluster's band is its share of the window; a single frame still shows.
    Of more than 100 clusters the largest are shown, and the title says so.

    Parameters
    ----------
    clustering : fitted estimator, or array-like of shape (n,)
    time : array-like of shape (n,), optional
        By default, the points' positions.
    replica : array-like of shape (n,), optional
        The run that each point belongs to. The runs are laid end to end, with a line between.
    xlabel : str, optional
        The name of the time axis.
    ax : matplotlib.axes.Axes, optional

    Returns
    -------
    matplotlib.axes.Axes
    """
    labels = labels_of(clustering)
    n, replicas = len(labels), replica_numbers(replica, len(labels))
    x = np.arange(n) if time is None else per_point("time", time, n, dtype=None)
    runs = np.split(np.arange(n), np.flatnonzero(np.diff(replicas)) + 1)
    numbers, total = largest_clusters(labels)
    distinct = np.r_[-1, numbers] if (labels < 0).any() else numbers
    lanes = np.where(np.isin(labels, distinct), np.searchsorted(distinct, labels), -1)
    ax = axes(ax)
    name = xlabel or ("frame" if time is None else "time")
    if runs[1:]:
        x, name = _end_to_end(ax, x, runs), f"{name}, with the replicas end to end"

    if n <= _MOST_TICKS:
        lane_height = ax.bbox.height * 72 / ax.figure.dpi / len(distinct)
        width, height = float(np.clip(400 / n, 0.8, 2)), float(np.clip(0.8 * lane_height, 1, 24))
        style = {"marker": "|", "markersize": height, "markeredgewidth": width}
        draw_points(ax, x[lanes >= 0], lanes[lanes >= 0], labels[lanes >= 0], **style)
    else:
        _draw_bands(ax, x, lanes, runs, cluster_colors(distinct))
    ax.set_yticks(**thinned_ticks(distinct))
    ax.set_xlabel(name, parse_math=False)
    ax.margins(x=0.01)
    ax.set(
        ylim=(-0.7, len(distinct) - 0.3),
        ylabel="cluster" + " (thickness: share of the time)" * (n > _MOST_TICKS),
        title="Clusters over time" + of_the_largest(len(numbers), total),
    )
    return ax


def _end_to_end(ax: Axes, time: NDArray[Any], runs: list[NDArray[np.intp]]) -> NDArray[np.float64]:
    """Shift each run to start a step after the one before, and mark the joins."""
    x = time.astype(np.float64)
    for run in runs[1:]:
        step = np.ptp(x[run]) / (len(run) - 1) if len(run) > 1 else 1
        x[run] += x[run[0] - 1] + step - x[run[0]]
        ax.axvline(x[run[0]] - step / 2, color="black", linewidth=0.8)
    step = -(-len(runs) // _MOST_NAMED_REPLICAS)
    top = ax.secondary_xaxis("top")
    middles = [x[run[[0, -1]]].mean() for run in runs]
    top.set_ticks(middles[::step], list(map(str, range(0, len(runs), step))))
    top.tick_params(length=0)
    top.set_xlabel("replica")
    return x


def _draw_bands(
    ax: Axes,
    x: NDArray[Any],
    lanes: NDArray[np.intp],
    runs: list[NDArray[np.intp]],
    colors: NDArray[np.float64],
) -> None:
    size = max(_FEWEST_PER_WINDOW, len(x) // _WINDOWS)
    windows = [part for run in runs for part in np.array_split(run, max(1, len(run) // size))]
    counts = [np.bincount(lanes[window] + 1, minlength=len(colors) + 1) for window in windows]
    shares = np.array([count[1:] / count.sum() for count in counts]).T
    edges = x[[*(window[0] for window in windows), -1]]
    for lane, (share, color) in enumerate(zip(shares, colors, strict=True)):
        half = _LANE / 2 * np.where(share > 0, np.maximum(share, _THINNEST), 0)
        ax.stairs(lane + half, edges, baseline=lane - half, fill=True, color=color, linewidth=0)
