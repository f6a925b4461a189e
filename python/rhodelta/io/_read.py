"""Recognise a file and hand it to its reader."""

import codecs
import os
import re
import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from .._metrics import FEATURE_METRICS, METRICS, canonical
from ._arrays import read_gmx_matrix, read_npy
from ._arrow import read_feather, read_parquet
from ._colvar import read_colvar
from ._dataset import Dataset
from ._errors import STRUCTURE, ReadError, faults_in
from ._frames import read_trajectory
from ._h5ad import read_h5ad
from ._matrix import drop_incomplete
from ._npz import read_npz
from ._options import Columns, Options
from ._phylip import read_phylip
from ._places import as_places
from ._replicas import joined, matched
from ._suitability import with_metric_advice
from ._table import read_table
from ._text import PACKED, File, open_file
from ._trajectory import in_memory
from ._weights import BIAS, WEIGHTS, check_weighting, with_column
from ._xvg import read_xvg

_VECTORS = (*FEATURE_METRICS, "precomputed")
_ALWAYS = ("format", "metric", "stride", "skip_frames", "colvar", "verbose")
_WEIGHTING = {"weight_column": WEIGHTS, "bias_column": BIAS}
_COLUMNS = ("columns", "ignore", "drop_missing", *_WEIGHTING)
_ATOMS = ("structure", "select", "superpose", "dihedrals", "mass_weighted", "unwrap")
_TYPED = (*_COLUMNS, "name_column", "truth_column")
_TEXT = (*_TYPED, "encoding")
_LAYOUT = ("header", "comments", "separator", "decimal", "skip_lines")
# Each format's reader, the metrics that it can serve, and the options that it takes.
_FORMATS: dict[str, tuple[Callable[[Any, Options], Dataset], tuple[str, ...], tuple[str, ...]]] = {
    "table": (read_table, _VECTORS, (*_TEXT, *_LAYOUT)),
    "xvg": (read_xvg, _VECTORS, _TEXT),
    "colvar": (read_colvar, _VECTORS, _TEXT),
    "npy": (read_npy, (*_VECTORS, "rmsd"), (*_COLUMNS, "superpose")),
    "npz": (read_npz, (*_VECTORS, "rmsd"), (*_TYPED, "array", "superpose")),
    "h5ad": (read_h5ad, _VECTORS, (*_TYPED, "array")),
    "parquet": (read_parquet, _VECTORS, _TYPED),
    "feather": (read_feather, _VECTORS, _TYPED),
    "phylip": (read_phylip, ("precomputed",), ("drop_missing", "encoding")),
    "gmx": (read_gmx_matrix, ("precomputed",), ()),
    "trajectory": (read_trajectory, ("rmsd",), _ATOMS),
}
_FRAMES = "xtc|trr|tng|dcd|nc|ncdf|mdcrd|crdbox|trj|trz|pdb|ent|gro|xyz|mol2|gsd|h5md|lammpsdump"
_REFUSED: dict[str, tuple[Any, ...]] = {
    "xpm": ("an .xpm matrix's few colours tie most neighbours", "write it with `gmx rms -bin`"),
    "xls[xmb]?|ods|numbers": ("workbooks are not read", "save the sheet as CSV"),
    "zip|xz|h5|hdf5|loom|mat|rds|pkl|json": ("this is not read", "save it as CSV or Parquet"),
    "tpr|psf|prmtop|top": ("this describes atoms", "give a trajectory, with this as {}", STRUCTURE),
}
_SIGNATURES = {b"\x93NUMPY": "npy", b"PAR1\x15": "parquet", b"ARROW1\0": "feather"}
_SUFFIXES = {".npz": "npz", ".h5ad": "h5ad", ".parquet": "parquet", ".pq": "parquet"}
_SUFFIXES |= {".feather": "feather", ".arrow": "feather"}
_SEPARATOR_NAMES = {"tab": "\t", "\\t": "\t", "space": " ", "whitespace": " "}


