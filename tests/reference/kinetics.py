"""Cores, visits and populations, one frame at a time."""

from collections import Counter, defaultdict

import numpy as np


def core_labels(labels, distances):
    """For states so small that all their frames are in the sample."""
    sample = [i for i, label in enumerate(labels) if label >= 0]
    radius, depth = {}, {}
    for i in sample:
        rank = min(10, sum(labels[j] == labels[i] for j in sample) - 1)
        radius[i] = sorted(distances[i, j] for j in sample)[rank]
        depth[i] = min(distances[i, j] for j in sample if labels[j] != labels[i]) - radius[i]
    cores = np.full(len(labels), -1)
    for i in sample:
        median = np.median([depth[j] for j in sample if labels[j] == labels[i]])
        if depth[i] >= median or depth[i] >= 0.75 * median or depth[i] >= 10 * radius[i]:
            cores[i] = labels[i]
    return cores


def visits(runs):
    """Return the lengths of the visits to each state, and the count of each transition."""
    lengths, moves = defaultdict(list), Counter()
    for run in runs:
        state = None
        for label in run:
            if label >= 0 and label != state:
                if state is not None:
                    moves[state, label] += 1
                state = label
                lengths[state].append(0)
            if state is not None:
                lengths[state][-1] += 1
    return lengths, moves


def population(labels, weights, state, n_blocks):
    """Return a state's share, and the standard error of that ratio over equal blocks."""
    share = sum(w for label, w in zip(labels, weights, strict=True) if label == state) / sum(
        weights
    )
    size, squares = len(labels) // n_blocks, 0
    for start in range(0, len(labels), size):
        block = range(start, start + size)
        squares += sum(weights[i] * ((labels[i] == state) - share) for i in block) ** 2
    return share, np.sqrt(squares * n_blocks / (n_blocks - 1)) / sum(weights)
