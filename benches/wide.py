"""Every call on data unlike the blobs: ``python benches/wide.py N [DIM ...] [--only WORD ...]``.

Prints milliseconds for each dimension, by kind of data or, with --forms, by metric and input form.
A cell far above the rest of its row is a cliff.
"""

import argparse
import warnings
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np

import data
import rhodelta
from rhodelta import DPC, DPCTF, INSDPC, YACARE, AutoPeaks
from timing import best_time, table

# Above this many points, nothing that is n x n is made.
LARGEST_MATRIX = 20_000
Calls = dict[str, Callable[[np.ndarray, dict[str, Any]], Callable[[], object]]]


def _fit(estimator: type, **params: Any) -> Callable[..., Callable[[], object]]:
    return lambda X, options: partial(estimator(**params, **options).fit, X)


def _function(function: Callable[..., object], *args: Any) -> Callable[..., Callable[[], object]]:
    return lambda X, options: partial(function, X, *args, **options)


def _recut(estimator: type, **params: Any) -> Callable[..., Callable[[], object]]:
    return lambda X, options: partial(estimator(**options).fit(X).recut, **params)


CALLS: Calls = {
    "AutoPeaks()": _fit(AutoPeaks),
    "DPC()": _fit(DPC),
    "DPC(5, halo=True)": _fit(DPC, n_clusters=5, halo=True),
    "INSDPC()": _fit(INSDPC),
    "INSDPC(5, n_neighbors=15)": _fit(INSDPC, n_clusters=5, n_neighbors=15),
    "DPCTF()": _fit(DPCTF),
    "YACARE()": _fit(YACARE),
    "nearest_neighbors": _function(rhodelta.nearest_neighbors, 15),
    "shared_neighbors": _function(rhodelta.shared_neighbors, 15),
    "ins_similarity": _function(rhodelta.ins_similarity, 15),
    "reorder": _function(rhodelta.reorder),
    "stencil": lambda X, options: partial(
        rhodelta.stencil,
        X,
        order := rhodelta.reorder(X, **options),
        len(order) // 200 + 1,
        **options,
    ),
    "pairwise_distances": _function(rhodelta.pairwise_distances),
    "predict": lambda X, options: partial(AutoPeaks(**options).fit(X).predict, X),
    "AutoPeaks.recut": _recut(AutoPeaks, n_clusters=7),
    "DPC.recut": _recut(DPC, n_clusters=7),
    "INSDPC.recut": _recut(INSDPC, n_clusters=7),
    "DPCTF.recut": _recut(DPCTF, n_clusters=7),
    "YACARE.recut": _recut(YACARE, expand=2.0),
}


def rows(
    inputs: dict[str, tuple[np.ndarray, dict[str, Any]]], n: int, only: list[str]
) -> Iterator[list[str]]:
    for name, prepare in CALLS.items():
        if (only and not any(word in name for word in only)) or (
            name == "pairwise_distances" and n > LARGEST_MATRIX
        ):
            continue
        cells = []
        for X, options in inputs.values():
            needs_vectors = "DPCTF" in name and options.get("metric") in ("precomputed", "rmsd")
            if needs_vectors or (name == "predict" and X.ndim == 1):
                cells.append("")
                continue
            try:
                cells.append(f"{1000 * best_time(prepare(X, options), patience=0.02)[0]:,.1f}")
            except MemoryError:
                cells.append("too large")
        yield [name, *cells]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("n", type=int)
    parser.add_argument("dims", type=int, nargs="*", default=[2, 16, 50, 768])
    parser.add_argument("--only", nargs="*", default=[])
    parser.add_argument("--forms", action="store_true", help="compare metrics and input forms")
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    n = options.n
    for dim in options.dims:
        if options.forms:
            X = data.unlike_blobs("sorted", n, dim)
            inputs = {
                metric: (X, {"metric": metric}) for metric in ("euclidean", "manhattan", "cosine")
            }
            inputs |= {"float32": (X.astype("f4"), {}), "periodic": (X, {"period": 3.0})}
            inputs["rmsd"] = data.trajectory(n, max(3, dim // 3)), {"metric": "rmsd"}
            for form in ("square", "condensed") * (n <= LARGEST_MATRIX):
                matrix = rhodelta.pairwise_distances(X, condensed=form == "condensed", dtype="f4")
                inputs[form] = matrix, {"metric": "precomputed"}
        else:
            inputs = {kind: (data.unlike_blobs(kind, n, dim), {}) for kind in data.KINDS}
        table([f"{n:,} x {dim}", *inputs], rows(inputs, n, options.only))


if __name__ == "__main__":
    main()
