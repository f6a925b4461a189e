"""Join the datasets of several runs of one system."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from scipy.sparse import issparse, vstack

from ._dataset import PER_POINT, Dataset, Replica, listed
from ._errors import ReadError


def matched(data: Dataset, first: Dataset, first_name: str) -> Dataset:
    """Return a replica with its columns in the first one's order, or say how the two differ."""

    def refuse(here: str, there: str) -> ReadError:
        return ReadError(f"this has {here}, but {first_name} has {there}", "replicas must match")

    if data.metric == "precomputed":
        cause = "a distance matrix cannot be one of several inputs, since none holds the distances"
        raise ReadError(f"{cause} between them", "give their features, or one matrix of them all")
    if _kind(data) != _kind(first):
        raise refuse(_kind(data), _kind(first))
    if set(data.columns) != set(first.columns):
        raise refuse(f"the features {listed(data.columns)}", listed(first.columns))
    if data.columns != first.columns:
        places = {column: place for place, column in enumerate(data.columns)}
        order = [places[column] for column in first.columns]
        period = None if data.period is None else data.period[order]
        units = tuple(data.units[place] for place in order) if data.units else ()
        data = replace(data, X=data.X[:, order], columns=first.columns, period=period, units=units)
    if data.X.shape[1:] != first.X.shape[1:]:
        if not data.n_atoms:
            raise refuse(f"{data.X.shape[1]:,} features", f"{first.X.shape[1]:,}")
        raise refuse(f"{data.n_atoms:,} atoms selected", f"{first.n_atoms:,}")
    for number, (atom, other) in enumerate(zip(data.atoms, first.atoms, strict=False), 1):
        if atom and other and atom != other:
            raise refuse(f"{atom} as atom {number} of the selection", other)
    for field, items in (("period", data.columns), ("atom_weights", data.atoms)):
        here, there = (_values(getattr(d, field), len(items)) for d in (data, first))
        if (differs := ~np.isclose(here, there, rtol=1e-4)).any():
            i, what = differs.argmax(), "period" if field == "period" else "mass"
            raise refuse(f"a {what} of {here[i]:g} for {items[i]}", f"{there[i]:g}")
    for unit, other in zip(data.units, first.units, strict=False):
        if unit and other and unit != other:
            raise refuse(f"values in {unit}", f"them in {other}")
    if (data.time is None) != (first.time is None):
        raise refuse(*(("no times", "them") if data.time is None else ("times", "none")))
    if data.time_unit and first.time_unit and data.time_unit != first.time_unit:
        raise refuse(f"times in {data.time_unit}", f"them in {first.time_unit}")
    return data


def joined(parts: Sequence[Dataset], names: Sequence[str]) -> Dataset:
    """Lay matching datasets end to end."""
    values = {field: [getattr(part, field) for part in parts] for field in PER_POINT}
    known: dict[str, Any] = {
        field: None if any(array is None for array in arrays) else np.concatenate(arrays)
        for field, arrays in values.items()
    }
    stack: Any = vstack if issparse(parts[0].X) else np.concatenate
    known["X"] = stack([part.X for part in parts])
    known["replica"] = np.repeat(np.arange(len(parts)), [len(part.rows) for part in parts])
    pairs = list(zip(names, parts, strict=True))
    common = [note for note in parts[0].notes if all(note in part.notes for part in parts)]
    own = [f"{name}: {note}" for name, part in pairs for note in part.notes if note not in common]
    return replace(
        parts[0],
        n_rows=sum(part.n_rows for part in parts),
        replicas=tuple(Replica(name, part.n_rows, part.trajectory) for name, part in pairs),
        left_out={column: role for part in parts for column, role in part.left_out.items()},
        trajectory=None,
        notes=(*common, *own),
        **known,
    )


def _kind(data: Dataset) -> str:
    return "sparse features" if issparse(data.X) else "features" if data.columns else "coordinates"


def _values(values: Any, count: int) -> Any:
    return np.zeros(count) if values is None else values
