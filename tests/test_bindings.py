"""Whatever the bindings are given, they return or raise an ordinary error: no panic, no abort."""

import ast
from contextlib import suppress
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.sparse import csr_array

from cases import make_points
from rhodelta import _core
from rhodelta._arrays import as_sparse_features
from rhodelta._metrics import ALIASES, METRICS

STUB = ast.parse(Path(_core.__file__).with_name("_core.pyi").read_text())
CALLS = {
    f"{getattr(owner, 'name', '')}.{node.name}".lstrip("."): node.args.args
    for owner in [STUB, *(node for node in STUB.body if isinstance(node, ast.ClassDef))]
    for node in owner.body
    if isinstance(node, ast.FunctionDef)
    and "runner" in [arg.arg for arg in node.args.args]
    and node.name != "panic_with"
}
WORDS = {
    "metric": sorted({*METRICS} - {*ALIASES, "precomputed"}),
    "backend": ["auto", "tree", "scan", "screen"],
    "search": ["exact", "auto", "approximate"],
    "layout": ["rows", "columns", "condensed"],
    "kernel": ["gaussian", "cutoff", "knn"],
}
ODD_FLOATS = [0.0, -1.0, 5e-324, 1e-300, 1e289, 1e308, np.inf, -np.inf, np.nan]
ODD_INTS = [0, 2**31 - 1, 2**32 - 1, 2**62, 2**64 - 1]
METHODS = ("AutoPeaks", "DPC", "INSDPC", "DPCTF", "YACARE")
RUNNER = _core.Runner(2)


