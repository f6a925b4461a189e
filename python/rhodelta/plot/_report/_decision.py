"""The decision graph of a page that holds only some of the points."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ..._arrays import as_weights
from ..._summary import largest
from .._peaks import spans_decades

_MOST_CANDIDATES, _STEPS = 1000, 500


class DecisionGraph:
    """A model's densities and distances. A point that cannot be a centre has the distance 0."""

    def __init__(self, model: Any, sample_weight: ArrayLike | None) -> None:
        self.params, self.centers = model.get_params(), model.center_indices_
        self.density, self.delta = model.density_, model.delta_
        if sample_weight is not None:
            self.delta = np.where(as_weights(sample_weight, len(self.delta)) > 0, self.delta, 0)

    def candidates(self) -> NDArray[np.intp]:
        """Return the points that thresholds are likely to pick."""
        of_centers = np.full(len(self.delta), -1.0)
        of_centers[self.centers] = self.delta[self.centers]
        with np.errstate(all="ignore"):
            rankings = (self.delta, self.density * self.delta, of_centers)
        return np.unique([largest(ranking, _MOST_CANDIDATES) for ranking in rankings])

    def describe(self, points: NDArray[np.intp], prominent: NDArray[np.intp]) -> dict[str, Any]:
        """Return the graph of the points held, and bounds that tell when others may be picked."""
        density, delta = self.density, self.delta
        left_out = np.setdiff1d(np.flatnonzero(delta > 0), points, assume_unique=True)
        by_density = left_out[np.argsort(density[left_out])]
        steps = np.array_split(by_density, min(_STEPS, len(left_out))) if left_out.size else []
        return {
            # Unrounded, so that thresholds pick here just what they pick in `recut`.
            "density": _finite(density[points]),
            "delta": _finite(delta[points]),
            "prominent": prominent.tolist(),
            "bounds": [_finite([density[step[-1]], delta[step].max()]) for step in steps],
            "logarithmic": spans_decades(density),
            "start": _finite(self._first_thresholds()),
            "takesThresholds": "min_delta" in self.params,
        }

    def _first_thresholds(self) -> list[float]:
        """Return the model's thresholds, or else some that pick as many centres as it has."""
        given = [self.params.get(key) for key in ("min_density", "min_delta")]
        if given != [None, None]:
            return [value or 0 for value in given]
        density, count = self.density, len(self.centers)
        least = density[self.centers].min()
        least = _plain_between(density[density < least].max(initial=0), least)
        deltas = np.sort(np.append(self.delta[density >= least], 0))
        return [least, _plain_between(deltas[-count - 1], deltas[-count])]


def _plain_between(low: float, high: float) -> float:
    """Return a number with few digits that is over `low` and at most `high`."""
    rounded = (float(f"{(low + high) / 2:.{digits}g}") for digits in range(2, 17))
    return next((value for value in rounded if low < value <= high), float(high))


def _finite(values: Any) -> Any:
    return np.nan_to_num(np.asarray(values, np.float64)).tolist()
