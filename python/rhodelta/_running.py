"""Threads and the progress bar of one call."""

import os
from collections.abc import Iterator
from contextlib import contextmanager

from . import _checks, _core


def thread_count(n_jobs: int | None) -> int:
    """Resolve ``n_jobs``: a count, a negative number as in joblib, or None for the default."""
    if n_jobs is None:
        # joblib sets this variable in its workers, which keeps them from oversubscribing.
        cap = os.environ.get("OMP_NUM_THREADS", "").partition(",")[0].strip()
        cores = _core.available_cores()
        return min(cores, int(cap)) if cap.isdecimal() and int(cap) > 0 else cores
    if not _checks.is_whole(n_jobs) or n_jobs == 0:
        raise ValueError(f"n_jobs must be None or an integer other than 0, not {n_jobs!r}")
    return min(int(n_jobs), 2**16) if n_jobs > 0 else max(1, _core.available_cores() + 1 + n_jobs)


@contextmanager
def running(n_jobs: int | None, progress_label: str | None = None) -> Iterator[_core.Runner]:
    """Yield the runner for engine calls, with a progress bar if it has a label."""
    threads = thread_count(n_jobs)
    if progress_label is None:
        yield _core.Runner(threads)
        return

    from tqdm.auto import tqdm

    layout = "{desc}: {percentage:3.0f}%|{bar}| {elapsed}"
    with tqdm(total=1.0, desc=progress_label, bar_format=layout, miniters=0) as bar:

        def report(stage: str, done: int, total: int) -> None:
            bar.set_description_str(f"{progress_label} {stage}".strip(), refresh=False)
            bar.update(done / max(total, 1) - bar.n)

        yield _core.Runner(threads, report)
        report("", 1, 1)
