"""Recognise a file and hand it to its reader."""

from __future__ import annotations

import codecs
import csv
import gzip
import os
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from ._arrays import read_gmx_matrix, read_npy
from ._colvar import read_colvar
from ._dataset import Dataset
from ._matrix import drop_incomplete
from ._options import Columns, Options
from ._phylip import read_phylip
from ._table import read_table
from ._trajectory import read_trajectory
from ._xvg import read_xvg

_VECTORS = ("euclidean", "manhattan", "cosine", "precomputed")
_COLUMNS = ("columns", "ignore", "drop_missing")
_TEXT = (*_COLUMNS, "name_column", "truth_column", "encoding")
# Each format's reader, the metrics that it can serve, and the options that it takes.
_FORMATS: dict[str, tuple[Callable[[Path, Options], Dataset], tuple[str, ...], tuple[str, ...]]] = {
    "table": (read_table, _VECTORS, (*_TEXT, "header", "separator", "decimal", "skip_lines")),
    "xvg": (read_xvg, _VECTORS, _TEXT),
    "colvar": (read_colvar, _VECTORS, _TEXT),
    "npy": (read_npy, (*_VECTORS, "rmsd"), _COLUMNS),
    "phylip": (read_phylip, ("precomputed",), ("drop_missing", "encoding")),
    "gmx": (read_gmx_matrix, ("precomputed",), ()),
    "trajectory": (read_trajectory, ("rmsd",), ("structure", "select", "mass_weighted", "unwrap")),
}
_TRAJECTORIES = re.compile(
    r"\.(xtc|trr|tng|dcd|nc|ncdf|mdcrd|crdbox|trj|trz|pdb|ent|gro|xyz|mol2|gsd|h5md|lammpsdump)"
)
_REFUSED = {
    r"\.xpm": "an .xpm matrix is rounded to a few colours, which ties most neighbours; "
    "write it with `gmx rms -bin` instead",
    r"\.(xls[xmb]?|ods|numbers)": "workbooks are not read; save the sheet as CSV",
    r"\.(npz|zip|parquet|feather|h5|hdf5|mat|rds|pkl|json)": "this format is not read; save the "
    "data as .npy or CSV",
    r"\.(tpr|psf|prmtop|top)": "this file describes atoms; give the trajectory as the input, and "
    "this file as structure=",
}
_SEPARATOR_NAMES = {"tab": "\t", "\\t": "\t", "space": " ", "whitespace": " "}


def read(
    path: str | os.PathLike[str],
    *,
    format: str | None = None,
    metric: str | None = None,
    stride: int = 1,
    columns: Columns | None = None,
    ignore: Columns | None = None,
    name_column: str | int | None = None,
    truth_column: str | int | None = None,
    drop_missing: bool = False,
    header: bool | None = None,
    separator: str | None = None,
    decimal: str | None = None,
    skip_lines: int = 0,
    encoding: str | None = None,
    structure: str | os.PathLike[str] | None = None,
    select: str | None = None,
    mass_weighted: bool = False,
    unwrap: bool | None = None,
    verbose: bool = False,
) -> Dataset:
    """Read features, a distance matrix or a trajectory from a file.

    Whatever is left at its default is worked out from the file.

    Parameters
    ----------
    path : path-like
    format : {"table", "npy", "gmx", "xvg", "colvar", "phylip", "trajectory"}, optional
        "gmx" is the matrix that ``gmx rms -bin`` writes.
    metric : str, optional
        "precomputed" says that the file holds distances; "euclidean", "manhattan" or "cosine"
        that it holds features.
    stride : int, default=1
        Keep every `stride`-th row or frame.
    columns, ignore : str, int or list of them, optional
        The columns to use as features, or to leave out: names, patterns ("phi*"), positions
        **from 1**, or ranges ("2-5"). One string may list several, with commas.
    name_column, truth_column : str or int, optional
        The column of row names, and the column of known labels.
    drop_missing : bool, default=False
        Leave out the rows that lack a value, instead of refusing the file.
    header : bool, optional
        Whether a table's first row names its columns.
    separator : str, optional
        One character, "tab" or "space".
    decimal : {".", ","}, optional
    skip_lines : int, default=0
        Lines to pass over at the top of a table.
    encoding : str, optional
        UTF-8, with or without a byte-order mark, unless given.
    structure : path-like, optional
        The file that names a trajectory's atoms (.tpr, .gro, .pdb, .psf, ...).
    select : str, optional
        The atoms to compare, in MDAnalysis' selection language. The default is the backbone of
        proteins and nucleic acids, or every atom of a lone small molecule.
    mass_weighted : bool, default=False
        Weight the RMSD by mass, as ``gmx rms`` does.
    unwrap : bool, optional
        Whether to mend molecules that are split across the periodic box. By default such a
        trajectory is refused.
    verbose : bool, default=False
        Show a progress bar while reading a trajectory.

    Returns
    -------
    Dataset
        Binary matrices and .npy files are memory-mapped, not loaded.

    Raises
    ------
    ValueError
        If the file is faulty or could be read in two ways. The message names the line, or the
        keyword that settles it.

    Examples
    --------
    >>> data = rhodelta.io.read("COLVAR")  # doctest: +SKIP
    >>> labels = rhodelta.AutoPeaks(**data.params).fit_predict(data.X)  # doctest: +SKIP
    """
    options = Options(
        metric=metric,
        stride=stride,
        columns=columns if columns is None or isinstance(columns, str | int) else list(columns),
        ignore=ignore if ignore is None or isinstance(ignore, str | int) else list(ignore),
        name_column=name_column,
        truth_column=truth_column,
        drop_missing=drop_missing,
        header=header,
        separator=_SEPARATOR_NAMES.get(separator or "", separator),
        decimal=decimal,
        skip_lines=skip_lines,
        encoding=encoding,
        structure=None if structure is None else os.fspath(structure),
        select=select,
        mass_weighted=mass_weighted,
        unwrap=unwrap,
        verbose=verbose,
    )
    path = Path(path)
    with faults_in(path):
        format = format or _recognise(path, options)
        _check(format, options)
        data = _FORMATS[format][0](path, options)
        if metric == "rmsd" and data.X.ndim != 3:
            raise ValueError("metric='rmsd' needs an array of frames x atoms x 3")
        if stride > 1:
            if data.trajectory is None:
                data = data.take(slice(None, None, stride))
            data = data.noting(f"stride {stride}: {len(data.rows):,} of {data.n_rows:,} kept")
        return drop_incomplete(data) if drop_missing and data.X.ndim == 2 else data


