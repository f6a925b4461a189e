"""The command's options. They are the keywords of the estimators and of `read`, with dashes."""

import argparse
import math
import re
import shlex
from collections.abc import Callable
from typing import Any, NoReturn

import rhodelta

Option = dict[str, Any]


def _typed(convert: Callable[[str], Any], expected: str) -> Callable[[str], Any]:
    def parse(text: str) -> Any:
        try:
            return convert(text)
        except ValueError:
            raise argparse.ArgumentTypeError(f"expected {expected}, not {text!r}") from None

    return parse


def _positive(convert: Callable[[str], float]) -> Callable[[str], float]:
    def parse(text: str) -> float:
        if not 0 < (value := convert(text)) < math.inf:
            raise ValueError(text)
        return value

    return parse


def _from_zero(text: str) -> int:
    if (value := int(text)) < 0:
        raise ValueError(text)
    return value


def _integers(text: str) -> list[int]:
    return [int(word) for word in text.split(",")]


def _share(text: str) -> float:
    return float(text[:-1]) / 100 if text.endswith("%") else float(text)


def _periods(text: str) -> list[float]:
    return [2 * math.pi if word in ("2pi", "2*pi") else float(word) for word in text.split(",")]


def _metric(text: str) -> str:
    from .._metrics import canonical  # It loads NumPy, for which --help must not wait.

    try:
        return canonical(text)
    except ValueError as error:
        raise argparse.ArgumentTypeError(str(error)) from None


def _merge(text: str) -> Any:
    if re.search(r"\d\+", text):
        return [[int(run) for run in group.split("+")] for group in text.split(",")]
    return text if text == "auto" else _number_or_none(text)


def _number_or_none(text: str) -> float | None:
    return None if text.lower() == "none" else float(text)


def _value(metavar: str, help: str, convert: Any = str, expected: str = "") -> Option:
    parse = _typed(convert, expected) if expected else convert
    return {"metavar": metavar, "help": help, "type": parse}


def _count(help: str) -> Option:
    return _value("N", help, _positive(int), "a whole number from 1")


def _number(help: str) -> Option:
    return _value("X", help, float, "a number")


def _amount(metavar: str, help: str) -> Option:
    return _value(metavar, help, _positive(float), "a positive number")


def _files(help: str) -> Option:
    return {
        "metavar": "FILE",
        "help": f"{help}; may be repeated, input by input",
        "action": "append",
    }


def _choice(help: str, *choices: str) -> Option:
    return {"help": help, "choices": choices}


def _flag(help: str) -> Option:
    return {"help": help, "action": "store_true"}


def _switch(help: str) -> Option:
    return {"help": help, "action": argparse.BooleanOptionalAction}


_N_CLUSTERS = {"n_clusters": _count("number of clusters (default: found from the data)")}
_CENTERS = {
    **_N_CLUSTERS,
    "centers": _value(
        "ROWS", "the centres, as rows or frames of labels.csv: 12,407", _integers, "a list like 1,2"
    ),
    "min_density": _number("centres are the points at least this dense ..."),
    "min_delta": _number("... and at least this far from a denser point"),
}
_MIN_SIZE = {
    "min_cluster_size": _value(
        "SIZE",
        "smallest cluster: a count (20) or a share (0.02 or 2%%)",
        lambda text: int(text) if text.isdecimal() else _share(text),
        "a count or a share",
    )
}


def _search(default: str) -> dict[str, Option]:
    help = f"for neighbours; approximate is faster for many long rows (default: {default})"
    return {"search": _choice(help, "auto", "exact", "approximate")}


_SEED = {"random_state": _value("N", "seed of the random choices (default: 0)", int)}

