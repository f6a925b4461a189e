"""The figures of a run."""

from __future__ import annotations

import re
import warnings
from collections.abc import Callable
from functools import partial
from typing import Any

from ._folder import STATE_FIGURES, Draft
from ._input import Input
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
            ax = draw(ax=figure.subplots())
        except (ValueError, ArithmeticError, MemoryError) as error:
            # A figure is not worth the loss of a long fit.
            warnings.warn(f"the figure {name} was left out: {error}", stacklevel=1)
            continue
        if results.points.unused_bias and re.fullmatch(STATE_FIGURES, f"{name}."):
            ax.set_title(f"{ax.get_title()}\n(of the biased run, not reweighted)")
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Glyph .* missing from")
            figure.savefig(draft.file(f"{name}.{extension}"), dpi=150)


def has_populations(points: Input) -> bool:
    """Tell whether the clusters are states, or have weights, so that populations are drawn."""
    return points.in_time_order or points.data.weights is not None


def _drawings(results: Results, vmax: float | None) -> list[partial[Any]]:
    from .. import plot
    from ..plot._matrices import draw_cluster_distances

    model, data, points, fit = results.model, results.data, results.points, results.fit
    # One or two features are drawn as they are, and so in their own units.
    shown = points.unscaled if 0 < len(data.columns) <= 2 else data
    named: dict[str, Any] = {
        "columns": shown.columns or None,
        "units": shown.units,
        "period": shown.period,
    }
    drawings = [
        partial(plot.clusters, model, fit.X if shown is data else shown.X[fit.points], **named),
        partial(plot.reordered_matrix, model, fit.X, vmax=vmax, unit=data.unit),
        partial(draw_cluster_distances, results.distances, vmax, False, data.unit),
    ]
    by_attribute: dict[Callable[..., Any], str] = {
        plot.decision_graph: "delta_",
        plot.stencil: "stencil_",
        plot.cutoff_scores: "scores_",
    }
    suited = [draw for draw, key in by_attribute.items() if hasattr(model, key)]
    drawings += [partial(draw, model, unit=data.unit) for draw in suited]
    if hasattr(model, "tree_"):
        drawings.append(partial(plot.basin_tree, model))
    if data.time is not None or points.in_time_order:
        drawings.append(_timeline(results))
    if has_populations(points):
        drawings.append(partial(plot.populations, results.populations, errors=points.in_time_order))
    if points.in_time_order and len(data.columns) == 2:
        weighted: dict[str, Any] = {"weights": results.weights, "temperature": results.temperature}
        drawings.append(partial(plot.free_energy_surface, fit.labels, shown.X, **weighted, **named))
    if data.truth is not None:
        drawings.append(partial(plot.confusion_matrix, data.truth, fit.labels))
    return drawings


def _timeline(results: Results) -> partial[Any]:
    from ..plot import timeline
    from ..plot._units import with_unit

    data, points = results.data, results.points
    joins = False if data.replica is None else data.replica[1:] != data.replica[:-1]
    draw = partial(timeline, results.labels, replica=data.replica)
    # Where time starts again within an input, frames are the better axis.
    if (time := points.clock) is not None and ((time[1:] >= time[:-1]) | joins).all():
        return partial(draw, time, xlabel=with_unit("time", data.time_unit))
    return partial(draw, points.numbers, xlabel=points.unit)
