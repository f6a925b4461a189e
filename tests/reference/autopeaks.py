"""AutoPeaks, with dense matrices over the nodes and a search of all pairs for each merge."""

import itertools
import math
from dataclasses import dataclass

import numpy as np
from scipy.sparse.csgraph import connected_components

from .neighbor_graph import NEAR, TIE, C

FAINTEST = C.one_way / C.neighbors


def ball(graph, node, mass):
    """The mean and the largest distance of a node's nearest `mass`, and the mass in all."""
    others = np.repeat(graph.listed[node], graph.mass[graph.listed[node]].astype(int))[:mass]
    lengths = graph.D[node, others.astype(int)]
    return lengths.sum() / max(len(lengths), 1), lengths.max(initial=0), len(lengths)


def weight_field(graph):
    field = np.log(graph.surplus)
    steps = [field[row[0]] - field[i] if row else 0 for i, row in enumerate(graph.listed)]
    scatter = 2 * np.mean(np.square(steps))
    rounds = int(min(1 + scatter, 8))
    for _ in range(rounds):
        field = np.array([field[[i, *row]].mean() for i, row in enumerate(graph.listed)])
    return field / math.sqrt(max(scatter / rounds, 1))


class Densities:
    """The weights and the log densities."""

    def __init__(self, graph):
        self.graph, n, listed = graph, len(graph.D), graph.listed
        shares = [graph.D[i, row[:-1]] / graph.D[i, row[-1]] for i, row in enumerate(listed) if row]
        share = np.concatenate(shares).mean() if sum(map(len, shares)) else 0
        self.dimension = dim = np.clip(share / max(1 - share, 1e-9), 1, 200)
        self.fall = C.noise * math.sqrt(max(dim / 2, 1))

        radius, reach, _ = np.transpose([ball(graph, i, graph.width) for i in range(n)])
        counted = min(2 * NEAR, math.isqrt(n // 2)) * graph.is_lattice
        cell = np.array([graph.D[i, row[:counted]].max(initial=0) for i, row in enumerate(listed)])
        self.weights = W = np.zeros((n, n))
        for i, j in ((node, other) for node in range(n) for other in listed[node]):
            ours, theirs = {i, *listed[i]}, {j, *listed[j]}
            fall = min(C.decay * graph.D[i, j] / max(radius[i], cell[i]), 60 * np.log(2))
            mutual = 1 if graph.D[i, j] <= max(reach[j], cell[j]) * TIE else C.one_way
            W[i, j] = len(ours & theirs) / len(ours | theirs) * np.exp(-fall) * mutual
        W *= n / max(2 * W.sum(), 1e-16) * np.minimum.outer(graph.mass, graph.mass) ** (1 - 1 / dim)

        crowding = weight_field(graph)

        def density(mass):
            radii, _, held = np.transpose([ball(graph, i, mass) for i in range(n)])
            radii = np.where(radii > 0, radii, radius.max() or 1)
            return np.log((held + graph.mass) / (mass + 1)) + crowding - dim * np.log(radii), radii

        self.raw, (self.fine, near) = density(graph.width)[0], density(NEAR)
        pull = (W * (self.raw - self.raw[:, None])).sum(axis=1) / (W.sum(axis=1) + 1e-300)
        self.smooth = self.raw + pull / (1 + graph.mass)
        ends = self.fine[:, None] - dim * np.log(
            np.maximum(graph.D / np.maximum(near, cell)[:, None], 1)
        )
        self.along = np.minimum(ends, ends.T)


def basins(graph, weights, order):
    """Each node's basin, and each basin's peak."""
    rank, peak = np.argsort(order), np.arange(len(order))
    for i in order:
        row = graph.listed[i]
        if graph.piles:
            peak[i] = next((j for j in [i, *row] if graph.copies[j] >= graph.smallest), i)
            continue
        denser = [j for j in row if rank[j] < rank[i]]
        heavy = [j for j in denser if (weights[i] > weights[i, j] * TIE).sum() < NEAR]
        pulls = {peak[j]: sum(weights[i, k] for k in denser if peak[k] == peak[j]) for j in heavy}
        best = [top for top, pull in pulls.items() if pull * TIE >= max(pulls.values())]
        peak[i] = min(best, key=rank.__getitem__, default=i)
    peaks = order[peak[order] == order]
    return np.searchsorted(rank[peaks], rank[peak]), peaks


@dataclass
class Merge:
    contact: tuple
    height: float
    evidence: float


def clusters(count, merges):
    touching = np.eye(count)
    for merge in merges:
        touching[merge.contact] = 1
    return connected_components(touching, directed=False)[1]


class Tree:
    """The merges, the number of them below each layer, and the default layer."""

    def __init__(self, densities, basin, peaks):
        self.densities, self.basin, self.peaks, self.count = densities, basin, peaks, len(peaks)
        graph, dim, member = densities.graph, densities.dimension, np.eye(len(peaks))[basin]
        both, lower = (
            densities.weights + densities.weights.T,
            np.minimum.outer(densities.smooth, densities.smooth),
        )
        np.putmask(both, basin == basin[:, None], 0)
        self.cut, self.fine_sum = (
            member.T @ both @ member,
            member.T @ (both * densities.along) @ member,
        )
        self.contact_cut, self.saddle = self.cut.copy(), np.full(self.cut.shape, -np.inf)
        i, j = both.nonzero()
        np.maximum.at(self.saddle, (basin[i], basin[j]), lower[i, j])
        self.mass, self.total = graph.mass @ member, graph.mass.sum()
        self.volume = 2 * densities.weights.sum(axis=1) @ member
        self.fine = graph.mass * densities.fine @ member

        merges = self.merge_all([[leaf] for leaf in range(self.count)], self.supported_height)
        merges = self.link_components(merges)
        strays = sum(merge.height == 0 for merge in merges)
        merges = self.complete(merges, 1)
        has_structure = any(merge.evidence > 0 for merge in merges)
        below = strays if graph.piles else self.count
        if has_structure and graph.piles != "few":
            levels = self.levels(merges, lambda x: 1 - np.exp(-x / C.lifetime))
            below = max(levels, key=lambda t: levels[t][0], default=self.count)
        merges = [merge for merge in merges[:below] if merge.evidence <= 2 * C.margin * np.log(dim)]
        floor = max([1, *(merge.height for merge in merges)])
        with_background = len(merges)
        if not graph.piles:
            merges += [Merge(contact, floor, np.inf) for contact in self.background(merges)]
        default = len(merges)
        self.merges = self.complete(merges, floor)
        given = {default, strays} if graph.piles else {default, with_background}
        self.layers = sorted(self.more_layers(given, default) if has_structure else given)[::-1]
        self.default = self.layers.index(default)

    def measure(self, a, b):
        """The border's weight, its depth, and each side's fine density above that of the border."""
        pair = np.ix_(a, b)
        cut = self.cut[pair].sum()
        solid = [[leaf for leaf in side if self.mass[leaf]] for side in (a, b)]
        top = min(self.densities.smooth[self.peaks[side]].max() for side in solid)
        rises = [self.fine[side].sum() / self.mass[side].sum() for side in solid]
        return cut, max(top - self.saddle[pair].max(), 0), rises - self.fine_sum[pair].sum() / cut

    def leak(self, group):
        return self.cut[group].sum() - self.cut[np.ix_(group, group)].sum()

    def separation(self, a, b):
        (cut, depth, rises), dim = self.measure(a, b), self.densities.dimension
        u, v = (self.mass[side].sum() + self.leak(side) for side in (a, b))
        whole = (C.size - 1) * np.log(self.total ** (1 - dim**-2) / 2)
        fall = C.dip * depth + min(rises) / 2
        return C.size * np.log(u * v / (u + v)) - np.log(cut + FAINTEST) + fall / dim - whole

    def evidence(self, a, b, log_width):
        (cut, depth, rises), chance = self.measure(a, b), np.log(self.total)
        masses = [self.mass[side].sum() for side in (a, b)]
        for side, mass in zip((a, b), masses, strict=True):
            if self.leak(side) >= C.leak * self.volume[side].sum() * (1 - mass / self.total):
                return -np.inf
        gap = min(rises) + min(np.ptp(rises), C.noise) / 2
        gap += C.gap_size * np.log(min(masses)) - C.gap_chance * chance
        neck = C.width * log_width - np.log(cut + FAINTEST) + C.dip * depth - C.neck_chance * chance
        dimension_gain = C.dimension_gain * np.log(self.densities.dimension)
        doubt = np.log(C.neighbors / max(self.densities.graph.width, 1)) ** 3 / 2
        return max(gap + dimension_gain, (neck + dimension_gain) / 2) - doubt

    def supported_height(self, a, b, log_width):
        separation, evidence = self.separation(a, b), self.evidence(a, b, log_width)
        supported = min(
            separation, C.support * (evidence + C.margin * np.log1p(self.densities.dimension))
        )
        unsupported = 0.5 + 0.5 * separation / (1 + abs(separation))
        return 1 + supported if supported > 0 else unsupported, evidence

    def merge_all(self, parts, price):
        groups, heights, merges = dict(enumerate(parts)), [0] * len(parts), []
        # For each group, the log weight of each cut through it, and how much that counts.
        sizes = [max(self.mass[part].sum(), 1) for part in parts]
        round_cut = [C.basin_cut * size ** (1 - 1 / self.densities.dimension) for size in sizes]
        cuts = [
            [(np.log(cut), (size / 4) ** 2)] for cut, size in zip(round_cut, sizes, strict=True)
        ]

        def log_width(*pair):
            return min(
                np.average(np.array(cuts[g])[:, 0], None, np.array(cuts[g])[:, 1]) for g in pair
            )

        while prices := {
            (a, b): price(groups[a], groups[b], log_width(a, b))
            for a, b in itertools.combinations(groups, 2)
            if self.cut[np.ix_(groups[a], groups[b])].any()
        }:
            a, b = min(prices, key=lambda pair: np.float32(prices[pair][0]))
            first, second = groups.pop(a), groups.pop(b)
            touching = [pair for pair in itertools.product(first, second) if self.cut[pair]]
            contact = max(touching, key=lambda pair: self.contact_cut[pair])
            cut = max(np.log(self.cut[np.ix_(first, second)].sum()), log_width(a, b) - np.log(2))
            joint = 1 / (1 / self.mass[first].sum() + 1 / self.mass[second].sum())
            groups[len(heights)] = first + second
            cuts.append([*cuts[a], *cuts[b], (cut, joint**2)])
            heights.append(max(float(np.float32(prices[a, b][0])), heights[a], heights[b]))
            merges.append(Merge(contact, heights[-1], prices[a, b][1]))
        return sorted(merges, key=lambda merge: merge.height)

    def link_components(self, merges):
        densities, graph, part = self.densities, self.densities.graph, clusters(self.count, merges)
        rows = np.bincount(part[self.basin], graph.copies)
        small = rows < min(graph.smallest, rows.max())
        self.is_stray, first = small[part], np.argmin(small)
        merges = [
            Merge(m.contact, 0, -np.inf) if self.is_stray[m.contact[0]] else m for m in merges
        ]
        for component in np.delete(np.arange(len(rows)), first):
            own, earlier = np.argmax(part == component), small[component] | (part < component)
            peak, allowed = self.peaks[own], (earlier & ~self.is_stray)[self.basin]
            # The search sees every row, also those of a tight set.
            distances = np.where(allowed[graph.node], graph.full[graph.rows[peak]], np.inf)
            other = self.basin[graph.node[distances.argmin()]]
            if small[component]:
                merges.append(Merge((own, other), 0, -np.inf))
                continue
            top, dim, ends = (
                densities.smooth[peak],
                densities.dimension,
                ([own, other], [other, own]),
            )
            span = max(distances.min() * np.exp(top / dim), 1)
            self.cut[ends], self.saddle[ends] = FAINTEST, top - dim
            self.fine_sum[ends] = FAINTEST * (top - dim * np.log(span))
        self.mass[self.is_stray] = 0
        return merges

    def background(self, merges):
        part = clusters(self.count, merges)
        parts = [np.flatnonzero((part == c) & ~self.is_stray) for c in range(part.max() + 1)]
        masses = np.array([self.mass[leaves].sum() for leaves in parts])
        fine = [self.fine[leaves].sum() for leaves in parts] / masses
        for own, leaves in enumerate(parts):
            borders = [np.ix_(leaves, others) for others in parts]
            dense = [
                other
                for other, pair in enumerate(borders)
                if self.contact_cut[pair].any() and fine[other] - fine[own] > self.densities.fall
            ]
            saddle = max((self.saddle[borders[other]].max() for other in dense), default=-np.inf)
            depth = self.densities.smooth[self.peaks[leaves]].max() - saddle
            if len(dense) > 1 and masses[dense].sum() >= 2 * masses[own] and depth < 1:
                host = parts[max(dense[::-1], key=masses.__getitem__)]
                yield max(itertools.product(leaves, host), key=self.contact_cut.__getitem__)

    def complete(self, merges, floor):
        def price(a, b, _):
            above = 1 + self.separation(a, b) - floor
            return floor + (above if above > 1 else 1 / (2 - above)), np.inf

        part = clusters(self.count, merges)
        parts = [list(np.flatnonzero(part == number)) for number in range(part.max() + 1)]
        return sorted(merges + self.merge_all(parts, price), key=lambda merge: merge.height)

    def levels(self, merges, age):
        """The persistence and the detail of each supported level, by the merges below it."""
        ages = [age(max(merge.height - 1, 0)) for merge in merges]
        shares, found = self.mass / self.mass.sum(), {}
        for below in (t for t in reversed(range(len(merges))) if merges[t].height > 1):
            part = clusters(self.count, merges[:below])
            sizes, lives = np.bincount(part, shares), []
            for cluster in range(len(sizes)):
                touching = [t for t, m in enumerate(merges) if cluster in part[list(m.contact)]]
                birth = max((ages[t] for t in touching if t < below), default=0)
                lives.append(min(ages[t] for t in touching if t >= below) - birth)
            found[below] = sizes @ lives, -np.log(sizes @ sizes)
        return found

    def more_layers(self, given, default):
        least, heights = (
            -C.margin * np.log1p(self.densities.dimension) / 2,
            [0, *(m.height for m in self.merges)],
        )
        evident = next(t for t, merge in enumerate(self.merges) if merge.evidence > least)
        levels, layers = self.levels(self.merges, float), list(given)

        def worth(t):
            details = [0, *(levels[other][1] for other in layers if other in levels)]
            novelty = min(abs(levels[t][1] - detail) for detail in details)
            is_open = t >= min(evident, default) and novelty >= 0.1
            return levels[t][0] * novelty * np.sqrt(heights[t + 1] - heights[t]) * is_open

        while len(layers) < 4 and levels and worth(best := max(levels, key=worth)) > 0:
            layers.append(best)
        return layers

    def leaves(self):
        """Each node's leaf, after it walks down the tree."""
        graph, splits, groups = self.densities.graph, {}, [(leaf,) for leaf in range(self.count)]
        for merge in self.merges:
            sides = sorted(
                {next(g for g in groups[::-1] if leaf in g) for leaf in merge.contact},
                key=groups.index,
            )
            groups.append(sides[0] + sides[1])
            splits[groups[-1]] = sides
        leaves = self.basin.copy()
        for node in range(len(leaves)):
            if graph.piles or node in self.peaks or not graph.listed[node]:
                continue
            held, group = np.bincount(self.basin, self.densities.weights[node]), groups[-1]
            while group in splits:
                a, b = splits[group]
                group = b if held[list(b)].sum() > held[list(a)].sum() * TIE else a
            leaves[node] = group[0]
        return leaves

    def labels(self, leaves):
        """Each layer's clusters by node, in any numbering, with -1 for noise."""
        densities, graph, layers = self.densities, self.densities.graph, []
        noise = graph.copies < graph.smallest
        parts = [clusters(self.count, self.merges[:below]) for below in self.layers]
        for number, part in enumerate(parts):
            own = parts[max(number, self.default)]
            inside = [
                (own[self.basin] == c) & ~self.is_stray[self.basin] for c in range(own.max() + 1)
            ]
            tops = np.array(
                [np.quantile(densities.raw[nodes], 0.75, method="lower") for nodes in inside]
            )
            noise = noise & (densities.raw < tops[own[leaves]] - densities.fall)
            lost = noise | self.is_stray[leaves]
            if graph.piles and number == len(parts) - 1:
                lost |= self.peaks[leaves] != np.arange(len(leaves))
            layers.append(np.where(lost, -1, part[leaves]))
        return layers
