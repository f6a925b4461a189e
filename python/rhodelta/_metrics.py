"""The names of the metrics, and input that one would measure without fault but in vain."""

from collections.abc import Iterable

import numpy as np

from . import _checks
from ._types import Numbers

ALIASES = {"l2": "euclidean", "l1": "manhattan", "cityblock": "manhattan", "tanimoto": "jaccard"}
FEATURE_METRICS = (
    *("euclidean", "manhattan", "cosine", "correlation", "haversine", "jaccard", "hamming"),
    *ALIASES,
)
METRICS = (*FEATURE_METRICS, "rmsd", "precomputed")


def canonical(metric: str) -> str:
    """The name that the engine knows a metric by."""
    return ALIASES.get(_checks.choice("metric", metric, METRICS), metric)


def refuse_unsuited(metric: str, rows: Numbers, names: Iterable[object]) -> None:
    if metric == "haversine" and (first := str(next(iter(names), ""))).lower()[:3] in (
        "lon",
        "lng",
    ):
        raise ValueError(f"the haversine metric needs the latitude first, not {first!r}")
    if metric == "jaccard" and rows.dtype == np.uint8:
        # At least one in eight of the packed bytes that are not empty has its top bit set.
        sample = rows[:: len(rows) // 1000 + 1]
        if 16 * np.count_nonzero(sample >= 128) > np.count_nonzero(sample):
            raise ValueError(
                "X looks like bits packed into bytes: pass numpy.unpackbits(X, axis=1) or, if "
                "it holds counts, X > 0"
            )
