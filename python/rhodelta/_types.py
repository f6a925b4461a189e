"""The arrays that pass between the modules."""

from typing import TypedDict

import numpy as np
from numpy.typing import NDArray

Reals = NDArray[np.float64]
Floats = NDArray[np.float32] | NDArray[np.float64]
Integers = NDArray[np.int64]
# Density, delta and parent.
Decision = tuple[Reals, Reals, Integers]


class Tree(TypedDict):
    """The fields of the engine's ``ClusterTree``, flattened. Pickles hold it under these keys."""

    leaves: Integers
    peaks: Integers
    merges: Integers
    heights: Reals
    layers: Integers
    default_layer: int
    noise: NDArray[np.uint8]