# Each command's estimator, its one-line description, and its parameters.
METHODS: dict[str, tuple[str, str, dict[str, Option]]] = {
    "auto": (
        "AutoPeaks",
        "density basins, with nothing to tune: try this first",
        {
            **_N_CLUSTERS,
            "layer": _value(
                "N",
                "the layer to report, from 0 for the coarsest; -1 is the finest",
                int,
                "a whole number",
            ),
            **_MIN_SIZE,
            "noise": _switch("whether sparse points are noise (default: yes)"),
            **_search("auto"),
        },
    ),
    "dpc": (
        "DPC",
        "density peak clustering",
        {
            **_CENTERS,
            "kernel": _choice("the density (default: gaussian)", "gaussian", "cutoff", "knn"),
            "cutoff": _number("the kernel's distance (default: found from the data)"),
            "n_neighbors": _count("neighbours of the knn kernel (default: 15)"),
            "halo": _flag("mark the thin border of each cluster as noise"),
            **_search("exact; only the knn kernel has a choice"),
        },
    ),
    "insdpc": (
        "INSDPC",
        "density peaks on shared neighbours, for uneven densities",
        {
            **_CENTERS,
            "n_neighbors": _value(
                "N",
                "neighbours of each point (default: auto)",
                lambda text: text if text == "auto" else int(text),
                "a whole number or auto",
            ),
            **_search("exact"),
        },
    ),
    "dpctf": (
        "DPCTF",
        "density peaks with features from random walks, for long thin shapes",
        {
            **_CENTERS,
            "radius": _number("link points closer than this (default: found from the data)"),
            "topology": _choice("how walks become features (default: stable)", "stable", "paper"),
            "assignment": _choice("where labels come from (default: peaks)", "peaks", "fuzzy"),
            "n_dimensions": _count("dimensions of the walks' embedding"),
            "n_walks": _count("walks from each point"),
            "walk_length": _count("points in each walk"),
            "window": _count("context of the skip-gram model"),
            "fuzzifier": _number("exponent of fuzzy c-means (default: 2)"),
            "tol": _number("c-means stops when no membership moves by this much"),
            "max_iter": _count("most rounds of c-means"),
            **_SEED,
        },
    ),
    "yacare": (
        "YACARE",
        "clustering by reordering the distance matrix",
        {
            "stencil": _value("SHARE", "size of the stencil: 0.01 or 1%%", _share, "a share"),
            **_MIN_SIZE,
            "starts": _value(
                "WHICH",
                "starts to try: auto (default), first, all, even, random, medoids, or rows: 0,50",
                lambda text: text if text.isalpha() else _integers(text),
                "a word or a list like 0,50",
            ),
            "n_starts": _count("number of even or random starts"),
            "criterion": _choice(
                "score of a cut-off (default: auto)",
                "auto",
                "size_over_variance",
                "inverse_variance",
            ),
            "cutoff": _number("cut-off on the stencil (default: the best scoring)"),
            "cutoff_floor": _value(
                "SHARE", "skip this lowest share of the cut-offs: 0.1 or 10%%", _share, "a share"
            ),
            "merge": _value(
                "HOW",
                "auto (default), none, a threshold alpha, or groups of runs: 0+3,1+2+5",
                _merge,
                "auto, none, a number, or groups like 0+3,1+2",
            ),
            "merge_order": _choice(
                "which clusters merge first (default: most_neighbors)",
                "most_neighbors",
                "fewest_neighbors",
                "smallest",
                "largest",
            ),
            "expand": _value(
                "BETA",
                "how far clusters take in noise (default: 1); inf leaves no noise; none skips it",
                _number_or_none,
                "a number, inf or none",
            ),
            **_SEED,
        },
    ),
}

