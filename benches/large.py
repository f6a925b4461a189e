"""Real sizes beside the fastest peers, in one run: ``python benches/large.py [WORD ...]``.

Words choose rows by their job or data. It reads Debian's packages dataset-fashion-mnist and
dict-gcide, and with ``--data DATA`` also the text embeddings in ``DATA/real``.
"""

import argparse
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from numpy.testing import assert_allclose
from sklearn.metrics import adjusted_rand_score
from sklearn.neighbors import NearestNeighbors

import data
import peers
from quality import score
from rhodelta import AutoPeaks, nearest_neighbors
from timing import best_time, ratio, seconds, table

RECALL = 0.97
FASHION = {
    "Fashion-MNIST, 70,000 x 784": data.fashion,
    "its shifted copies, 490,000 x 128": partial(data.shifted_fashion, 490_000, 128),
    "its shifted copies, 1,000,000 x 384": partial(data.shifted_fashion, 1_000_000, 384),
}


@dataclass
class Result:
    time: float
    peer: str
    peer_time: float
    check: str


Row = tuple[str, str, float | None, Callable[[], Result]]


def approximate_neighbors(make: Callable[[], tuple[np.ndarray, Any]]) -> Result:
    """Each peer gets its cheapest setting that reaches our promised recall, or else its dearest."""
    X = make()[0]
    sample = np.random.default_rng(1).choice(len(X), 1000, replace=False)
    truth = NearestNeighbors(algorithm="brute").fit(X).kneighbors(X[sample], 15)[1][:, 1:]

    def recall(indices: np.ndarray) -> float:
        return float((truth[:, :, None] == indices[sample, None]).any(axis=2).mean())

    time, ours = best_time(lambda: nearest_neighbors(X, 15, search="approximate")[1], 6)
    found = []
    for peer, settings in [(peers.pynndescent, (15, 20, 30)), (peers.faiss_hnsw, (16, 24, 40, 80))]:
        peer(X[:5000], settings[0])  # It may be compiled on first use.
        for setting in settings:
            peer_time, theirs = best_time(partial(peer, X, setting))
            if recall(theirs) >= RECALL or any(peer_time > other[0] for other in found):
                break
        found.append((peer_time, peer.__name__.replace("_hnsw", " HNSW"), recall(theirs)))
    peer_time, name, peer_recall = min(found)
    return Result(time, name, peer_time, f"recall {recall(ours):.3f}, its {peer_recall:.3f}")


