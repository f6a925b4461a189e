"""AutoPeaks, on distinct points, with dense tables where the engine has lists and heaps."""

import heapq
from dataclasses import dataclass
from math import inf, log, sqrt

import numpy as np
from scipy.special import logsumexp

from .distances import neighbors


def list_length(n):
    return min(n, 15, max(2, round(2 * np.log2(n))))


def edges(D, copies):
    """``listed[i, j]`` if j is a neighbour of i."""
    n, k = len(D), list_length(len(D))
    listed = np.zeros((n, n), dtype=bool)
    np.put_along_axis(listed, neighbors(D, k)[:, 1:], True, axis=1)
    lonely = ~(listed & ((D * listed).max(axis=1) >= D)).any(axis=1)
    island = is_pile(copies) & (lonely | (n <= 15))
    return listed & ~island & ~island[:, None]


def is_pile(copies):
    usual = np.sort(copies)[len(copies) // 2] if len(copies) > 15 else 1
    return (copies >= usual * list_length(copies.sum())) & (copies.max() > 1)


def is_line(D, listed):
    for i in np.flatnonzero(listed.any(axis=1)):
        ranked = [j for j in np.argsort(D[i], kind="stable") if listed[i, j]]
        nearest, common = ranked[0], [j for j in ranked if listed[ranked[0], j]][-1:]
        if any(D[i, nearest] - abs(D[i, j] - D[nearest, j]) > 1e-6 * D[i, j] for j in common):
            return False
    return True


def landscape(D, listed, copies):
    """The edges' weights, each point's level, and the intrinsic dimension."""
    degree, reach = listed.sum(axis=1), (D * listed).max(axis=1)
    logs = np.log(reach[np.nonzero(listed)[0]] / D[listed]).sum()
    dimension = max(1, np.maximum(degree - 1, 0).sum() / logs) if logs > 0 else 1
    radius = (D * listed).sum(axis=1) / np.maximum(degree, 1)
    radius[degree == 0] = radius.max() or 1
    weights = listed * np.exp(-3 * D / radius[:, None]) * np.where(reach >= D, 1, 0.1)
    crowding = (np.log(copies) + listed @ np.log(copies)) / (degree + 1)
    raw = np.log(radius) - crowding / dimension
    return weights, (raw + weights @ raw) / (1 + weights.sum(axis=1)), dimension


def climb(D, weights, order):
    basin = np.full(len(D), -1)
    for i in order:
        ranked = np.argsort(D[i], kind="stable")
        heaviest = ranked[np.argsort(-weights[i, ranked], kind="stable")[:4]]
        options = [basin[j] for j in heaviest if basin[j] >= 0 and weights[i, j] > 0]
        pull = {option: weights[i, basin == option].sum() for option in options}
        basin[i] = max(options, key=pull.get) if options else basin.max() + 1
    return basin


@dataclass
class Terrain:
    """Measures groups of points, given as masks, straight from the edges."""

    weights: np.ndarray
    level: np.ndarray
    dimension: float
    is_line: bool

    def border(self, a, b):
        """The weights of the edges between two groups, and the levels of their sparser ends."""
        both = (self.weights + self.weights.T)[np.ix_(a, b)]
        return both[both > 0], np.maximum.outer(self.level[a], self.level[b])[both > 0]

    def top(self, levels, weights):
        return (logsumexp(-4 * self.dimension * levels, b=weights) - log(weights.sum())) / 4

    def linkage(self, a, b):
        weights, levels = self.border(a, b)
        if not weights.size:
            return inf
        inside = self.level[a], self.level[b]
        dip = 2 * (levels.min() - max(map(min, inside)))
        dip += np.average(levels, weights=weights) - max(map(np.mean, inside))
        return 1.5 * log(joint_size(a.sum(), b.sum())) - log(weights.sum()) + 2 * dip

    def judge(self, a, b, least_inner_escape):
        """A merge's log escape time and contrast, and if it is significant and holding."""
        n, (weights, levels) = len(a), self.border(a, b)
        flow, degree = 2 * self.weights.sum() / n, np.count_nonzero(self.weights) / n
        tops = [self.top(self.level[g], np.ones(g.sum())) for g in (a, b)]
        depth, step = min(tops) - self.top(levels, weights), abs(tops[0] - tops[1])
        valley = depth + (min(1, step / 2) if step < 2 * self.dimension else 0)
        escape = log(joint_size(a.sum(), b.sum()) * flow / weights.sum())
        neck = 0 if self.is_line else escape - least_inner_escape / 2
        log_share = log(min(a.sum(), b.sum()) / n)
        contrast = 1.9 * valley + 0.85 * neck + 0.75 * log_share
        contrast += log(self.dimension) + 2 * log(max(degree, 1) / 14)
        chance = sqrt(
            (log(n) if self.is_line else -log_share) * self.dimension * flow / weights.sum()
        )
        holding = all(
            self.border(g, ~g)[0].sum() < g.sum() * flow * (~g).mean() / 2 for g in (a, b)
        )
        return escape, np.clip(contrast, 0.3, 6.3), holding and depth > 0.6 + 0.35 * chance, holding


def joint_size(a, b):
    return a * b / (a + b)


@dataclass
class Node:
    points: np.ndarray
    children: tuple = ()
    escape: float = 1.5
    contrast: float = 0.3
    birth: float = 0.3
    significant: bool = False
    holding: bool = False


def valley_tree(terrain, basin):
    """All nodes, in the order they form, and the numbers of those left as roots."""
    nodes = [Node(basin == b) for b in range(basin.max() + 1)]
    roots = list(range(len(nodes)))
    while True:
        pairs = [(a, b) for b in roots for a in roots if a < b]
        costs = [(terrain.linkage(nodes[a].points, nodes[b].points), a, b) for a, b in pairs]
        cost, a, b = min(costs, default=(inf, 0, 0))
        if cost == inf:
            return nodes, roots
        A, B = nodes[a], nodes[b]
        escape, contrast, significant, holding = terrain.judge(
            A.points, B.points, min(A.escape, B.escape)
        )
        escape, birth = max(A.escape, B.escape, escape), max(A.birth, B.birth, contrast)
        significant |= A.significant or B.significant
        roots = [root for root in roots if root not in (a, b)] + [len(nodes)]
        nodes.append(
            Node(A.points | B.points, (a, b), escape, contrast, birth, significant, holding)
        )


def select(nodes, roots):
    """The groups of the most persistent level cut, split further at significant valleys."""

    def below(node, death, is_split):
        if not (node.children and is_split(node)):
            return [(node, death)]
        return [part for c in node.children for part in below(nodes[c], node.contrast, is_split)]

    def cut(is_split):
        tops = [nodes[root] for root in roots]
        deaths = [5.3 if top.points.mean() >= 0.95 else 7.5 for top in tops]
        return [
            p for top, death in zip(tops, deaths, strict=True) for p in below(top, death, is_split)
        ]

    def persistence(height):
        parts = cut(lambda node: node.birth >= height)
        return sum(node.points.sum() * (death - node.birth) for node, death in parts)

    heights = {node.birth for node in nodes if node.holding and node.contrast == node.birth > 0.3}
    height = max([inf, *sorted(heights, reverse=True)], key=persistence)
    return [node.points for node, _ in cut(lambda node: node.birth >= height or node.significant)]


def absorb_background(terrain, groups, copies):
    """Each point's group once background groups are taken in, and the noise."""
    level, far = terrain.level, log(4) * max(1, 2 / terrain.dimension)
    limits = [far - terrain.top(level[g], np.ones(g.sum())) / terrain.dimension for g in groups]
    near_top = [np.sort(level[g & (level <= top)]) for g, top in zip(groups, limits, strict=True)]
    medians = np.array([levels[len(levels) // 2] for levels in near_top])
    hosts = list(range(len(groups)))
    for g in np.argsort(medians):
        dense = [h for h, host in enumerate(hosts) if h == host and medians[g] - medians[h] > far]
        borders = {h: terrain.border(groups[g], groups[h]) for h in dense}
        borders = {h: border for h, border in borders.items() if border[0].size}
        minor = 2 * groups[g].sum() <= sum(groups[h].sum() for h in borders)
        if minor and min(levels.min() for _, levels in borders.values()) <= medians[g]:
            hosts[g] = max(borders, key=lambda h: borders[h][0].sum())
    limits = medians[hosts] + far
    small = [g.sum() < list_length(len(g)) and not is_pile(copies)[g].any() for g in groups]
    crumbs = np.array(small) & [terrain.border(g, ~g)[0].size == 0 for g in groups]
    hosts = np.array(hosts)
    if not crumbs.all():
        hosts[crumbs], limits[crumbs] = hosts[crumbs.argmin()], -inf
    group = np.argmax(groups, axis=0)
    return hosts[group], (level > limits[group]) & ~is_pile(copies)


def spanning_links(D, listed, leaf):
    """Kruskal's algorithm: (length, leaf, leaf), shortest first."""
    pairs = zip(*np.nonzero(listed), strict=True)
    component, links = np.arange(leaf.max() + 1), []
    for length, a, b in sorted((D[i, j], *sorted((leaf[i], leaf[j]))) for i, j in pairs):
        if component[a] != component[b]:
            component[component == component[a]] = component[b]
            links.append((length, a, b))
    return links


def join(group, leaf, links, power):
    """Yield each point's group after each merge, lowest joint size x length^power first."""
    heap = [(-inf, number) for number in range(len(links))]
    while heap:
        queued, number = heapq.heappop(heap)
        length, *ends = links[number]
        a, b = (group == group[leaf == end][0] for end in ends)
        cost = log(joint_size(a.sum(), b.sum())) + power * log(length)
        if cost > queued + 0.01:
            heapq.heappush(heap, (cost, number))
        else:
            group = np.where(a, group[b][0], group)
            yield group


def complete(cuts, leaf, order, delta, parent):
    """Continue a list of ever coarser partitions by linking components to their peaks' parents."""
    peaks = order[np.sort(np.unique(cuts[-1][order], return_index=True)[1])][1:]
    return [
        *cuts,
        *join(cuts[-1], leaf, [(delta[p], leaf[p], leaf[parent[p]]) for p in peaks], 0.5),
    ]


def valley_cuts(nodes, basin):
    cuts = [basin]
    for number, node in enumerate(nodes):
        if node.children:
            cuts.append(np.where(node.points, number, cuts[-1]))
    return cuts


def gap_cuts(D, listed, leaf):
    return [leaf, *join(leaf, leaf, spanning_links(D, listed, leaf), 3)]


def likelier(by_valleys, by_gaps):
    sizes = (sorted(np.unique_counts(labels).counts) for labels in (by_gaps, by_valleys))
    for ours, theirs in zip(*sizes, strict=True):
        if ours != theirs or ours >= 15:
            return by_gaps if ours > 1.05 * theirs else by_valleys
    return by_valleys


def numbered(labels, order):
    """Number the clusters by the density of their peaks."""
    firsts = list(dict.fromkeys(labels[order]))
    return np.array([firsts.index(label) for label in labels])
