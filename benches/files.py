"""Time the readers, the writers and the figures, and print Markdown tables.

python benches/files.py [csv] [readers] [plots]
"""

import io
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd

import rhodelta
from rhodelta.io import read, write_csv, write_ndx

ROWS, POINTS, CLUSTERS = 1_000_000, 100_000, 60


def best_times(*calls, repeats=5):
    """Take turns, so that a change in the machine's load falls on all the calls alike."""
    times = np.empty((repeats, len(calls)))
    for repeat, which in np.ndindex(times.shape):
        start = time.perf_counter()
        calls[which]()
        times[repeat, which] = time.perf_counter() - start
    return times.min(axis=0)


def table(*headings):
    print(f"\n| {' | '.join(headings)} |\n|{' --- |' * len(headings)}")


def beside_pandas(name, ours, theirs):
    mine, alone = best_times(ours, theirs)
    print(f"| {name} | {mine:.2f} s | {alone:.2f} s | {mine / alone:.2f} |")


def csv(folder):
    rng, path = np.random.default_rng(0), folder / "table.csv"
    numbers = pd.DataFrame(rng.normal(size=(ROWS, 4)).round(6), columns=list("abcd"))
    names = np.char.add("gene", rng.permutation(ROWS).astype(str)).astype(object)
    labels = {"row": np.arange(ROWS), "label": rng.integers(-1, CLUSTERS, ROWS)}
    table("1,000,000 rows", "rhodelta", "pandas alone", "ratio")
    for name, frame, dialect in [
        ("2 features", numbers[["a", "b"]], {}),
        ("4 features", numbers, {}),
        ("index and 4 features", numbers.reset_index(), {}),
        ("names and 4 features", numbers.set_axis(names).reset_index(names="name"), {}),
        ("semicolons, decimal commas", numbers, {"sep": ";", "decimal": ","}),
    ]:
        frame.to_csv(path, index=False, **dialect)
        features = [column for column in frame if column in numbers]
        np.testing.assert_allclose(read(path).X, frame[features], rtol=1e-12)
        beside_pandas(f"read {name}", lambda: read(path), lambda d=dialect: pd.read_csv(path, **d))
    for name, columns in [("labels", labels), ("names and labels", labels | {"name": names})]:
        beside_pandas(
            f"write {name}",
            lambda c=columns: write_csv(path, c),
            lambda c=columns: pd.DataFrame(c).to_csv(path, index=False),
        )


def readers(folder):
    from scipy.spatial.distance import pdist, squareform

    rng = np.random.default_rng(0)
    series = np.column_stack([np.arange(POINTS), rng.normal(size=(POINTS, 16))])
    matrix = squareform(pdist(series[:5000, 1:])).astype(np.float32)
    fields = " ".join(f"cv{i}" for i in range(16))
    np.save(folder / "a.npy", series)
    np.savetxt(folder / "a.txt", series, "%.6f")
    np.savetxt(folder / "a.xvg", series, "%.6f", header='@ xaxis label "Time (ps)"', comments="")
    np.savetxt(folder / "COLVAR", series, "%.6f", header=f"#! FIELDS time {fields}", comments="")
    matrix.tofile(folder / "rmsd.dat")
    names = [f"gene{i}" for i in range(2000)]
    named = pd.DataFrame(matrix[:2000, :2000], names, names)
    named.to_csv(folder / "matrix.csv", float_format="%.6f")
    rows = named.to_csv(sep=" ", header=False, float_format="%.6f")
    (folder / "a.phy").write_text(f"2000\n{rows}")
    labels = rng.integers(-1, CLUSTERS, POINTS)

    table("file", "time")
    for name, file in {
        ".npy, 100,000 x 17": "a.npy",
        "whitespace table, 100,000 x 17": "a.txt",
        ".xvg, 100,000 x 17": "a.xvg",
        "COLVAR, 100,000 x 17": "COLVAR",
        "gmx rms matrix, 5,000 frames": "rmsd.dat",
        "CSV matrix, 2,000 names": "matrix.csv",
        "PHYLIP matrix, 2,000 names": "a.phy",
    }.items():
        print(f"| read {name} | {best_times(lambda f=file: read(folder / f))[0]:.3f} s |")
    seconds = best_times(lambda: write_ndx(folder / "a.ndx", labels))[0]
    print(f"| write .ndx, 100,000 frames | {seconds:.3f} s |")

    import MDAnalysis as mda

    universe = mda.Universe.empty(100, trajectory=True)
    with mda.Writer(str(folder / "a.xtc"), 100) as writer:
        for _ in range(POINTS):
            universe.atoms.positions = rng.uniform(0, 30, (100, 3))
            writer.write(universe.atoms)
    seconds = best_times(lambda: read(folder / "a.xtc", select="all"), repeats=1)[0]
    print(f"| read .xtc, 100,000 frames x 100 atoms | {seconds:.3f} s |")


def plots(folder):
    from matplotlib.figure import Figure
    from sklearn.datasets import make_blobs

    from rhodelta import plot

    X, truth = make_blobs(POINTS, 8, centers=CLUSTERS, center_box=(-20, 20), random_state=0)
    peaks = rhodelta.AutoPeaks(CLUSTERS).fit(X)
    yacare = rhodelta.YACARE(stencil=0.002, min_cluster_size=0.005).fit(X)

    def draw_and_save(draw, arguments):
        figure = Figure(layout="constrained")
        draw(*arguments, ax=figure.subplots())
        figure.savefig(io.BytesIO(), format="png", dpi=150)

    table("figure of 100,000 points in 60 clusters", "drawn and saved")
    for draw, *arguments in [
        (plot.decision_graph, peaks),
        (plot.basin_tree, peaks),
        (plot.clusters, peaks, X),
        (plot.timeline, peaks),
        (plot.confusion_matrix, truth, peaks),
        (plot.cluster_distances, peaks, X),
        (plot.reordered_matrix, yacare, X),
        (plot.stencil, yacare),
        (plot.cutoff_scores, yacare),
    ]:
        seconds = best_times(lambda d=draw, a=arguments: draw_and_save(d, a))[0]
        print(f"| {draw.__name__} | {seconds:.2f} s |")


if __name__ == "__main__":
    parts = {part.__name__: part for part in (csv, readers, plots)}
    with tempfile.TemporaryDirectory() as scratch:
        for part in sys.argv[1:] or parts:
            parts[part](Path(scratch))