def read(
    path: Any,
    *,
    format: str | None = None,
    metric: str | None = None,
    array: str | None = None,
    stride: int = 1,
    skip_frames: int = 0,
    columns: Columns | None = None,
    ignore: Columns | None = None,
    name_column: str | int | None = None,
    truth_column: str | int | None = None,
    weight_column: str | int | None = None,
    bias_column: Columns | None = None,
    colvar: File | Sequence[File] | None = None,
    drop_missing: bool = False,
    header: bool | None = None,
    comments: bool | None = None,
    separator: str | None = None,
    decimal: str | None = None,
    skip_lines: int = 0,
    encoding: str | None = None,
    structure: File | Sequence[File] | None = None,
    select: str | None = None,
    superpose: str | bool = True,
    dihedrals: bool = False,
    mass_weighted: bool = False,
    unwrap: bool | None = None,
    verbose: bool = False,
) -> Dataset:
    """Read features, a distance matrix or a trajectory.

    Whatever is left at its default is worked out from the file.

    Parameters
    ----------
    path : path-like, MDAnalysis Universe or AtomGroup, mdtraj Trajectory, or a list of them
        Several are replicas: their points are laid end to end, and must match in their features
        or atoms. Lengths are in Å, also where mdtraj has nm.
    format : str, optional
        "table", "parquet", "feather", "npy", "npz", "h5ad", "xvg", "colvar", "phylip",
        "trajectory", or "gmx" for the matrix that ``gmx rms -bin`` writes.
    metric : str, optional
        "precomputed" says that the file holds distances; any of the estimators' metrics for
        features, that it holds those. "haversine" finds the latitude and the longitude, and
        converts degrees to radians.
    array : str, optional
        The array to read from an .npz file; or from an .h5ad file "X" or a key of ``obsm``,
        ``obsp`` or ``layers``, in place of "X_pca".
    stride : int, default=1
        Keep every `stride`-th row or frame.
    skip_frames : int, default=0
        Leave out this many rows or frames at the start of each input, before the stride.
    columns, ignore : str, int or list of them, optional
        The columns to use as features, or to leave out: names, patterns ("phi*"), positions
        **from 1**, or ranges ("2-5"). One string may list several, with commas.
    name_column, truth_column : str or int, optional
        The column of row names, and the column of known labels.
    weight_column, bias_column : str or int, optional
        The column of the points' weights, and that of the bias on each frame. Several columns of
        bias, given as for `columns`, are added up. Neither is a feature.
    colvar : path-like, or one for each input, optional
        A COLVAR file or table that holds those two columns, where the input does not. Unless its
        rows keep step with the input's, it is matched by time.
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
    structure : path-like, or one for each input, optional
        The file that names a trajectory's atoms (.tpr, .gro, .pdb, .psf, ...).
    select : str, optional
        The atoms to compare, in MDAnalysis' selection language. The default is the backbone of
        proteins and nucleic acids, the heavy atoms of a lone small molecule, or the atom group.
    superpose : str or bool, default=True
        True superposes each pair of frames on the atoms that are compared. A selection, such as
        a ligand's protein, superposes every frame once, by those atoms, on the first frame kept.
        False compares frames as they lie.
    dihedrals : bool, default=False
        Take as features the angles φ and ψ, in degrees, of each selected residue that has both.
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
    metric = canonical(metric) if metric in METRICS else metric
    options = Options._make(map(locals().get, Options._fields))
    sources = list(path) if isinstance(path, list | tuple) else [path]
    if sources[1:] and all(_is_trajectory_file(source, format, options) for source in sources):
        # One frame of each shows a difference at once, and not after reading the others.
        _read_all(sources, format, options._replace(stride=sys.maxsize, verbose=False))
    data = with_metric_advice(_read_all(sources, format, options), is_chosen=metric is not None)
    thinned = [f"the first {skip_frames:,}{' of each' * bool(data.replicas)} skipped"] * (
        skip_frames > 0
    )
    thinned += [f"stride {stride}"] * (stride > 1)
    kept = f"{', '.join(thinned)}: {len(data.rows):,} of {data.n_rows:,} kept"
    return data.noting(kept) if thinned else data


def one_for_each(files: Any, count: int, option: str, shared: bool = False) -> list[File | None]:
    """Return each input's file, or None for all. A `shared` file may be given once for all."""
    given = list(files) if isinstance(files, list | tuple) else [files]
    if len(given) == 1 and (shared or files is None):
        return given * count
    if len(given) != count:
        cause = f"names {len(given)} file{'s' * (len(given) != 1)} for {count} inputs"
        raise ReadError(cause, "give one for each", option=option)
    return given


def _read_all(sources: list[Any], format: str | None, options: Options) -> Dataset:
    names = _names(sources)
    structures = one_for_each(options.structure, len(sources), "structure", shared=True)
    colvars = one_for_each(options.colvar, len(sources), "colvar")
    parts: list[Dataset] = []
    for source, name, structure, colvar in zip(sources, names, structures, colvars, strict=True):
        reference = parts[0].reference if parts else None
        own = options._replace(structure=structure, colvar=colvar, reference=reference)
        with faults_in(None if in_memory(source) and not sources[1:] else Path(name)):
            data = _read_one(source, format, own)
            parts.append(matched(data, [*parts, data][0], names[0]) if sources[1:] else data)
    return joined(parts, names) if parts[1:] else parts[0]


