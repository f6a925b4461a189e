"""The benchmarks' inputs."""

import gzip
from functools import cache
from itertools import product
from pathlib import Path

import numpy as np
from scipy.sparse import csr_matrix
from sklearn.feature_extraction.text import TfidfVectorizer

FASHION = Path("/usr/share/datasets/fashion-mnist")
GCIDE = Path("/usr/share/dictd/gcide.dict.dz")


def blobs(n: int, dim: int, seed: int = 0) -> tuple[np.ndarray, np.ndarray]:
    """Twenty unit Gaussians and 10% uniform noise (label -1), shuffled."""
    rng = np.random.default_rng(seed)
    extent = 50 if dim == 2 else 10
    centers = rng.uniform(-extent, extent, (20, dim))
    labels = rng.permutation(np.where(np.arange(n) < n // 10, -1, np.arange(n) % 20))
    X = centers[labels] + rng.normal(size=(n, dim))
    X[labels < 0] = rng.uniform(-extent, extent, (n // 10, dim))
    return X, labels


def unlike_blobs(kind: str, n: int, dim: int, seed: int = 0) -> np.ndarray:
    rng = np.random.default_rng(seed)
    if kind == "uniform":
        return rng.random((n, dim))
    if kind == "sheet":
        return np.sin(rng.random((n, 2)) @ rng.normal(size=(2, dim)) * 2 + rng.random(dim) * 6)
    if kind == "heavy tails":
        return rng.standard_t(1.5, (n, dim))
    X = rng.normal(size=(n, dim))
    if kind == "half duplicates":
        # A quarter of the rows are one point, and another quarter repeat other rows.
        X[: n // 4], X[n // 4 : n // 2] = X[-1], X[rng.integers(n // 2, n, n // 2 - n // 4)]
        return rng.permutation(X)
    return X[np.argsort(X[:, 0])] if kind == "sorted" else (X * 20).round()


KINDS = ("uniform", "sheet", "heavy tails", "half duplicates", "sorted", "integers")


def trajectory(n_frames: int, n_atoms: int, seed: int = 0) -> np.ndarray:
    """A chain of atoms that hops among six shapes and wobbles along a few modes."""
    rng = np.random.default_rng(seed)
    shapes = np.cumsum(rng.normal(size=(n_atoms, 3)), axis=0) + rng.normal(size=(6, n_atoms, 3))
    modes = rng.normal(size=(8, n_atoms * 3)) * 0.1
    wobble = (rng.normal(size=(n_frames, 8)) @ modes).reshape(n_frames, n_atoms, 3)
    frames = shapes[np.arange(n_frames) * 18 // n_frames % 6] + wobble
    return (0.2 * (frames + 0.1 * rng.normal(size=frames.shape))).astype(np.float32)


def load(path: Path) -> tuple[np.ndarray, np.ndarray]:
    """A published set's points, and its accepted labellings in rows."""
    with np.load(path) as stored:
        return stored["X"], np.atleast_2d(stored["labels"])


@cache
def fashion() -> tuple[np.ndarray, np.ndarray]:
    """Fashion-MNIST (Xiao et al., 2017), from Debian's package dataset-fashion-mnist."""

    def read(name: str, header: int) -> np.ndarray:
        files = (FASHION / f"{part}-{name}-ubyte.gz" for part in ("train", "t10k"))
        return np.frombuffer(
            b"".join(gzip.decompress(f.read_bytes())[header:] for f in files), "u1"
        )

    return read("images-idx3", 16).reshape(-1, 784).astype(np.float32), read("labels-idx1", 8)


def shifted_fashion(n: int, dim: int) -> tuple[np.ndarray, np.ndarray]:
    """Copies of Fashion-MNIST, each moved by a few pixels, on its first principal components."""
    X, labels = fashion()
    axes = np.linalg.eigh(np.cov(X[:20_000].T))[1][:, ::-1][:, :dim].astype(np.float32)
    shifts = sorted(product(range(-3, 4), repeat=2), key=lambda shift: np.hypot(*shift))
    images, mean, rows = X.reshape(-1, 28, 28), X.mean(axis=0), np.empty((n, dim), np.float32)
    for start, shift in zip(range(0, n, len(X)), shifts, strict=False):
        moved = np.roll(images, shift, (1, 2)).reshape(X.shape)[: n - start]
        rows[start : start + len(X)] = (moved - mean) @ axes
    return rows, np.resize(labels, n)


def dictionary(n: int, paragraphs: int, stop_words: str | None) -> csr_matrix:
    """TF-IDF of 50,000 words in runs of paragraphs, from Debian's package dict-gcide."""
    parts = gzip.decompress(GCIDE.read_bytes()).decode("latin-1").split("\n\n")
    texts = [" ".join(parts[i : i + paragraphs]) for i in range(0, len(parts), paragraphs)]
    X = TfidfVectorizer(max_features=50_000, stop_words=stop_words, dtype=np.float32).fit_transform(
        texts
    )
    return X[np.flatnonzero(X.getnnz(axis=1))[:n]]


def fingerprints(n: int, share: float, seed: int = 0) -> np.ndarray:
    """2,048 bits, of which this share is set, in series of about fifty similar molecules."""
    rng = np.random.default_rng(seed)
    odds = np.minimum(share * rng.exponential(size=2048), 0.9).astype(np.float32)
    scaffolds = rng.random((n // 50, 2048), np.float32) < odds
    X = np.empty((n, 2048), bool)
    for block in np.array_split(X, -(-n // 10_000)):
        own, is_changed = rng.random((2, *block.shape), np.float32) < [[odds], [0 * odds + 0.3]]
        block[:] = np.where(is_changed, own, scaffolds[rng.integers(n // 50, size=len(block))])
    return X
