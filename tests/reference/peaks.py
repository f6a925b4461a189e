"""DPC and INSDPC."""

from collections import Counter, deque

import numpy as np

from .distances import distinct, first_twins, neighbors


def default_cutoff(D):
    rows, _, copies = distinct(D)
    usual = np.sort(copies)[(len(copies) - 1) // 2]
    rows = rows.repeat(np.maximum((copies + usual // 2) // usual, 1))
    D = D[np.ix_(rows, rows)]
    pairs = np.sort(D[np.triu_indices(len(D), 1)])
    for values in (pairs, pairs[pairs > 0]):
        if len(values) and values[len(values) * 2 // 100] > 0:
            return values[len(values) * 2 // 100]
    return 1.0


def smallest_gap(D, k):
    listed = np.take_along_axis(D, neighbors(D, k), axis=1)
    return listed[listed > 0].min() if listed.any() else 1.0


def density(D, kernel, cutoff, k):
    others = ~np.eye(len(D), dtype=bool)
    if kernel == "gaussian":
        return (np.exp(-((D / cutoff) ** 2)) * (others & (4 * cutoff > D))).sum(axis=1)
    if kernel == "cutoff":
        return (others & (cutoff > D)).sum(axis=1).astype(float)
    return 1 / np.maximum(np.sort(D, axis=1)[:, k - 1], smallest_gap(D, k))


def weighted_density(D, kernel, cutoff, k, weights):
    """For distinct points and fractional weights."""
    weights = weights / weights.mean()
    if kernel == "knn":
        return weights[neighbors(D, k)].mean(axis=1) * density(D, kernel, cutoff, k)
    terms = np.exp(-((D / cutoff) ** 2)) * (4 * cutoff > D) if kernel == "gaussian" else cutoff > D
    return (terms - np.eye(len(D))) @ weights + np.maximum(weights - 1, 0)


def density_order(rho):
    return np.argsort(-rho, kind="stable")


def decision_graph(D, rho):
    order = density_order(rho)
    delta, parent = np.full(len(D), D[order[0]].max()), np.full(len(D), -1)
    for rank, i in enumerate(order[1:], 1):
        delta[i], parent[i] = min((D[i, j], j) for j in order[:rank])
    return delta, parent


def top_centers(rho, delta, count):
    order = density_order(rho)
    allowed = [i for i in order if delta[i] > 0 or i == order[0]]
    return np.array(sorted(allowed, key=lambda i: -rho[i] * delta[i])[:count])


def follow_parents(D, rho, parent, centers):
    labels = np.full(len(D), -1)
    labels[centers] = range(len(centers))
    for i in density_order(rho):
        if labels[i] < 0:
            labels[i] = labels[parent[i]] if parent[i] >= 0 else D[i, centers].argmin()
    return labels


def halo(D, rho, labels, cutoff):
    border = (cutoff > D) & (labels[:, None] != labels)
    means = np.where(border, (rho[:, None] + rho) / 2, -np.inf)
    return rho < np.array([means[labels == label].max() for label in labels])


def membership(D, k):
    listed = np.zeros(D.shape)
    np.put_along_axis(listed, neighbors(D, k), 1, axis=1)
    return listed


def shared(D, k):
    return membership(D, k) @ membership(D, k).T


def ins(D, k):
    sums = membership(D, k) @ D @ membership(D, k).T
    return k**2 * shared(D, k) / np.where(sums > 0, sums, smallest_gap(D, k))


def ins_labels(D, k, centers, piles=False):
    """`piles` marks the points whose label does not spread unless another lists them."""
    n, similarity, ranked = len(D), ins(D, k), neighbors(D, len(D))
    labels = np.full(n, -1)
    labels[centers] = range(len(centers))
    queue, is_lone = deque(centers), piles & (membership(D, k).sum(axis=0) == 1)
    while queue:
        i = queue.popleft()
        for j in ranked[i, :k]:
            strong = similarity[i, j] >= (1 - 1e-9) * similarity[i, ranked[i, :k]].mean()
            if labels[j] < 0 and strong and not is_lone[i]:
                labels[j] = labels[i]
                queue.append(j)

    limit = min(n, max(64, k))
    while (open_points := np.flatnonzero(labels < 0)).size:
        # most_common breaks ties by first appearance, which is the nearest.
        votes = {i: Counter(c for c in labels[ranked[i, :k]] if c >= 0) for i in open_points}
        leads = {i: counts.most_common(1)[0] for i, counts in votes.items() if counts}
        if leads:
            top = max(count for _, count in leads.values())
            for i, (label, count) in leads.items():
                if count == top:
                    labels[i] = label
        elif k < limit:
            k += 1
        else:
            _, i, j = min((D[i, j], i, j) for i in open_points for j in np.flatnonzero(labels >= 0))
            labels[i] = labels[j]
    return labels[first_twins(D)]
