"""Recognise a file and hand it to its reader."""

import codecs
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from ._arrays import read_gmx_matrix, read_npy
from ._colvar import read_colvar
from ._dataset import Dataset
from ._errors import STRUCTURE, ReadError, faults_in
from ._frames import read_trajectory
from ._matrix import drop_incomplete
from ._options import Columns, Options
from ._phylip import read_phylip
from ._table import read_table
from ._text import PACKED, File, open_file
from ._xvg import read_xvg

_VECTORS = ("euclidean", "manhattan", "cosine", "precomputed")
_COLUMNS = ("columns", "ignore", "drop_missing")
_TEXT = (*_COLUMNS, "name_column", "truth_column", "encoding")
_LAYOUT = ("header", "comments", "separator", "decimal", "skip_lines")
# Each format's reader, the metrics that it can serve, and the options that it takes.
_FORMATS: dict[str, tuple[Callable[[Path, Options], Dataset], tuple[str, ...], tuple[str, ...]]] = {
    "table": (read_table, _VECTORS, (*_TEXT, *_LAYOUT)),
    "xvg": (read_xvg, _VECTORS, _TEXT),
    "colvar": (read_colvar, _VECTORS, _TEXT),
    "npy": (read_npy, (*_VECTORS, "rmsd"), _COLUMNS),
    "phylip": (read_phylip, ("precomputed",), ("drop_missing", "encoding")),
    "gmx": (read_gmx_matrix, ("precomputed",), ()),
    "trajectory": (read_trajectory, ("rmsd",), ("structure", "select", "mass_weighted", "unwrap")),
}
_FRAMES = "xtc|trr|tng|dcd|nc|ncdf|mdcrd|crdbox|trj|trz|pdb|ent|gro|xyz|mol2|gsd|h5md|lammpsdump"
_REFUSED: dict[str, tuple[Any, ...]] = {
    "xpm": ("an .xpm matrix's few colours tie most neighbours", "write it with `gmx rms -bin`"),
    "xls[xmb]?|ods|numbers": ("workbooks are not read", "save the sheet as CSV"),
    "npz|zip|xz|parquet|feather|h5|hdf5|mat|rds|pkl|json": ("this is not read", "save it as CSV"),
    "tpr|psf|prmtop|top": ("this describes atoms", "give a trajectory, with this as {}", STRUCTURE),
}
_SEPARATOR_NAMES = {"tab": "\t", "\\t": "\t", "space": " ", "whitespace": " "}


def read(
    path: File,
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
    comments: bool | None = None,
    separator: str | None = None,
    decimal: str | None = None,
    skip_lines: int = 0,
    encoding: str | None = None,
    structure: File | None = None,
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
    header, comments : bool, optional
        Whether a table's first row names its columns, and whether a line that starts with ``#``
        is a comment even where it could be a row.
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
    ReadError
        A ValueError, if the file is faulty or could be read in two ways. It names the line, or
        the keyword that settles it.
    """
    separator = _SEPARATOR_NAMES.get(separator or "", separator)
    options = Options._make(map(locals().get, Options._fields))
    with faults_in(path := Path(path)):
        format = format or _recognise(path, options)
        _check(format, options)
        data = _FORMATS[format][0](path, options)
        if stride > 1:
            data = data.take(slice(None, None, stride)) if data.trajectory is None else data
            data = data.noting(f"stride {stride}: {len(data.rows):,} of {data.n_rows:,} kept")
        return drop_incomplete(data) if drop_missing and data.X.ndim == 2 else data


def _recognise(path: Path, options: Options) -> str:
    suffix = (Path(path.stem) if path.suffix.lower() in PACKED else path).suffix.lower()
    if path.is_dir() or path.is_fifo():
        raise ReadError("this is a folder or a pipe", "give a file")
    with open_file(path, "rb") as file:
        start = file.read(4096)
    if not start:
        raise ReadError("the file is empty")
    for pattern, fault in _REFUSED.items():
        if re.fullmatch(pattern, suffix[1:]):
            raise ReadError(*fault)
    if start.startswith(b"\x93NUMPY"):
        return "npy"
    if re.fullmatch(_FRAMES, suffix[1:]) or options.structure is not None:
        return "trajectory"
    is_text = suffix in (".csv", ".tsv", ".txt", ".xvg") or options.encoding is not None
    if not is_text and re.search(rb"[\x00-\x08]", start):
        return "gmx"
    if re.search(rb"(?m)^\W*#!\W*FIELDS", start) or ".colvars.traj" in path.name:
        return "colvar"
    if suffix == ".xvg" or re.search(rb"(?m)^@\s*(TYPE xy|xaxis)", start):
        return "xvg"
    # A lone count and then a name, or within two rows a name that is a number and more numbers.
    count = rb"(\xef\xbb\xbf)?\s*\d+[ \t]*[\r\n]\s*(?![^\r\n]*[,;])"
    named = re.match(count + rb"([^\r\n]*[A-DF-Za-df-z_]|(\d+\s+)?\S+[ \t]+\S)", start)
    phylip = suffix in (".phy", ".phylip") or (named and suffix not in (".csv", ".tsv"))
    return "phylip" if phylip else "table"


def _check(format: str, options: Options) -> None:
    if format not in _FORMATS:
        raise ReadError(f"must be one of {', '.join(_FORMATS)}, not {format!r}", option="format")
    _, metrics, accepted = _FORMATS[format]
    for name, default in (read.__kwdefaults__ or {}).items():
        applies = name in ("format", "metric", "stride", "verbose", *accepted)
        if not applies and not np.array_equal(getattr(options, name), default):
            raise ReadError(f"does not apply to a file read as {format!r}", option=name)
    if options.metric not in (None, *metrics):
        cause = f"{options.metric!r} does not suit this file, which takes {', '.join(metrics)}"
        raise ReadError(cause, option="metric")
    try:
        codecs.lookup(options.encoding or "utf-8")
    except LookupError:
        raise ReadError(f"{options.encoding!r} is not a known encoding") from None
    if options.stride < 1:
        raise ReadError(f"must be at least 1, not {options.stride}", option="stride")
    if options.decimal not in (None, ".", ","):
        raise ReadError(f"must be '.' or ',', not {options.decimal!r}", option="decimal")
    if options.separator is not None and len(options.separator) != 1:
        raise ReadError("must be one character, 'tab' or 'space'", option="separator")
