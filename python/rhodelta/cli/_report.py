"""What the command prints about its clusters."""

import re
from typing import Any

import numpy as np
import pandas as pd

from .._summary import CANDIDATES
from ..io._dataset import listed
from ._arguments import as_option
from ._input import BIAS
from ._results import Results

_MOST_PRINTED, _MOST_REPLICAS = 20, 8
_SCORE_NAMES = ("accuracy", "ARI", "AMI", "V-measure", "Fowlkes-Mallows")
_FEW_VISITS, _FEW_EFFECTIVE = 5, 100
_MUCH_NOISE = 0.2


def report(results: Results) -> str:
    """Return the short table of clusters for the terminal, and what to know in reading it."""
    labels, nearest = results.labels, results.nearest
    n, count, noise = len(labels), len(results.centers), int(np.sum(labels < 0))
    lines = [f"Found {count:,} cluster{'s' * (count != 1)} in {n:,} points"]
    if len(results.fit.points) < n:
        lines[0] += f", from a fit on {len(results.fit.points):,}"
    if noise:
        lines[0] += f"; {noise:,} ({noise / n:.1%}) are noise"
    if count:
        table = pd.DataFrame(results.clusters).nlargest(_MOST_PRINTED, "population").sort_index()
        lines.append(_text(_clusters(table, results)))
        if states := _states(table, results):
            lines += ["", _text({"cluster": table["cluster"], **states})]
    if count > _MOST_PRINTED:
        lines.append(f"... and {count - _MOST_PRINTED:,} smaller ones in clusters.csv")
    if count:
        lines += _on_weights(results) + _on_sampling(results)
    if search := getattr(results.model, "search_", None):
        other = "; --search exact is slower, and misses none" * (search == "approximate")
        lines.append(f"The search for neighbours was {search}{other}")
    if nearest.cap is not None:
        lines.append(f"Distances are means over up to {nearest.cap:,} points a cluster")
    if not nearest.exhaustive:
        lines.append(
            f"A cluster's nearest is sought among the {CANDIDATES} with the closest centres"
        )
    lines += [_layer(results, number) for number in range(len(results.layers))]
    if results.scores is not None:
        pairs = zip(_SCORE_NAMES, results.scores.values(), strict=True)
        lines.append("Against the known labels: " + ", ".join(f"{k} {v:.3f}" for k, v in pairs))
    return "\n".join(lines)


def _text(columns: dict[str, Any]) -> str:
    text = pd.DataFrame(columns).to_string(index=False, col_space=8, na_rep="")
    return "\n".join(line.rstrip() for line in text.split("\n"))


def _formatted(values: pd.Series, form: str) -> pd.Series:
    return values.map(form.format, na_action="ignore").fillna("").astype(str)


def _clusters(table: pd.DataFrame, results: Results) -> dict[str, Any]:
    representative = table["representative"].astype(str)
    if "representative_name" in table:
        representative = table["representative_name"].astype(str).str[:30]
    elif "representative_replica" in table:
        representative += " of " + table["representative_replica"].astype(str)
    shown = {"cluster": table["cluster"], "size": table["size"]}
    shown["share"] = _formatted(table["share"], "{:.1%}")
    shown["representative"] = representative
    if results.data.is_graph:
        return shown
    shown["spread"] = _formatted(table["spread"], "{:.4g}")
    if len(results.centers) > 1:
        shown["nearest"] = table["nearest_cluster"]
        shown["distance"] = _formatted(table["nearest_distance"], "{:.4g}")
    return shown


