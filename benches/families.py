"""Labelled shapes for checking the defaults. Each draws its own proportions from the seed."""

from collections.abc import Callable, Iterator

import numpy as np
from numpy.random import Generator

Parts = list[np.ndarray]


def arc(rng: Generator, n: int, radius: float, jitter: float, turns: float = 1.0) -> np.ndarray:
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
    return [arc(rng, n // count, radius, jitter) for radius in range(1, count + 1)]


def moons(rng: Generator, n: int) -> Parts:
    share, jitter = rng.uniform(0.3, 0.5), rng.uniform(0.04, 0.1)
    upper, lower = (arc(rng, int(n * part), 1, jitter, 0.5) for part in (share, 1 - share))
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


def _turned(rng: Generator, X: np.ndarray) -> np.ndarray:
    return X @ np.linalg.qr(rng.normal(size=(X.shape[1],) * 2))[0]


def _disc(rng: Generator, n: int, radius: float) -> np.ndarray:
    return arc(rng, n, radius, 0) * np.sqrt(rng.random((n, 1)))


def overlapping(rng: Generator, n: int) -> Parts:
    count, dim = min(rng.integers(2, 25), n // 60), rng.choice([2, 2, 3, 5])
    centers = _centers(rng, count, dim, rng.uniform(3.2, 4.6))
    widths = rng.uniform(0.75, 1.15, (count, dim))
    blobs = (_turned(rng, rng.normal(0, width, (n // count, dim))) for width in widths)
    return [center + blob for center, blob in zip(centers, blobs, strict=True)]


def near_and_far(rng: Generator, n: int) -> Parts:
    centers = np.array(_centers(rng, rng.integers(3, 7), 2, rng.uniform(4, 5)))
    centers[: rng.integers(1, len(centers) - 1)] += rng.uniform(10, 30)
    return [rng.normal(center, 1, (n // len(centers), 2)) for center in centers]


def touching_discs(rng: Generator, n: int) -> Parts:
    radii = rng.uniform(0.7, 1.3, rng.integers(2, 6))
    middles = np.cumsum(2 * radii * rng.uniform(0.99, 1.05)) - radii
    sizes = (n * radii**2 / (radii @ radii)).astype(int)
    return [
        _disc(rng, m, r) + np.array([x, 0]) for m, r, x in zip(sizes, radii, middles, strict=True)
    ]


def waves(rng: Generator, n: int) -> Parts:
    count, jitter = rng.integers(2, 5), rng.uniform(0.03, 0.16)
    along = rng.uniform(0, rng.uniform(3, 9), (count, n // count))
    return [rng.normal(np.c_[x, np.sin(1.3 * x) / 2 + row], jitter) for row, x in enumerate(along)]


def mixed_shapes(rng: Generator, n: int) -> Parts:
    count = min(rng.integers(3, 9), n // 80)
    shapes = (
        lambda m: _disc(rng, m, rng.uniform(0.5, 1)),
        lambda m: rng.normal(0, rng.uniform(0.15, 0.45, 2), (m, 2)),
        lambda m: arc(rng, m, 0.85, 0.07, rng.uniform(0.5, 1)),
        lambda m: rng.uniform(-1, 1, (m, 2)) * [1, rng.uniform(0.1, 0.5)],
        lambda m: rng.gamma(2, 0.2, (m, 2)) - 0.4,
    )
    drawn = (shapes[rng.integers(5)](int(n / count * rng.uniform(0.4, 1.6))) for _ in range(count))
    return [c + _turned(rng, X) for c, X in zip(_centers(rng, count, 2, 2.3), drawn, strict=True)]


def dense_beside_sparse(rng: Generator, n: int) -> Parts:
    dim, dense = rng.choice([2, 2, 4]), int(n * rng.uniform(0.3, 0.7))
    center = np.eye(dim)[0] * rng.uniform(2.6, 3.6)
    return [
        rng.normal(size=(n - dense, dim)),
        rng.normal(center, rng.uniform(0.12, 0.4), (dense, dim)),
    ]


def many_columns(rng: Generator, n: int) -> Parts:
    dim, count = rng.choice([20, 50, 128]), min(rng.integers(2, 16), n // 50)
    centers = rng.normal(0, rng.uniform(5, 8) / np.sqrt(2 * dim), (count, dim))
    sizes = np.maximum(15, n * rng.dirichlet(np.full(count, 4))).astype(int)
    return [rng.normal(center, 1, (m, dim)) for center, m in zip(centers, sizes, strict=True)]


def long_tailed_sizes(rng: Generator, n: int) -> Parts:
    sizes = np.maximum(5, n // 6 // np.arange(1, 41))
    return [rng.normal(rng.normal(size=64), rng.uniform(0.4, 0.7), (m, 64)) for m in sizes]


Family = Callable[[Generator, int], Parts]
FAMILIES: tuple[Family, ...] = (
    rings,
    moons,
    unequal_sizes,
    unequal_densities,
    heavy_tails,
    stretched,
    overlapping,
    near_and_far,
    touching_discs,
    waves,
    mixed_shapes,
    dense_beside_sparse,
    many_columns,
    long_tailed_sizes,
)


def cases(seed: int = 2027) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Each family at three sizes, clean and with 10% uniform noise (label -1)."""
    rng = np.random.default_rng(seed)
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
