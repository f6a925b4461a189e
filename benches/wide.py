"""Every call on data unlike the blobs: ``python benches/wide.py N [DIM ...] [--only WORD ...]``.

Prints milliseconds for each dimension, by kind of data or, with --forms, by metric and input form.
With --real DATA it times published sets instead. A cell far above the rest of its row is a cliff.
"""

import argparse
import signal
import warnings
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from scipy.spatial.distance import num_obs_y
from sklearn.datasets import load_digits

import data
import rhodelta
from rhodelta import DPC, DPCTF, INSDPC, YACARE, AutoPeaks
from timing import best_time, table

# Above this many points, nothing that is n x n is made.
LARGEST_MATRIX = 20_000


@dataclass
class Input:
    X: np.ndarray
    options: dict[str, Any] = field(default_factory=dict)
    models: dict[type, Any] = field(default_factory=dict)
    unfinished: set[str] = field(default_factory=set)

    def fit(self, estimator: type) -> Any:
        self.models[estimator] = estimator(**self.options).fit(self.X)
        return self.models[estimator]

    def fitted(self, estimator: type) -> Any:
        return self.models.get(estimator) or self.fit(estimator)

    def call(self, function: Callable[..., object], *args: Any) -> Callable[[], object]:
        return partial(function, self.X, *args, **self.options)


def calls() -> Iterator[tuple[str, Callable[[Input], Callable[[], object]]]]:
    """Each call's name, and how to prepare it. A model's other calls follow its fit."""
    for estimator in (AutoPeaks, DPC, INSDPC, DPCTF, YACARE):
        name = estimator.__name__
        change = {"expand": 2.0} if estimator is YACARE else {"n_clusters": 7}
        yield f"{name}()", lambda given, e=estimator: partial(given.fit, e)
        if estimator is AutoPeaks:
            yield "predict", lambda given: partial(given.fitted(AutoPeaks).predict, given.X[::10])
        yield f"{name}.recut", partial(_recut, estimator, change)
    yield (
        "DPC(5, halo=True)",
        lambda given: partial(DPC(5, halo=True, **given.options).fit, given.X),
    )
    for function in (
        rhodelta.nearest_neighbors,
        rhodelta.shared_neighbors,
        rhodelta.ins_similarity,
    ):
        yield function.__name__, lambda given, f=function: given.call(f, 15)
    yield "reorder", lambda given: given.call(rhodelta.reorder)
    yield "stencil", _stencil
    yield "pairwise_distances", lambda given: given.call(rhodelta.pairwise_distances)


def _recut(estimator: type, change: dict[str, Any], given: Input) -> Callable[[], object]:
    model = given.fitted(estimator)
    # Back and forth, so that no call finds its answer ready.
    settings = [change, {name: value + 1 for name, value in change.items()}]
    return lambda: (settings.reverse(), model.recut(**settings[0]))


def _stencil(given: Input) -> Callable[[], object]:
    n = num_obs_y(given.X) if given.X.ndim == 1 else len(given.X)
    return given.call(rhodelta.stencil, np.arange(n), n // 200 + 1)


def applies(name: str, given: Input) -> bool:
    if name.endswith(".recut") and name.replace(".recut", "()") in given.unfinished:
        return False
    if "DPCTF" in name:
        return given.options.get("metric") not in ("precomputed", "rmsd")
    if name == "pairwise_distances":
        return len(given.X) <= LARGEST_MATRIX or given.X.ndim == 1
    return name != "predict" or given.X.ndim > 1


def _give_up(*_: object) -> None:
    raise TimeoutError


def cell(prepare: Callable[[], Callable[[], object]], limit: int) -> str:
    signal.signal(signal.SIGALRM, _give_up)
    signal.alarm(limit)
    try:
        time = 1000 * best_time(prepare(), patience=0.02)[0]
    except MemoryError:
        return "too large"
    except TimeoutError:
        return f"over {1000 * limit:,}"
    finally:
        signal.alarm(0)
    return f"{time:,.{1 if time < 100 else 0}f}"


def rows(inputs: dict[str, Input], only: list[str], limit: int) -> Iterator[list[str]]:
    for name, prepare in calls():
        if not only or any(word in name for word in only):
            cells = [
                cell(partial(prepare, given), limit) if applies(name, given) else ""
                for given in inputs.values()
            ]
            for given, text in zip(inputs.values(), cells, strict=True):
                if text.startswith("over"):
                    given.unfinished.add(name)
            if any(cells):
                yield [name, *cells]


def forms(n: int, dim: int) -> dict[str, Input]:
    X = data.unlike_blobs("sorted", n, dim)
    inputs = {name: Input(X, {"metric": name}) for name in ("euclidean", "manhattan", "cosine")}
    inputs |= {"float32": Input(X.astype("f4")), "periodic": Input(X, {"period": 3.0})}
    inputs["rmsd"] = Input(data.trajectory(n, max(3, dim // 3)), {"metric": "rmsd"})
    for form in ("square", "condensed") * (n <= LARGEST_MATRIX):
        matrix = rhodelta.pairwise_distances(X, condensed=form == "condensed", dtype="f4")
        inputs[form] = Input(matrix, {"metric": "precomputed"})
    return inputs


def real_sets(folder: Path) -> dict[str, Input]:
    names = ("wdbc", "nicolit", "waveform", "mnist")
    sets = {"digits": load_digits().data}
    sets |= {name: data.load(folder / f"papers/{name}.npz")[0] for name in names}
    return {"{}, {:,} x {}".format(name, *X.shape): Input(X) for name, X in sets.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("n", type=int, nargs="?", default=5000)
    parser.add_argument("dims", type=int, nargs="*", default=[2, 16, 50, 768])
    parser.add_argument("--only", nargs="*", default=[], help="words in the calls to time")
    parser.add_argument("--columns", nargs="*", help="the kinds or forms to time")
    parser.add_argument("--forms", action="store_true", help="compare metrics and input forms")
    parser.add_argument("--real", type=Path, metavar="DATA")
    parser.add_argument("--limit", type=int, default=120, help="seconds before a cell gives up")
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    n = options.n
    for dim in [None] if options.real else options.dims:
        if options.real:
            inputs = real_sets(options.real)
        elif options.forms:
            inputs = forms(n, dim)
        else:
            inputs = {kind: Input(data.unlike_blobs(kind, n, dim)) for kind in data.KINDS}
        inputs = {name: inputs[name] for name in options.columns or inputs}
        title = "real sets" if options.real else f"{n:,} x {dim}"
        table([title, *inputs], rows(inputs, options.only, options.limit))


if __name__ == "__main__":
    main()
