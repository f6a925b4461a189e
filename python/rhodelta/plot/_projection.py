"""Lay points out in a plane, whatever their metric."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array
from sklearn.decomposition import PCA
from sklearn.preprocessing import normalize

from .._arrays import count_points, is_sparse
from .._summary import dense, distances_between, evenly
from .._units import DEGREES
from ..io._dataset import BIT_METRICS, UNITLESS
from ..io._superposition import as_features, mean_structure, superposed
from ._units import Axis, common_axis

Plane = tuple[NDArray[np.float64], list[Axis]]

# The axes are found from this many points, and applied to the others this many at a time.
_BLOCK = 4000
_LANDMARKS = 300


def project(X: Any, n: int, features: list[Axis], params: dict[str, Any]) -> Plane:
    """Return two coordinates for each of `n` points, and their axes."""
    metric = params.get("metric", "euclidean")
    if count_points(X.shape, metric) != n:
        raise ValueError(f"there are {n} labels but X has shape {X.shape}")
    if metric == "haversine":
        return on_map(X)
    common = Axis("") if metric in UNITLESS else common_axis(features)
    if metric == "precomputed":
        names = [common._replace(name=f"principal coordinate {i}") for i in (1, 2)]
        return classical_scaling(X, n), names
    X = X.reshape(n, 1) if X.ndim == 1 else X
    if X.ndim == 2 and X.shape[1] <= 2:
        values = dense(X).astype(np.float64) * [feature.scale for feature in features]
        if X.shape[1] == 1:
            return np.column_stack([np.arange(n), values]), [Axis("row"), *features]
        return values, features
    if n < 3:
        return np.column_stack([np.arange(n), np.zeros(n)]), [Axis("row"), Axis("")]

    X = _used_columns(X) if is_sparse(X) else X
    sample = X[evenly(n, _BLOCK)]
    mean = mean_structure(sample, params.get("atom_weights")) if X.ndim == 3 else np.empty(0)
    vectors = _as_vectors(sample, mean, params)
    if is_sparse(X) and not (vectors[1:] != vectors[:-1]).nnz:  # The solver would not start.
        return np.zeros((n, 2)), [Axis(""), Axis("")]
    with np.errstate(invalid="ignore"):  # Identical points have no variance to share out.
        pca = PCA(2, random_state=0).fit(vectors)
    blocks = (X[start : start + _BLOCK] for start in range(0, n, _BLOCK))
    plane = np.vstack([pca.transform(_as_vectors(block, mean, params)) for block in blocks])
    shares = enumerate(np.nan_to_num(pca.explained_variance_ratio_), 1)
    texts = [f"principal component {i}, {share:.0%} of the variance" for i, share in shares]
    return plane * common.scale, [common._replace(name=text) for text in texts]


def on_map(X: Any) -> Plane:
    """Return longitude and latitude in degrees, for places in radians."""
    north, east = np.degrees(dense(X).astype(np.float64)).T
    # A region that straddles the 180th meridian is kept in one piece.
    usual, pacific = (east + 180) % 360 - 180, east % 360
    east = pacific if np.ptp(pacific) < np.ptp(usual) / 2 else usual
    return np.column_stack([east, north]), [Axis("longitude", DEGREES), Axis("latitude", DEGREES)]


def _used_columns(X: Any) -> Any:
    """Drop empty columns, since components are dense. The solver needs three."""
    used, columns = np.unique(X.indices, return_inverse=True)
    return csr_array((X.data, columns, X.indptr), shape=(X.shape[0], max(3, len(used))))


def _as_vectors(X: Any, mean: NDArray[Any], params: dict[str, Any]) -> Any:
    """Return vectors whose Euclidean distances resemble those that were clustered."""
    metric = params.get("metric")
    X = (X != 0 if metric in BIT_METRICS else X).astype(np.float64)
    if X.ndim == 3:
        weights = params.get("atom_weights")
        return as_features(superposed(X, mean, weights), weights)
    if metric == "correlation":
        X -= X.mean(axis=1, keepdims=True)
    if metric in ("cosine", "correlation", "jaccard"):
        return normalize(X)
    if params.get("period") is None:
        return X
    radius = np.broadcast_to(params["period"], X.shape[1]) / (2 * np.pi)
    periodic = radius > 0
    radius, angles = radius[periodic], X[:, periodic] / radius[periodic]
    return np.hstack([X[:, ~periodic], radius * np.cos(angles), radius * np.sin(angles)])


def classical_scaling(matrix: NDArray[Any], n: int) -> NDArray[np.float64]:
    """Scale a few landmarks exactly, and place every point by its distances to them."""
    landmarks = evenly(n, _LANDMARKS)
    squares = distances_between(matrix, landmarks, landmarks).astype(np.float64) ** 2
    means = squares.mean(axis=0)
    values, vectors = np.linalg.eigh(-0.5 * (squares - means - means[:, None] + means.mean()))
    weights = np.zeros((len(landmarks), 2))
    for axis in range(min(2, n)):
        if values[-1 - axis] > 1e-9 * values[-1]:
            weights[:, axis] = vectors[:, -1 - axis] / np.sqrt(values[-1 - axis])
    blocks = np.array_split(np.arange(n), -(-n // _BLOCK))
    distances = (distances_between(matrix, landmarks, b).T.astype(np.float64) for b in blocks)
    return np.vstack([-0.5 * (block**2 - means) @ weights for block in distances])
