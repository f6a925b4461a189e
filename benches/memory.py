"""The memory of embeddings that are not loaded: ``python benches/memory.py mapped|dask FOLDER``.

The first run leaves two million rows of Fashion-MNIST's shifted copies in FOLDER, as 384 float16
columns. ``mapped`` fits them from the file. ``dask`` fits half, on two workers. Linux only.
"""

import argparse
import subprocess
import sys
from pathlib import Path
from time import perf_counter

import numpy as np

from rhodelta import AutoPeaks
from timing import seconds

CHUNK = 125_000


def peak() -> int:
    return int(Path("/proc/self/status").read_text().split("VmHWM:")[1].split()[0]) * 1024


def write(path: Path) -> None:
    import data

    np.save(path, data.shifted_fashion(2_000_000, 384)[0].astype(np.float16))


def mapped(path: Path) -> None:
    X, start = np.load(path, mmap_mode="r"), perf_counter()
    AutoPeaks().fit(X)
    print(f"{seconds(perf_counter() - start)}, {(peak() - X.nbytes) / len(X):.0f} bytes a point")


def chunk(path: Path, start: int) -> np.ndarray:
    return np.array(np.load(path, mmap_mode="r")[start : start + CHUNK])


def on_dask(path: Path) -> None:
    import dask
    import dask.array as da
    from distributed import Client, get_task_stream

    tasks = [dask.delayed(chunk)(path, start) for start in range(0, 1_000_000, CHUNK)]
    X = da.concatenate([da.from_delayed(task, (CHUNK, 384), np.float16) for task in tasks])
    with Client(
        n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None
    ) as client:
        before, start = peak(), perf_counter()
        with get_task_stream() as stream:
            AutoPeaks().fit(X)
        print(f"{seconds(perf_counter() - start)} in all")
        print(f"client: {(peak() - before) / len(X):.0f} bytes a point")
        print(f"worker: {max(client.run(peak).values()) / 1e9:.1f} GB")
    steps: dict[str, list[float]] = {}
    for task in stream.data:
        time = sum(span["stop"] - span["start"] for span in task["startstops"])
        steps.setdefault(dask.utils.key_split(task["key"]), []).append(time)
    for name, times in steps.items():
        print(f"{name}: {len(times)} tasks, {seconds(sum(times))} of one core")


if __name__ == "__main__":
    calls = {"mapped": mapped, "dask": on_dask, "write": write}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("what", choices=calls)
    parser.add_argument("folder", type=Path)
    options = parser.parse_args()
    path = options.folder / "embeddings.npy"
    if options.what != "write" and not path.exists():
        # In a process of its own, whose peak is not ours.
        subprocess.run([sys.executable, __file__, "write", options.folder], check=True)
    calls[options.what](path)
