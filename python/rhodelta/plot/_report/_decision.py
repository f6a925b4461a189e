"""The decision graph of a page that holds only some of the points."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..._summary import largest

_MOST_CANDIDATES, _STEPS = 1000, 500


def candidates(model: Any) -> NDArray[np.intp]:
    """Return the points that thresholds are likely to pick."""
    density, delta = model.density_, model.delta_
    is_center = np.zeros(len(delta), bool)
    is_center[model.center_indices_] = True
    with np.errstate(all="ignore"):
        rankings = (delta, density * delta, np.where(is_center, delta, -1))
    return np.unique([largest(ranking, _MOST_CANDIDATES) for ranking in rankings])


def decision_graph(
    model: Any, points: NDArray[np.intp], prominent: NDArray[np.intp]
) -> dict[str, Any]:
    """Return the graph of the points held, and bounds that tell when others would be picked."""
    density, delta = model.density_, model.delta_
    left_out = np.setdiff1d(np.flatnonzero(delta > 0), points, assume_unique=True)
    by_density = left_out[np.argsort(density[left_out])]
    steps = np.array_split(by_density, min(_STEPS, len(left_out))) if left_out.size else []
    return {
        # Unrounded, so that thresholds pick here just what they pick in `recut`.
        "density": _finite(density[points]),
        "delta": _finite(delta[points]),
        "prominent": prominent.tolist(),
        "bounds": [_finite([density[step[-1]], delta[step].max()]) for step in steps],
        "logarithmic": bool(density.min() > 0 and density.max() > 20 * np.median(density)),
        "start": _finite(_first_thresholds(model)),
        "takesThresholds": "min_delta" in model.get_params(),
    }


def _first_thresholds(model: Any) -> list[float]:
    """Return the model's thresholds, or else some that pick as many centres as it has."""
    given = [model.get_params().get(key) for key in ("min_density", "min_delta")]
    if given != [None, None]:
        return [value or 0 for value in given]
    density, count = model.density_, model.n_clusters_
    least = density[model.center_indices_].min()
    least = _plain_between(density[density < least].max(initial=0), least)
    deltas = np.sort(np.append(model.delta_[density >= least], 0))
    return [least, _plain_between(deltas[-count - 1], deltas[-count])]


def _plain_between(low: float, high: float) -> float:
    """Return a number with few digits that is over `low` and at most `high`."""
    rounded = (float(f"{(low + high) / 2:.{digits}g}") for digits in range(2, 17))
    return next((value for value in rounded if low < value <= high), float(high))


def _finite(values: Any) -> Any:
    return np.nan_to_num(np.asarray(values, np.float64)).tolist()
