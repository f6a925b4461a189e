"""Read CSV, TSV and whitespace tables of features or distances."""

import re
from itertools import compress
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from . import _roles
from ._cells import Cells
from ._dataset import BIT_METRICS, Dataset, whole_file
from ._errors import ReadError
from ._layout import SEPARATORS, find_layout
from ._matrix import is_matrix, matrix_traits, mirror_triangle
from ._options import Options
from ._pairs import read_pairs
from ._places import place_columns
from ._roles import IGNORED, INDEX, NAME_HEADING, NAMES, TEXT, TIME, TRUTH
from ._text import open_file
from ._weights import BIAS, WEIGHTS, weighting, weighting_roles

_SUMMARY_ROW = re.compile(r"(grand )?totals?:?|sum|mean|average", re.I)


def read_table(path: Path, options: Options) -> Dataset:
    """Read a delimited text file."""
    with open_file(path, "rt", options.encoding) as file:
        layout = find_layout(file, options)
    source = f"{SEPARATORS.get(layout.separator, repr(layout.separator))}-separated table"
    source += ", decimal commas" * (layout.decimal == ",")
    source += ", with a header" if any(layout.headings) else ", no header"
    cells = Cells(path, options.encoding, layout)
    data = read_pairs(cells, options, source) or from_cells(cells, options, source, {}, {})
    return data.noting(*layout.notes)


def from_cells(
    cells: Cells, options: Options, source: str, roles: dict[str, str], periods: dict[str, float]
) -> Dataset:
    """Sort a table's columns into features or distances, names, time and known labels.

    `roles` names the columns that the file's format says are not features.
    """
    frame = cells.frame
    roles = assign_roles(cells, options, roles)
    features = [column for column in frame.columns.tolist() if column not in roles]
    if options.columns is not None:
        chosen = options.resolve("columns", cells.columns)
        # A pattern or a range may be narrowed by the options that name single columns.
        taken = (IGNORED, TRUTH, WEIGHTS, BIAS)
        features = [c for c in chosen if c in frame and roles.get(c) not in taken]
        others = frame.columns.difference(features, sort=False)
        roles = {column: roles.get(column, "not chosen") for column in others}
    # Early, so that a gap in a column that is not needed does no harm.
    if options.metric == "haversine" and (places := place_columns(features)):
        roles |= {column: "not chosen" for column in features if column not in places}
        features = places
    if not features:
        cause = "no column is left to cluster"
        if options.metric in BIT_METRICS:
            raise ReadError(cause, "give each bit a column of its own, with 0 and 1")
        raise ReadError(cause, "choose some with {}", ("columns", None))

    known = about_rows(cells, options, roles)
    names = known["names"]
    for column in (c for c in roles if c in frame and c not in cells.numeric):
        last = frame[column].iloc[-1]
        if _SUMMARY_ROW.fullmatch(str(last).strip()) and (frame[column] == last).sum() == 1:
            cause = f"the last row, {last!r}, looks like a summary of the others and not a point"
            raise ReadError(cause, "delete or rename it")

    n, square = len(frame), len(features) == len(frame)
    if names is not None and 2 < n <= len(features):
        row_names = names.astype(str).tolist()
        cut_short = options.metric is None and features[:n] == row_names
        if square and set(features) == set(row_names):
            features = row_names
        elif cut_short and _holds_distances(cells, features[:n]):
            cause = f"the row for {features[n]!r} is missing from what starts as a distance matrix"
            remedy = "complete it, or pass {} to read it as features"
            raise ReadError(cause, remedy, ("metric", "euclidean"))
    X = cells.numbers(features, allow_missing=options.drop_missing or square)
    if square and options.metric in (None, "precomputed"):
        mirror_triangle(X)
    if square and not options.drop_missing and np.isnan(X).any():
        raise cells.bad_cell(features)
    if is_matrix(X, options.metric):
        if names is None and any(cells.layout.headings):
            known["names"] = np.array(features, dtype=object)
        return whole_file(X, "precomputed", source, **known)
    period = np.array([periods.get(column, 0.0) for column in features])
    known |= {"columns": tuple(features), "period": period if period.any() else None}
    known["units"] = tuple(map(_roles.unit_of, features))
    return whole_file(X, options.metric or "euclidean", source, **known)


def about_rows(cells: Cells, options: Options, roles: dict[str, str]) -> dict[str, Any]:
    """Return the fields of a dataset that come from the columns which are not features."""
    column_of = {role: column for column, role in reversed(roles.items())}
    names = _as_names(cells, column_of[NAMES]) if NAMES in column_of else None
    known: dict[str, Any] = {"names": names, "left_out": roles}
    if TIME in column_of:
        known["time"] = cells.numbers([column_of[TIME]], allow_missing=True)[:, 0]
        known["time_unit"] = _roles.time_unit(column_of[TIME])
    known |= weighting(roles, lambda columns: _weighting_numbers(cells, options, columns, roles))
    if TRUTH in column_of:
        known["truth"] = _as_labels(cells.frame[column_of[TRUTH]])
    return known


