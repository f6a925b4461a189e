"""Tables whose columns have types, as binary formats store them."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import infer_dtype

from ._cells import Cells, column_names
from ._dataset import Dataset
from ._errors import ReadError
from ._layout import Layout
from ._options import Options
from ._table import about_rows, assign_roles

ROW_OPTIONS = ("name_column", "truth_column", "weight_column", "bias_column")
_NUMBERS = ("boolean", "decimal", "floating", "integer", "mixed-integer-float")


class TypedCells(Cells):
    """A data frame as a table. An index that says anything comes first, as in a CSV file."""

    def __init__(self, frame: pd.DataFrame) -> None:
        if not len(frame):
            raise ReadError("the file holds no data")
        index = frame.index
        counts = index.name is None and index.equals(pd.RangeIndex(len(frame)))
        levels = [] if counts else [index.get_level_values(i) for i in range(index.nlevels)]
        headings = [str(level.name or "") for level in levels] + list(map(str, frame.columns))
        values = [*map(pd.Series, levels), *(column for _, column in frame.items())]
        self.layout, self.columns = Layout(headings, 0), column_names(headings)
        self.index = self.columns[: len(levels)]
        plain = dict(zip(self.columns, map(_plain, values), strict=True))
        self.frame = pd.DataFrame(plain, pd.RangeIndex(len(frame)))
        self.numeric = {name for name, column in plain.items() if column.dtype.kind != "O"}

    def bad_cell(self, columns: Sequence[str], allow_missing: bool = False) -> ReadError:
        for column in columns:
            if column not in self.numeric:
                remedy = "store it as numbers, or pass {} to leave the column out"
                return ReadError(f"{column!r} is stored as text", remedy, ("ignore", column))
        return bad_value(self.frame[list(columns)].to_numpy(np.float64), columns, allow_missing)

    def fault_in(self, row: int, *fault: Any) -> ReadError:
        return ReadError(f"row {row}, counted from 0: {fault[0]}", *fault[1:])


def bad_value(X: Any, columns: Sequence[str], allow_missing: bool) -> ReadError:
    """Describe the first value that is infinite or, unless that is allowed, missing."""
    bad = np.isinf(X) if allow_missing else ~np.isfinite(X)
    row, column = np.unravel_index(bad.argmax(), bad.shape)
    place = f"row {row}, counted from 0: {columns[column]!r}"
    if np.isinf(X[row, column]):
        return ReadError(f"{place} is infinite", "correct it")
    remedy = "fill it in, or pass {} to leave such rows out"
    return ReadError(f"{place} is missing", remedy, ("drop_missing", True))


def without_row_options(options: Options) -> Options:
    """Return the options for an array whose names, labels and weights are stored beside it."""
    return options._replace(**dict.fromkeys(ROW_OPTIONS))  # type: ignore[arg-type]


def annotated(data: Dataset, cells: Cells, options: Options, fixed: dict[str, str]) -> Dataset:
    """Add names, known labels and weights from a table that lies beside the features."""
    roles = assign_roles(cells, options._replace(ignore=None), fixed, holds_features=False)
    roles = {column: roles.get(column, "not chosen") for column in cells.columns}
    return replace(data, **about_rows(cells, options, roles))


def _plain(column: pd.Series) -> pd.Series:
    """Return a column as NumPy's numbers, or as text that is empty where a value is missing."""
    column = column.reset_index(drop=True)
    if isinstance(column.dtype, np.dtype) and column.dtype.kind in "biuf":
        return column
    if infer_dtype(column) in _NUMBERS:
        whole = column.dtype.kind in "iu" and not column.hasnans
        return pd.Series(column.to_numpy()) if whole else column.astype(np.float64)
    return column.astype(str).astype(object).where(column.notna(), "")
