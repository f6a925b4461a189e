"""The names of the metrics."""

from . import _checks

ALIASES = {"l2": "euclidean", "l1": "manhattan", "cityblock": "manhattan", "tanimoto": "jaccard"}
FEATURE_METRICS = (
    *("euclidean", "manhattan", "cosine", "correlation", "haversine", "jaccard", "hamming"),
    *ALIASES,
)
METRICS = (*FEATURE_METRICS, "rmsd", "precomputed")


def canonical(metric: str) -> str:
    """The name that the engine knows a metric by."""
    return ALIASES.get(_checks.choice("metric", metric, METRICS), metric)