def assign_roles(
    cells: Cells, options: Options, fixed: dict[str, str], holds_features: bool = True
) -> dict[str, str]:
    """Return the columns that are not features, each with the reason."""
    frame, columns = cells.frame, cells.frame.columns.tolist()
    headings = dict(zip(cells.columns, cells.layout.headings, strict=True))
    first, roles = columns[0], dict(fixed)
    # Under a header, a first column without a heading, or one that repeats it, names the rows.
    bare = any(headings.values()) and re.fullmatch(r"|unnamed: ?\d+", headings[first], re.I)
    repeats = len(frame) == len(columns) - 1 and set(frame[first].astype(str)) == set(columns[1:])
    if bare or repeats:
        roles.setdefault(first, NAMES)
    # In a matrix, a column called "time" or running 0, 1, 2 is a point like any other.
    rest = [column for column in columns if column not in roles]
    named = rest[:1] == [first] and first not in cells.numeric
    rest = rest[:named] if _holds_distances(cells, rest[named:]) else rest
    # Most columns of a wide table are ruled out at once: they tell nothing, and do not just rise.
    numeric = [column for column in rest if column in cells.numeric]
    head = frame.iloc[:200][numeric].to_numpy(np.float64)
    falling = set(compress(numeric, np.any(head[1:] <= head[:-1], axis=0).tolist()))
    for column in rest:
        heading, role = headings[column], None
        if column not in cells.numeric:
            role = _roles.role_of_text(heading, frame[column].to_numpy())
        elif column not in falling or (heading and _roles.TELLING_HEADING.fullmatch(heading)):
            values = frame[column].to_numpy(float)
            is_bit = options.metric in BIT_METRICS and _roles.is_bit(heading, values)
            role = None if is_bit else _roles.role_of_numbers(heading, values, column == first)
        roles |= {column: role} if role else {}
    roles |= {column: NAMES for column in cells.index if column not in roles}
    if holds_features and len(roles) == len(columns) and roles[columns[-1]] in (TIME, INDEX):
        del roles[columns[-1]]

    # Names are distinct. Only a first column may repeat them, and not as `cluster_id` would.
    fit = [column for column in roles if roles[column] in (NAMES, TEXT)]
    roles |= {column: INDEX if column in cells.numeric else TEXT for column in fit}
    distinct = [column for column in fit if _roles.are_distinct(frame[column])]
    headed = [c for c in distinct if c == first or NAME_HEADING.fullmatch(headings[c] or "?")]
    loose = [first] * (first in fit and not re.search(r"[ _.-][Ii][Dd]$|[a-z]I[Dd]$", first))
    # The row numbers that pandas and R write come last.
    numbers = first if bare and first in cells.numeric else None
    ranked = sorted(headed + loose + distinct, key=lambda column: column == numbers)
    if name_column := _filled_column(cells, options, "name_column") or next(iter(ranked), None):
        roles[name_column] = NAMES
    roles |= dict.fromkeys(options.resolve("ignore", cells.columns), IGNORED)
    roles |= weighting_roles(options, cells.columns)
    truth = _filled_column(cells, options, "truth_column")
    return roles | {truth: TRUTH} if truth else roles


def _weighting_numbers(
    cells: Cells, options: Options, columns: list[str], roles: dict[str, str]
) -> NDArray[np.float64]:
    try:
        values = cells.numbers(columns, allow_missing=options.drop_missing)
    except ReadError as error:
        if "ignore" not in dict(error.settings):
            raise
        # Leaving the column out is no remedy here.
        raise ReadError(error.cause, "correct it", line=error.line) from None
    # Without lines, it is `check_weighting` that names the row.
    if cells.layout.first_line and roles[columns[0]] == WEIGHTS and (values < 0).any():
        position = cells.columns.index(columns[0])
        cells_read = ((row.line, row.cell(position)) for row in cells.rows())
        line, cell = next(pair for pair in cells_read if re.match(r"-[0.,]*[1-9]", pair[1]))
        raise ReadError(f"{columns[0]!r} holds {cell}", "weights cannot be negative", line=line)
    return values


def _filled_column(cells: Cells, options: Options, option: str) -> str | None:
    column = next(iter(options.resolve(option, cells.columns)), None)
    if column and column not in cells.frame:
        raise ReadError(f"{column!r} is empty")
    return column


def _holds_distances(cells: Cells, columns: list[str]) -> bool:
    if len(columns) != len(cells.frame) or not cells.numeric.issuperset(columns[:50]):
        return False
    return matrix_traits(np.nan_to_num(cells.frame[columns[:50]][:50].to_numpy(np.float64)))[0]


def _as_names(cells: Cells, column: str) -> NDArray[Any]:
    values = cells.frame[column]
    if values.dtype == np.uint64:
        return values.to_numpy()
    if values.dtype.kind in "iu" or (values.dtype.kind == "f" and (values % 1 == 0).all()):
        return values.to_numpy(np.int64)  # A blank row makes floats of integers.
    # Stripping a million names takes as long as reading them, so first see if they need it.
    names, text = values.to_numpy(object), cells.columns.index(column) in cells.layout.text
    tidy = text and all(name == name.strip() for name in names[:200])
    return names if tidy else values.fillna("").astype(str).str.strip().to_numpy(object)


def _as_labels(values: pd.Series) -> NDArray[Any]:
    if values.dtype.kind in "Ob":
        values = values.fillna("").astype(str).str.strip()
    if (missing := (values.isna() | (values == "")).to_numpy()).any():
        raise ReadError(f"{values.name!r} has no label for row {missing.argmax()}, counted from 0")
    return values.to_numpy()
