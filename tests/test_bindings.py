"""Whatever the bindings are given, they return or raise an ordinary error: no panic, no abort."""

import ast
from contextlib import suppress
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cases import make_points
from rhodelta import _core

STUB = ast.parse(Path(_core.__file__).with_name("_core.pyi").read_text())
CALLS = {
    f"{getattr(owner, 'name', '')}.{node.name}".lstrip("."): node.args.args
    for owner in [STUB, *(node for node in STUB.body if isinstance(node, ast.ClassDef))]
    for node in owner.body
    if isinstance(node, ast.FunctionDef) and "runner" in [arg.arg for arg in node.args.args]
}
WORDS = {
    "metric": ["euclidean", "manhattan", "cosine", "rmsd"],
    "search": ["auto", "tree", "scan", "screen"],
    "layout": ["rows", "columns", "condensed"],
    "kernel": ["gaussian", "cutoff", "knn"],
}
ODD_FLOATS = [0.0, -1.0, 5e-324, 1e-300, 1e289, 1e308, np.inf, -np.inf, np.nan]
ODD_INTS = [0, 2**31 - 1, 2**32 - 1, 2**62, 2**64 - 1]
# A large value of these asks for a long wait, not for something impossible.
REPEATS = ("steps", "max_iter")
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
        metric, search = self.pick(WORDS["metric"]), self.pick(WORDS["search"])
        return _core.Space.from_points(RUNNER, X.ravel(), 6, metric, np.empty(0), search)

    def engine_object(self, kind):
        n = self.pick([2, 7, 50]) if self.odd() else self.n
        space = self.space if n == self.n else self.new_space(n)
        if kind == "Space":
            return space
        lists = space.neighbors(RUNNER, min(n, self.pick([1, 2, 15, 25, 25])))
        if kind == "Neighbors":
            return lists
        if kind == "Ins":
            return _core.Ins.leading(RUNNER, space, lists, [lists.width], 1)[0]
        if kind == "Cores":
            return _core.Cores(RUNNER, space, lists, self.rng.integers(-1, min(n, 3), n))
        return _core.Graph(RUNNER, space, lists, 1.0, 1)

    def array(self, name, kind):
        n, rng = self.n, self.rng
        usual = {
            "centers": min(n, 3),
            "settings": 0,
            "values": self.pick([n * n, n * 6]),
            "stencil": max(n - 2, 0),
            "block": n * 16,
            "rotation": 256,
            "merges": 2,
        }
        size = self.pick([0, 1, 2, n + 1]) if self.odd() else usual.get(name, n)
        if kind in ("Reals", "Floats"):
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
                return self.pick(
                    ODD_INTS if self.odd() and name not in REPEATS else [1, 1, 2, 3, 6, self.n]
                )
            case "list[int]":
                return [self.value(name, "int") for _ in range(self.pick([0, 1, 3]))]
            case "dict[str, float]":
                names = list(_core.tuned_constants())
                return (
                    {self.pick(names): self.pick([*ODD_FLOATS, 1.0, 3.0, 30.0])}
                    if self.odd()
                    else {}
                )
            case "Decision":
                return tuple(self.array(name, kind) for kind in ("Reals", "Reals", "Integers"))
            case "Tree":
                lists = self.space.neighbors(RUNNER, min(self.n, _core.TREE_NEIGHBORS))
                tree, _ = _core.cluster_tree(RUNNER, self.space, lists, False)
                key = self.pick(["leaves", "peaks", "merges", "layers"])
                return tree | {key: self.array(key, "Integers").clip(-1)} if self.odd() else tree
            case "float":
                return self.pick(ODD_FLOATS if self.odd() else [0.5, 2.0])
            case "Space" | "Neighbors" | "Ins" | "Cores" | "Graph":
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
        with suppress(ValueError, MemoryError, OverflowError):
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
