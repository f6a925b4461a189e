from collections.abc import Callable
from typing import Self, TypeAlias, final

import numpy as np
from numpy.typing import NDArray

from ._types import Decision, Floats, Integers, Reals, Tree

_Flags: TypeAlias = NDArray[np.bool_]
_Int32s: TypeAlias = NDArray[np.int32]

__all__ = [
    "DIAGONAL_ROUNDING",
    "MOST_LAYERS",
    "TREE_NEIGHBORS",
    "Cores",
    "Graph",
    "Ins",
    "Neighbors",
    "Runner",
    "Space",
    "__version__",
    "agreement_scores",
    "available_cores",
    "best_of_each",
    "between",
    "chain",
    "cluster_tree",
    "cluster_tree_of_graph",
    "cut_tree",
    "distance_with_neighbors",
    "dpc",
    "follow_parents",
    "halo",
    "ins_similarity",
    "instruction_set",
    "label_layers",
    "list_length",
    "medoid",
    "memberships",
    "shared_neighbors",
    "start_integrals",
    "stencil",
    "top_centers",
    "tree_children",
    "tuned_constants",
    "variance_scores",
]
__version__: str
MOST_LAYERS: int
TREE_NEIGHBORS: int
DIAGONAL_ROUNDING: float

@final
class Runner:
    def __new__(
        cls, threads: int, progress: Callable[[str, int, int], object] | None = None
    ) -> Self: ...

@final
class Space:
    @staticmethod
    def from_points(
        runner: Runner, values: Floats, dim: int, metric: str, settings: Reals, search: str
    ) -> Space: ...
    @staticmethod
    def from_matrix(runner: Runner, values: Floats, layout: str) -> Space: ...
    def pairwise_distances(self, runner: Runner, condensed: bool, single: bool) -> Floats: ...
    def nearest_neighbors(self, runner: Runner, k: int) -> tuple[Reals, Integers]: ...
    def neighbors(self, runner: Runner, k: int) -> Neighbors: ...
    def nearest_to(self, runner: Runner, values: Floats) -> Integers: ...

@final
class Neighbors:
    @property
    def width(self) -> int: ...
    def first_twins(self, runner: Runner, space: Space) -> Integers: ...
    def reaches(self, runner: Runner, space: Space, k: int) -> Reals: ...

@final
class Ins:
    @staticmethod
    def leading(
        runner: Runner, space: Space, neighbors: Neighbors, ks: list[int], needed: int
    ) -> list[Ins]: ...
    @property
    def k(self) -> int: ...
    def peaks(self, runner: Runner, space: Space, neighbors: Neighbors) -> Decision: ...
    def assign(
        self, runner: Runner, space: Space, neighbors: Neighbors, centers: Integers
    ) -> Integers: ...

@final
class Cores:
    def __new__(
        cls, runner: Runner, space: Space, neighbors: Neighbors, labels: Integers
    ) -> Self: ...
    def expand(
        self, runner: Runner, space: Space, beta: float | None
    ) -> tuple[Integers, Integers]: ...

@final
class Graph:
    def __new__(
        cls, runner: Runner, space: Space, neighbors: Neighbors, radius: float, min_degree: int
    ) -> Self: ...
    def links(self) -> tuple[_Int32s, Integers]: ...
    def components(self, runner: Runner) -> Integers: ...
    def points(self) -> Integers: ...
    def walks(self, runner: Runner, starts: Integers, length: int, seed: int) -> Integers: ...
    def orthonormalize(self, runner: Runner, block: Reals) -> tuple[Reals, Reals]: ...
    def smooth(
        self, runner: Runner, block: Reals, rotation: Reals, edge: float, steps: int
    ) -> Reals: ...

def available_cores() -> int: ...
def instruction_set() -> str: ...
def distance_with_neighbors(runner: Runner, space: Space, neighbors: float) -> float: ...
def dpc(
    runner: Runner, space: Space, kernel: str, cutoff: float, k: int, neighbors: Neighbors | None
) -> Decision: ...
def top_centers(
    runner: Runner, density: Reals, delta: Reals, parent: Integers, count: int
) -> Integers: ...
def best_of_each(runner: Runner, density: Reals, delta: Reals, labels: Integers) -> Integers: ...
def follow_parents(
    runner: Runner, space: Space | None, parent: Integers, centers: Integers
) -> Integers: ...
def halo(
    runner: Runner, space: Space, density: Reals, delta: Reals, labels: Integers, cutoff: float
) -> _Flags: ...
def shared_neighbors(runner: Runner, space: Space, k: int) -> tuple[_Int32s, _Int32s, Integers]: ...
def ins_similarity(runner: Runner, space: Space, k: int) -> tuple[Reals, _Int32s, Integers]: ...
def tuned_constants() -> dict[str, float]: ...
def cluster_tree(
    runner: Runner,
    space: Space,
    neighbors: Neighbors,
    with_peaks: bool,
    changes: dict[str, float] | None = None,
) -> tuple[Tree, Decision | None]: ...
def cluster_tree_of_graph(
    runner: Runner, starts: Integers, columns: _Int32s, distances: Reals
) -> tuple[Tree, Decision]: ...
def label_layers(
    runner: Runner, tree: Tree, wanted: list[int], min_size: int, noise: bool
) -> list[tuple[Integers, Integers]]: ...
def cut_tree(
    runner: Runner, tree: Tree, count: int, min_size: int, decision: Decision | None
) -> tuple[Integers, Integers]: ...
def tree_children(runner: Runner, tree: Tree) -> Integers: ...
def list_length(runner: Runner, space: Space, chains: int) -> int: ...
def chain(runner: Runner, space: Space, neighbors: Neighbors, start: int) -> Integers: ...
def stencil(runner: Runner, space: Space, order: Integers, width: int) -> Reals: ...
def start_integrals(
    runner: Runner, space: Space, neighbors: Neighbors, starts: Integers, width: int
) -> Reals: ...
def variance_scores(
    runner: Runner, space: Space, order: Integers, stencil: Reals, cutoffs: Reals, min_size: int
) -> tuple[Reals, float]: ...
def agreement_scores(
    runner: Runner, labels: Integers, order: Integers, stencil: Reals, cutoffs: Reals, min_size: int
) -> Reals: ...
def between(runner: Runner, space: Space, labels: Integers) -> tuple[Reals, Reals]: ...
def medoid(runner: Runner, space: Space, indices: Integers) -> int: ...
def memberships(
    runner: Runner,
    features: Reals,
    dim: int,
    centers: Integers,
    fuzzifier: float,
    tol: float,
    max_iter: int,
) -> tuple[Reals, int]: ...
