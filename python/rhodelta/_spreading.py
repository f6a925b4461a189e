"""Spreads a search over the Dask cluster of ``joblib.parallel_config(backend="dask")``."""

import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from . import _core
from ._running import thread_count
from ._source import Source

_ATTEMPTS = 3


def dask_client() -> Any:
    """The client of joblib's active backend, if that is Dask. Other backends share our cores."""
    if "distributed" not in sys.modules:
        return None
    from distributed.worker import thread_state
    from joblib.parallel import get_active_backend

    # A fit that is itself a task, as in a grid search, would wait for its own worker.
    if hasattr(thread_state, "execution_state"):
        return None
    return getattr(get_active_backend()[0], "client", None)


def _ship(client: Any, source: Source) -> Any:
    """Send the data to all workers. None if one went away meanwhile."""
    # An adaptive cluster starts a worker only for a task, and keeps it while it holds the result.
    anchor = client.submit(int, pure=False)
    anchor.result()
    try:
        return client.scatter(source, broadcast=True, hash=False)
    except OSError:
        return None


def task_runner() -> _core.Runner:
    """A task's share of the cores, since a worker runs as many at once as it has threads."""
    state = getattr(sys.modules.get("distributed.worker"), "thread_state", None)
    worker = getattr(state, "execution_state", {}).get("worker")
    return _core.Runner(thread_count(None) // (worker.state.nthreads if worker else 1))


def _on_worker[Part, Outcome](
    part: Part, task: Callable[[_core.Runner, _core.Data, Part], Outcome], source: Source
) -> Outcome:
    runner = task_runner()
    return task(runner, source.data(runner), part)


@contextmanager
def _keeping_replicas(client: Any) -> Iterator[None]:
    """Dask's memory manager drops a worker's copy of the data whenever it is briefly idle."""
    was_running = client.amm.running()
    client.amm.stop()
    try:
        yield
    finally:
        if was_running:
            client.amm.start()


def spread[Part, Outcome](
    client: Any,
    task: Callable[[_core.Runner, _core.Data, Part], Outcome],
    source: Source,
    parts: Sequence[Part],
) -> list[Outcome]:
    """Run ``task`` for each part. A worker gets the data once, and keeps what it builds on it."""
    from distributed import as_completed

    outcomes: dict[int, Outcome] = {}
    # Dask reruns a lost worker's tasks, but gives up if it held the last copy of the data.
    with _keeping_replicas(client):
        for _ in range(_ATTEMPTS):
            if (shipped := _ship(client, source)) is None:
                continue
            waiting = {
                client.submit(_on_worker, part, task, shipped, pure=False): number
                for number, part in enumerate(parts)
                if number not in outcomes
            }
            try:
                for future in as_completed(waiting, loop=client.loop):
                    if not future.cancelled():
                        outcomes[waiting[future]] = future.result()
            finally:
                client.cancel([*waiting, shipped])
            if len(outcomes) == len(parts):
                return [outcomes[number] for number in range(len(parts))]
    raise RuntimeError(f"the Dask cluster lost the data {_ATTEMPTS} times")