def embeddings(make: Callable[[], tuple[np.ndarray, np.ndarray]]) -> Result:
    X, truth = make()
    time, model = best_time(lambda: AutoPeaks().fit(X), 6)
    peers.evoc(X[:5000])
    peer_time, layers = best_time(lambda: peers.evoc_layers(X, seed=None))
    some = slice(None, None, -(-len(X) // 25_000))

    def best(layers: Iterable[np.ndarray]) -> str:
        plain = max(adjusted_rand_score(truth, labels) for labels in layers)
        filled = max(score(X[some], truth[some], labels[some]) for labels in layers)
        return f"{plain:.2f} ({filled:.2f})"

    return Result(time, "EVoC", peer_time, f"best ARI {best(model.layers_)}, its {best(layers)}")


def frames() -> Result:
    X = data.trajectory(400_000, 12)
    time, model = best_time(lambda: AutoPeaks(metric="rmsd").fit(X))
    peer_time = best_time(lambda: peers.mdtraj_rows(X[:12_000]))[0]
    return Result(time, "mdtraj, matrix of 12,000", peer_time, f"{model.n_clusters_} of 6 states")


def growth(n: int, atoms: int) -> Result:
    small, large = (
        best_time(partial(AutoPeaks(metric="rmsd").fit, data.trajectory(size, atoms)))[0]
        for size in (n // 10, n)
    )
    return Result(large, "a tenth, 15 times", 15 * small, f"{large / small:.1f} times the time")


def exact_neighbors(make: Callable[[], Any], metric: str, name: str, peer: Any) -> Result:
    X = make()
    time, ours = best_time(lambda: nearest_neighbors(X, 15, metric=metric)[0][:, -1])
    peer_time, theirs = best_time(partial(peer, X))
    assert_allclose(ours[: len(theirs)], theirs, atol=1e-5)
    return Result(time, name, peer_time * len(ours) / len(theirs), "same distances")


def places() -> Result:
    X, truth = data.blobs(1_000_000, 2)
    peer_time = best_time(lambda: AutoPeaks().fit(X), 6)[0]
    radians = np.radians([48, 11] + X * [0.01, 0.015])
    time, model = best_time(lambda: AutoPeaks(metric="haversine").fit(radians), 6)
    found = score(X[:50_000], truth[:50_000], model.labels_[:50_000])
    return Result(time, "ours in the plane", peer_time, f"score {found:.2f}")


def texts(folder: Path) -> tuple[np.ndarray, None]:
    rows = [data.load(path)[0] for path in sorted(folder.glob("real/text_*.npz"))]
    return np.unique(np.concatenate(rows), axis=0).astype(np.float32), None


def rows(folder: Path | None) -> Iterator[Row]:
    with_texts = FASHION | ({"text embeddings": partial(texts, folder)} if folder else {})
    for name, make in with_texts.items():
        yield "15 approximate neighbours", name, 2, partial(approximate_neighbors, make)
    for (name, make), goal in zip(FASHION.items(), (3, 6), strict=False):
        yield "`AutoPeaks()`", name, goal, partial(embeddings, make)
    job = "`AutoPeaks` by RMSD"
    yield job, "400,000 frames x 12 atoms", 1, frames
    for n, atoms in [(1_000_000, 10), (200_000, 300)]:
        yield job, f"{n:,} frames x {atoms} atoms", 1, partial(growth, n, atoms)
    job = "15 exact neighbours"
    for n, paragraphs, stop_words in [
        (20_000, 12, None),
        (200_000, 1, None),
        (200_000, 1, "english"),
    ]:
        name = f"TF-IDF, {n:,} x 50,000" + ", no stop words" * bool(stop_words)
        measure = partial(
            exact_neighbors, partial(data.dictionary, n, paragraphs, stop_words), "cosine"
        )
        yield job, name, 2, partial(measure, "sparse-dot-topn", peers.sparse_dot_topn)
        yield job, name, 4, partial(measure, "scikit-learn", peers.sklearn_cosine)
    for share in (0.025, 0.5):
        make = partial(data.fingerprints, 100_000, share)
        measure = partial(exact_neighbors, make, "hamming", "faiss binary", peers.faiss_binary)
        yield job, f"100,000 x 2,048 bits, {'few' if share < 0.1 else 'many'} set", 2, measure
    yield "`AutoPeaks` by haversine", "1,000,000 places", None, places


def line(row: Row) -> list[str]:
    job, name, goal, measure = row
    found = measure()
    times = seconds(found.time), found.peer, seconds(found.peer_time)
    return [job, name, *times, *ratio(found.peer_time / found.time, goal), found.check]


def agreement(X: np.ndarray) -> list[str]:
    """The ARI of approximate with exact labels, and of two exact fits on 95% of the rows."""
    exact, approximate = (AutoPeaks(search=s).fit_predict(X) for s in ("exact", "approximate"))
    kept = np.random.default_rng(0).random((2, len(X))) < 0.95
    both = [AutoPeaks(search="exact").fit_predict(X[own])[kept.all(axis=0)[own]] for own in kept]
    return [f"{adjusted_rand_score(*pair):.3f}" for pair in ((exact, approximate), both)]


def agreements(folder: Path | None) -> Iterator[list[str]]:
    yield ["Fashion-MNIST", *agreement(data.fashion()[0])]
    yield ["140,000 x 128 shifted", *agreement(data.shifted_fashion(140_000, 128)[0])]
    for path in sorted(folder.glob("real/[it][me][ax]*.npz")) if folder else []:
        yield [path.stem, *agreement(data.load(path)[0])]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("words", nargs="*")
    parser.add_argument("--data", type=Path)
    parser.add_argument(
        "--agreement", action="store_true", help=agreement.__doc__.replace("%", "%%")
    )
    options = parser.parse_args()
    if options.agreement:
        table(["data", "approximate and exact", "two samples"], agreements(options.data))
        return
    chosen = (
        row
        for row in rows(options.data)
        if not options.words or any(word in f"{row[0]} {row[1]}" for word in options.words)
    )
    header = ["job", "data", "time", "peer", "its time", "times faster", "goal", "check"]
    table(header, map(line, chosen))


if __name__ == "__main__":
    main()
