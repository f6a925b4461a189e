"""Turn the command's arguments into points to cluster."""

import re
from argparse import Namespace
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import issparse

from ..io import Dataset, ReadError, Replica, Trajectory, read, read_labels
from ..io._places import headed_as_places
from ..io._read import one_for_each
from ._arguments import ATOMS, READING

# As PLUMED and Colvars name a bias, and the weights that are made from one.
BIAS = re.compile(r"(.*[._])?r?bias|(?-i:E_.*)", re.I)
_LOG_WEIGHTS = re.compile(r"(.*\.)?log_?weights?", re.I)


@dataclass(frozen=True)
class Input:
    """The data, and how its points are numbered in every output.

    `numbers` counts from 0 in the point's file, or in the trajectory that the file came from, and
    `overall_numbers` counts on through all the inputs. `unscaled` is the data before
    ``--standardize``. There is a trajectory for each input, or none.
    """

    data: Dataset
    unscaled: Dataset
    numbers: NDArray[np.intp]
    overall_numbers: NDArray[np.intp]
    unit: str
    trajectories: list[Trajectory]
    in_time_order: bool

    @property
    def clock(self) -> NDArray[np.float64] | None:
        """The points' times, if they are good for measuring lifetimes."""
        return self.data.time if _advances(self.data) else None

    @property
    def unused_bias(self) -> list[str]:
        """The columns that show a run to be biased, unless it has weights."""
        data = self.data
        if data.weights is not None or data.bias is not None or not self.in_time_order:
            return []
        # Colvars' energies are never features, so a feature E_1 is something else.
        features = [column for column in data.columns if not column.startswith("E_")]
        columns = [*data.left_out, *features]
        return [c for c in columns if BIAS.fullmatch(c) or _LOG_WEIGHTS.fullmatch(c)]

    def frames(self, points: NDArray[np.intp]) -> list[tuple[Trajectory, int]]:
        """Return the trajectory and the frame of some points."""
        replica = self.data.replica
        sources = np.zeros_like(points) if replica is None else replica[points]
        pairs = zip(sources.tolist(), self.numbers[points].tolist(), strict=True)
        return [(self.trajectories[source], frame) for source, frame in pairs]


def load(arguments: Namespace, progress: bool) -> Input:
    """Read the inputs, the known labels and the trajectories, and check that they agree."""
    given = vars(arguments)
    options = {key: given[key] for key in (READING | ATOMS) if key in given}
    if options.pop("no_superpose", False) and options.setdefault("superpose", False):
        raise ValueError("give only one of --superpose and --no-superpose")
    # These describe the trajectory, which need not be the input.
    companion: dict[str, Any] = {}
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
    unscaled = _prepared(_timed(data, arguments), arguments)
    data = unscaled.standardized() if arguments.standardize else _checked_for_scale(unscaled)

    step, trajectories = arguments.input_stride or 1, _trajectories(data, arguments, companion)
    from_md = data.n_atoms or data.source.startswith(("GROMACS", "PLUMED", "Colvars"))
    unit = "frame" if from_md or trajectories or step > 1 else "row"
    in_time_order = arguments.kinetics
    if in_time_order is None:
        of_a_run = ("skip_frames", "bias_column", "timestep", "temperature")
        in_time_order = unit == "frame" or _advances(data) or data.replica is not None
        in_time_order |= any(given.get(key) for key in of_a_run) or _counts_frames(data)
    # Inputs of one frame each, such as docked poses, are no runs.
    in_time_order &= len(data.rows) > max(1, len(data.replicas))
    if data.is_graph and (in_time_order or (arguments.fit_stride or 1) > 1):
        raise ValueError(
            "kinetics and --fit-stride need distances that a neighbour graph lacks; give the "
            "features, or pass --no-kinetics and fit all points"
        )
    numbers = data.rows * step, data.overall_rows * step
    return Input(data, unscaled, *numbers, unit, trajectories, in_time_order)


def _advances(data: Dataset) -> bool:
    """Time may start again, but where it mostly stands still the rows are not one run's."""
    if data.time is None:
        return False
    steps = np.diff(data.time)[slice(None) if data.replica is None else np.diff(data.replica) == 0]
    return bool(2 * np.sum(steps > 0) > len(steps))


