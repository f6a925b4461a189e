"""Read the weights of points, and the bias under which frames were sampled."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from ._dataset import Dataset
from ._errors import ReadError
from ._options import Options

WEIGHTS, BIAS = "weights", "bias"


def weighting_roles(options: Options, columns: Sequence[str]) -> dict[str, str]:
    """Return the columns that hold weights or bias."""
    weights = options.resolve("weight_column", columns)
    bias = options.resolve("bias_column", columns)
    if len(weights) > 1:
        raise ReadError(f"takes one column, not {len(weights)}", option="weight_column")
    if both := set(weights) & set(bias):
        raise ReadError(f"{both.pop()!r} cannot be both the weights and the bias")
    return dict.fromkeys(weights, WEIGHTS) | dict.fromkeys(bias, BIAS)


def weighting(
    roles: dict[str, str], numbers: Callable[[list[str]], NDArray[np.float64]]
) -> dict[str, NDArray[np.float64]]:
    """Return the fields `weights` and `bias` of a dataset. Several biases add up."""
    columns = {field: [c for c in roles if roles[c] == field] for field in (WEIGHTS, BIAS)}
    return {field: numbers(names).sum(axis=1) for field, names in columns.items() if names}


def check_weighting(data: Dataset) -> None:
    """Refuse weights or a bias that no population can be made from."""
    for what, values in (("weight", data.weights), ("bias", data.bias)):
        if values is None:
            continue
        if (bad := ~np.isfinite(values) | ((values < 0) & (what == "weight"))).any():
            value, row = values[bad.argmax()], data.rows[bad.argmax()]
            fault = "missing" if np.isnan(value) else f"{value:g}"
            remedy = "weights cannot be negative" if -np.inf < value < 0 else "correct it"
            raise ReadError(f"the {what} of row {row}, counted from 0, is {fault}", remedy)
    if data.weights is not None and not data.weights.any():
        raise ReadError("every weight is 0")


def with_column(data: Dataset, table: Dataset, field: str) -> Dataset:
    """Take the weights or the bias from the features of another file, by time or else by row."""
    if field == WEIGHTS and len(table.columns) > 1:
        raise ReadError(f"takes one column, not {len(table.columns)}", option="weight_column")
    if data.time is not None and table.time is not None and not _in_step(data, table):
        rows = _rows_at(data, data.time, table.time)
    elif table.n_rows == data.n_rows:
        rows = data.rows
    else:
        raise ReadError(f"this has {table.n_rows:,} rows, but the input has {data.n_rows:,}")
    values = table.X[rows].sum(axis=1, dtype=np.float64)
    data = replace(data, weights=values) if field == WEIGHTS else replace(data, bias=values)
    check_weighting(replace(data, rows=rows))
    return data.noting(f"{field}: {' + '.join(table.columns)}, from a {table.source}")


def _in_step(data: Dataset, table: Dataset) -> bool:
    """Tell whether rows and frames agree one to one, though their clocks may start apart."""
    if table.n_rows != data.n_rows or data.time is None or table.time is None:
        return False
    return bool(np.ptp(table.time[data.rows] - data.time) <= 2 * _slack(data.time).max())


def _slack(times: NDArray[np.float64]) -> NDArray[np.float64]:
    """Trajectories keep time in single precision."""
    return 1e-6 + 2.5e-7 * np.abs(times)


def _rows_at(
    data: Dataset, wanted: NDArray[np.float64], times: NDArray[np.float64]
) -> NDArray[np.intp]:
    """Return the last row at each time: a restart writes again what it repeats."""
    if (np.diff(wanted) < 0).any():
        raise ReadError("the input's time starts again, so its frames cannot be matched by time")
    order = np.argsort(times, kind="stable")
    slack = _slack(wanted)
    rows = order[np.searchsorted(times[order], wanted + slack, side="right") - 1]
    if (absent := np.abs(times[rows] - wanted) > slack).any():
        first = absent.argmax()
        raise ReadError(f"no row has the time of frame {data.rows[first]}, {wanted[first]:g}")
    return rows
