"""DPCTF's radius graph, and the smoothing that makes its features independent of the seed."""

import math

import numpy as np
from numpy.typing import NDArray

from . import _core
from ._source import Source
from ._types import Integers, Reals

MODES = 16
_AUTO_DEGREE = 50
_LARGEST_DEGREE, _LARGE_GRAPH = 1000, 2 * 10**7
_ROUNDS, _STEPS, _GAIN = 8, 500, 1e4


def links_to_connect(n: int) -> int:
    """A random geometric graph needs about log n links a point to hang together."""
    return n.bit_length() - 1


def default_radius(runner: _core.Runner, source: Source) -> float:
    """Give three in four points `links_to_connect`, unless the graph would then be dense."""
    space, k = source.space(runner), links_to_connect(source.n) + 1
    reaches = source.neighbors(runner, k).reaches(runner, space, k)
    # The nudges keep the radius off distances that many pairs share, as on a lattice.
    radius = float(np.quantile(reaches, 0.75, method="lower")) * (1 + 1e-6)
    if source.n - 1 <= _AUTO_DEGREE:
        return radius
    return min(radius, _core.distance_with_neighbors(runner, space, _AUTO_DEGREE) * (1 - 1e-6))


def refuse_dense_graph(runner: _core.Runner, source: Source, radius: float) -> None:
    degree = max(_LARGEST_DEGREE, _LARGE_GRAPH // source.n)
    if degree >= source.n - 1:
        return
    largest = _core.distance_with_neighbors(runner, source.space(runner), degree)
    if radius > largest:
        raise ValueError(
            f"radius={radius:g} would link each point to over {degree:,} others; use a radius "
            f"below {largest:.3g}, or radius=None to derive it from the data"
        )


def have_modes(sizes: Integers) -> NDArray[np.bool_]:
    """Which groups get a mode. Every component is a slowest one, so crumbs would use them up."""
    return np.asarray(sizes >= min(math.sqrt(sizes.sum()) / 2, sizes.max()))


def slow_modes(runner: _core.Runner, graph: _core.Graph, vectors: Reals) -> tuple[Reals, int]:
    """Smooth vectors into the walk's slowest modes. Also count the graph's large components."""
    n, degrees = len(vectors), np.diff(graph.links()[1])
    component = graph.components(runner)
    sizes = np.bincount(component)
    large = have_modes(sizes)
    kept = large[component]
    block = (np.column_stack([np.ones(n), vectors]) * (np.sqrt(degrees) * kept)[:, None]).ravel()

    steps_left = _STEPS if kept.sum() > MODES else 0
    for rounds_left in range(_ROUNDS, -1, -1):
        # Rayleigh-Ritz, with the stationary mode kept first.
        block, overlaps = graph.orthonormalize(runner, block)
        values, vectors = np.linalg.eigh(overlaps.reshape(MODES, MODES)[1:, 1:])
        rotation = np.eye(MODES)
        rotation[1:, 1:] = vectors[:, ::-1]
        edge = float(np.clip(values[0], 0, 1 - 1e-9))
        steps = math.ceil(math.acosh(_GAIN) / math.acosh((3 - edge) / (1 + edge)))
        steps = min(steps, steps_left) if rounds_left else 0
        block = graph.smooth(runner, block, rotation.ravel(), edge, steps)
        if steps == 0:
            break
        steps_left -= steps

    # A mode that one step erases or flips marks no cluster.
    modes = block.reshape(n, MODES)[:, : 1 + np.count_nonzero(values > 1e-9)]
    modes[~kept, 0] = 1
    return modes, int(large.sum())
