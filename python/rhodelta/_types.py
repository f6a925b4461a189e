"""What passes between the estimators and the engine."""

from typing import Any, TypedDict

import numpy as np
from numpy.typing import NDArray

Reals = NDArray[np.float64]
Floats = NDArray[np.float32] | NDArray[np.float64]
# The types that the engine reads as they are.
Numbers = NDArray[np.floating[Any] | np.uint8 | np.int8]
Integers = NDArray[np.int64]
# Row starts, columns and distances.
Csr = tuple[Integers, NDArray[np.int32], Reals]
NewPoints = Numbers | Csr
# Labels and centres.
Clusters = tuple[Integers, Integers]
# Rows, a count, or the least density and delta. None asks for AutoPeaks' clusters.
Centers = Integers | int | tuple[float, float] | None
# A count or a share.
Size = int | float
# A count, a layer, the least size, and whether there is noise.
TreeCut = tuple[int | None, int | None, Size | None, bool]
# Rows, a number of even ones, "auto" or "medoids".
Starts = Integers | int | str
# Plain arrays and numbers by name, as pickles hold them.
Arrays = dict[str, Any]


class RunsCut(TypedDict):
    """YACARE's cut. A ``merge`` of None is automatic."""

    min_size: Size | None
    criterion: str
    cutoff: float | None
    cutoff_floor: float
    merge: float | list[list[int]] | None
    merge_order: str
    expand: float | None
