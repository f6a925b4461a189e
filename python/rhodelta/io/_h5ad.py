"""Read one array of an AnnData file, with what it says about the cells."""

import warnings
from collections.abc import Container, Iterable, Mapping
from pathlib import Path
from typing import Any

from .._extras import require
from .._summary import dense
from ._arrays import from_array
from ._dataset import Dataset, listed
from ._errors import ReadError
from ._options import Options
from ._typed import TypedCells, annotated, without_row_options

# Up to this many, scanpy too takes X as it is, as for the markers of cytometry.
_FEW_VARIABLES = 50


def default_array(obsm: Container[str], n_variables: int) -> str | None:
    """Return the representation to cluster when none is named, if one is safe."""
    return "X_pca" if "X_pca" in obsm else "X" if n_variables <= _FEW_VARIABLES else None


def dense_if_narrow(X: Any) -> Any:
    """A few variables are searched faster when dense, however they were stored."""
    return dense(X) if X.shape[-1] <= _FEW_VARIABLES else X


def is_connectivities(key: str, records: Iterable[Any]) -> bool:
    """Tell whether scanpy's naming, or one of its records in ``uns``, marks a graph so."""
    named = (r.get("connectivities_key") for r in records if isinstance(r, Mapping))
    return key.endswith("connectivities") or key in named


def read_h5ad(path: Path, options: Options) -> Dataset:
    """Read a representation or a graph. The counts, which may be huge, stay on disk."""
    anndata, h5py = require("anndata"), require("h5py")
    try:
        file = h5py.File(path, "r")
    except OSError as error:
        raise ReadError(f"this cannot be opened as an .h5ad file: {error}") from None
    with file, warnings.catch_warnings(action="ignore", category=anndata.OldFormatWarning):
        if not all(isinstance(file.get(table), h5py.Group) for table in ("obs", "var")):
            cause = "this is not a file of anndata 0.7 or later"
            raise ReadError(cause, "open it with scanpy or anndata, and write it again")
        read = anndata.io.read_elem
        variables = read(file["var"]).index.astype(str).tolist()
        place = _place(file, options.array, len(variables))
        group, _, key = place.rpartition("/")
        if group == "obsp":
            stored = (r for r in file.get("uns", {}).values() if isinstance(r, h5py.Group))
            records = (read(record) for record in stored if "connectivities_key" in record)
            if is_connectivities(key, records):
                cause = f"{key!r} holds connectivities, which grow as cells get closer"
                raise ReadError(cause, "pass the distances, as in {}", ("array", "distances"))
        X, cells = read(file[place]), TypedCells(read(file["obs"]))

    columns = variables if group in ("", "layers") else None
    if hasattr(X, "columns"):
        X, columns = X.to_numpy(), X.columns.astype(str).tolist()
    X = X if group == "obsp" else dense_if_narrow(X)
    metric = options.metric or ("precomputed" if group == "obsp" else "euclidean")
    own = without_row_options(options)._replace(metric=metric)
    data = from_array(X, f"AnnData's {place}", own, columns)
    return annotated(data, cells, options, dict.fromkeys(cells.columns[1:], "annotation"))


def _place(file: Any, name: str | None, n_variables: int) -> str:
    """Return where in the file the wanted array lies."""
    groups = ("obsm", "obsp", "layers")
    places = ["X"] * ("X" in file) + [f"{g}/{key}" for g in groups for key in file.get(g, ())]
    wanted = name or default_array(file.get("obsm", ()), n_variables)
    found = [place for place in places if wanted in (place, place.rpartition("/")[2])]
    if len(found) == 1 or wanted in places:
        return found[0]
    cause = f"{wanted!r} names {'several arrays' if found else 'no array'}"
    if wanted is None:
        cause = f"this has {n_variables:,} variables, and no X_pca from scanpy.pp.pca"
    raise ReadError(f"{cause}; it holds {listed(places)}", "choose with {}", ("array", None))
