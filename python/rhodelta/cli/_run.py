"""One run of the command: read, fit, write, report."""

from __future__ import annotations

import sys
from argparse import Namespace
from pathlib import Path
from typing import Any

import rhodelta

from .._extras import require
from ._arguments import METHODS
from ._console import say
from ._figures import draw_figures
from ._folder import FIGURES, REORDERED, STRUCTURES, TABLES, Folder
from ._input import Input, load
from ._results import Results


def run(arguments: Namespace) -> None:
    """Cluster the input and fill the output folder."""
    tell = (lambda text: None) if arguments.quiet else say
    progress = bool(arguments.verbose or (sys.stderr.isatty() and not arguments.quiet))
    figures = _can_draw(arguments.figures)
    keys = ("input", "truth", "trajectory", "structure", "atom_weights")
    inputs = [Path(name) for key in keys if (name := getattr(arguments, key, None))]
    extension = arguments.figure_format or "png"

    folder = Folder(Path(arguments.output), bool(arguments.overwrite), inputs)
    folder.reserve(f"{TABLES}|{FIGURES}{extension}" if figures else TABLES)
    points = load(arguments, progress)
    if points.trajectory is not None:
        folder.reserve(f"{STRUCTURES}|{REORDERED}" if arguments.write_trajectory else STRUCTURES)
    tell(f"Read {arguments.input}: {points.data}")
    results = Results(points, _estimator(arguments, points, progress).fit(points.data.X))
    # Only now, so that a run which is killed while it computes leaves nothing behind.
    with folder.staged() as draft:
        results.write_tables(draft)
        if points.trajectory is not None:
            select = arguments.write_select or "all"
            results.write_frames(draft, select, bool(arguments.write_trajectory))
        if figures:
            draw_figures(results, draft, extension, arguments.vmax, progress)
        results.write_summary(draft, arguments)
    tell(results.report())
    missing = not figures and arguments.figures is None
    tell(f"Results are in {arguments.output}" + " (figures need: pip install matplotlib)" * missing)


def _can_draw(asked: bool | None) -> bool:
    if asked is False:
        return False
    try:
        require("matplotlib")
    except ModuleNotFoundError:
        if asked:
            raise
        return False
    return True


def _estimator(arguments: Namespace, points: Input, progress: bool) -> Any:
    name, _, options = METHODS[arguments.method]
    params = {key: value for key, value in vars(arguments).items() if key in options}
    for key in ("centers", "starts"):
        if isinstance(params.get(key), list):
            params[key] = points.positions(params[key])
    if name == "DPCTF" and not points.data.columns:
        raise ValueError("dpctf needs features, not distances or coordinates; the others take both")
    estimator = getattr(rhodelta, name)
    return estimator(**points.data.params, **params, n_jobs=arguments.n_jobs, verbose=progress)
