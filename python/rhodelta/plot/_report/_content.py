"""Choose the points that the page holds, and say what it shows of them."""

import json
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.colors import to_hex
from numpy.typing import ArrayLike, NDArray

from ..._arrays import count_points
from ..._summary import as_rows, metric_params, row_size, stratified
from .._projection import project
from .._style import N_COLORS, cluster_colors, fitted
from .._tsne import tsne_plane
from .._units import feature_axes, with_unit
from ._decision import DecisionGraph
from ._views import describe, tree_of, views_of

MOST_DRAWN = 20_000
# Placing a point costs its values once for each landmark, so long rows mean fewer points.
_MOST_VALUES, _FEWEST_DRAWN = 15_000_000, 2000
_FEWEST_FOR_TSNE = 10
_LONGEST_NAME, _BYTES_FOR_NAMES = 200, 1_600_000


def page_content(
    model: Any,
    X: Any,
    *,
    names: Any = None,
    plane: ArrayLike | None = None,
    columns: Any = None,
    units: str | Sequence[str] = "",
    sample_weight: ArrayLike | None = None,
    period: ArrayLike | None = None,
    rows: NDArray[np.intp] | None = None,
) -> dict[str, Any]:
    """Return what the page's script reads. `rows` number the points as the command does."""
    n, params = len(fitted(model, "labels_", "estimator")), metric_params(model)
    if isinstance(X, pd.DataFrame | pd.Series):
        names = (
            X.index.to_flat_index()
            if names is None and not X.index.equals(pd.RangeIndex(n))
            else names
        )
    given, X = X, as_rows(X)
    if count_points(X.shape, model.metric) != n:
        raise ValueError(f"the model was fitted on {n:,} points, but X has shape {X.shape}")
    if names is not None and len(names := pd.Series(names, dtype=object).to_numpy()) != n:
        raise ValueError(f"there are {len(names):,} names for {n:,} points")
    rows = np.arange(n) if rows is None else rows

    views = views_of(model, X, rows)
    finest = max(views, key=lambda view: view.labels.max()).labels
    cost = 1 if model.metric == "precomputed" else row_size(X)
    drawn = stratified(finest, int(np.clip(_MOST_VALUES // cost, _FEWEST_DRAWN, MOST_DRAWN)))
    # After the sample come the points that only the table or the decision graph needs.
    graph = DecisionGraph(model, sample_weight) if hasattr(model, "density_") else None
    prominent = graph.candidates() if graph else drawn[:0]
    needed = np.concatenate([prominent, *(m for view in views for m in view.typical)])
    points = np.concatenate([drawn, np.setdiff1d(needed, drawn)])
    place = np.full(n, -1)
    place[points] = np.arange(len(points))

    notes = []
    if len(drawn) < n:
        notes.append(
            f"The plane shows a sample of {len(drawn):,} of the {n:,} points, with more than their "
            "share from small clusters. Sizes count all points."
        )
    if plane is not None:
        places, axes = _checked_plane(plane, n)[points], ["", ""]
    elif model.metric != "precomputed" and X.ndim == 2 and X.shape[1] <= 2:
        shown = given if np.shape(given) == X.shape else X
        features = feature_axes(
            shown, columns, units, params.get("period") if period is None else period
        )
        places, both = project(X, n, features, params)
        places, axes = places[points], [with_unit(axis.name, axis.unit) for axis in both]
    elif n < _FEWEST_FOR_TSNE:
        places, axes = np.column_stack([rows, finest])[points], ["row", "cluster"]
    else:
        (places, count), axes = tsne_plane(X, points, finest, params), ["", ""]
        others = f" on {count:,} points, with each other one beside its nearest"
        notes.append(
            f"Laid out by t-SNE{others * (count < len(points))}. Neighbours stay close, but areas "
            "and wide gaps mean little."
        )
    return {
        "title": "",
        "method": type(model).__name__,
        "n": n,
        "noun": "row",
        "notes": notes,
        "axes": axes,
        "colors": [to_hex(color) for color in cluster_colors([*range(N_COLORS), -1]).tolist()],
        "drawn": len(drawn),
        "x": _rounded(places[:, 0]),
        "y": _rounded(places[:, 1]),
        "rows": rows[points].tolist(),
        "names": None if names is None else _shortened(names[points]),
        "views": [describe(view, points, place) for view in views],
        "current": next(i for i, view in enumerate(views) if view.is_current),
        "tree": tree_of(model, views, finest) if hasattr(model, "basins_") else None,
        "decision": graph.describe(points, place[prominent]) if graph else None,
    }


def _checked_plane(plane: ArrayLike, n: int) -> NDArray[np.float64]:
    places = np.asarray(plane, dtype=np.float64)
    if places.shape != (n, 2):
        raise ValueError(f"plane must have shape ({n}, 2), not {places.shape}")
    if (bad := ~np.isfinite(places).all(axis=1)).any():
        raise ValueError(f"plane has a value that is not finite in row {bad.argmax()}")
    return places


def _rounded(values: NDArray[Any]) -> list[float]:
    """Keep five digits of the spread of the bulk, wherever it lies and whatever lies far off."""
    spread = np.ptp(np.quantile(values, [0.25, 0.75])) or np.ptp(values) or 1
    digits = 4 - int(np.floor(np.log10(spread)))
    return [round(value, digits) for value in values.tolist()]


def _shortened(names: NDArray[Any]) -> list[str]:
    """Cut long names until all fit in their share of the page."""
    texts, length = [str(name) for name in names], _LONGEST_NAME
    while True:
        texts = [text if len(text) <= length else text[: length - 1] + "…" for text in texts]
        written = json.dumps(texts)
        if len(written) + 5 * written.count("<") <= _BYTES_FOR_NAMES:
            return texts
        length = length * 3 // 4
