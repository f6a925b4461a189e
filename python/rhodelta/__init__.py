"""Fast clustering by density peaks and by reordering.

Names are imported on first use, so that the command's ``--help`` waits for nothing.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from . import anndata, io, kinetics, plot, scores, thermodynamics  # noqa: F401
    from ._autopeaks import AutoPeaks
    from ._core import __version__
    from ._dpc import DPC
    from ._dpctf import DPCTF
    from ._functions import (
        cluster_distances,
        ins_similarity,
        nearest_neighbors,
        pairwise_distances,
        reorder,
        shared_neighbors,
        stencil,
    )
    from ._insdpc import INSDPC
    from ._yacare import YACARE

__all__ = [
    "DPC",
    "DPCTF",
    "INSDPC",
    "YACARE",
    "AutoPeaks",
    "__version__",
    "cluster_distances",
    "ins_similarity",
    "nearest_neighbors",
    "pairwise_distances",
    "reorder",
    "shared_neighbors",
    "stencil",
]
_SUBMODULES = ("anndata", "io", "kinetics", "plot", "scores", "thermodynamics")


def _load(name: str) -> object:
    if name in _SUBMODULES:
        return import_module(f".{name}", __name__)
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    home = "core" if name == "__version__" else name.lower() if name[0].isupper() else "functions"
    globals()[name] = getattr(import_module(f"._{home}", __name__), name)
    return globals()[name]


if not TYPE_CHECKING:
    __getattr__ = _load

    def __dir__():
        return sorted({*globals(), *__all__})
