"""Read Parquet and Feather tables, in which a column may hold a vector for each row."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from .._extras import require
from ._dataset import Dataset, listed, whole_file
from ._errors import ReadError
from ._matrix import is_matrix
from ._options import Options
from ._pairs import read_pairs
from ._table import from_cells
from ._typed import ROW_OPTIONS, TypedCells, annotated, bad_value


def read_parquet(path: Path, options: Options) -> Dataset:
    """Read a Parquet file, or a folder of its parts."""
    return _read(require("pyarrow.parquet").read_table, path, options, "Parquet table")


def read_feather(path: Path, options: Options) -> Dataset:
    """Read a Feather file, which is Arrow's own file format."""
    return _read(require("pyarrow.feather").read_table, path, options, "Feather table")


def _read(read_table: Any, path: Path, options: Options, source: str) -> Dataset:
    arrow = require("pyarrow")
    try:
        table = read_table(path)
    except (arrow.ArrowException, OSError) as error:
        raise ReadError(f"this cannot be read as a {source}: {error}") from None
    lists, unread = {}, {}
    for place, (name, column) in enumerate(zip(table.column_names, table.columns, strict=True)):
        if isinstance(column.type, arrow.BaseExtensionType) and column.type.storage_type.num_fields:
            column = arrow.chunked_array(
                [c.storage for c in column.chunks], column.type.storage_type
            )
        if _holds_vectors(column.type):
            lists[name] = column
        elif arrow.types.is_nested(column.type) or "binary" in str(column.type):
            unread[name] = "neither numbers nor text"
        else:
            continue
        # A stand-in keeps the column's place, and spares pandas an object for each row.
        table = table.set_column(place, name, arrow.array(np.zeros(len(table))))
    cells = TypedCells(_as_frame(table))

    ignored = {c for key in ("ignore", *ROW_OPTIONS) for c in options.resolve(key, cells.columns)}
    for key in ("columns", *ROW_OPTIONS):
        for column in options.resolve(key, cells.columns):
            if column in unread or (column in lists and key != "columns"):
                content = unread.get(column, "vectors")
                raise ReadError(f"cannot take {column!r}, which holds {content}", option=key)
    chosen = [c for c in options.resolve("columns", cells.columns) or lists if c not in ignored]
    if options.columns is None and chosen[1:]:
        cause = f"several columns hold vectors: {listed(chosen)}"
        raise ReadError(cause, "choose, as in {}", ("columns", chosen[0]))
    fixed = unread | dict.fromkeys(lists, "vectors")
    if lists.keys().isdisjoint(chosen):
        pairs = None if fixed else read_pairs(cells, options, source)
        return pairs or from_cells(cells, options, source, fixed, {})

    blocks, names = [], []
    for name in chosen:
        if name in lists:
            blocks.append(_vectors(lists[name], name))
            names += [f"{name}[{i}]" for i in range(blocks[-1].shape[1])]
        else:
            blocks.append(cells.numbers([name], options.drop_missing))
            names.append(name)
    X = np.hstack(blocks) if blocks[1:] else blocks[0]
    if np.isinf(X).any() if options.drop_missing else not np.isfinite(X).all():
        raise bad_value(X, names, options.drop_missing)
    data = whole_file(X, options.metric or "euclidean", source, columns=tuple(names))
    if is_matrix(X, options.metric):
        data = whole_file(X, "precomputed", source)
    data = annotated(data, cells, options, fixed | dict.fromkeys(chosen, "features"))
    return replace(data, left_out={c: r for c, r in data.left_out.items() if c not in chosen})


def _as_frame(table: Any) -> pd.DataFrame:
    """Restore pandas' index and categories, but not its other types, which may not load."""
    frame: pd.DataFrame = table.to_pandas(ignore_metadata=True)
    saved = table.schema.pandas_metadata or {}
    fields = {column["field_name"]: column for column in saved.get("columns", ())}
    for name in (name for name in fields if fields[name]["pandas_type"] == "categorical"):
        frame[name] = frame[name].astype("category")
    match saved.get("index_columns"):
        case [str(), *_] as levels:
            return frame.set_index(levels).rename_axis([fields[level]["name"] for level in levels])
        case [{"name": str(name), "start": start, "stop": stop, "step": step}]:
            # The parts of a folder each have a range of their own.
            if len(index := pd.RangeIndex(start, stop, step, name=name)) == len(frame):
                return frame.set_axis(index)
    return frame


def _holds_vectors(kind: Any) -> bool:
    types = require("pyarrow").types
    if not (types.is_list(kind) or types.is_large_list(kind) or types.is_fixed_size_list(kind)):
        return False
    return any(f(kind.value_type) for f in (types.is_floating, types.is_integer, types.is_boolean))


def _vectors(column: Any, name: str) -> NDArray[Any]:
    """Return a column of lists as a matrix, with NaN where a list or a value is missing."""
    compute = require("pyarrow.compute")
    lengths = compute.list_value_length(column).fill_null(0).to_numpy()
    if not (filled := lengths > 0).any():
        raise ReadError(f"{name!r} is empty")
    width = np.bincount(lengths[filled]).argmax()
    if (odd := filled & (lengths != width)).any():
        row = odd.argmax()
        cause = f"row {row}, counted from 0: {name!r} has {lengths[row]:,} values, not {width:,}"
        raise ReadError(cause, "correct it, or pass {} to leave the column out", ("ignore", name))
    values: NDArray[Any] = compute.list_flatten(column).to_numpy().reshape(-1, width)
    if filled.all() and values.dtype.kind != "O":
        return values
    X = np.full((len(lengths), width), np.nan, np.float32 if values.itemsize <= 2 else np.float64)
    X[filled] = values
    return X
