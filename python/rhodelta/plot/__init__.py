"""Figures of a clustering, on matplotlib.

Each function draws on the axes given as `ax`, or on a new figure, and returns the axes.
A cluster has the same colour in all of them, and noise is grey. `report` puts the main ones on
an interactive page.
"""

from .._extras import require

require("matplotlib")

from ._matrices import cluster_distances, confusion_matrix, reordered_matrix  # noqa: E402
from ._peaks import decision_graph  # noqa: E402
from ._points import clusters  # noqa: E402
from ._report import Report, report  # noqa: E402
from ._states import free_energy_surface, populations  # noqa: E402
from ._stencil import cutoff_scores, stencil  # noqa: E402
from ._style import cluster_colors  # noqa: E402
from ._timeline import timeline  # noqa: E402
from ._tree import basin_tree  # noqa: E402

__all__ = [
    "Report",
    "basin_tree",
    "cluster_colors",
    "cluster_distances",
    "clusters",
    "confusion_matrix",
    "cutoff_scores",
    "decision_graph",
    "free_energy_surface",
    "populations",
    "reordered_matrix",
    "report",
    "stencil",
    "timeline",
]
