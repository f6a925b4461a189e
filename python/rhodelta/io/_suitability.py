"""Say where a metric and the features do not seem made for each other."""

import numpy as np
from numpy.typing import NDArray

from .._arrays import is_sparse
from .._summary import row_size
from ._dataset import Dataset, listed
from ._places import headed_as_places

# Fewer columns of 0 and 1 are more often coded categories than a fingerprint.
_FEWEST_BITS = 16
_MOST_STRAYS = 12
_VALUES_SAMPLED = 1_000_000


def with_metric_advice(data: Dataset, is_chosen: bool) -> Dataset:
    """Add advice on a metric that was left to its default, or on values that it will misread."""
    # A few columns of other numbers among bits are properties that were meant to stay out.
    if data.metric == "jaccard" and 0 < len(others := _not_bits(data)) <= _MOST_STRAYS:
        names = [data.columns[i] if data.columns else f"column {i + 1}" for i in others]
        where = listed(names).replace("{", "{{").replace("}", "}}")
        text = f"jaccard takes every value but 0 for 1, also in {where}; "
        return data.advising(text + "{} leaves columns out", ("ignore", None))
    if is_chosen or data.metric != "euclidean" or data.n_atoms:
        return data
    if data.X.shape[1] >= _FEWEST_BITS and not _not_bits(data).size:
        return data.advising("the features are bits; {} suits fingerprints", ("metric", "jaccard"))
    if headed_as_places(data.columns):
        return data.advising("for places on the globe, pass {}", ("metric", "haversine"))
    return data


def _not_bits(data: Dataset) -> NDArray[np.intp]:
    """Return the columns in which a sample of the rows holds something else than 0 and 1."""
    X = data.X[:: 1 + data.X.shape[0] * row_size(data.X) // _VALUES_SAMPLED]
    if is_sparse(X):
        return np.unique(X.indices[(X.data != 0) & (X.data != 1)])
    return np.flatnonzero(((X != 0) & (X != 1)).any(axis=0))
