"""Read CSV, TSV and whitespace tables of features or distances."""

from __future__ import annotations

import re
from collections.abc import Mapping
from itertools import compress
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ._cells import Cells
from ._dataset import Dataset, whole_file
from ._layout import SEPARATORS, find_layout
from ._matrix import is_matrix, matrix_traits, mirror_triangle
from ._options import Options
from ._roles import (
    HEAD,
    IGNORED,
    INDEX,
    NAME_HEADING,
    NAMES,
    TEXT,
    TIME,
    TRUTH,
    guess_role,
    plain_features,
    resolve,
)
from ._text import open_text

_SUMMARY_ROW = re.compile(r"(grand )?totals?:?|sum|mean|average", re.I)


def read_table(path: Path, options: Options) -> Dataset:
    """Read a delimited text file."""
    with open_text(path, options.encoding) as file:
        layout = find_layout(file, options)
    source = f"{SEPARATORS.get(layout.separator, repr(layout.separator))}-separated table"
    source += ", decimal commas" * (layout.decimal == ",")
    source += ", with a header" if any(layout.headings) else ", no header"
    cells = Cells(path, options.encoding, layout)
    return from_cells(cells, options, source).noting(*layout.notes)


def from_cells(
    cells: Cells,
    options: Options,
    source: str,
    roles: Mapping[str, str] | None = None,
    periods: Mapping[str, float] | None = None,
) -> Dataset:
    """Sort a table's columns into features or distances, names, time and known labels.

    `roles` names the columns that the file's format says are not features.
    """
    frame = cells.frame
    roles = _assign_roles(cells, options, roles or {})
    features = [column for column in frame.columns.tolist() if column not in roles]
    if options.columns is not None:
        chosen = resolve(options.columns, cells.columns)
        # A pattern or a range may be narrowed by the options that name single columns.
        features = [c for c in chosen if c in frame and roles.get(c) not in (IGNORED, TRUTH)]
        others = frame.columns.difference(features, sort=False)
        roles = {column: roles.get(column, "not chosen") for column in others}
    if not features:
        raise ValueError("no column is left to cluster; choose some with columns=")

    def column_of(role: str) -> str | None:
        return next((column for column in roles if roles[column] == role), None)

    name_column, time_column = column_of(NAMES), column_of(TIME)
    names = None if name_column is None else _as_names(frame[name_column])
    known: dict[str, Any] = {"names": names, "left_out": roles}
    if time_column is not None:
        if time_column not in cells.numeric:
            raise cells.bad_cell([time_column], allow_missing=True)
        known["time"] = frame[time_column].to_numpy(np.float64)
    if options.truth_column is not None:
        known["truth"] = _as_labels(cells, _filled_column(cells, options.truth_column))
    _refuse_summary_row(cells, roles)

    square = len(features) == len(frame)
    if names is not None and 2 < len(frame) <= len(features):
        row_names = names.astype(str).tolist()
        if square and set(features) == set(row_names):
            features = row_names
        elif options.metric is None and features[: len(frame)] == row_names:
            _refuse_cut_matrix(cells, features)
    X = cells.numbers(features, allow_missing=options.drop_missing or square)
    if square and options.metric in (None, "precomputed"):
        mirror_triangle(X)
    if square and not options.drop_missing and np.isnan(X).any():
        raise cells.bad_cell(features)
    if is_matrix(X, options.metric):
        if names is None and any(cells.layout.headings):
            known["names"] = np.array(features, dtype=object)
        return whole_file(X, "precomputed", source, **known)
    period = np.array([(periods or {}).get(column, 0.0) for column in features])
    known |= {"columns": tuple(features), "period": period if period.any() else None}
    return whole_file(X, options.metric or "euclidean", source, **known)


