"""Our calls beside their peers, in one run: ``python benches/speed.py [--data DATA] [WORD ...]``.

Words choose rows by their call or shape. The MNIST rows need ``DATA/papers/mnist.npz``.
"""

import argparse
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path
from typing import Any

import numpy as np
from numpy.testing import assert_allclose
from scipy.spatial import cKDTree

import data
import peers
import rhodelta
from quality import score
from rhodelta import DPC, DPCTF, INSDPC, YACARE, AutoPeaks
from timing import best_time, ratio, seconds, table

PEERS = {
    "quitefastmst": peers.quitefastmst,
    "faiss exact": peers.faiss,
    "Genie": peers.genie,
    "hdbscan-rs": peers.hdbscan_rs,
    "fast_hdbscan (approximate)": peers.fast_hdbscan,
    "EVoC (approximate)": peers.evoc,
    "pydpc": peers.pydpc,
    "scikit-learn HDBSCAN": peers.sklearn_hdbscan,
    "SciPy": peers.scipy_distances,
    "scikit-learn": peers.sklearn_distances,
    "mdtraj": peers.mdtraj,
}
MILLION, EIGHT, WIDE, MNIST = (
    "1,000,000 x 2",
    "200,000 x 8",
    "20,000 x 128 float32",
    "MNIST float32",
)
MATRIX, FRAMES = "5,400-point float32 matrix", "4,000 frames x 290 atoms"


@dataclass
class Row:
    call: str
    shape: str
    peers: tuple[str, ...]
    goal: float | None


def _rows() -> Iterator[Row]:
    low, high, trees = (MILLION, EIGHT), (WIDE, MNIST), ("Genie", "hdbscan-rs")
    for call, shapes, rivals, goals in [
        ("nearest_neighbors(X, 15)", low, ("quitefastmst",), (2, 2)),
        ("nearest_neighbors(X, 15)", high, ("faiss exact",), (2, 2)),
        ("AutoPeaks()", ("20,000 x 2", *low), trees, (2, 2, 2)),
        ("AutoPeaks()", high, ("faiss exact",), (1.8, 1.8)),
        ("AutoPeaks()", high, ("fast_hdbscan (approximate)",), (None, None)),
        ("AutoPeaks()", high, ("EVoC (approximate)",), (None, None)),
        ("DPC(20), cutoff kernel", low, ("Genie",), (3, 1)),
        ("DPC(), cutoff kernel", low, ("Genie",), (None, None)),
        ("DPC()", ("10,000 x 2",), ("pydpc",), (100,)),
        ("DPC()", high, ("faiss exact",), (0.7, 0.7)),
        ("INSDPC(20, n_neighbors=15)", (*low, "150,000 x 7"), ("Genie",), (1.5, 1, 1)),
        ("INSDPC(20, n_neighbors=15)", high, ("faiss exact",), (0.7, 0.7)),
        ("INSDPC()", low, ("Genie",), (None, None)),
        ("INSDPC()", high, ("faiss exact",), (None, None)),
        ("DPCTF(20)", ("10,000 x 2",), ("gensim alone",), (2,)),
        ("YACARE(starts='all')", (MATRIX,), ("NumPy",), (2000,)),
        ("YACARE()", ("50,000 x 2",), ("scikit-learn HDBSCAN",), (4,)),
        (
            "pairwise_distances(X)",
            ("10,000 x 3", "10,000 x 128"),
            ("SciPy", "scikit-learn"),
            (2, 2),
        ),
        ("pairwise_distances(X, 'rmsd')", (FRAMES,), ("mdtraj",), (3,)),
    ]:
        yield from (
            Row(call, shape, rivals, goal) for shape, goal in zip(shapes, goals, strict=True)
        )


@cache
def dataset(shape: str, folder: Path | None) -> tuple[np.ndarray, np.ndarray | None]:
    if shape == MNIST:
        X, truths = data.load(folder / "papers" / "mnist.npz")
        return X.astype(np.float32), truths[0]
    if shape == MATRIX:
        return rhodelta.pairwise_distances(data.blobs(5400, 2)[0], dtype=np.float32), None
    if shape == FRAMES:
        return data.trajectory(4000, 290), None
    n, _, dim, *dtype = shape.replace(",", "").split()
    X, truth = data.blobs(int(n), int(dim))
    return X.astype(*dtype or [float]), truth