def _is_trajectory_file(source: Any, format: str | None, options: Options) -> bool:
    if not isinstance(source, str | os.PathLike):
        return False
    with faults_in(Path(source)):
        return (format or _recognise(Path(source), options)) == "trajectory"


def _names(sources: list[Any]) -> list[str]:
    """Name the inputs for messages, and refuse one that is given twice."""
    if not sources:
        raise ReadError("the list of inputs is empty")
    names: dict[object, str] = {}
    for number, source in enumerate(sources):
        if not (in_memory(source) or isinstance(source, str | os.PathLike)):
            kinds = "a path, a Universe, an AtomGroup, an mdtraj Trajectory or a list of them"
            raise TypeError(f"read takes {kinds}, not {type(source).__name__}")
        key = id(source) if in_memory(source) else os.path.realpath(source)
        name = f"input {number}" if in_memory(source) else os.fspath(source)
        if key in names:
            raise ReadError(f"{name} is the same as {names[key]}", "give each replica once")
        names[key] = name
    return list(names.values())


def _read_one(source: Any, format: str | None, options: Options) -> Dataset:
    if in_memory(source):
        format = "trajectory"
    else:
        source = Path(source)
        format = format or _recognise(source, options)
    wanted = {field: getattr(options, option) for option, field in _WEIGHTING.items()}
    wanted = {field: columns for field, columns in wanted.items() if columns is not None}
    if options.colvar is not None:
        if not wanted:
            settings = ("bias_column", None), ("weight_column", None)
            raise ReadError("needs a column", "pass {} or {}", *settings, option="colvar")
        options = options._replace(weight_column=None, bias_column=None)
    elif wanted and format in ("trajectory", "gmx"):
        cause = "this has no columns to take weights or a bias from"
        raise ReadError(cause, "name the file that has with {}", ("colvar", None))
    _check(format, options)
    data = _FORMATS[format][0](source, options)
    if data.trajectory is None and (options.stride > 1 or options.skip_frames):
        data = data.take(options.kept(data.n_rows))
    if options.drop_missing and data.X.ndim == 2:
        data = drop_incomplete(data)
    if data.metric == "haversine":
        data = as_places(data, in_order=options.columns is not None)
    check_weighting(data)
    if options.colvar is not None:
        for field, columns in wanted.items():
            with faults_in(Path(options.colvar)):
                table = read(options.colvar, columns=columns, metric="euclidean")
                data = with_column(data, table, field)
    return data


def _recognise(path: Path, options: Options) -> str:
    suffix = (Path(path.stem) if path.suffix.lower() in PACKED else path).suffix.lower()
    if path.is_dir() and _SUFFIXES.get(suffix) == "parquet":
        return "parquet"
    if path.is_dir() or path.is_fifo():
        raise ReadError("this is a folder or a pipe", "give a file")
    with open_file(path, "rb") as file:
        start = file.read(4096)
    if not start:
        raise ReadError("the file is empty")
    for pattern, fault in _REFUSED.items():
        if re.fullmatch(pattern, suffix[1:]):
            raise ReadError(*fault)
    signed = (format for signature, format in _SIGNATURES.items() if start.startswith(signature))
    if binary := next(signed, _SUFFIXES.get(suffix)):
        if path.suffix.lower() in PACKED:
            raise ReadError(f"a packed {binary} file is not read", "unpack it")
        return binary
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
        applies = name in (*_ALWAYS, *accepted)
        if not applies and not np.array_equal(getattr(options, name), default):
            raise ReadError(f"does not apply to a file read as {format!r}", option=name)
    if options.metric not in (None, *METRICS):
        cause = f"must be one of {', '.join(METRICS)}, not {options.metric!r}"
        raise ReadError(cause, option="metric")
    metrics = ("euclidean", "manhattan") if options.dihedrals else metrics
    if options.metric not in (None, *metrics):
        cause = f"{options.metric!r} does not suit this file, which takes {', '.join(metrics)}"
        raise ReadError(cause, option="metric")
    try:
        codecs.lookup(options.encoding or "utf-8")
    except LookupError:
        raise ReadError(f"{options.encoding!r} is not a known encoding") from None
    if options.stride < 1:
        raise ReadError(f"must be at least 1, not {options.stride}", option="stride")
    if options.skip_frames < 0:
        raise ReadError(f"must be at least 0, not {options.skip_frames}", option="skip_frames")
    if options.decimal not in (None, ".", ","):
        raise ReadError(f"must be '.' or ',', not {options.decimal!r}", option="decimal")
    if options.separator is not None and len(options.separator) != 1:
        raise ReadError("must be one character, 'tab' or 'space'", option="separator")