def _counts_frames(data: Dataset) -> bool:
    counters = (column for column, role in data.left_out.items() if role == "index")
    return any(re.match(r"frame|step|snapshot", column, re.I) for column in counters)


def _timed(data: Dataset, arguments: Namespace) -> Dataset:
    if arguments.timestep:
        data = replace(data, time=data.rows * arguments.timestep, time_unit="ps")
    if arguments.time_unit and data.time is None:
        raise ValueError("--time-unit names the unit of times, and there are none; add --timestep")
    return replace(data, time_unit=arguments.time_unit or data.time_unit)


def _trajectories(data: Dataset, arguments: Namespace, options: dict[str, Any]) -> list[Trajectory]:
    """Return the trajectories to write frames from, once it is sure that they can be written."""
    inputs = data.replicas or [Replica("the input", data.n_rows, data.trajectory)]
    trajectories = [trajectory for *_, trajectory in inputs if trajectory is not None]
    if trajectories and (arguments.trajectory or arguments.input_stride):
        raise ValueError("--trajectory and --input-stride are for inputs made from a trajectory")
    if arguments.trajectory:
        paths = one_for_each(arguments.trajectory, len(inputs), "trajectory")
        structures = one_for_each(options.get("structure"), len(inputs), "structure", shared=True)
        for (name, n_rows, _), path, structure in zip(inputs, paths, structures, strict=True):
            trajectories.append(Trajectory(path, structure, options.get("unwrap", False)))
            if len(range(0, n := len(trajectories[-1]), arguments.input_stride or 1)) != n_rows:
                raise ValueError(
                    f"{path} has {n:,} frames but {name} has {n_rows:,} rows; if these are every "
                    "Nth frame, pass --input-stride N"
                )
    if not trajectories and (arguments.write_trajectory or arguments.write_select):
        raise ValueError("there is no trajectory to write from; name one with --trajectory")
    sizes = {len(trajectory.atoms(arguments.write_select or "all")) for trajectory in trajectories}
    if len(sizes) > 1 and arguments.write_trajectory:
        raise ValueError(
            f"the replicas have from {min(sizes):,} to {max(sizes):,} atoms, which one trajectory "
            "cannot hold; choose the common ones with --write-select"
        )
    return trajectories


def _prepared(data: Dataset, arguments: Namespace) -> Dataset:
    changes: dict[str, Any] = {}
    if arguments.period is not None and issparse(data.X):
        raise ValueError("--period cannot be used with a sparse matrix")
    if arguments.units is not None and data.metric == "haversine":
        raise ValueError(
            "--units cannot be used with haversine, which finds the unit from the values, or from "
            "headings such as lat_deg and lat_rad"
        )
    if arguments.period is not None:
        if len(arguments.period) not in (1, len(data.columns)) or not data.columns:
            raise ValueError(
                f"--period takes one value, or one for each of the {len(data.columns)} features"
            )
        period = np.broadcast_to(arguments.period, len(data.columns)).copy()
        changes["period"] = period if period.any() else None
    if arguments.atom_weights:
        if data.metric != "rmsd" or data.atom_weights is not None:
            raise ValueError(
                "--atom-weights is for coordinates that are superposed pair by pair, and in place "
                "of --mass-weighted"
            )
        changes["atom_weights"] = np.loadtxt(arguments.atom_weights, ndmin=1)
    if arguments.units is not None:
        units, count = tuple(arguments.units.split(",")), len(data.columns) or 1
        if len(units) not in (1, count):
            raise ValueError(f"--units takes one name, or one for each of the {count} features")
        changes["units"] = units * (count // len(units))
    return replace(data, **changes)


def _checked_for_scale(data: Dataset) -> Dataset:
    if issparse(data.X) or headed_as_places(data.columns):  # Standardising is no remedy for these.
        return data
    if len(data.columns) > 1 and data.metric in ("euclidean", "manhattan"):
        with np.errstate(all="ignore"):  # The estimator reports values that are not finite.
            variances = data.X[:: 1 + data.X.size // 1_000_000].var(axis=0, dtype=np.float64)
        if variances.max() > 0.99 * variances.sum():
            return data.noting(
                f"{data.columns[variances.argmax()]} varies far more than the other features and "
                "will decide the clusters; --standardize weighs them equally"
            )
    return data
