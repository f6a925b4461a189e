"""What the figures share: axes, colours, dots and cluster numbers."""

from typing import Any

import matplotlib as mpl
import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import hsv_to_rgb
from matplotlib.patheffects import withStroke
from numpy.typing import ArrayLike, NDArray

from .._summary import MOST_SHOWN, largest

NOISE = (0.72, 0.72, 0.72)
ACCENT = "#d62728"
N_COLORS = 300
_MOST_TICKS = 66


def axes(ax: Axes | None) -> Axes:
    """Return the axes given, or those of a new figure."""
    if ax is not None:
        return ax
    from matplotlib import pyplot

    return pyplot.subplots(figsize=(7, 5.5), layout="constrained")[1]


def fitted(model: Any, attribute: str, kind: str) -> Any:
    """Return a fitted attribute, or say which estimators have it."""
    if not hasattr(model, attribute):
        raise ValueError(f"this figure needs a fitted {kind}; {model!r:.60} has no {attribute}")
    return getattr(model, attribute)


def labels_of(clustering: Any) -> NDArray[np.intp]:
    """Return the labels of a fitted estimator, or the labels given."""
    is_estimator = hasattr(clustering, "fit")
    labels = np.asarray(fitted(clustering, "labels_", "estimator") if is_estimator else clustering)
    if labels.ndim != 1 or labels.dtype.kind not in "iu":
        raise ValueError("give a fitted estimator, or one integer label per point")
    return labels.astype(np.intp)


def largest_clusters(
    labels: NDArray[np.intp], most: int = MOST_SHOWN
) -> tuple[NDArray[np.intp], int]:
    """Return the clusters that a figure has room for, and how many there are in all."""
    numbers, sizes = np.unique(labels[labels >= 0], return_counts=True)
    return numbers[largest(sizes, most)], len(numbers)


def cluster_colors(labels: ArrayLike) -> NDArray[np.float64]:
    """Return the colour that the figures give to each label.

    Parameters
    ----------
    labels : array-like of int
        Cluster numbers, -1 for noise.

    Returns
    -------
    ndarray of shape (n, 3)
        Red, green and blue, from 0 to 1.
    """
    number = np.arange(N_COLORS)
    # Steps of the golden ratio keep consecutive clusters far apart in hue.
    saturation, value = np.array([[0.45, 0.9, 0.8], [0.9, 0.55, 0.85]])[:, number % 3]
    palette = hsv_to_rgb(np.column_stack([number * 0.618034 % 1, saturation, value]))
    familiar = np.delete(mpl.colormaps["tab10"](np.arange(10))[:, :3], 7, axis=0)  # Not its grey.
    palette[: len(familiar)] = familiar
    return np.asarray(np.vstack([palette, NOISE])[_shades(np.asarray(labels))])


def _shades(labels: NDArray[np.intp]) -> NDArray[np.intp]:
    """Return each label's place in the palette, which starts again so that colours stay few."""
    return np.where(labels < 0, -1, labels % N_COLORS)


def draw_points(
    ax: Axes, x: ArrayLike, y: ArrayLike, labels: NDArray[np.intp], **style: Any
) -> None:
    """Draw points in their clusters' colours, with noise underneath."""
    x, y = np.asarray(x), np.asarray(y)
    size = float(np.clip(160 / np.sqrt(len(labels)), 1.2, 5))
    style = {"marker": "o", "markersize": size, "markeredgewidth": 0, "linestyle": "", **style}
    # One line of markers a colour draws many times faster than a scatter of mixed colours.
    shades = _shades(labels)
    order = np.argsort(shades, kind="stable")
    distinct, starts = np.unique(shades[order], return_index=True)
    for color, members in zip(cluster_colors(distinct), np.split(order, starts[1:]), strict=True):
        ax.plot(x[members], y[members], color=color, rasterized=len(labels) > 5000, **style)


def number_clusters(
    ax: Axes, numbers: ArrayLike, x: ArrayLike, y: ArrayLike, offset: float = 0, **style: Any
) -> None:
    """Write cluster numbers at positions, leaving out those that would cover an earlier one."""
    numbers, places = np.asarray(numbers)[:MOST_SHOWN], np.column_stack([x, y])[:MOST_SHOWN]
    size = 9 if len(numbers) <= 20 else 7
    ax.autoscale_view()
    ax.apply_aspect()
    on_page = style.get("xycoords", ax.transData).transform(places) * 72 / ax.figure.dpi
    taken = np.empty((0, 2))
    for number, place, spot in zip(numbers, places, on_page, strict=True):
        room = (0.65 * size * len(str(number)) + 2, 0.8 * size)
        if not (np.abs(taken - spot) < room).all(axis=1).any():
            taken = np.vstack([taken, spot])
            ax.annotate(
                str(number),
                tuple(place),
                xytext=(0, offset),
                textcoords="offset points",
                ha="center",
                va="center",
                fontsize=size,
                path_effects=[withStroke(linewidth=2, foreground="white")],
                in_layout=False,
                **style,
            )


def colorbar(ax: Axes, image: Any, label: str, **style: Any) -> None:
    """Put a colour scale beside the axes."""
    bar = ax.figure.colorbar(image, ax=ax, fraction=0.046, pad=0.03, **style)
    bar.set_label(label, parse_math=False)


def of_the_largest(shown: int, total: int, what: str = "clusters") -> str:
    """Return the line of a title that says what was left out, if anything was."""
    return f"\n(the {shown:,} largest of {total:,} {what})" * (shown < total)


def thinned_ticks(names: ArrayLike) -> dict[str, Any]:
    """Return the keywords of `set_xticks` for one named tick a row, or every few rows."""
    texts = ["noise" if name == "-1" else name[:24] for name in np.asarray(names).astype(str)]
    step = max(1, -(-len(texts) // _MOST_TICKS))
    size = float(np.clip(290 * step / max(1, len(texts)), 5.5, 9))
    # Names come from the user's file, where a dollar sign is not the start of a formula.
    style = {"fontsize": size, "parse_math": False}
    return {"ticks": range(0, len(texts), step), "labels": texts[::step], **style}
