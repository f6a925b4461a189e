"""The tables, structures and summary of a run."""

import json
from argparse import Namespace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

import rhodelta

from .. import kinetics, scores, thermodynamics
from .._summary import (
    CANDIDATES,
    largest_cluster_distances,
    metric_params,
    nearest_clusters,
    ordering_of,
)
from ..io import write_csv, write_ndx
from ..io._trajectory import write_frames
from ._arguments import ATOMS, READING, STATES, as_option
from ._fit import Fit
from ._folder import SUMMARY, SUMMARY_FORMAT, Draft
from ._input import Input

_CHOSEN = (
    "layer",
    "search",
    "cutoff",
    "n_neighbors",
    "radius",
    "criterion",
    "stencil_width",
    "runs",
    "groups",
)
# Each point's columns in labels.csv, with the model's attributes that hold them.
_PEAKS = {"density": "density_", "delta": "delta_"}
_CONFIDENCE = {"probability": "probabilities_", "outlier_score": "outlier_scores_"}


class Results:
    """A fitted model together with the input that gives its points numbers and names."""

    def __init__(self, points: Input, fit: Fit, temperature: float | None) -> None:
        self.points, self.fit, self.temperature = points, fit, temperature
        data, model, labels = points.data, fit.model, fit.labels
        self.data, self.model, self.labels = data, model, labels
        self.layers: NDArray[np.intp] = getattr(model, "layers_", np.empty(0, np.intp))
        self.centers = fit.points[model.center_indices_]
        self.ordering = fit.points[ordering_of(model)]
        self.distances = largest_cluster_distances(model, fit.X)
        self.nearest = nearest_clusters(model, fit.X, self.distances)
        self.scores = None if data.truth is None else scores.compare(data.truth, labels)

        self.weights = data.weights
        if data.bias is not None and temperature:
            unbiasing = thermodynamics.bias_weights(data.bias, temperature)
            self.weights = unbiasing if data.weights is None else unbiasing * data.weights
        runs: dict[str, Any] = {"replica": data.replica, "n_clusters": len(self.centers)}
        self.populations = thermodynamics.populations(
            labels, self.weights, temperature=temperature, **runs
        )
        self.kinetics = None
        if points.in_time_order:
            cores = kinetics.core_labels(labels, data.X, **metric_params(model))
            # Frames are numbered as in the file, so that a stride does not shorten lifetimes.
            time = points.numbers if points.clock is None else points.clock
            self.kinetics = kinetics.count_visits(cores, time, **runs)
        self.clusters = self._describe_clusters()

    @property
    def time_unit(self) -> str:
        """The unit of lifetimes, which is empty if the file does not name it."""
        return f"{self.points.unit}s" if self.points.clock is None else self.data.time_unit

    def write_tables(self, draft: Draft) -> None:
        """Write labels.csv, clusters.csv, ordering.csv, transitions.csv and the index files."""
        model, data = self.model, self.data
        truth = {} if data.truth is None else {"truth": data.truth}
        # After the others, so that those keep their places however many layers there are.
        layers = {f"layer_{number}": labels for number, labels in enumerate(self.layers)}
        of_fit = self._attributes(_PEAKS) | layers | self._attributes(_CONFIDENCE)
        columns = self._identify(slice(None)) | {"label": self.labels} | truth
        columns |= {name: self.fit.spread_out(values) for name, values in of_fit.items()}
        write_csv(draft.file("labels.csv"), columns)
        write_csv(draft.file("clusters.csv"), self.clusters)

        n = len(self.ordering)
        ordered = {"position": np.arange(n), **self._identify(self.ordering)}
        ordered["label"] = self.labels[self.ordering]
        if hasattr(model, "stencil_"):
            ordered["stencil"] = pd.Series(model.stencil_).reindex(
                np.arange(n) - model.stencil_width_
            )
        write_csv(draft.file("ordering.csv"), ordered)

        if self.kinetics is not None:
            counts, rates = self.kinetics.transitions.tocoo(), self.kinetics.rates.tocoo()
            moves: dict[str, Any] = {"from": counts.row, "to": counts.col, "count": counts.data}
            moves["rate"] = rates.data
            write_csv(draft.file("transitions.csv"), moves)
        if data.replica is None:
            write_ndx(draft.file("clusters.ndx"), self.labels, self.points.numbers)
        for number in range(len(data.replicas)):
            own, path = data.replica == number, draft.file(f"clusters_replica_{number}.ndx")
            write_ndx(path, self.labels[own], self.points.numbers[own])

    def write_frames(self, draft: Draft, select: str, reordered: bool) -> None:
        """Write each cluster's representative structure, and perhaps every frame in order."""
        for cluster, frame in enumerate(self.points.frames(self.centers)):
            write_frames(draft.file(f"representative_{cluster}.pdb"), [frame], select)
        if reordered:
            suffix = getattr(self.points.trajectories[0].path, "suffix", "").lower()
            name = "reordered" + (suffix if suffix in (".trr", ".dcd") else ".xtc")
            write_frames(draft.file(name), self.points.frames(self.ordering), select)

    def write_summary(self, draft: Draft, arguments: Namespace) -> None:
        """Write summary.json, which lists the files written so far."""
        model, data = self.model, self.data
        chosen = {key: getattr(model, f"{key}_") for key in _CHOSEN if hasattr(model, f"{key}_")}
        if hasattr(model, "start_"):
            chosen["start"] = self.points.overall_numbers[self.fit.points[model.start_]]
        chosen["centers"] = self.points.overall_numbers[self.centers]
        keys = (*READING, *ATOMS, *STATES, "standardize", "truth", "trajectory", "input_stride")
        options = {k: v for k, v in vars(arguments).items() if k in keys and v is not None}
        # A file that is named once stands by itself, and not in a list.
        options = {
            k: v[0] if isinstance(v, list) and len(v) == 1 else v for k, v in options.items()
        }
        summary = {
            "format": SUMMARY_FORMAT,
            "version": rhodelta.__version__,
            "method": arguments.method,
            "input": {
                "path": arguments.input[0],
                "paths": arguments.input,
                "options": options,
                "read_as": data.source,
                "n_rows": data.n_rows,
                "features": data.columns,
                "not_features": data.left_out,
                "notes": [*data.notes, *(line.message(as_option) for line in data.advice)],
            },
            "parameters": {k: v for k, v in model.get_params().items() if k != "verbose"},
            "chosen": chosen,
            "n_points": len(self.labels),
            "n_fitted": len(self.fit.points),
            "unused_bias": self.points.unused_bias,
            "n_effective": self.populations.n_effective,
            "n_clusters": model.n_clusters_,
            "n_noise": np.sum(self.labels < 0),
            "distances_sampled_per_cluster": self.nearest.cap,
            "nearest_cluster_candidates": None if self.nearest.exhaustive else CANDIDATES,
            "scores": self.scores,
            "kinetics": self._describe_run(),
            "files": sorted([SUMMARY, *draft.names]),
        }
        text = json.dumps(_plain(summary), indent=2, allow_nan=False)
        draft.file(SUMMARY).write_text(text + "\n", encoding="ascii")

    def _attributes(self, names: dict[str, str]) -> dict[str, Any]:
        found = {column: getattr(self.model, name, None) for column, name in names.items()}
        return {column: values for column, values in found.items() if values is not None}

    def _identify(self, which: slice | NDArray[np.intp]) -> dict[str, Any]:
        data, points = self.data, self.points
        known: dict[str, Any] = {"replica": data.replica, points.unit: points.numbers}
        known |= {"name": data.names, "time": data.time}
        return {key: values[which] for key, values in known.items() if values is not None}

    def _describe_clusters(self) -> dict[str, Any]:
        nearest, count = self.nearest, len(self.centers)
        sizes = np.bincount(self.labels[self.labels >= 0], minlength=count)
        identity = self._identify(self.centers)
        return {
            "cluster": np.arange(count),
            "size": sizes,
            "share": sizes / len(self.labels),
            "representative": identity.pop(self.points.unit),
            **{f"representative_{key}": values for key, values in identity.items()},
            "spread": nearest.spreads,
            "spread_deviation": nearest.deviations,
            "nearest_cluster": np.where(nearest.others < 0, "", nearest.others.astype(object)),
            "nearest_distance": nearest.gaps,
            **self._describe_states(),
        }

    def _describe_run(self) -> dict[str, Any] | None:
        if (found := self.kinetics) is None:
            return None
        return {"time_unit": self.time_unit, "overlap": found.overlap, "drifts": found.drifts}

    def _describe_states(self) -> dict[str, Any]:
        found, timed, hot = self.populations, self.kinetics, self.temperature
        columns = {
            "population": found.shares,
            "population_error": found.errors if timed else None,
            "free_energy": found.free_energies if hot else None,
            "free_energy_error": found.free_energy_errors if hot and timed else None,
            "visits": timed and timed.visits,
            "lifetime": timed and timed.lifetimes,
        }
        for number in range(len(self.data.replicas)):
            columns[f"population_replica_{number}"] = found.by_replica[number]
        return {name: values for name, values in columns.items() if values is not None}


def _plain(value: Any) -> Any:
    """Convert to what JSON holds; it has no arrays of NumPy's and no infinity."""
    if isinstance(value, np.ndarray | np.generic):
        return _plain(value.tolist())
    if isinstance(value, dict):
        return {key: _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    return str(value) if isinstance(value, float) and not np.isfinite(value) else value
