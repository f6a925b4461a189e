"""Time the readers, the writers and the figures across shapes, and print Markdown tables."""

import argparse
import io
import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from scipy.spatial.distance import pdist, squareform
from sklearn.datasets import make_blobs
from sklearn.decomposition import PCA

import data
import rhodelta
from rhodelta import plot
from rhodelta.cli import main as command
from rhodelta.io import read, write_csv, write_ndx
from rhodelta.plot._report._content import page_content
from timing import best_time, seconds, table

# The clusters that the figures show for each number of points.
CLUSTERS = {150: 3, 5_000: 15, 100_000: 60}
COLUMNS = (2, 16, 50, 768)
MOST_CELLS = 10_000_000  # About 100 MB of text.
# Each text format's separator, first line, and cell in front of a row.
FORMATS = {
    "named.csv": (",", "name,{}", "gene{},"),
    "plain.tsv": ("\t", "{}", ""),
    "spaces.txt": (" ", "{}", ""),
    "series.xvg": (" ", '@ xaxis label "Time (ps)"', "{}.0 "),
    "COLVAR": (" ", "#! FIELDS time {}", "{}.0 "),
}
Rows = Iterator[list[str]]


def timed(call: Callable[[], Any], peer: Callable[[], Any] | None = None) -> str:
    """A call's time and, in brackets, its ratio to the peer's."""
    time = best_time(call, patience=0.2)[0]
    return seconds(time) + (f" ({time / best_time(peer, patience=0.2)[0]:.1f})" if peer else "")


def read_by_shape(folder: Path) -> Rows:
    shapes = [(n, d) for n in CLUSTERS for d in COLUMNS if n * d <= MOST_CELLS]
    for n, d in sorted([*shapes, (150, 20_000), (1_000_000, 2)]):
        # Repeating rows keeps writing the files quicker than reading them.
        X = np.random.default_rng(0).normal(size=(min(n, 1000), d)).round(6)
        lines = [" ".join(["%.6f"] * d) % tuple(row) for row in X]
        X, cells = np.resize(X, (n, d)), []
        for name, (separator, header, first) in FORMATS.items():
            path, rows = folder / name, [line.replace(" ", separator) + "\n" for line in lines]
            with path.open("w") as file:
                print(header.format(separator.join(f"cv{i}" for i in range(d))), file=file)
                file.writelines(first.format(i) + rows[i % len(rows)] for i in range(n))
            assert np.allclose(read(path).X, X, rtol=1e-12)
            sep = r"\s+" if separator == " " else separator
            peer = partial(pd.read_csv, path, sep=sep, header=None, skiprows=1)
            cells.append(timed(partial(read, path), peer))
        np.save(path := folder / "array.npy", X)
        yield [f"{n:,} x {d:,}", *cells, timed(partial(read, path), partial(np.load, path))]


def read_matrices(folder: Path) -> Rows:
    for n in (150, 2000):
        matrix = squareform(pdist(np.random.default_rng(0).normal(size=(n, 8))))
        template = " ".join(["%.6f"] * n)
        rows = "".join(f"gene{i} {template % tuple(row)}\n" for i, row in enumerate(matrix))
        header = "".join(f",gene{i}" for i in range(n))
        (csv := folder / "matrix.csv").write_text(f"{header}\n{rows.replace(' ', ',')}")
        (phylip := folder / "matrix.phy").write_text(f"{n}\n{rows}")
        matrix.astype(np.float32).tofile(gmx := folder / "rmsd.dat")
        peers = {
            csv: partial(pd.read_csv, csv),
            phylip: partial(pd.read_csv, phylip, sep=r"\s+", header=None, skiprows=1),
            gmx: partial(np.fromfile, gmx, np.float32),
        }
        yield [f"{n:,} points", *(timed(partial(read, path), peer) for path, peer in peers.items())]


def other_files(folder: Path) -> Rows:
    import MDAnalysis as mda

    rng, n, path = np.random.default_rng(0), 1_000_000, folder / "labels.csv"
    labels = {"row": np.arange(n), "label": rng.integers(-1, 60, n)}
    named = labels | {"name": np.char.add("gene", rng.permutation(n).astype(str)).astype(object)}
    for name, columns in {"labels": labels, "names and labels": named}.items():
        peer = partial(pd.DataFrame(columns).to_csv, path, index=False)
        yield [f"write {n:,} {name}", timed(partial(write_csv, path, columns), peer)]
    yield [f"write .ndx, {n:,} frames", timed(partial(write_ndx, path, labels["label"]))]

    universe, path = mda.Universe.empty(100, trajectory=True), folder / "frames.xtc"
    with mda.Writer(str(path), 100) as writer:
        for universe.atoms.positions in rng.uniform(0, 30, (10_000, 100, 3)):
            writer.write(universe.atoms)
    yield ["read .xtc, 10,000 frames of 100 atoms", timed(partial(read, path, select="all"))]


def drawn(draw: Callable[..., Any], *arguments: Any) -> str:
    def draw_and_save() -> None:
        figure = Figure(layout="constrained")
        draw(*arguments, ax=figure.subplots())
        figure.savefig(io.BytesIO(), format="png", dpi=150)

    return timed(draw_and_save)


