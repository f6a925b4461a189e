"""YACARE's bookkeeping between the engine's stages: starts, runs and groups."""

from collections.abc import Sequence
from functools import partial
from typing import cast

import numpy as np

from . import _core
from ._source import Source
from ._spreading import dask_client, spread
from ._types import Integers, Reals

N_CUTOFFS = 201
MERGE_ORDERS = ("most_neighbors", "fewest_neighbors", "smallest", "largest")
# Sums that are equal on paper differ by about this much, and must tie.
_ROUNDING = 1e-10


def chain_lists(runner: _core.Runner, source: Source, n_chains: int) -> _core.Neighbors:
    return source.neighbors(runner, _core.list_length(runner, source.space(runner), n_chains))


def _integrals(
    width: int, n_chains: int, runner: _core.Runner, source: Source, starts: Integers
) -> Reals:
    lists = chain_lists(runner, source, n_chains)
    return _core.start_integrals(runner, source.space(runner), lists, starts, width)


def best_start(runner: _core.Runner, source: Source, starts: Integers, width: int) -> int:
    """The start whose Δd has the lowest integral, ties to the lowest index."""
    starts = np.unique(starts)
    if len(starts) == 1:
        return int(starts[0])
    integrate = partial(_integrals, width, len(starts))
    if (client := dask_client()) is not None:
        n_parts = min(len(starts), 4 * max(1, sum(client.nthreads().values())))
        parts = np.array_split(starts, n_parts)
        integrals = np.concatenate(spread(client, integrate, source, parts))
    else:
        integrals = integrate(runner, source, starts)
    lowest = integrals <= integrals.min() + _ROUNDING * np.abs(integrals).max()
    return int(starts[lowest.argmax()])


def runs_at(stencil: Reals, width: int, cutoff: float, min_size: int) -> Integers:
    """The half-open ranges of positions where Δd stays at or below the cut-off."""
    low = np.zeros(len(stencil) + 2, dtype=bool)
    np.less_equal(stencil, cutoff, out=low[1:-1])
    runs = np.flatnonzero(low[1:] != low[:-1]).reshape(-1, 2) + width
    long_enough: Integers = runs[runs[:, 1] - runs[:, 0] >= min_size]
    return long_enough


def medoid_starts(runner: _core.Runner, source: Source, width: int) -> Integers:
    """The medoids of the first ordering's large runs, over the lower half of its cut-offs."""
    space = source.space(runner)
    order = _core.chain(runner, space, chain_lists(runner, source, 16), 0)
    stencil = _core.stencil(runner, space, order, width)
    cutoffs = np.linspace(stencil.min(), stencil.max(), N_CUTOFFS)[: N_CUTOFFS // 2 + 1]
    min_size = max(2, -(-3 * source.n // 100))
    runs = np.unique(np.vstack([runs_at(stencil, width, c, min_size) for c in cutoffs]), axis=0)
    return np.array([_core.medoid(runner, space, order[a:b]) for a, b in runs] or [0])


def label_runs(order: Integers, runs: Integers, groups: Sequence[Sequence[int]]) -> Integers:
    """Give the points of each group of runs its number, and the rest -1."""
    labels = np.full(len(order), -1)
    for label, group in enumerate(groups):
        for run in group:
            labels[order[runs[run, 0] : runs[run, 1]]] = label
    return labels


def cores(runner: _core.Runner, source: Source, labels: Integers) -> _core.Cores:
    """Measuring the clusters is quadratic, so a `recut` that changes only β reuses it."""
    measured, found = source.cache.get("cores", (None, None))
    if not np.array_equal(measured, labels):
        found = _core.Cores(runner, source.space(runner), source.neighbors(runner, 2), labels)
        source.cache["cores"] = labels, found
    return cast(_core.Cores, found)


def group_by_majority(labels: Integers, runs: Integers) -> list[list[int]]:
    """Join the runs whose commonest label is the same. ``labels`` goes along the ordering."""
    groups: dict[int, list[int]] = {}
    for run, (start, end) in enumerate(runs):
        groups.setdefault(int(np.bincount(labels[start:end]).argmax()), []).append(run)
    return list(groups.values())


def group_by_spread(
    means: Reals, deviations: Reals, sizes: Integers, alpha: float, order: str
) -> list[list[int]]:
    """The paper's merge: each run in turn gathers its unclaimed neighbours."""
    neighbors = means <= (means.diagonal() + alpha * deviations.diagonal())[:, None]
    np.fill_diagonal(neighbors, True)
    counts = neighbors.sum(axis=1)
    keys = dict(zip(MERGE_ORDERS, (-counts, counts, sizes, -sizes), strict=True))
    unclaimed = np.ones(len(sizes), dtype=bool)
    groups = []
    for run in np.argsort(keys[order], kind="stable"):
        if (group := np.flatnonzero(neighbors[run] & unclaimed)).size:
            unclaimed[group] = False
            groups.append(group.tolist())
    return sorted(groups)