def _assign_roles(cells: Cells, options: Options, fixed: Mapping[str, str]) -> dict[str, str]:
    frame, layout = cells.frame, cells.layout
    columns = frame.columns.tolist()
    headings = dict(zip(cells.columns, layout.headings, strict=True))
    text = {cells.columns[position] for position in layout.text}
    first = columns[0]
    roles = dict(fixed)
    if _starts_with_names(frame, headings, text):
        roles.setdefault(first, NAMES)
    # In a matrix, a column called "time" or running 0, 1, 2 is a point like any other.
    rest = [column for column in columns if column not in roles]
    if not _holds_distances(frame, rest):
        numeric = [column for column in rest if column in cells.numeric]
        head = frame.iloc[:HEAD][numeric].to_numpy(np.float64)
        plain = set(compress(numeric, plain_features([headings[c] for c in numeric], head)))
        for column in rest:
            # A column of numbers with a stray word in it stays a feature, to be refused later.
            if column in text or (column in cells.numeric and column not in plain):
                role = guess_role(headings[column], frame[column].to_numpy(), column == first)
                if role is not None:
                    roles[column] = role
        if len(roles) == len(columns) and roles[columns[-1]] in (TIME, INDEX):
            del roles[columns[-1]]

    if options.name_column is not None:
        roles = {column: TEXT if role == NAMES else role for column, role in roles.items()}
        roles[_filled_column(cells, options.name_column)] = NAMES
    else:
        # The row numbers that pandas and R write give way to real names.
        numbered = roles.get(first) == NAMES and not headings[first] and first not in text
        if numbered or NAMES not in roles.values():
            for column in (column for column in roles if roles[column] == TEXT):
                if (
                    NAME_HEADING.fullmatch(headings[column] or "?")
                    or frame[column][:HEAD].is_unique
                ):
                    roles |= {first: INDEX, column: NAMES} if numbered else {column: NAMES}
                    break
    if options.ignore is not None:
        roles |= dict.fromkeys(resolve(options.ignore, cells.columns), IGNORED)
    if options.truth_column is not None:
        roles[_filled_column(cells, options.truth_column)] = TRUTH
    return roles


def _filled_column(cells: Cells, wanted: str | int) -> str:
    column = resolve(wanted, cells.columns)[0]
    if column not in cells.frame:
        raise ValueError(f"{column!r} is empty")
    return column


def _starts_with_names(frame: pd.DataFrame, headings: dict[str, str], text: set[str]) -> bool:
    first, values = frame.columns[0], frame.iloc[:, 0].to_numpy()
    if not any(headings.values()):
        return first in text and guess_role("", values, True) is not None
    if len(frame) == frame.shape[1] - 1 and set(values.astype(str)) == set(frame.columns[1:]):
        return True
    if NAME_HEADING.fullmatch(headings[first]):
        return True
    return first in text and guess_role(headings[first], values, True) == TEXT


def _holds_distances(frame: pd.DataFrame, columns: list[str]) -> bool:
    if len(columns) != len(frame):
        return False
    corner = frame[columns[:50]].iloc[:50]
    numeric = all(dtype.kind in "fiu" for dtype in corner.dtypes)
    return numeric and matrix_traits(corner.to_numpy(np.float64, na_value=0))[0]


def _as_names(values: pd.Series) -> NDArray[Any]:
    if values.dtype.kind in "iu" or (values.dtype.kind == "f" and (values % 1 == 0).all()):
        return values.to_numpy(np.int64)  # A blank row makes floats of integers.
    if values.dtype.kind == "f":
        return values.astype(str).to_numpy(object, na_value="")
    names = values.to_numpy(object)
    # Stripping a million names takes as long as reading them, so first see if they are padded.
    if any(name != name.strip() for name in map(str, names[:HEAD])):
        return values.str.strip().to_numpy(object)
    return names


def _as_labels(cells: Cells, column: str) -> NDArray[Any]:
    values = cells.frame[column]
    if values.dtype.kind == "O":
        values = values.astype(str).str.strip()
    missing = (values.isna() | (values == "")).to_numpy()
    if missing.any():
        row = int(missing.argmax())
        raise ValueError(f"column {column!r} has no known label for row {row}, counted from 0")
    return values.to_numpy()


def _refuse_cut_matrix(cells: Cells, features: list[str]) -> None:
    n = len(cells.frame)
    if matrix_traits(cells.numbers(features[:n], allow_missing=True))[0]:
        raise ValueError(
            f"this starts like a distance matrix, but the row for {features[n]!r} is missing; "
            "complete it, or pass metric='euclidean' to read it as features"
        )


def _refuse_summary_row(cells: Cells, roles: Mapping[str, str]) -> None:
    frame = cells.frame
    for column in (c for c in roles if c in frame and c not in cells.numeric):
        last = frame[column].iloc[-1]
        if _SUMMARY_ROW.fullmatch(str(last).strip()) and (frame[column] == last).sum() == 1:
            raise ValueError(
                f"the last row, {last!r}, looks like a summary of the others and not a point; "
                "delete or rename it"
            )
