"""Threads, size, memory, AVX2 and Ctrl-C: ``python benches/scaling.py``.

Each measurement runs in a new process, so that its peak memory is its own. Linux only.
"""

import json
import os
import signal
import subprocess
import sys
import threading
from collections.abc import Iterator
from functools import cache, partial
from pathlib import Path
from time import perf_counter
from unittest import mock

import data
from rhodelta import DPC, DPCTF, INSDPC, YACARE, AutoPeaks, nearest_neighbors
from timing import best_time, seconds, table

MODELS = {
    "AutoPeaks()": AutoPeaks,
    "DPC(20)": partial(DPC, 20),
    "INSDPC(20, n_neighbors=15)": partial(INSDPC, 20, n_neighbors=15),
    "DPCTF(20)": partial(DPCTF, 20),
    "YACARE()": YACARE,
}
PEAKS = list(MODELS)[:3]
# Tells glibc to keep freed pages, so that a second fit does not pay the system for them again.
KEEP_PAGES = {
    "MALLOC_ARENA_MAX": "1",
    "MALLOC_MMAP_MAX_": "0",
    "MALLOC_TRIM_THRESHOLD_": str(2**40),
}


def child(name: str, n: int, dim: int, task: str) -> list[float]:
    X = data.blobs(n, dim)[0]
    MODELS[name]().fit(X[:100])
    if task == "time":
        # Forget the peak from making the data.
        Path("/proc/self/clear_refs").write_text("5")
        first = best_time(lambda: MODELS[name]().fit(X), patience=1e-9)[0]
        peak = int(Path("/proc/self/status").read_text().split("VmHWM:")[1].split()[0]) * 1024
        again = best_time(lambda: MODELS[name]().fit(X), patience=5)[0] if first < 20 else first
        return [min(first, again), peak]
    if task == "threads":
        # In turns, since the machine's speed drifts from one process to the next.
        fits = [partial(MODELS[name](n_jobs=jobs).fit, X) for jobs in (1, None)]
        turns = [[best_time(fit, patience=1e-9)[0] for fit in fits] for _ in range(3)]
        return [min(times) for times in zip(*turns, strict=True)]
    signal.signal(signal.SIGINT, signal.default_int_handler)
    waits = []
    for delay in (0.05, 0.3, 0.7, 1.2, 1.8, 2.5, 3.3, 4.2):
        timer = threading.Timer(delay, os.kill, (os.getpid(), signal.SIGINT))
        start = perf_counter()
        try:
            timer.start()
            MODELS[name]().fit(X)
            timer.cancel()
            break
        except KeyboardInterrupt:
            waits.append(perf_counter() - start - delay)
    return [max(waits)]


@cache
def measure(name: str, n: int, dim: int, task: str = "time", **env: str) -> list[float]:
    command = [sys.executable, __file__, json.dumps([name, n, dim, task])]
    return json.loads(subprocess.check_output(command, env=os.environ | env))


def threads() -> Iterator[list[str]]:
    shapes = [
        (name, *shape) for name in PEAKS for shape in [(10**6, 2), (200_000, 8), (20_000, 128)]
    ]
    for shape in [*shapes, ("YACARE()", 100_000, 2), ("DPCTF(20)", 100_000, 2)]:
        time, peak = measure(*shape)
        one, every = measure(*shape, "threads")
        avx2 = measure(*shape, RHODELTA_SIMD="avx2")[0]
        cells = seconds(time), f"{one / every:.2f}", seconds(avx2), f"{peak / 1e6:,.0f} MB"
        yield [f"`{shape[0]}`", "{:,} x {}".format(*shape[1:]), *cells]


def handover() -> Iterator[list[str]]:
    for dim in (4, 6, 8, 10, 12, 16, 24):
        X, cells = data.unlike_blobs("sorted", 50_000, dim), []
        for search in ("auto", "tree", "screen"):
            with mock.patch.dict(os.environ, RHODELTA_SEARCH=search):
                cells.append(seconds(best_time(partial(nearest_neighbors, X, 15), patience=0.5)[0]))
        yield [f"50,000 x {dim}", *cells]


def growth() -> Iterator[list[str]]:
    for name in MODELS:
        n = 10**7 if name in PEAKS else 100_000
        (time, peak), smaller = measure(name, n, 2), measure(name, n // 10, 2)[0]
        kept = [measure(name, size, 2, **KEEP_PAGES)[0] for size in (n, n // 10)]
        wait = measure(name, n, 2, "interrupt")[0]
        yield [
            f"`{name}`",
            f"{n:,}",
            seconds(time),
            f"{time / smaller:.1f}",
            f"{kept[0] / kept[1]:.1f}",
            f"{peak / n:,.0f}",
            seconds(wait),
        ]


def main() -> None:
    header = ["call", "data", "time", "all cores over one", "with AVX2", "peak memory"]
    second = [
        "call",
        "points",
        "time",
        "over a tenth as many",
        "the same, pages kept",
        "peak bytes a point",
        "longest wait after Ctrl-C",
    ]
    third = ["`nearest_neighbors(X, 15)` on a Gaussian", "as chosen", "tree", "scan"]
    table(header, threads())
    table(second, growth())
    table(third, handover())


if __name__ == "__main__":
    if sys.argv[-1].startswith("["):
        print(json.dumps(child(*json.loads(sys.argv[-1]))))
    else:
        main()
