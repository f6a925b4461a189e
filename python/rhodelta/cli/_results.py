"""The tables, structures and summary of a run."""

from __future__ import annotations

import json
from argparse import Namespace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

import rhodelta

from .. import scores
from .._summary import CANDIDATES, largest_cluster_distances, nearest_clusters, ordering_of
from ..io import write_csv, write_ndx
from ._arguments import ATOMS, READING
from ._folder import SUMMARY, SUMMARY_FORMAT, Draft
from ._input import Input

_MOST_PRINTED = 20
_CHOSEN = (
    "layer",
    "cutoff",
    "n_neighbors",
    "radius",
    "criterion",
    "stencil_width",
    "runs",
    "groups",
)
_SCORE_NAMES = ("accuracy", "ARI", "AMI", "V-measure", "Fowlkes-Mallows")


class Results:
    """A fitted model together with the input that gives its points numbers and names."""

    def __init__(self, points: Input, model: Any) -> None:
        self.points, self.data, self.model = points, points.data, model
        self.labels: NDArray[np.intp] = model.labels_
        self.layers: NDArray[np.intp] = getattr(model, "layers_", np.empty(0, np.intp))
        self.centers = np.asarray(model.center_indices_, dtype=np.intp)
        self.ordering = ordering_of(model)
        self.distances = largest_cluster_distances(model, self.data.X)
        self.nearest = nearest_clusters(model, self.data.X, self.distances)
        truth = self.data.truth
        self.scores = None if truth is None else scores.compare(truth, self.labels)
        self.clusters = self._describe_clusters()

    def write_tables(self, draft: Draft) -> None:
        """Write labels.csv, clusters.csv, ordering.csv and clusters.ndx."""
        identity = self._identify(slice(None))
        model = self.model
        peaks = (
            {"density": model.density_, "delta": model.delta_} if hasattr(model, "delta_") else {}
        )
        truth = {} if self.data.truth is None else {"truth": self.data.truth}
        # Last, so that the other columns keep their places however many layers there are.
        layers = {f"layer_{number}": labels for number, labels in enumerate(self.layers)}
        columns = identity | {"label": self.labels} | truth | peaks | layers
        write_csv(draft.file("labels.csv"), columns)
        write_csv(draft.file("clusters.csv"), self.clusters)

        n = len(self.labels)
        ordered = {"position": np.arange(n), **self._identify(self.ordering)}
        ordered["label"] = self.labels[self.ordering]
        if hasattr(model, "stencil_"):
            ordered["stencil"] = pd.Series(model.stencil_).reindex(
                np.arange(n) - model.stencil_width_
            )
        write_csv(draft.file("ordering.csv"), ordered)
        write_ndx(draft.file("clusters.ndx"), self.labels, self.points.numbers)

    def write_frames(self, draft: Draft, select: str, reordered: bool) -> None:
        """Write each cluster's representative structure, and perhaps every frame in order."""
        trajectory, frames = self.points.trajectory, self.points.numbers
        assert trajectory is not None
        for cluster, center in enumerate(self.centers):
            trajectory.write(draft.file(f"representative_{cluster}.pdb"), frames[center], select)
        if reordered:
            suffix = trajectory.path.suffix.lower()
            name = "reordered" + (suffix if suffix in (".trr", ".dcd") else ".xtc")
            trajectory.write(draft.file(name), frames[self.ordering], select)

    def write_summary(self, draft: Draft, arguments: Namespace) -> None:
        """Write summary.json, which lists the files written so far."""
        model, data = self.model, self.data
        chosen = {key: getattr(model, f"{key}_") for key in _CHOSEN if hasattr(model, f"{key}_")}
        if hasattr(model, "start_"):
            chosen["start"] = self.points.numbers[model.start_]
        chosen["centers"] = self.points.numbers[self.centers]
        keys = (*READING, *ATOMS, "standardize", "truth", "trajectory", "input_stride")
        summary = {
            "format": SUMMARY_FORMAT,
            "version": rhodelta.__version__,
            "method": arguments.method,
            "input": {
                "path": arguments.input,
                "options": {
                    k: v for k, v in vars(arguments).items() if k in keys and v is not None
                },
                "read_as": data.source,
                "n_rows": data.n_rows,
                "features": data.columns,
                "not_features": data.left_out,
                "notes": data.notes,
            },
            "parameters": {k: v for k, v in model.get_params().items() if k != "verbose"},
            "chosen": chosen,
            "n_points": len(self.labels),
            "n_clusters": model.n_clusters_,
            "n_noise": np.sum(self.labels < 0),
            "distances_sampled_per_cluster": self.nearest.cap,
            "nearest_cluster_candidates": None if self.nearest.exhaustive else CANDIDATES,
            "scores": self.scores,
            "files": sorted([SUMMARY, *draft.names]),
        }
        text = json.dumps(_plain(summary), indent=2, allow_nan=False)
        draft.file(SUMMARY).write_text(text + "\n", encoding="ascii")

    def report(self) -> str:
        """Return the short table of clusters for the terminal."""
        n, count, noise = len(self.labels), len(self.centers), int(np.sum(self.labels < 0))
        lines = [f"Found {count:,} cluster{'s' * (count != 1)} in {n:,} points"]
        if noise:
            lines[0] += f"; {noise:,} ({noise / n:.1%}) are noise"
        if count:
            table = pd.DataFrame(self.clusters).nlargest(_MOST_PRINTED, "size").sort_index()
            if "representative_name" in table:
                table["representative"] = table["representative_name"].astype(str).str[:30]
            table["share"] = table["share"].map("{:.1%}".format)
            table["spread"] = table["spread"].map("{:.4g}".format, na_action="ignore")
            shown = ["cluster", "size", "share", "representative", "spread"]
            if count > 1:
                table["nearest"] = table["nearest_cluster"]
                table["distance"] = table["nearest_distance"].map(
                    "{:.4g}".format, na_action="ignore"
                )
                shown += ["nearest", "distance"]
            lines.append(table[shown].to_string(index=False, col_space=8, na_rep=""))
        if count > _MOST_PRINTED:
            lines.append(f"... and {count - _MOST_PRINTED:,} smaller ones in clusters.csv")
        if self.nearest.cap is not None:
            lines.append(f"Distances are means over up to {self.nearest.cap:,} points a cluster")
        if not self.nearest.exhaustive:
            lines.append(
                f"A cluster's nearest is sought among the {CANDIDATES} with the closest centres"
            )
        lines += [self._describe_layer(number) for number in range(len(self.layers))]
        if self.scores is not None:
            pairs = zip(_SCORE_NAMES, self.scores.values(), strict=True)
            lines.append("Against the known labels: " + ", ".join(f"{k} {v:.3f}" for k, v in pairs))
        return "\n".join(lines)

    def _describe_layer(self, number: int) -> str:
        labels = self.layers[number]
        count, largest = int(labels.max()) + 1, np.bincount(labels + 1, minlength=2)[1:].max()
        how = "shown above" if number == self.model.layer_ else f"--layer {number}"
        return (
            f"Layer {number}: {count:,} cluster{'s' * (count != 1)}, the largest with "
            f"{largest / len(labels):.1%} of the points; {np.mean(labels < 0):.1%} noise ({how})"
        )

    def _identify(self, which: slice | NDArray[np.intp]) -> dict[str, Any]:
        known = {self.points.unit: self.points.numbers, "name": self.data.names}
        known["time"] = self.data.time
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
        }


def _plain(value: Any) -> Any:
    """Convert to what JSON holds; it has no arrays of NumPy's and no infinity."""
    if isinstance(value, np.ndarray | np.generic):
        return _plain(value.tolist())
    if isinstance(value, dict):
        return {key: _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    return str(value) if isinstance(value, float) and not np.isfinite(value) else value
