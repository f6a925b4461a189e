"""Smooth histograms of two variables, which may be periodic."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.ndimage import gaussian_filter


class Grid:
    """Cells over some points.

    `axes` holds the cells' middles along each variable. A cell whose density is below `floor`
    counts as not sampled.
    """

    def __init__(self, X: ArrayLike, period: ArrayLike | None, bins: int) -> None:
        points = np.asarray(X, dtype=np.float64)
        if points.ndim != 2 or points.shape[1] != 2 or not np.isfinite(points).all():
            raise ValueError(
                f"a surface needs two finite variables, and X has shape {points.shape}"
            )
        if bins < 2:
            raise ValueError(f"bins must be at least 2, not {bins}")
        self.bins, self.periods = bins, np.broadcast_to(0.0 if period is None else period, 2)
        self.axes: list[NDArray[np.float64]] = []
        self._cells = np.zeros(len(points), np.intp)
        for values, length in zip(points.T, self.periods, strict=True):
            if length:
                low = -length / 2 if values.min() < 0 else 0
            else:
                spread = np.ptp(values) or 1
                low, length = values.min() - 0.04 * spread, 1.08 * spread
            self.axes.append(low + (np.arange(bins) + 0.5) * length / bins)
            places = np.floor((values - low) / length * bins).astype(np.intp) % bins
            self._cells = self._cells * bins + places
        # Scott's rule: the kernel narrows as the sixth root of the points.
        self._width = bins / 100 * (50_000 / len(points)) ** (1 / 6)
        # Just above the peak of one point, which would show as a speck.
        lone = gaussian_filter([[1.0]], self._width, mode="constant").item()
        self.floor = min(1.2 * lone, self.density().max() / 10)

    def density(self, weights: NDArray[Any] | None = None) -> NDArray[np.float64]:
        """Return the smoothed weight of each cell, with the first variable along the rows."""
        counts = np.bincount(self._cells, weights, self.bins**2).reshape(self.bins, self.bins)
        modes: Any = ["wrap" if length else "constant" for length in self.periods]
        return gaussian_filter(counts.astype(np.float64), self._width, mode=modes)
