"""The arrays that pass between the modules."""

import numpy as np
from numpy.typing import NDArray

Reals = NDArray[np.float64]
Floats = NDArray[np.float32] | NDArray[np.float64]
Integers = NDArray[np.int64]
# Density, delta and parent.
Decision = tuple[Reals, Reals, Integers]
