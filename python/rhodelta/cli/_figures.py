"""The figures of a run."""

import re
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

from .._summary import dense
from ..io import Dataset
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
        ax = None
        with _optional(f"the figure {name}"):
            ax = draw(ax=figure.subplots())
        if ax is None:
            continue
        if results.points.unused_bias and re.fullmatch(STATE_FIGURES, f"{name}."):
            ax.set_title(f"{ax.get_title()}\n(of the biased run, not reweighted)")
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Glyph .* missing from")
            figure.savefig(draft.file(f"{name}.{extension}"), dpi=150)


def write_report(results: Results, draft: Draft, title: str) -> None:
    """Save report.html, with the points numbered as the options take them."""
    from ..plot import Report
    from ..plot._report._content import page_content

    points, fit = results.points, results.fit
    shown, X = _as_shown(results)
    with _optional("report.html"):
        content = page_content(
            results.model,
            X,
            names=None if shown.names is None else shown.names[fit.points],
            sample_weight=None if shown.weights is None else shown.weights[fit.points],
            columns=shown.columns or None,
            units=shown.units,
            period=shown.period,
            rows=points.overall_numbers[fit.points],
        )
        if len(fit.points) < len(fit.labels):
            fitted = f"{len(fit.points):,} of {len(fit.labels):,}"
            content["notes"].append(f"This page covers the {fitted} points that were fitted.")
        if shown.replicas:
            content["notes"].append(f"The {points.unit}s count on through all the inputs.")
        Report(content | {"title": title, "noun": points.unit}).save(draft.file("report.html"))


@contextmanager
def _optional(what: str) -> Iterator[None]:
    """A figure is not worth the loss of a long fit."""
    try:
        yield
    except (ValueError, ArithmeticError, MemoryError) as error:
        warnings.warn(f"{what} was left out: {error}", stacklevel=1)


def _as_shown(results: Results) -> tuple[Dataset, Any]:
    """One or two features are drawn as they are, and so in their own units."""
    data, unscaled, fit = results.data, results.points.unscaled, results.fit
    if unscaled is not data and len(data.columns) <= 2:
        return unscaled, unscaled.X[fit.points]
    return data, fit.X


def has_populations(points: Input) -> bool:
    """Tell whether the clusters are states, or have weights, so that populations are drawn."""
    return points.in_time_order or points.data.weights is not None


def _drawings(results: Results, vmax: float | None) -> list[partial[Any]]:
    from .. import plot
    from ..plot._matrices import draw_cluster_distances

    model, data, points, fit = results.model, results.data, results.points, results.fit
    shown, X = _as_shown(results)
    named: dict[str, Any] = {
        "columns": shown.columns or None,
        "units": shown.units,
        "period": shown.period,
    }
    drawings = [
        partial(plot.clusters, model, X, **named),
        partial(plot.reordered_matrix, model, fit.X, vmax=vmax, unit=data.unit),
        partial(draw_cluster_distances, results.distances, vmax, False, data.unit),
    ]
    if data.is_graph:  # These need all the distances.
        drawings = []
    # AutoPeaks works `delta_` out when asked, so `density_` is the cheaper sign.
    by_attribute: dict[Callable[..., Any], str] = {
        plot.decision_graph: "density_",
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
    if points.in_time_order and len(data.columns) == 2 and data.metric != "haversine":
        both = dense(shown.X)
        weighted: dict[str, Any] = {"weights": results.weights, "temperature": results.temperature}
        drawings.append(partial(plot.free_energy_surface, fit.labels, both, **weighted, **named))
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
