"""Turn the command's arguments into points to cluster."""

from __future__ import annotations

from argparse import Namespace
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..io import Dataset, ReadError, Trajectory, read, read_labels
from ._arguments import ATOMS, READING


@dataclass(frozen=True)
class Input:
    """The data, and how its points are numbered in every output.

    `numbers` counts from 0 in the whole file, or in the trajectory that the file came from.
    """

    data: Dataset
    numbers: NDArray[np.intp]
    unit: str
    trajectory: Trajectory | None

    def positions(self, numbers: list[int]) -> list[int]:
        """Return where the points with these numbers lie in the data."""
        absent = np.setdiff1d(numbers, self.numbers)
        if absent.size:
            raise ValueError(f"{self.unit} {absent[0]} is not among the points that were read")
        return [int(position) for position in np.searchsorted(self.numbers, numbers)]


def load(arguments: Namespace, progress: bool) -> Input:
    """Read the input, the known labels and the trajectory, and check that they belong together."""
    given = vars(arguments)
    options = {key: given[key] for key in (READING | ATOMS) if key in given}
    # These describe the trajectory, which need not be the input.
    companion = {}
    if arguments.trajectory:
        companion = {key: options.pop(key) for key in ("structure", "unwrap") if key in options}
    truth_file = arguments.truth if arguments.truth and Path(arguments.truth).is_file() else None
    if arguments.truth and not truth_file:
        options["truth_column"] = arguments.truth

    try:
        data = read(arguments.input, verbose=progress, **options)
    except ReadError as error:
        if error.option == "truth_column":
            raise ValueError(
                f"--truth {arguments.truth} is neither a file nor a column of the input"
            ) from None
        raise
    if truth_file:
        data = replace(data, truth=read_labels(truth_file, data, encoding=options.get("encoding")))
    data = _prepared(data, arguments)

    step, trajectory = arguments.input_stride or 1, data.trajectory
    if trajectory is not None and (arguments.trajectory or arguments.input_stride):
        raise ValueError("--trajectory and --input-stride are for inputs made from a trajectory")
    if arguments.trajectory:
        trajectory = Trajectory(arguments.trajectory, **companion)
        if len(range(0, len(trajectory), step)) != data.n_rows:
            raise ValueError(
                f"{arguments.trajectory} has {len(trajectory):,} frames but the input has "
                f"{data.n_rows:,} rows; if these are every Nth frame, pass --input-stride N"
            )
    if trajectory is not None:
        trajectory.atoms(arguments.write_select or "all")
    elif arguments.write_trajectory or arguments.write_select:
        raise ValueError("there is no trajectory to write from; name one with --trajectory")
    from_md = data.metric == "rmsd" or data.source.startswith(("GROMACS", "PLUMED", "Colvars"))
    unit = "frame" if from_md or trajectory is not None or step > 1 else "row"
    return Input(data, data.rows * step, unit, trajectory)


def _prepared(data: Dataset, arguments: Namespace) -> Dataset:
    changes: dict[str, Any] = {}
    if arguments.period is not None:
        if len(arguments.period) not in (1, len(data.columns)) or not data.columns:
            raise ValueError(
                f"--period takes one value, or one for each of the {len(data.columns)} features"
            )
        period = np.broadcast_to(arguments.period, len(data.columns)).copy()
        changes["period"] = period if period.any() else None
    if arguments.atom_weights:
        if data.metric != "rmsd" or data.atom_weights is not None:
            raise ValueError("--atom-weights is for coordinates, and in place of --mass-weighted")
        changes["atom_weights"] = np.loadtxt(arguments.atom_weights, ndmin=1)
    data = replace(data, **changes)
    if arguments.standardize:
        return data.standardized()
    if len(data.columns) > 1 and data.metric != "cosine":
        with np.errstate(all="ignore"):  # The estimator reports values that are not finite.
            variances = data.X[:: 1 + data.X.size // 1_000_000].var(axis=0, dtype=np.float64)
        if variances.max() > 0.99 * variances.sum():
            return data.noting(
                f"{data.columns[variances.argmax()]} varies far more than the other features and "
                "will decide the clusters; --standardize weighs them equally"
            )
    return data
