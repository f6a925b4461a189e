"""Axes that name their units, and show angles in degrees."""

import re
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from matplotlib.axis import Axis as Ruler
from matplotlib.ticker import MaxNLocator
from numpy.typing import ArrayLike

from .._arrays import is_sparse
from .._units import DEGREES, RADIANS, feature_units


class Axis(NamedTuple):
    """A quantity's name, the unit that it is drawn in, and the factor that brings it there."""

    name: str
    unit: str = ""
    scale: float = 1.0

    def mark(self, ruler: Ruler) -> None:
        """Label an axis of a figure."""
        ruler.set_label_text(with_unit(self.name, self.unit), parse_math=False)
        if self.unit == DEGREES:
            ruler.set_major_locator(MaxNLocator(7, steps=[1, 1.5, 3, 6, 9, 10]))


def with_unit(name: str, unit: str) -> str:
    """Return the label of an axis."""
    return f"{name} ({unit})" if unit else name


def feature_axes(
    X: Any, columns: Any, units: str | Sequence[str], period: ArrayLike | None
) -> list[Axis]:
    """Return an axis for each column of X, or one for frames, sparse rows or a condensed matrix."""
    if is_sparse(X) and X.shape[1] > 2:  # There may be millions, and only mixtures are drawn.
        return [Axis("")]
    count = np.shape(X)[1] if np.ndim(X) == 2 else 1
    columns = getattr(X, "columns", ()) if columns is None else columns
    names = [str(column) for column in columns] or [f"feature {i + 1}" for i in range(count)]
    given = [units] if isinstance(units, str) else list(units) or [""]
    for what, size in (("columns", len(names)), ("units", len(given) if given[1:] else count)):
        if size != count:
            raise ValueError(f"{what} has {size} names for {count} features")
    given *= count // len(given)
    axes = []
    for name, told, unit in zip(names, given, feature_units(given, period), strict=True):
        # A heading may end in the unit already.
        own = "|".join(
            map(re.escape, {told, unit, *[RADIANS, "deg"] * (unit in (RADIANS, DEGREES))})
        )
        name = re.sub(rf"\s*[(\[]({own})[)\]]$", "", name)
        axes.append(Axis(name, DEGREES, 180 / np.pi) if unit == RADIANS else Axis(name, unit))
    return axes


def common_axis(features: list[Axis]) -> Axis:
    """Return the axis of a mixture of the features, which has a unit only if they share it."""
    distinct = {feature._replace(name="") for feature in features}
    return distinct.pop() if len(distinct) == 1 else Axis("")
