"""The units of features, where a period of 2π or 360 tells an angle."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

DEGREES, RADIANS = "°", "rad"


def feature_units(units: Sequence[str], period: ArrayLike | None) -> list[str]:
    """Return each feature's unit, with one name for degrees and one for radians."""
    named = []
    for unit, length in zip(
        units, np.broadcast_to(0 if period is None else period, len(units)), strict=True
    ):
        if unit.lower() in ("", "rad", "radian", "radians") and np.isclose(length, 2 * np.pi, 1e-3):
            unit = RADIANS
        elif unit.lower() in ("deg", "degree", "degrees") or (not unit and length == 360):
            unit = DEGREES
        named.append(unit)
    return named


def common_unit(units: Sequence[str], period: ArrayLike | None) -> str:
    """Return the unit that all features share, or ""."""
    count = 1 if period is None else np.size(period)
    distinct = set(feature_units(units or [""] * count, period))
    return distinct.pop() if len(distinct) == 1 else ""
