"""What every reader returns."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import issparse

from .._units import RADIANS, common_unit
from ._errors import Advice, Setting, as_keyword
from ._trajectory import Trajectory

PER_POINT = ("rows", "names", "time", "truth", "weights", "bias", "replica")
BIT_METRICS = ("jaccard", "hamming")
# Their distances do not carry the unit of the features.
UNITLESS = ("cosine", "correlation", *BIT_METRICS)


class Replica(NamedTuple):
    """One of several inputs: its name, its number of rows or frames, and its open trajectory."""

    name: str
    n_rows: int
    trajectory: Trajectory | None


@dataclass(frozen=True, eq=False, repr=False)
class Dataset:
    """Points ready to cluster, with what the file said about them.

    ``print(data)`` says how the file was read.

    Attributes
    ----------
    X : ndarray or sparse array
        Features (n, d), distances (n, n) or condensed, or coordinates (frames, atoms, 3).
        Frames that must not be superposed pair by pair are flattened and scaled, so that their
        Euclidean distance is their RMSD. A sparse one holds features or a neighbour graph.
    metric, source : str
        The metric that suits `X`, and the kind of file in words.
    rows, n_rows : ndarray of shape (n,), int
        Each point's row or frame in its file, from 0, and how many the files have. A stride or
        dropped rows leave gaps.
    names, time, truth : ndarray of shape (n,) or None
        Each point's name (text, or an integer where the file has nothing else), its time, and
        its known label, if a column was named for those.
    weights, bias : ndarray of shape (n,) or None
        Each point's weight, and the bias on it, if a column was named for those.
    replica, replicas : ndarray of shape (n,) or None, tuple of Replica
        With several inputs, the one that each point came from, from 0, and the inputs.
    columns, atoms : tuple of str
        The name of each feature, or of each atom. Sparse features may have none.
    units, time_unit : tuple of str, str
        The unit of each feature, or the one of coordinates or distances; and that of time.
        They are empty where the file does not tell.
    left_out : dict
        The columns that are not features, each with the reason.
    period, atom_weights : ndarray or None
        The period of each feature, 0 for none; and each atom's mass, if that was asked for.
    trajectory : Trajectory or None
        The open trajectory, to write frames from. Each of several `replicas` has its own.
    reference : ndarray of shape (atoms, 3) or None
        The atoms on which every frame was superposed, if a selection was given for that.
    notes, advice : tuple
        Anything else that the reader decided, and the settings that may suit better.
    """

    X: Any
    metric: str
    source: str
    rows: NDArray[np.intp]
    n_rows: int
    names: NDArray[Any] | None = None
    time: NDArray[np.float64] | None = None
    truth: NDArray[Any] | None = None
    columns: tuple[str, ...] = ()
    left_out: dict[str, str] = field(default_factory=dict)
    period: NDArray[np.float64] | None = None
    atom_weights: NDArray[np.float64] | None = None
    trajectory: Trajectory | None = None
    notes: tuple[str, ...] = ()
    weights: NDArray[np.float64] | None = None
    bias: NDArray[np.float64] | None = None
    replica: NDArray[np.intp] | None = None
    replicas: tuple[Replica, ...] = ()
    atoms: tuple[str, ...] = ()
    units: tuple[str, ...] = ()
    time_unit: str = ""
    reference: NDArray[Any] | None = None
    advice: tuple[Advice, ...] = ()

    @property
    def params(self) -> dict[str, Any]:
        """The keywords that tell an estimator how to measure `X`: ``DPC(**data.params)``."""
        params = {"metric": self.metric, "period": self.period, "atom_weights": self.atom_weights}
        return {name: value for name, value in params.items() if value is not None}

    @property
    def n_atoms(self) -> int:
        """The number of atoms in a frame, or 0 if the points are not frames."""
        return self.X.shape[1] if self.metric == "rmsd" else len(self.atoms)

    @property
    def is_graph(self) -> bool:
        """Whether `X` holds only the distances to each point's neighbours."""
        return self.metric == "precomputed" and issparse(self.X)

    @property
    def unit(self) -> str:
        """The unit of the distances between points, or "" if it is unknown or mixed."""
        if self.metric in UNITLESS:
            return ""
        return RADIANS if self.metric == "haversine" else common_unit(self.units, self.period)

    @property
    def overall_rows(self) -> NDArray[np.intp]:
        """Each point's row, counted on through all the inputs."""
        starts = np.cumsum([0, *(replica.n_rows for replica in self.replicas)])
        return self.rows if self.replica is None else self.rows + starts[self.replica]

    def take(self, points: slice | NDArray[np.bool_]) -> Self:
        """Keep a slice or a mask of the points, each with its number, name, time and label."""
        if self.X.ndim == 1:
            raise ValueError("points cannot be left out of a condensed matrix: save it as a square")
        if self.is_graph:
            raise ValueError(
                "points cannot be left out of a neighbour graph: build it without them"
            )
        X = self.X[points][:, points] if self.metric == "precomputed" else self.X[points]
        per_point = {name: getattr(self, name) for name in PER_POINT}
        kept = {name: values[points] for name, values in per_point.items() if values is not None}
        return replace(self, X=X, **kept)

    def standardized(self) -> Self:
        """Scale each feature to mean 0 and standard deviation 1.

        A periodic feature is measured around its circular mean, and its period is scaled with
        it. A constant feature becomes 0.
        """
        if self.metric == "precomputed" or self.n_atoms:
            raise ValueError("only features can be standardised, not distances or coordinates")
        if self.metric in ("haversine", *BIT_METRICS):
            what = "places" if self.metric == "haversine" else "bits"
            raise ValueError(f"{self.metric} measures {what}, which cannot be standardised")
        if issparse(self.X):
            raise ValueError("sparse features cannot be standardised, which would make them dense")
        X = self.X.astype(np.float64)
        if self.period is not None:
            periodic = self.period > 0
            radians = 2 * np.pi / self.period[periodic]
            on_circle = np.exp(1j * radians * X[:, periodic])
            middle = np.exp(1j * np.angle(on_circle.sum(axis=0)))
            X[:, periodic] = np.angle(on_circle / middle) / radians
        # Shifting by a row first makes a constant column exactly 0, whatever the rounding.
        X -= X[0].copy()
        X -= X.mean(axis=0)
        scale = X.std(axis=0)
        scale[scale == 0] = 1
        X /= scale
        period = None if self.period is None else self.period / scale
        return replace(self, X=X, period=period, units=("σ",) * len(scale)).noting("standardised")

    def noting(self, *notes: str) -> Self:
        """Add lines to `notes`."""
        return replace(self, notes=self.notes + notes)

    def advising(self, text: str, *settings: Setting) -> Self:
        """Add a line to `advice`, with a ``{}`` for each keyword of `read` and its value."""
        return replace(self, advice=(*self.advice, Advice(text, settings)))

    def __repr__(self) -> str:
        return self.describe(as_keyword)

    def describe(self, spell: Callable[[str, object], str]) -> str:
        """Say how the input was read, with each keyword and value as `spell` writes them."""
        n = len(self.rows)
        if self.metric == "precomputed":
            shape = f"a {'neighbour graph' if self.is_graph else 'distance matrix'} of {n:,} points"
        elif self.n_atoms:
            shape = f"{n:,} frames of {self.n_atoms:,} atoms, compared by RMSD"
        else:
            d = self.X.shape[1]
            features = f"{'sparse ' * issparse(self.X)}feature{'s' * (d > 1)}"
            shape = f"{n:,} points with {d:,} {features}, {self.metric} distance"
        lines = [f"{self.source}: {shape}"]
        if self.replica is not None:
            sizes = np.bincount(self.replica, minlength=len(self.replicas))
            each = [f"{i} is {r.name} ({sizes[i]:,})" for i, r in enumerate(self.replicas)]
            lines.append(f"replicas: {listed(each)}")
        if self.columns:
            lines.append(f"features: {listed(self.columns)}")
        if self.period is not None:
            pairs = zip(self.columns, self.period, strict=True)
            lines.append(f"periods: {listed([f'{c} {p:g}' for c, p in pairs if p])}")
        if left_out := [f"{column} ({role})" for column, role in self.left_out.items()]:
            lines.append(f"not features: {listed(left_out)}")
        return "\n  ".join([*lines, *self.notes, *(line.message(spell) for line in self.advice)])


def whole_file(X: Any, metric: str, source: str, **known: Any) -> Dataset:
    """Make the dataset of a file that has one point for each row of `X`."""
    return Dataset(X, metric, source, np.arange(X.shape[0]), X.shape[0], **known)


def listed(items: Sequence[str]) -> str:
    """Join items for a message, leaving out the middle of a long list."""
    if len(items) > 12:
        items = [*items[:10], f"... {len(items) - 11:,} more ...", items[-1]]
    return ", ".join(items)
