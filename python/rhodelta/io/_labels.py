"""Read known labels and line them up with a dataset."""

import io
import re
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ._dataset import Dataset
from ._errors import ReadError, faults_in
from ._roles import LABEL_HEADING, NAME_HEADING
from ._text import MARKS, MISSING, File, is_number, read_text
from ._write import as_spreadsheet_text


def read_labels(path: File, data: Dataset, *, encoding: str | None = None) -> NDArray[Any]:
    """Read one known label for each point of a dataset.

    Parameters
    ----------
    path : path-like
        A .npy file, or text with one label a line and perhaps a header. With several columns,
        the labels are those headed "label", "class", "cluster", "target" or "truth". If a
        column holds the dataset's row names, rows are matched by name, in any order.
    data : Dataset
        Under a stride, the file may label every row or only the rows kept.
    encoding : str, default="utf-8"

    Returns
    -------
    ndarray of shape (n,)
        Numbers if all the labels are, or else text.
    """
    with faults_in(path := Path(path)):
        if path.suffix.lower() == ".npy":
            return _by_position(np.ravel(np.load(path)), data, has_header=False)
        table = _read_cells(read_text(path, encoding), data)
        key = _name_column(table, data)
        headed = [c for c in table if c != key and LABEL_HEADING.fullmatch(table[c].iloc[0])]
        if key is None and table.columns[0] not in headed:
            table = _without_row_marks(table, data)
        candidates = headed or [column for column in table if column != key]
        if len(candidates) > 1 and not headed:
            raise ReadError("several columns could hold the labels", "head one of them 'label'")
        values = table[candidates[-1]].to_numpy(object)
        if key is None or data.names is None:
            labels = _by_position(values, data, has_header=bool(headed))
        else:
            labels = values[_places(data.names.astype(str).tolist(), pd.Index(table[key]))]

        numbers = pd.to_numeric(labels, errors="coerce")
        # Among words, "NA" may be a label, such as North America.
        missing = pd.Series(labels).isin(MISSING).to_numpy()
        numeric = not np.isnan(numbers[~missing]).any()
        if (missing := missing if numeric else labels == "").any():
            raise ReadError(f"there is no label for row {data.rows[missing.argmax()]}")
    return numbers if numeric else labels


def _without_row_marks(table: pd.DataFrame, data: Dataset) -> pd.DataFrame:
    """Drop a first column of row numbers or names, unless it shows the order to be in doubt."""
    if table.shape[1] == 1 or not (marks := table.iloc[1:, 0]).is_unique:
        return table
    numbers = pd.to_numeric(marks, errors="coerce")
    if not (numbers.is_monotonic_increasing or (data.names is None and numbers.isna().all())):
        cause = f"the first column ({marks.iloc[0]!r}, ...) matches no row name of the input"
        raise ReadError(cause, "correct it, or remove it to take the labels in the rows' order")
    return table.iloc[:, 1:]


def _read_cells(text: str, data: Dataset) -> pd.DataFrame:
    # "#12" and "@home" are names or labels, unless there are enough lines without them.
    bare = re.sub(rf"(?m)^[ \t]*[{MARKS}].*\n?", "", text).strip("\n")
    enough = data.names is None and bare.count("\n") + 1 >= len(data.rows)
    text = bare if enough else re.sub(r"(?m)^[ \t]*#+([ !].*)?$", "", text).strip("\n")
    if not text.strip():
        raise ReadError("the file holds no labels")
    first, last = text.partition("\n")[0], text.rstrip().rpartition("\n")[2]
    separator = next((s for s in "\t;," if s in first and s in last), None)
    if separator is None:
        # A label may hold spaces, so split at them only after a row name or a row number.
        leading = set(re.findall(r'^[ "]*([^\s"]+)"? +\S', text, re.MULTILINE))
        named = data.names is not None and not leading.isdisjoint(data.names.astype(str))
        separator = r"\s+" if named or re.match(r'[ "]*-?[\d.]+"? +\S', last) else "\t"
    table = pd.read_csv(io.StringIO(text), sep=separator, header=None, dtype=str, na_filter=False)
    table = table.apply(lambda column: column.str.strip())
    filled = table != ""
    return pd.DataFrame(table.loc[filled.any(axis=1), filled.any(axis=0)])


def _name_column(table: pd.DataFrame, data: Dataset) -> Any:
    if data.names is None or table.shape[1] == 1:
        return None
    names = data.names.astype(str)
    shares = {column: table[column].isin(names).sum() for column in table}
    distinct = [c for c in table if table[c].nunique() > len(table) / 2]
    headed = [c for c in distinct if NAME_HEADING.fullmatch(table[c].iloc[0] or "?")]
    best = max(headed or distinct, key=shares.__getitem__, default=None)
    return best if best is not None and shares[best] else None


def _places(names: list[str], keys: pd.Index) -> NDArray[np.intp]:
    """Find each name among the keys, as it is or as our own results spell it."""
    if keys.has_duplicates:
        raise ReadError(f"the name {keys[keys.duplicated()][0]!r} appears twice")
    plain, escaped = (keys.get_indexer(pd.Index(n)) for n in (names, as_spreadsheet_text(names)))
    if (places := np.where(plain < 0, escaped, plain)).min() < 0:
        raise ReadError(f"there is no label for {names[places.argmin()]!r}")
    return places


def _by_position(values: NDArray[Any], data: Dataset, has_header: bool) -> NDArray[Any]:
    counts = (data.n_rows, len(data.rows))
    if values.dtype == object and len(values) not in counts:
        # A heading, unlike a label, is not a number and does not come again.
        has_header |= not is_number(values[0]) and values[0] not in values[1:]
    values = values[1:] if has_header else values
    if len(values) not in counts:
        raise ReadError(f"the file has {len(values):,} labels for {data.n_rows:,} rows")
    return values[data.overall_rows] if len(values) == data.n_rows else values
