"""Neighbour lists of a Dask array. Its workers search groups of rows, and we merge their lists."""

import sys
from collections.abc import Callable, Iterator
from itertools import combinations
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _core
from ._chunk_tasks import Lists, Tasks, results, task
from ._source import Source
from ._types import Csr, Integers, Reals

# Rows squared times columns, up to which an exact search is cheap.
_CHEAP = 1e12
_RECALL, _SAMPLE = 0.97, 256
# The share of neighbours that must have a group in common. The search in a group misses some too.
_COVERED = 0.994
# A group is made of about this many cells, and a row lies in at most so many.
_CELLS_IN_GROUP, _MOST_CELLS = 48, 12
_SMALLEST_GROUP = 10_000


def is_chunked(X: object, metric: str) -> bool:
    dask = sys.modules.get("dask.array")
    return dask is not None and isinstance(X, dask.Array) and metric != "precomputed"


class Chunked:
    """The rows of a Dask array, with their metric."""

    def __init__(
        self, X: Any, metric: str, period: ArrayLike | None, atom_weights: ArrayLike | None
    ) -> None:
        if np.isnan(X.shape).any():
            X = X.copy().compute_chunk_sizes()
        # The shape and the settings can be checked here.
        Source.of(np.ones((min(len(X), 1), *X.shape[1:])), metric, period, atom_weights)
        self.rows = X.rechunk(dict.fromkeys(range(1, X.ndim), -1))
        self.tasks = Tasks(metric, period, atom_weights)
        self.distinct = np.arange(len(X))

    def _chunks(self) -> list[tuple[Any, Integers]]:
        """Each chunk that has rows, with their numbers."""
        ends = np.cumsum(self.rows.chunks[0])
        blocks = zip(self.rows.to_delayed().ravel(), self.rows.chunks[0], ends, strict=True)
        return [(block, np.arange(end - size, end)) for block, size, end in blocks if size]

    def _take(self, groups: list[Integers]) -> list[Any]:
        """A task for each sorted group of rows. Dask's own indexing would read a chunk for each."""
        pieces: list[list[Any]] = [[] for _ in groups]
        for block, own in self._chunks():
            for parts, rows in zip(pieces, groups, strict=True):
                first, end = np.searchsorted(rows, [own[0], own[-1] + 1])
                if end > first:
                    parts.append(task(np.take, block, rows[first:end] - own[0], 0))
        return [task(np.concatenate, parts) for parts in pieces]

    def _of_each_chunk(self, function: Callable[..., NDArray[Any]], *args: Any) -> NDArray[Any]:
        found = dict(results([task(function, block, *args) for block, _ in self._chunks()]))
        return np.concatenate([found[number] for number in sorted(found)])

    def first_copies(self) -> Integers:
        """For each row, the first with the same values."""
        tasks = [task(self.tasks.hashes, block, rows[0]) for block, rows in self._chunks()]
        hashes = np.concatenate([part for _, part in sorted(dict(results(tasks)).items())])
        _, firsts, inverse = np.unique(hashes, return_index=True, return_inverse=True)
        return np.asarray(firsts[inverse], np.int64)

    def nearest_to(self, new: Any, k: int) -> Lists:
        """The exact nearest rows to some new ones."""
        chunks, asking = self._chunks(), task(np.asarray, new)
        lists, everyone = _no_lists(len(new), min(k, len(self.rows))), np.arange(len(new))
        tasks = [task(self.tasks.nearest, block, asking, k) for block, _ in chunks]
        for number, (distances, indices) in results(tasks):
            _merge(lists, everyone, distances, chunks[number][1][indices])
        return lists

    def neighbors(self, k: int, search: str) -> tuple[Lists, str]:
        """Each row's list, itself first, and which search ran."""
        n, chunks = len(self.rows), self._chunks()
        if search == "auto":
            search = "exact" if n * self.rows.size < _CHEAP else "approximate"
        if search == "approximate" and len(chunks) > 3:
            random = np.random.default_rng(0)
            sample = np.sort(random.choice(n, min(_SAMPLE, n), replace=False))
            truth = self.nearest_to(self.rows[sample], k)
            for groups in self._overlapping_groups(sample, truth[1]):
                lists = self._search(self._take(groups), groups, k, search)
                if np.mean(lists[0][sample, 1:] <= truth[0][:, -1:]) >= _RECALL or k == 1:
                    return lists, search
        pairs = list(combinations(chunks, min(2, len(chunks))))
        blocks = [task(np.concatenate, [block for block, _ in pair]) for pair in pairs]
        groups = [np.concatenate([rows for _, rows in pair]) for pair in pairs]
        return self._search(blocks, groups, k, search), search

    def _overlapping_groups(
        self, sample: Integers, neighbors: Integers
    ) -> Iterator[list[Integers]]:
        """Ever more overlap, from where it first holds enough of the sample's `neighbors`."""
        n, size = len(self.rows), max(2 * max(self.rows.chunks[0]), _SMALLEST_GROUP)
        count = min(_CELLS_IN_GROUP * -(-2 * n // size), n)
        centers = task(
            np.asarray, self.rows[np.sort(np.random.default_rng(1).choice(n, count, replace=False))]
        )
        cells = self._of_each_chunk(self.tasks.cells, centers, _MOST_CELLS)
        # Cells that follow each other on a nearest-neighbour chain make a group.
        ((_, chain),) = results([task(self.tasks.chain, centers)])
        places = np.argsort(chain)[cells]
        for overlap in range(1, cells.shape[1] + 1):
            group_of, members = _groups(places[:, :overlap], count, size)
            if len(members) >= n * (len(self.rows.chunks[0]) - 1):
                return  # All pairs of chunks take no longer.
            meet = group_of[sample, None, :, None] == group_of[neighbors][:, :, None]
            if meet.any(axis=(2, 3)).mean() >= _COVERED:
                yield np.split(members % n, np.flatnonzero(np.diff(members // n)) + 1)

    def _search(self, blocks: list[Any], groups: list[Integers], k: int, search: str) -> Lists:
        lists = _no_lists(len(self.rows), k)
        tasks = [task(self.tasks.among, block, k, search) for block in blocks]
        for number, (distances, indices) in results(tasks):
            # A row stays ahead of its copies.
            distances = np.where(np.arange(distances.shape[1]) == 0, -1.0, distances)
            _merge(lists, groups[number], distances, groups[number][indices])
        lists[0][:, 0] = 0
        return lists

    def graph(self, search: str) -> tuple[Csr, str]:
        """AutoPeaks' graph. The search sees each distinct row once, and a copy lists only that."""
        firsts, n = self.first_copies(), len(self.rows)
        self.distinct = np.flatnonzero(firsts == np.arange(n))
        if len(self.distinct) < n:
            self.rows = self.rows[self.distinct]
        k = min(_core.TREE_NEIGHBORS, len(self.distinct))
        (distances, indices), search = self.neighbors(k, search)
        if len(self.distinct) == n:
            return _as_csr(distances, indices), search
        lengths = np.where(firsts == np.arange(n), k, 1)
        columns, values = firsts.repeat(lengths), np.zeros(lengths.sum())
        is_listed = (firsts == np.arange(n)).repeat(lengths)
        columns[is_listed], values[is_listed] = self.distinct[indices].ravel(), distances.ravel()
        return (np.r_[0, lengths.cumsum()], columns.astype(np.int32), values), search

    def new_points(self, new: Any) -> Csr:
        """New rows by their distances to those of `graph`."""
        distances, indices = self.nearest_to(new, _core.TREE_NEIGHBORS)
        return _as_csr(distances, self.distinct[indices])


def _groups(places: Integers, count: int, size: int) -> tuple[Integers, Integers]:
    """Cut a chain of `count` cells into groups of about `size` rows, given each row's cells.

    Returns the groups of each row, and the sorted values of group times rows plus row.
    """
    n, counted = len(places), np.ones(places.shape, bool)
    # A row counts once in a group, however many of its cells lie there. So cut, and cut again.
    for _ in range(2):
        ends = np.bincount(places[counted], minlength=count).cumsum()
        order = np.argsort(group_of := (ends // size)[places], axis=1)
        is_first = np.diff(np.take_along_axis(group_of, order, 1), prepend=-1) > 0
        np.put_along_axis(counted, order, is_first, 1)
    return group_of, np.sort((group_of * n + np.arange(n)[:, None])[counted])


def _as_csr(distances: Reals, indices: Integers) -> Csr:
    starts = np.arange(len(indices) + 1, dtype=np.int64) * indices.shape[1]
    return starts, indices.ravel().astype(np.int32), distances.ravel()


def _no_lists(n: int, k: int) -> Lists:
    return np.full((n, k), np.inf), np.full((n, k), -1)


def _merge(lists: Lists, rows: Integers, distances: Reals, indices: Integers) -> None:
    """Keep the nearest of what these rows had and what they are given, ties to the lower index."""
    distances = np.hstack([lists[0][rows], distances])
    indices = np.hstack([lists[1][rows], indices])
    by_index = np.argsort(indices, axis=1)
    distances = np.take_along_axis(distances, by_index, 1)
    indices = np.take_along_axis(indices, by_index, 1)
    distances[:, 1:][indices[:, 1:] == indices[:, :-1]] = np.inf
    nearest = np.argsort(distances, axis=1, kind="stable")[:, : lists[0].shape[1]]
    lists[0][rows] = np.take_along_axis(distances, nearest, 1)
    lists[1][rows] = np.take_along_axis(indices, nearest, 1)