def _states(table: pd.DataFrame, results: Results) -> dict[str, Any]:
    """Return the columns that say more than the share of the points does."""
    if results.kinetics is None and results.weights is None and not results.temperature:
        return {}
    heading = "share of frames" if results.points.unused_bias else "population"
    shown = {heading: _formatted(100 * table["population"], "{:.3g}%")}
    if "population_error" in table:
        shown["error"] = _formatted(100 * table["population_error"], "{:.2g}%")
    if "free_energy" in table:
        energies = _formatted(table["free_energy"], "{:.2f}")
        if "free_energy_error" in table:
            energies += _formatted(table["free_energy_error"], " +/- {:.2f}")
        shown["free energy (kJ/mol)"] = energies
    if len(results.data.replicas) <= _MOST_REPLICAS:
        for number in range(len(results.data.replicas)):
            shown[f"in {number}"] = _formatted(table[f"population_replica_{number}"], "{:.1%}")
    if results.kinetics is not None:
        unit = f" ({results.time_unit})" if results.time_unit else ""
        shown["visits"] = table["visits"]
        shown[f"lifetime{unit}"] = _formatted(table["lifetime"], "{:.4g}")
        if len(results.centers) > 1 and (table["visits"] == 1).any():
            shown[""] = table["visits"].map({1: "visited once"}).fillna("")
    return shown


def _on_weights(results: Results) -> list[str]:
    data, lines = results.data, []
    if seen := results.points.unused_bias:
        biases = [column for column in seen if BIAS.fullmatch(column)]
        # Of a bias that grows in time, only the part that PLUMED calls rbias reweights.
        steady = [c for c in biases if c.removesuffix("bias") + "rbias" not in biases]
        option = as_option("bias_column", ",".join(steady) or "COLUMN")
        lines.append(
            f"The run is biased ({listed(seen)}), so these are shares of frames and not "
            f"populations. To reweight, pass {option} --temperature K, with the bias in kJ/mol"
        )
    if results.weights is not None:
        effective = results.populations.n_effective
        line = f"Populations are {'weighted' if data.bias is None else 'reweighted'}, and worth "
        line += f"{effective:,.0f} of the {len(data.rows):,} {results.points.unit}s"
        if data.bias is not None and effective < _FEW_EFFECTIVE:
            line += (
                ". That is few: check the bias and its unit, and --skip-frames while it builds up"
            )
        lines.append(line)
    for column in (c for c, role in data.left_out.items() if role == "bias"):
        steady_part = column.removesuffix("bias") + "rbias"
        if steady_part in data.left_out or re.fullmatch(r"(pb)?metad.*\.bias", column, re.I):
            lines.append(f"{column} grows in time, which skews the weights; use {steady_part}")
    if results.kinetics is not None and (seen or data.bias is not None):
        lines.append("Visits and lifetimes are those under the bias, and not physical")
    return lines


def _on_sampling(results: Results) -> list[str]:
    found, labels = results.kinetics, results.labels
    if len(results.centers) < 2:
        return []
    if found is None:
        # Rows in no order change cluster as often as chance has it, and sorted ones hardly ever.
        changes = np.count_nonzero(np.diff(labels[labels >= 0]))
        sizes = results.clusters["size"]
        by_chance = sizes.sum() - sizes @ sizes / max(1, sizes.sum())
        in_runs = bool(2 * len(sizes) < changes < by_chance / 2)
        return ["If the rows are in time order, --kinetics counts visits to the clusters"] * in_runs
    lines = []
    if found.never_returns:
        lines.append("The run drifts and never returns to a state that it has left")
    elif found.drifts:
        lines.append(
            f"The run drifts, and never returns to much of where it has been: its two halves have "
            f"only {found.overlap:.0%} in common"
        )
    elif not found.transitions.nnz:
        lines.append("No run passes from one state to another, so populations show only the starts")
    if few := np.count_nonzero((found.visits > 0) & (found.visits < _FEW_VISITS)):
        lines.append(
            f"Fewer than {_FEW_VISITS} visits to {few:,} of the {len(found.visits):,} clusters: "
            "such a cluster may be a stretch of the path and no state, and its population and "
            "lifetime are not converged"
        )
    if np.mean(labels < 0) > _MUCH_NOISE:
        lines.append("Time spent as noise counts towards the lifetime of the state before it")
    return lines


def _layer(results: Results, number: int) -> str:
    labels = results.layers[number]
    count, largest = int(labels.max()) + 1, np.bincount(labels + 1, minlength=2)[1:].max()
    how = "shown above" if number == results.model.layer_ else f"--layer {number}"
    return (
        f"Layer {number}: {count:,} cluster{'s' * (count != 1)}, the largest with "
        f"{largest / len(labels):.1%} of the points; {np.mean(labels < 0):.1%} noise ({how})"
    )
