"""YACARE."""

from itertools import pairwise

import numpy as np

from .distances import first_twins


def chain(D, start):
    order, left = [start], np.ones(len(D), dtype=bool)
    for _ in range(len(D) - 1):
        left[order[-1]] = False
        order.append(np.where(left, D[order[-1]], np.inf).argmin())
    return np.array(order)


def stencil(D, order, w):
    R = D[np.ix_(order, order)]
    windows = [(slice(i - w, i), slice(i, i + w)) for i in range(w, len(order) - w)]
    return np.array([2 * R[a, b].mean() - R[a, a].mean() - R[b, b].mean() for a, b in windows])


def integral(D, start, w):
    return np.trapezoid(stencil(D, chain(D, start), w))


def runs(delta, w, cutoff, min_size):
    found, start = [], None
    for position, value in enumerate([*delta, np.nan], w):
        if value <= cutoff:
            start = position if start is None else start
        elif start is not None:
            found.append([start, position])
            start = None
    return [run for run in found if run[1] - run[0] >= min_size]


def spread(D, members):
    """μ and σ."""
    block, correction = D[np.ix_(members, members)], len(members) / max(len(members) - 1, 1)
    return block.mean() * correction, np.sqrt(block.var() * correction)


def medoid(D, members):
    members = np.sort(members)
    sums = D[np.ix_(members, members)].sum(axis=1)
    return members[np.argmax(sums <= sums.min() * (1 + 1e-12))]


def score(D, clusters, criterion):
    sigmas = [(len(members), spread(D, members)[1]) for members in clusters]
    by_size = criterion == "size_over_variance"
    return sum((size if by_size else 1) / sigma**2 for size, sigma in sigmas if sigma > 0)


def agreement(labels, runs):
    """The mean F1 measure between each cluster and the runs that hold mostly its points."""
    clusters = range(labels.max() + 1)
    chosen = np.full(len(labels), -1)
    for members in runs:
        chosen[members] = max(clusters, key=lambda c: np.sum(labels[members] == c))
    pairs = [(labels == c, chosen == c) for c in clusters]
    return np.mean([2 * np.sum(a & b) / (a.sum() + b.sum()) for a, b in pairs])


def along_clusters(found, labels, least):
    """The runs, parted where `labels` change, and the longest stretch of any other cluster."""

    def stretches(start, end):
        ends = [start, *(i for i in range(start + 1, end) if labels[i] != labels[i - 1]), end]
        return [list(pair) for pair in pairwise(ends)]

    pieces = [[a, b] for run in found for a, b in stretches(*run) if b - a >= least]
    for cluster in set(labels) - {labels[a] for a, _ in pieces}:
        own = [[a, b] for a, b in stretches(0, len(labels)) if labels[a] == cluster]
        pieces.append(max(own, key=np.ptp))
    return sorted(pieces)


def between(D, clusters):
    blocks = [[D[np.ix_(a, b)] for b in clusters] for a in clusters]
    means = np.array([[block.mean() for block in row] for row in blocks])
    deviations = np.array([[block.std() for block in row] for row in blocks])
    for c, members in enumerate(clusters):
        means[c, c], deviations[c, c] = spread(D, members)
    return means, deviations


def merge(means, deviations, sizes, alpha, order):
    everyone = range(len(sizes))
    near = [
        [b for b in everyone if a == b or means[a, b] <= means[a, a] + alpha * deviations[a, a]]
        for a in everyone
    ]
    key = {
        "most_neighbors": lambda a: -len(near[a]),
        "fewest_neighbors": lambda a: len(near[a]),
        "smallest": lambda a: sizes[a],
        "largest": lambda a: -sizes[a],
    }[order]
    groups, claimed = [], set()
    for a in sorted(everyone, key=key):
        if group := [b for b in near[a] if b not in claimed]:
            groups.append(group)
            claimed.update(group)
    return sorted(groups)


def expand(D, clusters, beta, homes=None):
    """`homes` holds the only cluster that each point may join."""
    labels = np.full(len(D), -1)
    for label, members in enumerate(clusters):
        labels[members] = label
    twins = first_twins(D)
    for first in np.unique(twins):
        labels[twins == first] = next((c for c in labels[twins == first] if c >= 0), -1)
    clusters = {label: np.flatnonzero(labels == label) for label in set(labels) - {-1}}
    if beta is not None and clusters:
        medoids = {label: medoid(D, members) for label, members in clusters.items()}
        for i in np.flatnonzero(labels < 0):
            distance, _, label = min(
                (D[i, m], m, label)
                for label, m in medoids.items()
                if homes is None or label == homes[i]
            )
            mu, sigma = spread(D, clusters[label])
            if beta == np.inf or distance < mu + beta * sigma:
                labels[i] = label

    final = np.full(len(D), -1)
    present = sorted(set(labels) - {-1}, key=lambda label: (-np.sum(labels == label), label))
    for number, label in enumerate(present):
        final[labels == label] = number
    return final, [medoid(D, np.flatnonzero(final == number)) for number in range(len(present))]
