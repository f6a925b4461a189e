"""Read NumPy's archives of named arrays, and SciPy's sparse matrices."""

import zlib
from pathlib import Path
from typing import Any
from zipfile import BadZipFile

import numpy as np
import pandas as pd
from scipy.sparse import load_npz

from ._arrays import from_array
from ._dataset import Dataset, listed
from ._errors import ReadError
from ._options import Options
from ._typed import ROW_OPTIONS, TypedCells, annotated, without_row_options

_SPARSE = {"format", "shape", "data"}


def read_npz(path: Path, options: Options) -> Dataset:
    """Read one array as the points. Others with a value for each point are their columns."""
    beside: dict[str, Any] = {}
    try:
        with path.open("rb") as file, np.lib.npyio.NpzFile(file) as archive:
            if options.array is None and set(archive) >= _SPARSE:
                own = without_row_options(options)
                data = from_array(load_npz(path), "SciPy sparse matrix", own)
            else:
                data, beside = _read_arrays(archive, options)
    except (BadZipFile, zlib.error) as error:
        raise ReadError(f"this is not a whole .npz file: {error}") from None
    if beside:
        return annotated(data, TypedCells(pd.DataFrame(beside)), options, {})
    for option in ROW_OPTIONS:
        if getattr(options, option) is not None:
            raise ReadError("finds no other array with a value for each point", option=option)
    return data


def _read_arrays(archive: Any, options: Options) -> tuple[Dataset, dict[str, Any]]:
    headers = {
        key: _header(archive, key) for key in archive if f"{key}.npy" in archive.zip.NameToInfo
    }
    name = options.array or _points(headers)
    if name not in headers:
        held = listed([f"{key} {shape}" for key, (shape, _) in headers.items()]) or "no array"
        cause = f"there is no array {name!r}" if name else "it is not plain which array to cluster"
        raise ReadError(f"{cause}; this holds {held}", "choose with {}", ("array", None))
    # Loading Python objects could run code.
    pickled = [key for key, (_, dtype) in headers.items() if dtype.hasobject]
    for key in pickled:
        if key in (name, *(getattr(options, option) for option in ROW_OPTIONS)):
            cause = f"{key!r} holds pickled objects, which are not safe to load"
            raise ReadError(cause, "save it as numbers, or as text with .astype(str)")
    data = from_array(archive[name], f"NumPy array {name!r}", without_row_options(options))
    n, beside = data.n_rows, {}
    for key, (shape, dtype) in headers.items():
        if key not in (name, *pickled) and shape in ((n,), (1, n), (n, 1)) and not dtype.names:
            values = archive[key].ravel()
            beside[key] = np.char.decode(values, errors="replace") if dtype.kind == "S" else values
    return data.noting(*(f"{key!r} is pickled, and was not read" for key in pickled)), beside


def _header(archive: Any, key: str) -> tuple[tuple[int, ...], np.dtype[Any]]:
    """Return an array's shape and type without unpacking it."""
    with archive.zip.open(f"{key}.npy") as file:
        short = np.lib.format.read_magic(file) == (1, 0)
        read = np.lib.format.read_array_header_1_0 if short else np.lib.format.read_array_header_2_0
        shape, _, dtype = read(file)
    return shape, dtype


def _points(headers: dict[str, tuple[tuple[int, ...], np.dtype[Any]]]) -> str | None:
    """Return the only array, or else X, or else the only table of numbers."""
    tables = [k for k, (shape, dtype) in headers.items() if shape[1:] and dtype.kind in "fiub"]
    tables = [key for key in tables if min(headers[key][0][:2]) > 1]
    ways = (list(headers), [key for key in headers if key in ("X", "x") and key in tables], tables)
    return next((keys[0] for keys in ways if len(keys) == 1), None)