class Arguments:
    """Mostly plausible values, so that calls get past their first check, with odd ones mixed in."""

    def __init__(self, seed):
        self.rng = np.random.default_rng(seed)
        self.n = self.pick([1, 2, 3, 6, 16, 45, 300])
        self.space = self.new_space(self.n)

    def pick(self, options):
        return options[self.rng.integers(len(options))]

    def odd(self):
        return self.rng.random() < 0.15

    def new_space(self, n):
        if self.rng.random() < 0.3:
            # Symmetric, but full of zeros that break the triangle inequality.
            values = self.rng.integers(0, 3, n * (n - 1) // 2) * self.pick([1.0, 5e-324, 1e289])
            return _core.Space.from_matrix(RUNNER, values, "condensed")
        X = make_points(self.pick(["normal", "lattice", "duplicates"]), n, 6, self.rng)
        X *= self.pick([1, 1, 1e-310, 1e280, 10.0 ** self.rng.integers(-280, 280, (n, 1))])
        metric, search = self.pick(WORDS["metric"]), self.pick(WORDS["backend"])
        X = {"haversine": np.sin(X[:, :2]), "jaccard": X > 0, "hamming": X > 0}.get(metric, X) * 1.0
        if metric in ("euclidean", "manhattan", "cosine", "jaccard") and self.rng.random() < 0.3:
            rows = as_sparse_features(csr_array(X))
            return _core.Space.from_sparse(RUNNER, rows, 6, metric, search)
        X[:, 0] *= metric != "correlation"
        return _core.Space.from_points(RUNNER, X.ravel(), X.shape[1], metric, np.empty(0), search)

    def engine_object(self, kind):
        n = self.pick([2, 7, 50]) if self.odd() else self.n
        space = self.space if n == self.n else self.new_space(n)
        if kind == "Space":
            return space
        data = _core.Data(RUNNER, space, "auto", self.weights(n) if self.odd() else None)
        if kind == "Data":
            return (
                _core.Data.from_graph(RUNNER, self.csr(), self.weights(self.n))
                if self.odd()
                else data
            )
        if kind == "Graph":
            return _core.Graph(RUNNER, data, None, True)
        settings = {
            "AutoPeaks": lambda: (),
            "DPC": lambda: (self.pick(WORDS["kernel"]), 5, None, None),
            "INSDPC": lambda: (self.pick([5, [5, 7]]), None),
            "DPCTF": lambda: (_core.Graph(RUNNER, data, None, True), None, 0, None),
            "YACARE": lambda: (self.pick([None, 0.1]), 2, self.runs_cut()),
        }
        fit = getattr(_core, kind).fit(RUNNER, data, *settings[kind]())
        if kind == "DPCTF" and self.pick([False, True]):
            fit = fit.cut(RUNNER, data, 1, False, (2.0, 0.1, 2))[0]
        return type(fit)(self.damaged(fit.arrays())) if self.rng.random() < 0.4 else fit

    def damaged(self, value):
        """As a store might give it back."""
        match value:
            case dict():
                key = self.pick(list(value))
                return value | {key: self.damaged(value[key])}
            case np.ndarray() if value.size and self.pick([False, True, True]):
                value = value.copy()
                odd = {"f": ODD_FLOATS, "i": [-1, 0, 1, self.n], "u": [255]}[value.dtype.kind]
                value[self.rng.integers(value.size)] = self.pick(odd)
                return value
            case np.ndarray():
                return value[1:]
            case bool():
                return not value
            case int() | float():
                return self.pick(ODD_INTS if isinstance(value, int) else ODD_FLOATS)
        return value

    def weights(self, n):
        return self.rng.choice(self.pick([[0.0, 1, 1, 3, 1e6], [0, 1e-300, 0.5, 1e300]]), n)

    def csr(self):
        n, width = self.n, min(self.n, 8)
        columns = self.rng.integers(n + self.odd(), size=n * width, dtype=np.int32)
        return np.arange(n + 1) * width, columns, self.rng.random(n * width).round(2)

    def size(self):
        return self.value("size", self.pick(["int", "float"])) if self.odd() else None

    def runs_cut(self):
        return {
            "min_size": self.size(),
            "criterion": self.pick(["auto", "auto", "size_over_variance", "inverse_variance"]),
            "cutoff": self.value("cutoff", "float") if self.odd() else None,
            "cutoff_floor": self.pick(ODD_FLOATS) if self.odd() else 0.0,
            "merge": self.pick([None, None, [], [[0, 1]], self.value("merge", "float")]),
            "merge_order": "smallest",
            "expand": self.value("expand", "float | None"),
        }

    def array(self, name, kind):
        n, rng = self.n, self.rng
        usual = {
            "centers": min(n, 3),
            "settings": 0,
            "values": self.pick([n * n, n * 6]),
            "new": self.pick([n, 6, 12]),
            "borders": 3,
        }
        size = self.pick([0, 1, 2, n + 1]) if self.odd() else usual.get(name, n)
        if kind in ("Reals", "Numbers"):
            values, odd = np.sort(rng.random(size).round(1)), ODD_FLOATS
        else:
            choices = [
                rng.permutation(size),
                rng.integers(-1, 3, size),
                np.arange(size) - 1,
                np.arange(size),
            ]
            values, odd = self.pick(choices), [-2, -1, n, 2**31 - 1]
        if size and self.odd():
            values[rng.integers(size)] = self.pick(odd)
        return values.astype(np.int32) if kind == "_Int32s" else values

    def value(self, name, kind):
        if kind.endswith(" | None"):
            return None if self.odd() else self.value(name, kind.removesuffix(" | None"))
        match kind:
            case "Runner":
                return RUNNER
            case "bool":
                return self.pick([False, True])
            case "str":
                return "other" if self.odd() else self.pick(WORDS[name])
            case "int" if name == "length":
                # Billions of nodes may be granted, and would then fill the machine's memory.
                return self.pick([0, 2**62, 2**64 - 1] if self.odd() else [1, 2, 6])
            case "int":
                return self.pick(ODD_INTS if self.odd() else [1, 1, 2, 3, 6, self.n])
            case "list[int]":
                return [self.value(name, "int") for _ in range(self.pick([0, 1, 3]))]
            case "dict[str, float]":
                names = list(_core.tuned_constants())
                return (
                    {self.pick(names): self.pick([*ODD_FLOATS, 1.0, 3.0, 30.0])}
                    if self.odd()
                    else {}
                )
            case "int | list[int]":
                return self.value(name, self.pick(["int", "list[int]"]))
            case "float":
                return self.pick(ODD_FLOATS if self.odd() else [0.5, 2.0])
            case "tuple[float, float, int]":
                return self.value(name, "float"), self.value(name, "float"), self.pick([0, 3])
            case "Centers":
                thresholds = self.value(name, "float"), 0.0
                return self.pick(
                    [None, self.value(name, "int"), self.array(name, "Integers"), thresholds]
                )
            case "Starts":
                return self.pick(
                    ["auto", "medoids", self.value(name, "int"), self.array(name, "Integers")]
                )
            case "TreeCut":
                count, layer = self.value(name, "int"), self.pick([-9, -1, 0, 3])
                return *self.pick([(None, None), (count, None), (None, layer)]), self.size(), True
            case "RunsCut":
                return self.runs_cut()
            case "Arrays":
                limits = {"gaps": np.ones(2), "medoids": np.zeros(2, int), "reaches": np.ones(2)}
                return self.damaged(limits) if self.odd() else limits
            case "NewPoints":
                return self.csr() if self.odd() else self.array(name, "Numbers")
            case "Csr":
                return self.csr()
            case _ if kind in ("Space", "Data", "Graph", *METHODS):
                return self.engine_object(kind)
        return self.array(name, kind)


@pytest.mark.parametrize("name", CALLS)
def test_no_call_panics(name):
    owner, _, function = name.rpartition(".")
    returned = []

    @settings(max_examples=4 * settings.default.max_examples)
    @given(st.integers(0, 2**32))
    def call(seed):
        arguments = Arguments(seed)
        with suppress(ValueError, TypeError, MemoryError, OverflowError):
            values = [
                getattr(_core, owner)
                if arg.arg == "cls"
                else arguments.value(
                    arg.arg, ast.unparse(arg.annotation) if arg.annotation else owner
                )
                for arg in CALLS[name]
            ]
            getattr(getattr(_core, owner) if owner else _core, function)(*values)
            returned.append(seed)

    call()
    assert returned


def test_a_panic_keeps_its_message():
    with pytest.raises(RuntimeError, match="please report it: out of step"):
        _core.panic_with(RUNNER, "out of step")


def test_a_matrix_is_borrowed_anew_for_each_call():
    values = np.ones(45)
    space = _core.Space.from_matrix(RUNNER, values, "condensed")
    assert space.nearest_neighbors(RUNNER, 2, "exact")[0].max() == 1
    values.resize(3, refcheck=False)
    with pytest.raises(ValueError, match="changed its size"):
        space.nearest_neighbors(RUNNER, 2, "exact")
