"""DPCTF's graph, modes and fuzzy c-means."""

import numpy as np

from .distances import neighbors


def radius_graph(D, radius, min_degree):
    linked = (radius > D) & ~np.eye(len(D), dtype=bool)
    for i in np.flatnonzero(linked.sum(axis=1) < min_degree):
        linked[i, neighbors(D, min_degree + 1)[i, 1:]] = True
    return linked | linked.T


def slowest_modes(linked, count):
    roots = np.sqrt(linked.sum(axis=1))
    return np.linalg.eigh(linked / roots / roots[:, None])[1][:, ::-1][:, :count]


def memberships(features, means, fuzzifier):
    squares = ((features[:, None] - means) ** 2).sum(axis=2)
    shares = np.zeros(squares.shape)
    for i, row in enumerate(squares):
        shares[i] = row == 0 if row.min() == 0 else (row.min() / row) ** (1 / (fuzzifier - 1))
    return shares / shares.sum(axis=1, keepdims=True)


def c_means(features, centers, fuzzifier, tol, max_iter):
    means = features[centers]
    shares = memberships(features, means, fuzzifier)
    for _ in range(max_iter):
        for cluster, weights in enumerate(shares.T**fuzzifier):
            if weights.any():
                means[cluster] = np.average(features, axis=0, weights=weights)
        before, shares = shares, memberships(features, means, fuzzifier)
        if np.abs(shares - before).max() < tol:
            break
    return shares
