"""AutoPeaks' neighbour graph, from a full distance matrix."""

import math
from types import SimpleNamespace

import numpy as np

from rhodelta import _core

from .distances import first_twins, neighbors

C = SimpleNamespace(**_core.tuned_constants())
NEAR, LISTED = int(C.near), int(C.neighbors) + 1
TIE = 1.0001


def lists_of(D):
    """Each node's nearest others, and the distances to them."""
    targets = neighbors(D, LISTED + 1)[:, 1:]
    return targets, np.take_along_axis(D, targets, axis=1)


def follow(leaders):
    while (leaders != leaders[leaders]).any():
        leaders = leaders[leaders]
    return leaders


def tight_sets(D, least):
    """For each node, the (jump, members) of every tight set that it lies in."""
    targets, lengths = lists_of(D)
    found = [[] for _ in D]
    for node, others in np.argwhere(lengths[:, 1:] >= least * lengths[:, :-1]) + np.array([0, 1]):
        members = sorted([node, *targets[node, :others]])
        jump = (lengths[members, others] / lengths[members, others - 1]).min()
        if jump >= least and all(sorted([m, *targets[m, :others]]) == members for m in members):
            found[node].append((jump, members))
    return found


def contract(D, least):
    """Each node's leader, whether tight sets cover the nodes, and whether they are groups."""
    sets, (_, lengths) = tight_sets(D, least), lists_of(D)

    def best(options):
        return max(options[::-1], key=lambda s: (len(s[1]) - 1) * np.log(s[0]), default=(0, []))

    jumps = np.array([best(options)[0] for options in sets])
    cover = (jumps > 0).sum() >= C.cover * len(D)
    copies = [members for jump, members in map(best, sets) if jump >= C.copy_jump]
    if (
        not cover
        and {len(members) for members in copies} == {2}
        and len(copies) < len(D) / C.copy_jump
    ):
        sets = []
    leaders = np.arange(len(D))
    for node, options in enumerate(sets):
        if members := best([s for s in options if cover or s[0] >= C.copy_jump])[1]:
            leaders[node] = min(members, key=lambda m: sum(lengths[m, : len(members)].tolist()))
    return follow(leaders), cover, cover and 2 * (jumps >= C.copy_jump).sum() < len(D)


def median(copies):
    return np.sort(copies)[(len(copies) - 1) // 2]


def neighbor_graph(full, weights=None):
    """`weights` are fractional, and none is zero."""
    group = min(NEAR + 1, math.ceil(math.sqrt(len(full))))

    def are_few(copies):
        return median(copies) >= group and len(copies) <= max(LISTED + 1, median(copies))

    rows, node, copies = np.unique(
        follow(first_twins(full)), return_inverse=True, return_counts=True
    )
    least = max(C.jump, len(rows) * are_few(copies))
    leaders, cover, are_groups = contract(full[np.ix_(rows, rows)], least)
    rows, node, copies = np.unique(rows[leaders][node], return_inverse=True, return_counts=True)
    D, n = full[np.ix_(rows, rows)], len(rows)
    targets, lengths = lists_of(D)

    is_lattice = (
        not cover
        and NEAR < n < len(full)
        and 2 * (lengths[:, 1] <= lengths[:, 0] * TIE).sum() >= n
        and (lengths[:, -1] > lengths[:, 0] * TIE).any()
    )
    piles = None
    if are_few(copies) and not is_lattice:
        piles = "few"
    elif median(copies) >= group and are_groups:
        piles = "many"
    unit = np.gcd.reduce(copies) if is_lattice else median(copies)
    mass = copies / unit if is_lattice else np.ones(n)
    surplus = np.ones(n) if is_lattice else copies
    if weights is not None:
        surplus = np.bincount(node, weights / weights.mean()) / mass
    width = min(max(math.isqrt(int(mass.sum())), 2 * NEAR), int(C.neighbors), n - 1)

    listed = [list(row) for row in targets]
    if piles is None and 1 < n < len(full):
        unlisted = (lengths[:, :width] > TIE * lengths[targets[:, :width], width - 1]).all(axis=1)
        alone = unlisted & (copies >= group * median(copies))
        listed = [[j for j in row if not alone[i] | alone[j]] for i, row in enumerate(listed)]
    ends = np.array([D[i, [row[0], row[-1]]] for i, row in enumerate(listed) if row] or [[0, 0]])
    shortest, longest = ends[:, 0].min(), ends[:, 1].max()
    for i, row in enumerate(listed):
        if len(row) > 1 and D[i, row[0]] * TIE >= longest > shortest * TIE:
            listed[i] = []
        elif len(row) > width:
            untied = [j for j in row[:width] if D[i, j] * TIE < D[i, row[width]]]
            listed[i] = untied if len(untied) >= NEAR else row[:width]
    return SimpleNamespace(
        full=full,
        D=D,
        rows=rows,
        node=node,
        copies=copies,
        mass=mass,
        surplus=surplus,
        listed=listed,
        width=width,
        is_lattice=is_lattice,
        piles=piles,
        smallest=group * (1 if piles else unit),
    )
