"""Find the latitudes and longitudes among a file's columns, and bring them to radians."""

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._summary import dense
from .._units import RADIANS
from ._dataset import Dataset, listed
from ._errors import ReadError

_WORDS = {"lat", "latitude"}, {"lon", "long", "lng", "longitude"}
_DEGREES, _RADIANS = {"deg", "degree", "degrees", "°"}, {"rad", "radian", "radians"}
# Rounding may carry a pole outwards.
_MOST_RADIANS = np.array([np.pi / 2, 2 * np.pi]) * (1 + 1e-6)
_MOST_DEGREES = np.array([90, 360])
# Among thousands of words or genes, some are called "lat" and "long".
_MOST_COLUMNS = 30


def headed_as_places(columns: Sequence[str]) -> bool:
    """Tell whether a table of a few columns has a latitude and a longitude among them."""
    return len(columns) <= _MOST_COLUMNS and all(_headed(columns))


def place_columns(columns: Sequence[str]) -> list[str]:
    """Return the latitude's and the longitude's column if the headings tell them, or else none."""
    north, east = _headed(columns)
    if len(columns) == 2 and len(north + east) == 1:
        others = [c for c in columns if c not in north + east]
        north, east = north or others, east or others
    elif len(columns) == 2 and not north + east:  # As maps are exported.
        north, east = ([c for c in columns if c.lower() == letter] for letter in "yx")
    return north + east if len(north) == len(east) == 1 and north != east else []


def as_places(data: Dataset, in_order: bool) -> Dataset:
    """Keep latitude and then longitude, in radians. The caller may have chosen them `in_order`."""
    columns, names = list(data.columns), place_columns(data.columns)
    if not names and data.X.shape[1] != 2:
        cause = "haversine needs one latitude and one longitude, but the features are "
        cause += listed(columns) or f"{data.X.shape[1]:,} columns"
        raise ReadError(cause, "name the two, latitude first, with {}", ("columns", None))
    order = [columns.index(name) for name in names] or [0, 1]
    X = dense(data.X[:, order]).astype(np.float64)
    if not (names or in_order) and _longitude_is_first(X):
        X, order = X[:, ::-1], [1, 0]
    names = [columns[i] if columns else f"column {i + 1}" for i in order]

    in_degrees = _are_degrees(X, names)
    if (beyond := np.abs(X) > (_MOST_DEGREES if in_degrees else _MOST_RADIANS)).any():
        row, side = np.argwhere(beyond)[0]
        what = f"{('latitude', 'longitude')[side]} in {'degrees' if in_degrees else 'radians'}"
        raise ReadError(
            f"row {data.rows[row]}, counted from 0: {names[side]!r} holds {X[row, side]:g}, "
            f"which is no {what}"
        )
    how = "converted from degrees" if in_degrees else "taken as radians"
    return replace(
        data,
        X=np.ascontiguousarray(np.radians(X) if in_degrees else X),
        columns=tuple(names),
        units=(RADIANS, RADIANS),
        left_out=data.left_out | {c: "not chosen" for c in columns if c not in names},
    ).noting(
        f"{names[0]} is the latitude and {names[1]} the longitude, {how}",
        "distances are in radians: on Earth, 0.001 is 6.371 km",
    )


def _headed(columns: Sequence[str]) -> list[list[str]]:
    return [[column for column in columns if words & _words(column)] for words in _WORDS]


def _words(heading: str) -> set[str]:
    """Split headings such as pickup_lat, decimalLatitude and "LAT (°)"."""
    return {word.lower() for word in re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|°", heading)}


def _longitude_is_first(X: NDArray[Any]) -> bool:
    # Radians were made for a library, and those take the latitude first.
    if not (np.abs(X) > _MOST_RADIANS).any():
        return False
    first, second = (np.abs(X) > _MOST_DEGREES[0]).any(axis=0)
    if not (first or second):
        cause = "neither headings nor values tell which column is the latitude"
        remedy = "pass {} if it is the first, or {} if it is the second"
        raise ReadError(cause, remedy, ("columns", "1,2"), ("columns", "2,1"))
    return not second


def _are_degrees(X: NDArray[Any], names: list[str]) -> bool:
    words = _words(" ".join(names))
    if words & _DEGREES and words & _RADIANS:
        raise ReadError(f"{names[0]!r} and {names[1]!r} are in different units", "convert one")
    if words & (_DEGREES | _RADIANS):
        return bool(words & _DEGREES)
    # Degrees that are all small enough to be radians lie in the open sea off West Africa.
    return bool((np.abs(X) > _MOST_RADIANS).any())
