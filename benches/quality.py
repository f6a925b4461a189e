"""Default quality beside the peers: ``python benches/quality.py DATA``.

DATA holds ``suite/``, ``real/`` and ``papers/``, with one ``.npz`` of ``X`` and ``labels`` for each
set. Words after DATA choose tables.
"""

import argparse
import warnings
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

import numpy as np
from sklearn.datasets import load_digits
from sklearn.metrics import adjusted_rand_score, pairwise_distances_argmin

import data
import families
import peers
from rhodelta import DPC, DPCTF, INSDPC, YACARE, AutoPeaks
from timing import table

# Labels from the points and the true number of clusters, which only "(K)" methods look at.
Method = Callable[[np.ndarray, int], np.ndarray]
# Every third of the real sets played no part in the design of AutoPeaks.
ASIDE = slice(1, None, 3)
Sets = Iterable[tuple[np.ndarray, np.ndarray]]

OURS: dict[str, Method] = {
    f"{e.__name__}()": lambda X, k, e=e: e().fit_predict(X)
    for e in (AutoPeaks, INSDPC, DPCTF, YACARE, DPC)
} | {
    f"{e.__name__}(K)": lambda X, k, e=e: e(k).fit_predict(X)
    for e in (AutoPeaks, INSDPC, DPCTF, DPC)
}
PEERS: dict[str, Method] = {
    "PLSCAN": lambda X, k: peers.plscan(X),
    "HDBSCAN, size 2%": lambda X, k: peers.sklearn_hdbscan(
        X, min_cluster_size=max(2, len(X) // 50), min_samples=5
    ),
    "HDBSCAN, size 15": lambda X, k: peers.hdbscan_rs(X),
    "Genie(K)": peers.genie,
}


def filled(X: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """The labels, with each point called noise given that of the nearest clustered point."""
    labels, kept = labels.copy(), labels >= 0
    if kept.any() and not kept.all():
        labels[~kept] = labels[kept][pairwise_distances_argmin(X[~kept], X[kept])]
    return labels


def score(X: np.ndarray, truth: np.ndarray, labels: np.ndarray) -> float:
    """ARI outside the reference noise, once predicted noise is filled in."""
    return float(adjusted_rand_score(truth[truth >= 0], filled(X, labels)[truth >= 0]))


def scores(method: Method, sets: Sets) -> list[float]:
    """Each set's best score over its accepted labellings."""
    return [
        max(score(X, truth, method(X.astype(float), len(set(truth) - {-1}))) for truth in truths)
        for X, truths in sets
    ]


def rows(folder: Path) -> Iterator[list[str]]:
    digits, classes = load_digits(return_X_y=True)
    toy, (toy_truth,) = data.load(folder / "papers/toy.npz")
    groups = [
        [data.load(path) for path in sorted(folder.glob("suite/*.npz"))],
        [(X, [truth]) for X, truth in families.cases()],
        [(digits, [classes])],
    ]
    mnist = [data.load(folder / "papers/mnist.npz")]
    # scikit-learn's HDBSCAN takes minutes on MNIST, so EVoC stands in for it there.
    slow = ("HDBSCAN, size 2%", "HDBSCAN, size 15", "PLSCAN")
    methods = OURS | PEERS
    for name in sorted(methods, key=lambda name: "(K)" in name):
        means = [np.mean(scores(methods[name], sets)) for sets in groups]
        on_mnist = "" if name in slow else f"{scores(methods[name], mnist)[0]:.3f}"
        plain = adjusted_rand_score(toy_truth, methods[name](toy.astype(float), 9))
        yield [name, *(f"{mean:.3f}" for mean in means), on_mnist, f"{plain:.3f}"]
    yield [
        "EVoC",
        "",
        "",
        "",
        f"{scores(lambda X, k: peers.evoc(X.astype('f4')), mnist)[0]:.3f}",
        "",
    ]


def real_rows(folder: Path) -> Iterator[list[str]]:
    """Each method gives its default labels, and then any others that it offers."""

    def ours(X: np.ndarray) -> list[np.ndarray]:
        model = AutoPeaks().fit(X)
        return [model.labels_, *model.layers_]

    sets = [data.load(path) for path in sorted(folder.glob("real/*.npz"))]
    sets = [(X.astype(float), truths) for X, truths in sets]

    def means(found: list[float]) -> str:
        return f"{np.mean(found):.3f} ({np.mean(found[ASIDE]):.3f})"

    for name, method in {
        "AutoPeaks": ours,
        "Leiden": peers.leiden,
        "UMAP, then HDBSCAN": lambda X: [peers.umap_hdbscan(X)],
        "EVoC": peers.evoc_layers,
    }.items():
        default, best, steady = [], [], []
        for X, truths in sets:
            offered = [filled(X, labels) for labels in method(X)]
            each = [max(score(X, truth, labels) for truth in truths) for labels in offered]
            default.append(each[0])
            best.append(max(each))
            if name in ("AutoPeaks", "Leiden"):
                most = np.random.default_rng(0).permutation(len(X))[: len(X) * 9 // 10]
                again = filled(X[most], method(X[most])[0])
                steady.append(adjusted_rand_score(offered[0][most], again))
        given = means(scores(OURS["AutoPeaks(K)"], sets)) if method is ours else ""
        yield [name, means(default), means(best), given, means(steady) if steady else ""]


def growth() -> Iterator[list[str]]:
    for n in (10_000, 100_000, 1_000_000):
        found = []
        for seed in range(10):
            X, truth = data.blobs(n, 2, seed)
            found.append(score(X[:20_000], truth[:20_000], AutoPeaks().fit_predict(X)[:20_000]))
        yield [f"{n:,}", *(f"{summary(found):.3f}" for summary in (min, np.median, max))]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("tables", nargs="*")
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    header = ["method", "suite", "generated", "digits", "MNIST", "toy, plain ARI"]
    tables = {
        "quality": (header, rows(options.data)),
        "real": (
            ["method", "default", "best offered", "given K", "steadiness"],
            real_rows(options.data),
        ),
        "growth": (["points", "worst of 10 seeds", "median", "best"], growth()),
    }
    for name in options.tables or tables:
        table(*tables[name])


if __name__ == "__main__":
    main()
