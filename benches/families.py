"""Labelled shapes for checking the defaults. Each draws its own proportions from the seed."""

from collections.abc import Callable, Iterator

import numpy as np
from numpy.random import Generator

Parts = list[np.ndarray]


def _arc(rng: Generator, n: int, radius: float, jitter: float, turns: float = 1.0) -> np.ndarray:
    angle = rng.uniform(0, 2 * np.pi * turns, n)
    return radius * np.c_[np.cos(angle), np.sin(angle)] + rng.normal(0, jitter, (n, 2))


def _centers(rng: Generator, count: int, dim: int, gap: float) -> list[np.ndarray]:
    """Random centres, packed fairly tightly but at least ``gap`` apart."""
    side, centers = gap, []
    while len(centers) < count:
        center, side = rng.uniform(0, side, dim), side * 1.002
        if all(np.linalg.norm(center - other) >= gap for other in centers):
            centers.append(center)
    return centers


def rings(rng: Generator, n: int) -> Parts:
    count, jitter = rng.integers(2, 4), rng.uniform(0.04, 0.1)
    return [_arc(rng, n // count, radius, jitter) for radius in range(1, count + 1)]


def moons(rng: Generator, n: int) -> Parts:
    share, jitter = rng.uniform(0.3, 0.5), rng.uniform(0.04, 0.1)
    upper, lower = (_arc(rng, int(n * part), 1, jitter, 0.5) for part in (share, 1 - share))
    return [upper, np.array([1, 0.5]) - lower]


def unequal_sizes(rng: Generator, n: int) -> Parts:
    shares, dim = np.geomspace(1, rng.uniform(5, 20), 5), rng.integers(2, 6)
    sizes = (n * shares / shares.sum()).astype(int)
    return [
        rng.normal(c, 1, (m, dim)) for c, m in zip(_centers(rng, 5, dim, 6.5), sizes, strict=True)
    ]


def unequal_densities(rng: Generator, n: int) -> Parts:
    widths, dim = np.geomspace(1, rng.uniform(0.08, 0.3), 4), rng.integers(2, 6)
    return [
        rng.normal(c, w, (n // 4, dim))
        for c, w in zip(_centers(rng, 4, dim, 4.5), widths, strict=True)
    ]


def heavy_tails(rng: Generator, n: int) -> Parts:
    freedom, dim = rng.uniform(2, 4), rng.choice([2, 3, 10])
    return [center + rng.standard_t(freedom, (n // 6, dim)) for center in _centers(rng, 6, dim, 9)]


def stretched(rng: Generator, n: int) -> Parts:
    turns = [np.linalg.qr(rng.normal(size=(3, 3)))[0] for _ in range(5)]
    pairs = zip(_centers(rng, 5, 3, 8), turns, strict=True)
    return [center + rng.normal(0, [2.5, 0.7, 0.3], (n // 5, 3)) @ turn for center, turn in pairs]


FAMILIES: tuple[Callable[[Generator, int], Parts], ...] = (
    rings,
    moons,
    unequal_sizes,
    unequal_densities,
    heavy_tails,
    stretched,
)


def cases() -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Each family at three sizes, clean and with 10% uniform noise (label -1)."""
    rng = np.random.default_rng(2027)
    for family in FAMILIES:
        for n in (500, 1500, 5000):
            for noise in (0, n // 10):
                parts = family(rng, n)
                X = np.vstack(parts)
                low, high = np.quantile(X, [0.005, 0.995], axis=0)
                X = np.vstack([X, rng.uniform(low, high, (noise, X.shape[1]))])
                labels = np.repeat([*range(len(parts)), -1], [*map(len, parts), noise])
                order = rng.permutation(len(X))
                yield X[order], labels[order]