@contextmanager
def faults_in(path: Path) -> Iterator[None]:
    """Put the file's name in front of whatever is wrong with its content."""
    try:
        yield
    except UnicodeError as error:
        raise ValueError(
            f"{path}: this is not {getattr(error, 'encoding', 'such')} text; save it as UTF-8, or "
            "name its encoding, as in encoding='cp1252' or encoding='utf-16'"
        ) from None
    except (ValueError, EOFError, csv.Error, gzip.BadGzipFile) as error:
        raise ValueError(f"{path}: {error}") from error.__cause__


def _recognise(path: Path, options: Options) -> str:
    packed = path.suffix.lower() == ".gz"
    suffix = (Path(path.stem) if packed else path).suffix.lower()
    if path.is_fifo():
        raise ValueError("a pipe cannot be read twice; save its content to a file")
    with gzip.open(path) if packed else path.open("rb") as file:
        start = file.read(4096)
    if not start:
        raise ValueError("the file is empty")
    for pattern, reason in _REFUSED.items():
        if re.fullmatch(pattern, suffix):
            raise ValueError(reason)
    if start.startswith(b"\x93NUMPY"):
        return "npy"
    if _TRAJECTORIES.fullmatch(suffix) or options.structure is not None:
        return "trajectory"
    is_text = suffix in (".csv", ".tsv", ".txt", ".xvg") or options.encoding is not None
    if not is_text and re.search(rb"[\x00-\x08]", start):
        return "gmx"
    if re.search(rb"^\W*#!\s*FIELDS", start, re.MULTILINE):
        return "colvar"
    if suffix == ".xvg" or re.search(rb"^@\s*(TYPE xy|xaxis)", start, re.MULTILINE):
        return "xvg"
    # A lone count and then a name, or a name that is a number and then more numbers.
    count = rb"(\xef\xbb\xbf)?\s*\d+[ \t]*[\r\n]\s*"
    named = re.match(count + rb"(?![^\r\n]*[,;])([^\r\n]*[A-DF-Za-df-z_]|\S+[ \t]+\S)", start)
    if suffix in (".phy", ".phylip") or (named and suffix not in (".csv", ".tsv")):
        return "phylip"
    return "table"


def _check(format: str, options: Options) -> None:
    if format not in _FORMATS:
        raise ValueError(f"format must be one of {', '.join(_FORMATS)}, not {format!r}")
    _, metrics, accepted = _FORMATS[format]
    for name in options.given():
        if name not in ("metric", "stride", "verbose", *accepted):
            raise ValueError(f"{name}= does not apply to a file read as format={format!r}")
    if options.metric not in (None, *metrics):
        raise ValueError(
            f"metric={options.metric!r} does not suit this file; it takes {', '.join(metrics)}"
        )
    try:
        codecs.lookup(options.encoding or "utf-8")
    except LookupError:
        raise ValueError(f"encoding={options.encoding!r} is not a known encoding") from None
    if options.stride < 1:
        raise ValueError(f"stride= must be at least 1, not {options.stride}")
    if options.decimal not in (None, ".", ","):
        raise ValueError(f"decimal= must be '.' or ',', not {options.decimal!r}")
    if options.separator is not None and len(options.separator) != 1:
        raise ValueError("separator= must be one character, 'tab' or 'space'")
