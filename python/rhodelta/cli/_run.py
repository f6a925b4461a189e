"""One run of the command: read, fit, write, report."""

import sys
from argparse import Namespace
from itertools import chain
from pathlib import Path

from .._extras import require
from ._arguments import as_option
from ._console import say
from ._figures import draw_figures, has_populations, write_report
from ._fit import WEIGHTED, fit
from ._folder import (
    FIGURES,
    INDEX,
    REORDERED,
    REPLICA_INDICES,
    REPORT,
    STATE_FIGURES,
    STRUCTURES,
    TABLES,
    TRANSITIONS,
    Folder,
)
from ._input import load
from ._report import report
from ._results import Results


def run(arguments: Namespace) -> None:
    """Cluster the input and fill the output folder."""
    tell = (lambda text: None) if arguments.quiet else say
    progress = bool(arguments.verbose or (sys.stderr.isatty() and not arguments.quiet))
    figures = _is_possible(arguments.figures, "matplotlib")
    page_wanted = arguments.report or (arguments.report is None and arguments.figures is not False)
    page = page_wanted and _is_possible(arguments.report, "matplotlib", "plotly")
    extension = arguments.figure_format or "png"
    if "bias_column" in arguments and not arguments.temperature:
        raise ValueError("--bias needs the run's --temperature, in kelvin")
    if "weight_column" in arguments and arguments.method not in WEIGHTED:
        methods = " and ".join(WEIGHTED)
        raise ValueError(f"{arguments.method} cannot weight its points; {methods} take --weights")

    folder = Folder(Path(arguments.output), bool(arguments.overwrite), _files_read(arguments))
    folder.reserve(f"{TABLES}|{REPLICA_INDICES if arguments.input[1:] else INDEX}")
    if figures:
        folder.reserve(FIGURES + extension)
    if page:
        folder.reserve(REPORT)
    points = load(arguments, progress)
    if points.trajectories:
        folder.reserve(f"{STRUCTURES}|{REORDERED}" if arguments.write_trajectory else STRUCTURES)
    if points.in_time_order:
        folder.reserve(TRANSITIONS)
    if figures and has_populations(points):
        folder.reserve(STATE_FIGURES + extension)
    names = arguments.input[0] if len(arguments.input) == 1 else f"{len(arguments.input)} inputs"
    tell(f"Read {names}: {points.data.describe(as_option)}")
    results = Results(points, fit(arguments, points, progress), arguments.temperature)
    # Only now, so that a run which is killed while it computes leaves nothing behind.
    with folder.staged() as draft:
        results.write_tables(draft)
        if points.trajectories:
            select = arguments.write_select or "all"
            results.write_frames(draft, select, bool(arguments.write_trajectory))
        if figures:
            draw_figures(results, draft, extension, arguments.vmax, progress)
        if page:
            write_report(results, draft, Path(names).name or names)
        results.write_summary(draft, arguments)
    tell(report(results))
    hint = "; open report.html to explore them" * page
    if not figures and arguments.figures is None:
        hint = " (figures and report.html need: pip install matplotlib plotly)"
    elif page_wanted and not page:
        hint = " (report.html needs: pip install plotly)"
    tell(f"Results are in {arguments.output}{hint}")


def _files_read(arguments: Namespace) -> list[Path]:
    lists = (
        getattr(arguments, key, None) for key in ("input", "trajectory", "structure", "colvar")
    )
    names = [arguments.truth, arguments.atom_weights, *chain.from_iterable(filter(None, lists))]
    return [Path(name) for name in names if name]


def _is_possible(asked: bool | None, *packages: str) -> bool:
    """Tell whether to make an output whose packages may be missing, unless it was asked for."""
    if asked is False:
        return False
    try:
        for package in packages:
            require(package)
    except ModuleNotFoundError:
        if asked:
            raise
        return False
    return True
