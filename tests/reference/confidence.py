"""AutoPeaks' outlier scores and probabilities, from its graph, densities and tree."""

import numpy as np


def outlier_score(densities, own, around):
    median = np.sort(densities.raw)[len(densities.raw) // 2]
    local = np.mean(densities.raw[around]) if len(around) else median
    return np.exp(((local + median) / 2 - own) / densities.dimension)


def outlier_scores(graph, densities):
    pairs = zip(densities.raw, graph.listed, strict=True)
    return np.array([outlier_score(densities, own, row) for own, row in pairs])[graph.node]


def new_outlier_score(graph, densities, distances):
    """`distances` lead from a new point to all rows."""
    near = np.argsort(distances[graph.rows], kind="stable")[: max(graph.width, 2)]
    ratio = distances[graph.rows[near]].mean() / graph.D[near[0], graph.listed[near[0]]].mean()
    own = densities.raw[near[0]] - densities.dimension * np.log(ratio)
    return outlier_score(densities, own, near)


def probabilities(graph, linkage, leaves, labels):
    """`leaves` and `labels` are by row."""
    leaves, labels = leaves[graph.rows], labels[graph.rows]
    steps = np.zeros(graph.D.shape)
    for i, row in enumerate(graph.listed):
        steps[i, row] = 1
    is_pile = bool(graph.piles) & (graph.copies >= graph.smallest)
    own, stays = np.where(is_pile, graph.copies, 0) * steps.sum(axis=1), np.ones(len(labels))
    own[steps.sum(axis=1) == 0] = 1
    for _ in range(3):
        stays = (own + (steps * (labels == labels[:, None])) @ stays) / (own + steps.sum(axis=1))

    groups = [leaves == leaf for leaf in range(len(linkage) + 1)]
    joins, ends = np.zeros(len(labels)), np.full(len(labels), np.inf)
    for a, b, height, _ in linkage:
        a, b = groups[int(a)], groups[int(b)]
        groups.append(a | b)
        if len(set(labels[a | b]) - {-1}) <= 1:
            smaller = a if graph.mass[a].sum() < graph.mass[b].sum() else b
            joins[smaller] = np.maximum(joins[smaller], height - 1)
            continue
        for side in (a, b):
            if len(held := set(labels[side]) - {-1}) == 1:
                members = labels == held.pop()
                ends[members] = np.minimum(ends[members], height)
    holds = np.maximum(1 - joins / np.where(joins > 0, ends, 1), 0)
    return np.where(labels < 0, 0, stays * holds)[graph.node]
