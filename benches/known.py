"""Inputs whose clusters are beyond dispute: ``python benches/known.py [FIRST_SEED] [SEEDS]``.

A maker takes a generator and a size. In its labels, -1 must be noise and -2 may be anything.
"""

import sys
from collections.abc import Callable, Iterable

import numpy as np
from numpy.random import Generator
from sklearn.metrics import adjusted_rand_score

from families import arc

Labelled = tuple[np.ndarray, np.ndarray]
Maker = Callable[[Generator, int], Labelled]


def parts(*clusters: np.ndarray, noise: np.ndarray | None = None, code: int = -1) -> Labelled:
    pieces = [*clusters, clusters[0][:0] if noise is None else noise]
    return np.vstack(pieces), np.repeat([*range(len(clusters)), code], list(map(len, pieces)))


def around(rng: Generator, centers: Iterable, size: int, spread: float = 1) -> list[np.ndarray]:
    return [rng.normal(center, spread, (size, np.size(center))) for center in centers]


def three(rng: Generator, n: int) -> list[np.ndarray]:
    return around(rng, [(-6, 0), (6, 0), (0, 11)], n // 3)


def rolled_sheet(rng: Generator, n: int) -> Labelled:
    turn = np.sqrt(rng.uniform(25, 200, n))
    return parts(np.c_[turn * np.sin(turn), turn * np.cos(turn), rng.uniform(0, 20, n)])


def one_well(rng: Generator, n: int) -> Labelled:
    """Diffusion in a harmonic well, for one relaxation time in each twenty frames."""
    frames = rng.normal(size=(n, 5))
    for frame in range(1, n):
        frames[frame] += 0.95 * frames[frame - 1]
    return parts(frames)


def two_camps(rng: Generator, n: int) -> Labelled:
    camps = around(rng, [(1.6, 4.4), (4.4, 1.6)], n // 2, 0.6)
    return parts(*(camp.round().clip(1, 5) for camp in camps))


def answers(rng: Generator, n: int) -> Labelled:
    patterns = np.eye(3).repeat(4, axis=1)
    return parts(*(np.abs(row - (rng.random((n // 3, 12)) < 0.07)) for row in patterns))


def near_copies(rng: Generator, copies: int) -> Labelled:
    return parts(*(rng.normal(blob.repeat(copies, axis=0), 1e-7) for blob in three(rng, 750)))


def small_groups(rng: Generator, count: int) -> Labelled:
    centers = rng.normal(size=(count, 96))
    return parts(*(rng.normal(center, 0.35, (rng.integers(5, 13), 96)) for center in centers))


def unrelated(rng: Generator, dim: int) -> Labelled:
    topics = around(rng, rng.normal(size=(6, dim)), 120, 0.55)
    X, labels = parts(*topics, noise=rng.normal(size=(150, dim)))
    return X / np.linalg.norm(X, axis=1)[:, None], labels


def background(rng: Generator, dim: int) -> Labelled:
    clusters = around(rng, 14 * np.eye(dim)[:4] - 5, 450)
    return parts(*clusters, noise=rng.uniform(-12, 12, (180, dim)))


SIZES = (400, 2500, 20_000)
# Each kind's maker and sizes. The first word says what is hard about it.
CASES: dict[str, tuple[Maker, tuple[int, ...]]] = {
    "one Gaussian": (lambda r, n: parts(r.normal(size=(n, 2))), SIZES),
    "one Gaussian by columns": (lambda r, d: parts(r.normal(size=(2500, d))), (1, 4, 40, 150)),
    "one long Gaussian": (lambda r, n: parts(r.normal(0, [1, 30], (n, 2))), SIZES),
    "one strip": (lambda r, n: parts(r.uniform(0, [1, 20], (n, 2))), SIZES),
    "one ring": (lambda r, n: parts(arc(r, n, 1, 0.04)), SIZES),
    "one rolled sheet": (rolled_sheet, SIZES[1:]),
    "one skewed cloud": (lambda r, n: parts(r.chisquare(4, (n, 3))), SIZES),
    "one rounded cloud": (lambda r, d: parts(r.normal(0, 2.5, (4000, d)).round()), (1, 2, 3)),
    "one well": (one_well, SIZES[1:]),
    "one bootstrap sample": (lambda r, n: parts(r.choice(r.normal(size=(n, 2)), n)), SIZES),
    "plain blobs": (lambda r, n: parts(*three(r, n)), (45, *SIZES)),
    "plain overlapping blobs": (
        lambda r, n: parts(*around(r, [(0, 0), (4.6, 0), (2.3, 4)], n // 3)),
        SIZES[1:],
    ),
    "plain rings": (lambda r, n: parts(arc(r, n, 1, 0.04), arc(r, n, 0.5, 0.04)), (600, 10_000)),
    "plain modes of one column": (lambda r, n: parts(*around(r, [0, 4.2], n // 2)), SIZES[1:]),
    "discrete values far apart": (
        lambda r, n: parts(*np.round(around(r, [0, 1000, 2000], n // 3))),
        SIZES,
    ),
    "discrete plane": (
        lambda r, n: parts(*np.round(around(r, [(0, 0), (5, 0), (0, 5)], n // 3))),
        SIZES[1:],
    ),
    "discrete survey": (two_camps, SIZES),
    "discrete answers": (answers, SIZES[:2]),
    "copies in piles": (lambda r, k: parts(*around(r, r.normal(size=(k, 32)), 80, 0)), (4, 16, 60)),
    "copies with small errors": (near_copies, (3, 8, 16)),
    "copies in a hot spot": (
        lambda r, n: parts(*three(r, n), noise=r.normal((6, 0), 1e-4, (15, 2)), code=-2),
        SIZES,
    ),
    "small groups in a row": (
        lambda r, k: parts(*around(r, 150 * np.arange(k)[:, None] * [1, 0], 5)),
        (2, 6, 30),
    ),
    "small groups in many columns": (small_groups, (12, 60, 400)),
    "small clusters by the hundred": (
        lambda r, side: parts(*around(r, 7.5 * np.argwhere(np.ones((side, side))), 35)),
        (8, 30),
    ),
    "noise of unrelated embeddings": (unrelated, (48, 300)),
    "noise in the background": (background, (8, 24)),
}


def is_right(labels: np.ndarray, truth: np.ndarray) -> bool:
    """At most 15% of the members or the noise are missed, and the count is right to 3%."""
    found, is_member = labels >= 0, truth >= 0
    for wanted, got in ((is_member, found), (truth == -1, ~found)):
        if wanted.any() and got[wanted].mean() < 0.85:
            return False
    truth, labels = truth[is_member & found], labels[is_member & found]
    count = truth.max() + 1
    return (
        abs(len(set(labels)) - count) <= 0.03 * count and adjusted_rand_score(truth, labels) > 0.8
    )


def samples(name: str, seeds: Iterable[int], most: int = 10**9) -> Iterable[Labelled]:
    """One kind's inputs with their rows shuffled, at each size up to ``most``."""
    make, sizes = CASES[name]
    for seed in seeds:
        for size in (size for size in sizes if size <= most):
            rng = np.random.default_rng([size, seed])
            X, truth = make(rng, size)
            order = rng.permutation(len(X))
            yield X[order], truth[order]


def main() -> None:
    from rhodelta import AutoPeaks

    first, count = (*map(int, sys.argv[1:]), *(0, 10)[len(sys.argv) - 1 :])
    shares = []
    for name in CASES:
        inputs = samples(name, range(first, first + count))
        shares.append(np.mean([is_right(AutoPeaks().fit_predict(X), y) for X, y in inputs]))
        print(f"{shares[-1]:5.0%}  {name}", flush=True)
    print(f"{np.mean(shares):5.1%} in all, and {min(shares):.0%} at worst")


if __name__ == "__main__":
    main()