def cutoff_for_100(X: np.ndarray) -> float:
    """The distance within which a point has 100 others on average, found without our engine."""
    tree, probes = cKDTree(X), cKDTree(X[:2000])
    low, high = 0.0, 4 * float(np.median(tree.query(probes.data, [100])[0]))
    for _ in range(14):
        middle = (low + high) / 2
        low, high = (
            (middle, high) if probes.count_neighbors(tree, middle) < 101 * 2000 else (low, middle)
        )
    return high


def our_call(call: str, X: np.ndarray) -> Callable[[], Any]:
    if call.endswith("cutoff kernel"):
        model = DPC(20 if "20" in call else None, kernel="cutoff", cutoff=cutoff_for_100(X))
        return partial(model.fit, X)
    return {
        "nearest_neighbors(X, 15)": lambda: rhodelta.nearest_neighbors(X, 15)[0][:, -1],
        "pairwise_distances(X)": lambda: rhodelta.pairwise_distances(X),
        "pairwise_distances(X, 'rmsd')": lambda: rhodelta.pairwise_distances(
            X, "rmsd", condensed=True
        ),
        "AutoPeaks()": lambda: AutoPeaks().fit(X),
        "DPC()": lambda: DPC().fit(X),
        "INSDPC(20, n_neighbors=15)": lambda: INSDPC(20, n_neighbors=15).fit(X),
        "INSDPC()": lambda: INSDPC().fit(X),
        "DPCTF(20)": lambda: DPCTF(20).fit(X),
        "YACARE(starts='all')": lambda: YACARE(starts="all", metric="precomputed").fit(X),
        "YACARE()": lambda: YACARE().fit(X),
    }[call]


def sample_of(result: Any) -> Any:
    """Enough of a large array to check it by."""
    return (
        result.ravel()[:: max(1, result.size // 10**6) | 1].copy()
        if isinstance(result, np.ndarray)
        else result
    )


@cache
def peer_run(peer: str, shape: str, folder: Path | None) -> tuple[float, Any]:
    X, _ = dataset(shape, folder)
    if peer == "NumPy":
        time, integrals = best_time(
            lambda: [peers.numpy_start(X, start, 27) for start in (0, 1800, 3600)]
        )
        return time * len(X) / 3, min(integrals)
    call = peers.gensim(X) if peer == "gensim alone" else partial(PEERS[peer], X)
    if "approximate" in peer:
        call()  # They are compiled on first use.
    time, result = best_time(call)
    return time, sample_of(result)


def check(ours: Any, theirs: Any, X: np.ndarray, truth: np.ndarray | None) -> str:
    if isinstance(ours, np.ndarray):
        # The peers' dot products and single precision are the looser side.
        assert_allclose(sample_of(ours), theirs, rtol=2e-3, atol=1e-4)
        return "same distances"
    if truth is None:
        integral = peers.numpy_start(X, ours.start_, 27)
        assert_allclose(np.trapezoid(ours.stencil_), integral, rtol=1e-4)
        assert integral <= theirs
        return "same integral"
    return f"score {score(X[:50_000], truth[:50_000], ours.labels_[:50_000]):.2f}"


def measure(row: Row, folder: Path | None) -> list[str]:
    X, truth = dataset(row.shape, folder)
    peer = min(row.peers, key=lambda peer: peer_run(peer, row.shape, folder)[0])
    peer_time, theirs = peer_run(peer, row.shape, folder)
    time, ours = best_time(our_call(row.call, X))
    return [
        f"`{row.call}`",
        row.shape,
        seconds(time),
        peer,
        seconds(peer_time),
        *ratio(peer_time / time, row.goal),
        check(ours, theirs, X, truth),
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("words", nargs="*")
    parser.add_argument("--data", type=Path)
    options = parser.parse_args()
    rows = [
        row
        for row in _rows()
        if (options.data or row.shape != MNIST)
        and (not options.words or any(word in f"{row.call} {row.shape}" for word in options.words))
    ]
    header = ["our call", "data", "time", "peer", "its time", "times faster", "goal", "check"]
    table(header, (measure(row, options.data) for row in rows))


if __name__ == "__main__":
    main()