def figure_times(n: int) -> dict[str, str]:
    X, truth = make_blobs(n, 2, centers=CLUSTERS[n], center_box=(-60, 60), random_state=0)
    peaks = rhodelta.AutoPeaks(CLUSTERS[n]).fit(X)
    share = 0.2 / CLUSTERS[n]
    yacare = rhodelta.YACARE(stencil=share / 2, min_cluster_size=share, starts="first").fit(X)
    figures = {
        plot.decision_graph: [peaks],
        plot.basin_tree: [peaks],
        plot.timeline: [peaks],
        plot.confusion_matrix: [truth, peaks],
        plot.stencil: [yacare],
        plot.cutoff_scores: [yacare],
    }
    times = {draw.__name__: drawn(draw, *arguments) for draw, arguments in figures.items()}
    for d in COLUMNS:
        # Turning the plane into more dimensions keeps its distances, so one fit serves all.
        turned = X @ np.linalg.qr(np.random.default_rng(0).normal(size=(d, 2)))[0].T
        for draw in (plot.clusters, plot.reordered_matrix, plot.cluster_distances):
            times[f"{draw.__name__}, {d} columns"] = drawn(draw, peaks, turned)
    return times


def many_clusters(count: int, folder: Path) -> dict[str, str]:
    """What must not cost the square of the number of clusters, which hold 20 points each."""
    rng, truth = np.random.default_rng(0), np.arange(20 * count) // 20
    X = 30.0 * np.column_stack(np.divmod(truth, 100)) + rng.normal(size=(len(truth), 2))
    labels = np.where(rng.random(len(truth)) < 0.2, rng.permutation(truth), truth)
    np.save(path := folder / "points.npy", X)
    arguments = ["auto", str(path), "-k", str(count), "-o", str(folder / "results")]
    model = rhodelta.AutoPeaks(count).fit(X)
    return {
        "the command": timed(partial(command, [*arguments, "-q", "--overwrite", "--no-figures"])),
        "scores.compare": timed(partial(rhodelta.scores.compare, truth, labels)),
        "confusion_matrix": drawn(plot.confusion_matrix, truth, labels),
        "cluster_distances": drawn(plot.cluster_distances, model, X),
    }


def clusters() -> None:
    counts = (1_000, 10_000)
    with tempfile.TemporaryDirectory() as scratch:
        times = [many_clusters(count, Path(scratch)) for count in counts]
    header = ["clusters of 20", *(f"{count:,}" for count in counts)]
    table(header, ([name, *(column[name] for column in times)] for name in times[0]))


def readers() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        formats = ["CSV with names", "TSV", "whitespace", ".xvg", "COLVAR", ".npy"]
        print("In brackets is the time over that of pandas or NumPy. Binary files are mapped.\n")
        table(["rows x columns", *formats], read_by_shape(folder))
        table(["distance matrix", "CSV", "PHYLIP", "gmx rms"], read_matrices(folder))
        table(["other files", "time"], other_files(folder))


def plots() -> None:
    times = [figure_times(n) for n in CLUSTERS]
    names = sorted(times[0], key=lambda name: name.split(",")[0])
    header = ["drawn and saved", *(f"{n:,} points, {k} clusters" for n, k in CLUSTERS.items())]
    table(header, ([name, *(column[name] for column in times)] for name in names))


def apart(x: Any, y: Any, labels: np.ndarray) -> float:
    """The share of a clustered point's ten nearest in a plane that are in its cluster."""
    plane, labels = np.column_stack([x, y])[labels >= 0], labels[labels >= 0]
    return float(
        np.mean(labels[rhodelta.nearest_neighbors(plane, 11)[1][:, 1:]] == labels[:, None])
    )


def planes(folder: Path) -> None:
    """How well the report's plane and two principal components keep the default clusters apart."""

    def rows() -> Rows:
        shares = []
        for path in sorted((folder / "real").glob("*.npz")):
            X = data.load(path)[0].astype(np.float32)
            model = rhodelta.AutoPeaks().fit(X)
            page = page_content(model, X)
            x, y, points = (page[key][: page["drawn"]] for key in ("x", "y", "rows"))
            labels, components = model.labels_[points], PCA(2).fit_transform(X)[points]
            shares.append([apart(x, y, labels), apart(*components.T, labels)])
            yield [path.stem, *(f"{share:.2f}" for share in shares[-1])]
        yield ["mean", *(f"{share:.2f}" for share in np.mean(shares, axis=0))]

    table(["neighbours in the same cluster", "report", "principal components"], rows())


def reports() -> None:
    def rows() -> Rows:
        for n, d in ((5_000, 50), (1_000_000, 3)):
            X = data.blobs(n, d)[0]
            model, names = rhodelta.AutoPeaks().fit(X), [f"point {i}" for i in range(n)]
            time, page = best_time(partial(plot.report, model, X, names=names), patience=0.2)
            yield [f"{n:,} x {d}", seconds(time), f"{len(page.html.encode()) / 1e6:.1f} MB"]

    table(["report", "time", "size"], rows())


def main() -> None:
    parts = {"readers": readers, "plots": plots, "clusters": clusters, "reports": reports}
    parser = argparse.ArgumentParser(description=__doc__)
    choice = parser.add_mutually_exclusive_group()
    choice.add_argument("--only", choices=parts)
    choice.add_argument("--planes", type=Path, metavar="DATA", help="the folder that holds real/")
    options = parser.parse_args()
    if options.planes:
        planes(options.planes)
        return
    for name in [options.only] if options.only else parts:
        parts[name]()


if __name__ == "__main__":
    main()
