"""One interactive page about a clustering, on plotly.js."""

import html
import json
from collections.abc import Sequence
from importlib.resources import files
from pathlib import Path
from string import Template
from typing import Any

from numpy.typing import ArrayLike

from ..._extras import require
from ...io._text import File
from ._content import page_content


class Report:
    """A finished page, which a notebook shows. `html` is its text."""

    def __init__(self, content: dict[str, Any]) -> None:
        parts = {kind: _resource(f"report.{kind}") for kind in ("css", "js")}
        parts["plotly"] = require("plotly.offline").get_plotlyjs()
        # Without "<", nothing in the user's text can end the element that holds it.
        text = json.dumps(content, separators=(",", ":"), allow_nan=False)
        parts["content"] = text.replace("<", "\\u003c")
        self.html = Template(_resource("report.html")).substitute(parts)

    def save(self, path: File) -> None:
        """Write the page to a file."""
        Path(path).write_text(self.html, encoding="utf-8")

    def _repr_html_(self) -> str:
        # A frame keeps the page's script and style apart from the notebook's.
        text = html.escape(self.html, quote=False).replace("'", "&#39;")
        style = "width:100%;height:1200px;border:0"
        return f"<iframe sandbox='allow-scripts' style='{style}' srcdoc='{text}'></iframe>"

    def __repr__(self) -> str:
        return f"<rhodelta report of {len(self.html) / 1e6:.1f} MB>"


def report(
    model: Any,
    X: Any,
    path: File | None = None,
    *,
    names: ArrayLike | None = None,
    plane: ArrayLike | None = None,
    sample_weight: ArrayLike | None = None,
    columns: Any = None,
    units: str | Sequence[str] = "",
    title: str = "Clusters",
) -> Report:
    """Make a self-contained page on which to explore a clustering and choose its granularity.

    It shows the points, AutoPeaks' layers and tree, the clusters with their typical members, the
    decision graph, and the call that reproduces the view. It needs no network, and holds up to
    20,000 of the points. The model is left as it is.

    Parameters
    ----------
    model : fitted estimator
    X : array-like or sparse matrix
        What was clustered.
    path : path-like, optional
        Where to write the page.
    names : array-like of shape (n,), optional
        The points' names or texts. A data frame supplies its index.
    plane : array-like of shape (n, 2), optional
        Where to draw the points, such as a UMAP. By default one or two features are drawn as
        they are, and anything else is laid out by t-SNE.
    sample_weight : array-like of shape (n,), optional
        The fit's weights, if some are zero: thresholds never pick those points.
    columns, units : optional
        As for `clusters`.
    title : str

    Returns
    -------
    Report
        A notebook shows it. It has the page's text as ``html``, and ``save(path)``.
    """
    require("plotly")
    content = page_content(
        model,
        X,
        names=names,
        plane=plane,
        sample_weight=sample_weight,
        columns=columns,
        units=units,
    )
    page = Report(content | {"title": str(title)})
    if path is not None:
        page.save(path)
    return page


def _resource(name: str) -> str:
    return files(__name__).joinpath(name).read_text(encoding="utf-8")
