"""How YACARE cut its ordering into clusters."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes

from ._style import ACCENT, axes, cluster_colors, fitted, number_clusters
from ._units import with_unit

_SCORES = {"size_over_variance": "Σ size / variance", "inverse_variance": "Σ 1 / variance"}


def stencil(model: Any, *, unit: str = "", ax: Axes | None = None) -> Axes:
    """Plot Δd along the ordering, with the cut-off and the runs that stay below it.

    Each run is shaded and numbered as the cluster in which it ends up, so merged runs share a
    colour and a number. Its own number, which ``merge`` takes, is at the bottom.

    Parameters
    ----------
    model : fitted YACARE
    unit : str, optional
        The unit of distance, such as ``data.unit``.
    ax : matplotlib.axes.Axes, optional

    Returns
    -------
    matplotlib.axes.Axes
    """
    values = fitted(model, "stencil_", "YACARE")
    runs = np.reshape(model.runs_, (-1, 2))
    owners = model.labels_[model.ordering_[runs.sum(axis=1) // 2]]
    ax = axes(ax)
    full_height = ax.get_xaxis_transform()
    spans = [(start - 0.5, stop - start) for start, stop in runs]
    colors: Any = cluster_colors(owners)
    ax.broken_barh(spans, (0, 1), transform=full_height, facecolors=colors, alpha=0.35)
    ax.plot(model.stencil_width_ + np.arange(len(values)), values, color="black", linewidth=0.8)
    ax.axhline(model.cutoff_, color=ACCENT, linestyle="--", linewidth=1.2)
    ax.margins(y=0.1)
    ax.set(
        xlim=(-0.5, len(model.labels_) - 0.5),
        xlabel="position in the ordering (clusters are numbered above, runs below)",
        title=f"Δd and the cut-off, {model.cutoff_:.3g}",
    )
    ax.set_ylabel(with_unit("Δd", unit), parse_math=False)
    heights = 0.975 - 0.03 * (np.arange(len(runs)) % 2) * (len(runs) > 20)
    middles = runs.mean(axis=1) - 0.5
    number_clusters(ax, owners, middles, heights, xycoords=full_height, fontweight="bold")
    number_clusters(ax, range(len(runs)), middles, 1 - heights, xycoords=full_height, color="0.4")
    return ax


def cutoff_scores(model: Any, *, unit: str = "", ax: Axes | None = None) -> Axes:
    """Plot the score of every cut-off that was tried, and mark the one in use.

    Parameters
    ----------
    model : fitted YACARE
    unit : str, optional
        The unit of distance, such as ``data.unit``.
    ax : matplotlib.axes.Axes, optional

    Returns
    -------
    matplotlib.axes.Axes
    """
    scores = fitted(model, "scores_", "YACARE")
    ax = axes(ax)
    ax.plot(model.cutoffs_, scores, color="black", linewidth=1.2)
    ax.axvline(model.cutoff_, color=ACCENT, linestyle="--", label=f"cut-off {model.cutoff_:.3g}")
    ylabel = "agreement with AutoPeaks"
    if model.criterion_ in _SCORES:
        ylabel = with_unit(_SCORES[model.criterion_], unit and f"1/{unit}²")
    ax.set_xlabel(with_unit("cut-off on Δd", unit), parse_math=False)
    ax.set_ylabel(ylabel, parse_math=False)
    ax.set_title("Score of each cut-off")
    ax.legend()
    return ax
