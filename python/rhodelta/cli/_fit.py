"""Fit the estimator, on all the points or on every Nth, and label them all."""

from argparse import Namespace
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from tqdm import tqdm

import rhodelta

from .._summary import predicted, subset
from ._arguments import METHODS
from ._input import Input

WEIGHTED = ("auto", "dpc")


@dataclass(frozen=True)
class Fit:
    """A model, the positions and the values of the points it was fitted on, and every label."""

    model: Any
    points: NDArray[np.intp]
    X: NDArray[Any]
    labels: NDArray[np.intp]

    def spread_out(self, values: NDArray[Any]) -> Any:
        """Put values of the fitted points in their places among all points, with gaps between."""
        if len(self.points) == len(self.labels):
            return values
        gapped = pd.Series(values, self.points, "Int64" if values.dtype.kind in "iu" else None)
        return gapped.reindex(np.arange(len(self.labels)))


def fit(arguments: Namespace, points: Input, progress: bool) -> Fit:
    """Cluster the points by the method and with the parameters that the arguments give."""
    data, stride = points.data, arguments.fit_stride or 1
    n = len(data.rows)
    fitted = np.arange(0, n, stride)
    name, _, options = METHODS[arguments.method]
    params = {key: value for key, value in vars(arguments).items() if key in options}
    for key in ("centers", "starts"):
        if isinstance(params.get(key), list):
            params[key] = _positions(params[key], points.overall_numbers[fitted], points.unit)
    if name == "DPCTF" and data.metric in ("precomputed", "rmsd"):
        raise ValueError("dpctf needs features, not distances or coordinates; the others take both")
    estimator = getattr(rhodelta, name)
    model = estimator(**data.params, **params, n_jobs=arguments.n_jobs, verbose=progress)

    X = data.X if stride == 1 else subset(data.X, fitted, data.metric)
    model.fit(X, **{} if data.weights is None else {"sample_weight": data.weights[fitted]})
    if stride == 1:
        return Fit(model, fitted, X, model.labels_)
    blocks = []
    with tqdm(None, "labelling", n, leave=False, disable=not progress) as bar:
        for block in predicted(model, data.X, fitted):
            blocks.append(block)
            bar.update(len(block))
    labels = np.concatenate(blocks)
    labels[fitted] = model.labels_
    return Fit(model, fitted, X, labels)


def _positions(wanted: list[int], numbers: NDArray[np.intp], unit: str) -> list[int]:
    """Return where the points with these numbers lie among those that are fitted."""
    if (absent := np.setdiff1d(wanted, numbers)).size:
        raise ValueError(f"{unit} {absent[0]} is not among the points that are fitted")
    return [int(position) for position in np.searchsorted(numbers, wanted)]