READING = {
    "format": _choice(
        "kind of file (default: recognised): %(choices)s",
        *("table", "parquet", "feather", "npy", "npz", "h5ad"),
        *("gmx", "xvg", "colvar", "phylip", "trajectory"),
    )
    | {"metavar": "KIND"},
    "metric": _value(
        "NAME",
        "how to measure, such as cosine for texts, jaccard for bits or haversine for places; "
        "precomputed for a distance matrix (default: euclidean for features)",
        _metric,
    ),
    "array": _value("NAME", "the array of an .npz or .h5ad file (default: X, or X_pca)"),
    "stride": _count("use every Nth row or frame"),
    "skip_frames": _value(
        "N", "leave out the first N rows or frames of each input", _from_zero, "a whole number"
    ),
    "columns": _value(
        "LIST", "the features: names, patterns or positions from 1, as in a,phi*,5-8"
    ),
    "ignore": _value("LIST", "columns to leave out"),
    "name_column": _value("COLUMN", "the column of row names"),
    "weight_column": _value("COLUMN", "each point's weight, in the fit and in the populations"),
    "bias_column": _value("COLUMN", "the bias in kJ/mol, to reweight populations; a list is added"),
    "colvar": _files("the file with those two columns, if the input has none"),
    "drop_missing": _flag("leave out rows with a missing value"),
    "header": _switch("whether the first row names the columns"),
    "comments": _switch("whether a line that starts with # is a comment even with a row's values"),
    "separator": _value("CHAR", "one character, tab or space"),
    "decimal": _value("CHAR", "the decimal mark, . or ,"),
    "skip_lines": _count("lines to pass over at the top"),
    "encoding": _value("NAME", "of a text file (default: UTF-8)"),
}
ATOMS = {
    "structure": _files("the file that names the atoms: .tpr, .gro, .pdb, .psf, ..."),
    "select": _value(
        "ATOMS", "MDAnalysis selection to compare (default: the backbone, or heavy atoms)"
    ),
    "superpose": _value("ATOMS", "superpose on these, as for a ligand (default: those compared)"),
    "no_superpose": _flag("compare the frames as they lie"),
    "dihedrals": _flag("cluster the backbone's phi and psi, and not coordinates"),
    "mass_weighted": _flag("weight the RMSD by mass, as gmx rms does"),
    "unwrap": _switch("whether to mend molecules split across the periodic box"),
}
_PREPARING = {
    "standardize": _flag("scale each feature to mean 0 and deviation 1"),
    "period": _value(
        "LIST",
        "period of all features, or of each (0 for none): 360, or 2pi,2pi,0",
        _periods,
        "numbers",
    ),
    "units": _value("LIST", "for the figures, the unit of all features, or of each: nm,nm,K"),
    "atom_weights": _value("FILE", "one weight for each atom, for the RMSD"),
    "truth": _value("WHERE", "known labels to score against: a column of the input, or a file"),
}
_FRAMES = {
    "trajectory": _files("the trajectory that a matrix or table was computed from"),
    "input_stride": _count("the input holds every Nth frame, as after gmx rms -skip N"),
    "write_trajectory": _flag("also write the reordered trajectory"),
    "write_select": _value("ATOMS", "the atoms to write (default: all)"),
}
STATES = {
    "fit_stride": _count("fit on every Nth point, and label them all"),
    "temperature": _amount("K", "in kelvin, for --bias and for free energies in kJ/mol"),
    "kinetics": _switch(
        "whether the rows are in time order (default: if they have times or frames)"
    ),
    "timestep": _amount("X", "the time from one row or frame of the input to the next"),
    "time_unit": _value("NAME", "the unit of time (default: the file's, or ps for --timestep)"),
}
_RUNNING = {
    "overwrite": _flag("replace earlier results in DIR"),
    "figures": _switch("whether to draw figures (default: if matplotlib is installed)"),
    "report": _switch("whether to write report.html (default: with figures, given plotly)"),
    "figure_format": _choice("(default: png)", "png", "pdf", "svg"),
    "vmax": _amount("X", "top of the matrices' colour scale"),
    "n_jobs": _value("N", "threads (default: all cores)", int),
    "verbose": _flag("show progress even when not on a terminal"),
    "quiet": _flag("print only warnings and errors"),
    "traceback": _flag("show an error's traceback"),
}
_GROUPS = {
    "reading the input": READING | _PREPARING,
    "molecular dynamics": ATOMS | _FRAMES,
    "long runs, populations and kinetics": STATES,
    "output": _RUNNING,
}
_SHORTENED = {"weight_column": "weights", "bias_column": "bias"}
_ALIASES = {
    "n_clusters": ["-k"],
    "structure": ["-s"],
    "standardize": ["--standardise"],
    "quiet": ["-q"],
}


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"rhodelta: error: {message} (see {self.prog} --help)\n")

    def parse_known_args(self, args: Any = None, namespace: Any = None) -> Any:
        # Refused here and not by the top parser, so that the error points to the method's help.
        known, unknown = super().parse_known_args(args, namespace)
        if unknown:
            self.error(f"unrecognized arguments: {' '.join(unknown)}")
        return known, unknown


def make_parser() -> argparse.ArgumentParser:
    """Build the parser. An option of a method or of `read` is in the result only if given."""
    parser = _Parser(
        prog="rhodelta",
        description="Cluster a table, a distance matrix or a trajectory.",
        epilog="Example: rhodelta auto data.csv -o results",
        allow_abbrev=False,
    )
    parser.add_argument("--version", action="version", version=f"rhodelta {rhodelta.__version__}")
    commands = parser.add_subparsers(dest="method", required=True, title="methods")
    for name, (estimator, summary, parameters) in METHODS.items():
        command = commands.add_parser(
            name,
            help=summary,
            description=f"{estimator}: {summary}.",
            usage="%(prog)s INPUT [INPUT ...] -o DIR [options]",
            allow_abbrev=False,
        )
        command.add_argument(
            "input",
            metavar="INPUT",
            nargs="+",
            help="table (text, Parquet or Feather), .npy, .npz, .h5ad, gmx rms matrix, .xvg, "
            "COLVAR, PHYLIP matrix or trajectory; several are replicas",
        )
        command.add_argument("-o", "--output", metavar="DIR", required=True, help="results folder")
        for title, options in ({estimator: parameters} | _GROUPS).items():
            group = command.add_argument_group(title)
            for key, option in options.items():
                flags = [_dashed(key), *_ALIASES.get(key, [])]
                # In Python, MDAnalysis calls the structure a topology; DPCTF has its own.
                if key == "structure" and "topology" not in parameters:
                    flags.append("--topology")
                passed_on = key in parameters or key in READING or key in ATOMS
                default = argparse.SUPPRESS if passed_on else None
                group.add_argument(*flags, dest=key, default=default, **option)
    return parser


def as_option(key: str, value: object) -> str:
    """Spell a keyword and its value as an option: ``header=False`` is ``--no-header``."""
    if isinstance(value, bool) or value is None:
        return _dashed(f"no_{key}" if value is False else key)
    return f"{_dashed(key)} {shlex.quote(str(value))}"


def _dashed(key: str) -> str:
    return "--" + _SHORTENED.get(key, key).replace("_", "-")
