"""The tasks of a search in a Dask array, and the collection of their results."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from importlib import import_module
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _core
from ._source import Source
from ._spreading import task_runner
from ._types import Integers, Reals

Lists = tuple[Reals, Integers]


@dataclass(frozen=True)
class Tasks:
    """What runs on a worker."""

    metric: str
    period: ArrayLike | None
    atom_weights: ArrayLike | None

    def _open(self, rows: NDArray[Any]) -> tuple[_core.Runner, Source, _core.Space]:
        runner, source = task_runner(), Source.of(rows, self.metric, self.period, self.atom_weights)
        return runner, source, source.space(runner)

    def hashes(self, chunk: NDArray[Any], start: int) -> NDArray[np.uint64]:
        """Also the first look at the values."""
        try:
            runner, _, space = self._open(chunk)
        except ValueError as error:
            raise ValueError(f"in the chunk that starts at row {start}: {error}") from None
        return space.hashes(runner)

    def among(self, rows: NDArray[Any], k: int, search: str) -> Lists:
        runner, source, space = self._open(rows)
        distances, indices = space.nearest_neighbors(runner, min(k, source.n), search)
        return distances.reshape(source.n, -1), indices.reshape(source.n, -1)

    def nearest(self, rows: NDArray[Any], asking: ArrayLike, k: int) -> Lists:
        runner, source, space = self._open(rows)
        distances, indices = space.nearest_to(runner, source.new_values(asking), min(k, source.n))
        return distances.reshape(-1, min(k, source.n)), indices.reshape(-1, min(k, source.n))

    def chain(self, rows: NDArray[Any]) -> Integers:
        runner, source, _ = self._open(rows)
        return source.data(runner).chain(runner, 0)

    def cells(self, rows: NDArray[Any], centers: NDArray[Any], k: int) -> NDArray[np.int32]:
        return self.nearest(centers, rows, k)[1].astype(np.int32)


def task(function: Callable[..., Any], *args: Any) -> Any:
    from dask.delayed import delayed

    return delayed(function)(*args)


def results(tasks: list[Any]) -> Iterator[tuple[int, Any]]:
    """Each task's number and result, on a cluster as they finish, so that few are held at once."""
    dask: Any = import_module("dask.base")
    client = getattr(dask.get_scheduler(collections=tasks), "__self__", None)
    if client is None:
        yield from enumerate(dask.compute(*tasks))
        return
    from distributed import as_completed

    waiting = {future: number for number, future in enumerate(client.compute(tasks))}
    try:
        for future in as_completed(waiting, loop=client.loop):
            yield waiting.pop(future), future.result()
    finally:
        client.cancel(list(waiting))
