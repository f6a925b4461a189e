"""The figures of a run."""

from __future__ import annotations

import warnings
from collections.abc import Callable
from functools import partial
from typing import Any

from ._folder import Draft
from ._results import Results


def draw_figures(
    results: Results, draft: Draft, extension: str, vmax: float | None, progress: bool
) -> None:
    """Save every figure that suits the method and the input, each named after its function."""
    # Figure, unlike pyplot, needs no display and keeps no state.
    from matplotlib.figure import Figure
    from tqdm import tqdm

    for draw in tqdm(_drawings(results, vmax), "figures", disable=not progress, leave=False):
        name = draw.func.__name__.removeprefix("draw_")
        wide = name in ("stencil", "timeline", "basin_tree")
        figure = Figure((10, 5.5) if wide else (7.5, 6.2), layout="constrained")
        try:
            draw(ax=figure.subplots())
        except (ValueError, ArithmeticError, MemoryError) as error:
            # A figure is not worth the loss of a long fit.
            warnings.warn(f"the figure {name} was left out: {error}", stacklevel=1)
            continue
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Glyph .* missing from")
            figure.savefig(draft.file(f"{name}.{extension}"), dpi=150)


def _drawings(results: Results, vmax: float | None) -> list[partial[Any]]:
    from .. import plot
    from ..plot._matrices import draw_cluster_distances

    model, data, points = results.model, results.data, results.points
    drawings = [
        partial(plot.clusters, model, data.X, columns=data.columns),
        partial(plot.reordered_matrix, model, data.X, vmax=vmax),
        partial(draw_cluster_distances, results.distances, vmax, deviations=False),
    ]
    by_attribute: dict[Callable[..., Any], str] = {
        plot.decision_graph: "delta_",
        plot.basin_tree: "tree_",
        plot.stencil: "stencil_",
        plot.cutoff_scores: "scores_",
    }
    drawings += [partial(draw, model) for draw, key in by_attribute.items() if hasattr(model, key)]
    # Where time starts again, as in joined runs, frames are the better axis.
    if data.time is not None and (data.time[1:] > data.time[:-1]).all():
        drawings.append(partial(plot.timeline, model, data.time))
    elif data.time is not None or points.unit == "frame":
        drawings.append(partial(plot.timeline, model, points.numbers, xlabel=points.unit))
    if data.truth is not None:
        drawings.append(partial(plot.confusion_matrix, data.truth, model))
    return drawings
