"""Time the command on replicas of a small peptide, or score the methods on simulations."""

import argparse
import subprocess
import sys
import tempfile
import warnings
from pathlib import Path
from time import perf_counter

import MDAnalysis as mda
import numpy as np
from sklearn.metrics import adjusted_rand_score

import rhodelta
from rhodelta._summary import nearest_among
from timing import seconds, table, write_section

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from molecules import backbone, hops, tumbled, write_atoms

BASINS = np.array([[-150, 155], [-70, 140], [-75, -25]])
# As many atoms as alanine dipeptide has.
RESIDUES = [*[("ALA", ["N", "CA", "C"])] * 3, ("HYD", ["H"] * 13)]
N_FITTED, MOST_SCORED = 10_000, 30_000
METHODS = {
    "auto": rhodelta.AutoPeaks,
    "dpc": rhodelta.DPC,
    "insdpc": rhodelta.INSDPC,
    "yacare": rhodelta.YACARE,
}
# The peak is read from /proc, since a child's ru_maxrss starts at its parent's.
COMMAND = """import sys; from rhodelta.cli import main; assert main(sys.argv[1:]) == 0
print(open("/proc/self/status").read().split("VmHWM:")[1].split()[0])"""


def write_replicas(folder: Path, n_frames: int) -> list[str]:
    paths, n = [], n_frames // 4
    for seed in range(4):
        rng = np.random.default_rng(seed)
        angles = np.tile([-70.0, 140.0], (n, 3, 1))
        angles[:, 1] = BASINS[hops(n, 0.98, 3, seed)] + rng.normal(scale=14, size=(n, 2))
        atoms = backbone(angles)[:, np.arange(22) % 9] + rng.normal(scale=0.04, size=(n, 22, 3))
        paths.append(str(write_atoms(folder / f"run{seed}", RESIDUES, tumbled(atoms, seed))[1]))
    return paths


def read_plainly(structure: str, paths: list[str]) -> None:
    for path in paths:
        universe = mda.Universe(structure, path)
        atoms = universe.select_atoms("backbone")
        np.array([atoms.positions for _ in universe.trajectory])


def times(folder: Path, n_frames: int):
    paths, structure = write_replicas(folder, n_frames), str(folder / "run0.pdb")
    for path in paths:
        mda.Universe(structure, path)  # Its index of frames is saved, for all contestants.
    start = perf_counter()
    read_plainly(structure, paths)
    plain, sparse = perf_counter() - start, n_frames // N_FITTED
    for options, estimator, stride in [
        ("auto", rhodelta.AutoPeaks, 1),
        ("auto --dihedrals", rhodelta.AutoPeaks, 1),
        (f"yacare --dihedrals --fit-stride {sparse}", rhodelta.YACARE, sparse),
        (f"yacare --fit-stride {sparse}", rhodelta.YACARE, sparse),
    ]:
        start = perf_counter()
        data = rhodelta.io.read(paths, structure=structure, dihedrals="dihedrals" in options)
        reading, start = perf_counter() - start, perf_counter()
        model = estimator(**data.params).fit(data.X[::stride])
        fitting, start = perf_counter() - start, perf_counter()
        if stride > 1:
            model.predict(data.X)
        labelling, start = perf_counter() - start, perf_counter()
        arguments = [*options.split(), *paths, "-s", structure, "-o", str(folder / "out")]
        command = [sys.executable, "-c", COMMAND, *arguments, "-q", "--overwrite"]
        peak = int(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout)
        whole = perf_counter() - start
        yield [
            f"{n_frames:,}",
            f"`{options}`",
            f"{seconds(reading)} ({seconds(plain)})",
            seconds(fitting) + f" + {seconds(labelling)}" * (stride > 1),
            seconds(whole),
            f"{whole / (reading + fitting + labelling):.2f}",
            f"{peak * 1024 / 1e9:.2f} GB",
        ]


def score(X: np.ndarray, truth: np.ndarray, labels: np.ndarray, params: dict) -> float:
    clustered = np.flatnonzero(labels >= 0)
    filled = labels[clustered][nearest_among(X, clustered, **params)]
    return adjusted_rand_score(truth[truth >= 0], filled[truth >= 0])


def scores(folder: Path):
    every = []
    for path in sorted(folder.glob("*.npz")):
        if "labels" not in (stored := np.load(path)):
            continue
        stride = -(-len(stored["X"]) // MOST_SCORED)
        X, truth = stored["X"][::stride], stored["labels"][::stride]
        params = {"metric": "rmsd"} if X.ndim == 3 else {"period": float(stored["period"])}
        models = [estimator(**params).fit(X) for estimator in METHODS.values()]
        best_layer = max(score(X, truth, labels, params) for labels in models[0].layers_)
        every.append([best_layer, *(score(X, truth, model.labels_, params) for model in models)])
        yield [f"`{path.stem}`", *(f"{value:z.2f}" for value in every[-1])]
    yield ["mean", *(f"{value:z.2f}" for value in np.mean(every, axis=0))]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--frames", type=int, nargs="+", default=[100_000, 1_000_000])
    parser.add_argument("--score", type=Path, metavar="FOLDER", help="of labelled runs, as .npz")
    parser.add_argument("--write", action="store_true", help="update the manual")
    arguments = parser.parse_args()
    warnings.filterwarnings("ignore", module="MDAnalysis")
    if arguments.score:
        header = ["run", "`auto`, best layer", *(f"`{name}`" for name in METHODS)]
        text = table(header, scores(arguments.score))
    else:
        header = ["frames", "options", "reading (plain loop)", "fit + labelling", "command"]
        with tempfile.TemporaryDirectory() as folder:
            rows = (row for n in arguments.frames for row in times(Path(folder), n))
            text = table([*header, "over reading, fit and labelling", "memory"], rows)
    if arguments.write:
        write_section("quality" if arguments.score else "speed", text, "molecular-dynamics.md")


if __name__ == "__main__":
    main()
