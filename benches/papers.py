"""Reproduce the papers' tables: ``python benches/papers.py DATA/papers``.

The folder holds one ``.npz`` for each set, with ``X`` and ``labels``. The expected figures come
from separate NumPy implementations of the definitions in docs/algorithms.md.
"""

import sys
from pathlib import Path

import numpy as np
from sklearn.metrics import adjusted_mutual_info_score, adjusted_rand_score
from sklearn.preprocessing import minmax_scale, scale

import data
from rhodelta import DPC, DPCTF, INSDPC, YACARE
from timing import table

# The k for INSDPC, then the expected ARI of INSDPC and of DPC.
PEAKS = {
    "aggregation": (29, 0.9927, 0.7548),
    "spiral": (4, 1.0, 1.0),
    "flame": (9, 0.9833, 0.3269),
    "r15": (50, 0.9964, 0.9928),
    "pathbased": (9, 0.9502, 0.4530),
    "jain": (15, 0.7330, 0.6183),
    "d31": (40, 0.9477, 0.9332),
    "dim512": (4, 1.0, 1.0),
    "iris": (9, 0.9222, 0.4531),
    "wine": (14, 0.9150, 0.6724),
    "seeds": (5, 0.8365, 0.7341),
    "ionosphere": (7, 0.5201, -0.0318),
    "wdbc": (5, 0.8502, -0.0050),
    "glass": (6, 0.1890, 0.1481),
    "waveform": (5, 0.3854, 0.1897),
    "dermatology": (18, 0.865, 0.5859),
}
PAPER = {"stencil": 0.01, "starts": "even", "criterion": "size_over_variance", "merge": 1.0}
UNMERGED = {"min_cluster_size": 2, "merge": None, "expand": np.inf}
FINE = {"stencil": 0.02, "criterion": "inverse_variance"}
# The settings, then the expected clusters, ARI and AMI.
REORDERED = {
    "toy": (PAPER | {"min_cluster_size": 0.02}, (9, 0.743, 0.842)),
    "olivetti_ssim": (
        FINE | UNMERGED | {"starts": "all", "metric": "precomputed"},
        (50, 0.432, 0.593),
    ),
    "nicolit": (PAPER | UNMERGED, (57, 0.55, 0.79)),
    "mnist": (
        PAPER | FINE | {"min_cluster_size": 3, "merge_order": "fewest_neighbors"},
        (38, 0.18, 0.42),
    ),
}
TOPOLOGICAL = ("jain", "spiral", "aggregation", "flame", "iris")


def load(folder: Path, name: str) -> tuple[np.ndarray, np.ndarray]:
    X, truths = data.load(folder / f"{name}.npz")
    return X, truths[0]


def peak_scores(folder: Path, name: str) -> tuple[float, float]:
    X, truth = load(folder, name)
    X, n_clusters = minmax_scale(X.astype(float)), len(set(truth))
    models = INSDPC(n_clusters, n_neighbors=PEAKS[name][0]), DPC(n_clusters)
    ins, dpc = (adjusted_rand_score(truth, model.fit_predict(X)) for model in models)
    return ins, dpc


def yacare_scores(folder: Path, name: str) -> tuple[int, float, float]:
    X, truth = load(folder, name)
    model = YACARE(**REORDERED[name][0]).fit(scale(X) if name == "nicolit" else X)
    pair = truth, model.labels_
    return model.n_clusters_, adjusted_rand_score(*pair), adjusted_mutual_info_score(*pair)


def dpctf_scores(folder: Path, name: str, topology: str) -> list[float]:
    """ARI at the paper's radius, for ten seeds."""
    X, truth = load(folder, name)
    X = (minmax_scale if name == "iris" else scale)(X)
    models = (
        DPCTF(len(set(truth)), radius=0.35, topology=topology, random_state=seed)
        for seed in range(10)
    )
    return [adjusted_rand_score(truth, model.fit_predict(X)) for model in models]


def pydpc_differences(folder: Path) -> tuple[float, float]:
    """The largest differences in density, and in delta outside the densest point."""
    import pydpc

    X = np.ascontiguousarray(
        np.random.default_rng(0).permutation(load(folder, "toy")[0])[:1500], float
    )
    theirs = pydpc.Cluster(X, autoplot=False)
    ours = DPC(9, cutoff=theirs.kernel_size).fit(X)
    deltas = np.abs(ours.delta_ - theirs.delta)[ours.parent_ >= 0]
    return np.abs(ours.density_ - theirs.density).max(), deltas.max()


def _peak_row(folder: Path, name: str) -> list[object]:
    k, *expected = PEAKS[name]
    pairs = zip(peak_scores(folder, name), expected, strict=True)
    return [name, k, *(f"{value:.4f}" for pair in pairs for value in pair)]


def _yacare_row(folder: Path, name: str) -> list[object]:
    found = "{}, {:.3f}, {:.3f}".format(*yacare_scores(folder, name))
    return [name, found, ", ".join(map(str, REORDERED[name][1]))]


def _dpctf_row(folder: Path, name: str) -> list[object]:
    found = (dpctf_scores(folder, name, topology) for topology in ("stable", "paper"))
    return [name, *(f"{min(scores):.3f} to {max(scores):.3f}" for scores in found)]


def main(folder: Path) -> None:
    tables = [
        (["set", "k", "INSDPC", "expected", "DPC", "expected"], _peak_row, PEAKS),
        (["set", "YACARE: clusters, ARI, AMI", "expected"], _yacare_row, REORDERED),
        (["set", "DPCTF, stable", "DPCTF, paper"], _dpctf_row, TOPOLOGICAL),
    ]
    for header, row, names in tables:
        table(header, (row(folder, name) for name in names))
    differences = "{:.1e} in density and {:.1e} in delta".format(*pydpc_differences(folder))
    print(f"On 1,500 points of toy, DPC differs from pydpc by at most {differences}.")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
