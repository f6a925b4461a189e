"""Inputs for the property tests: every metric, back end, precision and several thread counts."""

import os
from contextlib import contextmanager
from dataclasses import dataclass
from importlib.util import find_spec
from unittest import mock

import numpy as np
import pytest
from hypothesis import strategies as st
from scipy.sparse import csr_array
from scipy.spatial.distance import squareform

import rhodelta
from reference.distances import first_twins

ON_DISTANCES = (rhodelta.AutoPeaks, rhodelta.DPC, rhodelta.INSDPC, rhodelta.YACARE)
ESTIMATORS = (*ON_DISTANCES, rhodelta.DPCTF)
SEARCHES = ("auto", "tree", "scan", "screen")
VECTOR_METRICS = ("euclidean", "manhattan", "cosine", "correlation", "haversine")
# A name that starts with "sparse" is that metric on a sparse matrix.
SPARSE_METRICS = tuple(
    f"sparse {metric}" for metric in ("euclidean", "manhattan", "cosine", "jaccard", "hamming")
)
ALL_METRICS = (*VECTOR_METRICS, "rmsd", "jaccard", "hamming", *SPARSE_METRICS)

needs_gensim = pytest.mark.skipif(not find_spec("gensim"), reason="run .ci/install-gensim")


@contextmanager
def searching(method):
    with mock.patch.dict(os.environ, RHODELTA_SEARCH=method):
        yield


def make_points(kind, n, dim, rng):
    if kind == "lattice":
        return rng.integers(1, 5, (n, dim)).astype(float)
    X = rng.normal(size=(n, dim))
    if kind == "blobs":
        X += rng.uniform(-30, 30, (4, dim))[rng.integers(4, size=n)]
    elif kind == "duplicates":
        X = X[np.where(rng.random(n) < 0.4, 0, rng.integers(max(1, n // 3), size=n))]
    elif kind == "heavy tails":
        X = rng.standard_cauchy((n, dim)) + 1e4
    return X


def make_rows(metric, kind, n, dim, rng):
    """Points of some kind, in a form that the metric takes."""
    if metric == "rmsd":
        return make_points(kind, n, 3 * min(dim, 6), rng)
    if metric == "haversine":
        X = make_points(kind, n, 2, rng) * rng.choice([1e-6, 0.01, 1])
        return (X + 0.5) % [np.pi, 2 * np.pi] - [np.pi / 2, np.pi]
    if metric in ("jaccard", "hamming"):
        X = make_points(kind, n, dim * rng.choice([1, 5]), rng)
        return np.quantile(X, rng.choice([0.5, 0.9])) < X
    if metric == "correlation":
        # No row is constant.
        return np.c_[make_points(kind, n, dim, rng), np.zeros(n)]
    return make_points(kind, n, dim, rng)


@dataclass
class Case:
    """``X`` and ``options`` are what a user passes; ``D`` is the matrix they stand for."""

    X: np.ndarray
    options: dict
    search: str
    D: np.ndarray

    @property
    def n(self):
        return len(self.D)

    @property
    def merged(self):
        """The matrix as the estimators see it, where points at distance zero are copies."""
        twins = first_twins(self.D)
        return self.D[np.ix_(twins, twins)]

    def call(self, function, *args, **more):
        with searching(self.search):
            return function(self.X, *args, **self.options, **more)

    def fit(self, estimator, **params):
        with searching(self.search):
            return estimator(**self.options, **params).fit(self.X)

    def __repr__(self):
        return f"Case({self.X.shape}, {self.X.dtype}, {self.options}, {self.search})"


@st.composite
def cases(draw, least=1, most=150, metrics=ALL_METRICS, matrices=True):
    rng = np.random.default_rng(draw(st.integers(0, 2**32)))
    # Drawn by the generator, since hypothesis would favour the first choices.
    n = int(rng.integers(least, most + 1) if rng.random() < 0.85 else least + rng.integers(4))
    kind = rng.choice(["normal", "blobs", "lattice", "duplicates", "heavy tails"])
    *is_sparse, metric = str(rng.choice([*metrics, *metrics[:1] * (len(metrics) // 3)])).split()
    dim = int(rng.choice([1, 2, 2, 3, 5, 9, 20, 70]))
    X = make_rows(metric, kind, n, dim, rng).astype(rng.choice([np.float32, np.float64]))
    if is_sparse:
        # Zeros follow from the values, so that copies stay copies.
        is_zero = np.sin(1e3 * X.astype(float) + np.arange(X.shape[1])) < rng.uniform(-1, 1)
        is_zero[:, 0] &= metric != "cosine"
        X = csr_array(np.where(is_zero, 0, X))
    options = {"metric": metric}
    if metric == "rmsd":
        X = X.reshape(n, -1, 3)
        if rng.random() < 0.5:
            options["atom_weights"] = rng.uniform(1, 16, X.shape[1])
    elif metric in ("euclidean", "manhattan") and not is_sparse and rng.random() < 0.25:
        options["period"] = rng.choice([0, 3, 2 * np.pi], dim)
    D = rhodelta.pairwise_distances(X, **options)
    if matrices and rng.random() < 0.25:
        X = D.astype(X.dtype)
        D, options = X.astype(float), {"metric": "precomputed"}
        X = squareform(X) if rng.random() < 0.5 else X
    options["n_jobs"] = int(rng.choice([1, 2, 5]))
    return Case(X, options, str(rng.choice(SEARCHES)), D)


def blobs(n_blobs, size, dim, seed=0, gap=20.0):
    """Unit Gaussians whose centres lie ``gap`` or more apart, shuffled, and their labels."""
    rng = np.random.default_rng(seed)
    side = int(np.ceil(n_blobs**0.5))
    centers = np.zeros((n_blobs, dim))
    centers[:, :2] = gap * np.column_stack(np.divmod(np.arange(n_blobs), side))
    labels = rng.permutation(np.arange(n_blobs * size) % n_blobs)
    return centers[labels] + rng.normal(size=(len(labels), dim)), labels
