"""What each constant of AutoPeaks is worth: ``python benches/constants.py DATA [--write-docs]``."""

import argparse
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
from sklearn.metrics import adjusted_rand_score

import data
import families
import known
from rhodelta import _core
from rhodelta._source import Source
from timing import table, write_section

# A lower and a higher value of each constant. Some switch a step off.
TRIED = {
    "neighbors": (15, 31),
    "near": (3, 6),
    "jump": (1.2, 1e9),
    "cover": (0.5, 2),
    "copy_jump": (10, 1e12),
    "decay": (0, 3.5),
    "one_way": (0.02, 1),
    "size": (1.4, 2.2),
    "dip": (0, 3),
    "basin_cut": (0.18, 0.35),
    "leak": (0.2, 1e9),
    "gap_chance": (0.7, 1e9),
    "gap_size": (0.45, 0.6),
    "width": (1, 2.5),
    "neck_chance": (0.38, 1e9),
    "dimension_gain": (0, 0.6),
    "margin": (0, 2),
    "support": (1.5, 1e9),
    "lifetime": (4, 1e3),
    "noise": (2.5, 1e9),
}


def prepared(X: np.ndarray, truths: np.ndarray) -> tuple[_core.Data, np.ndarray]:
    return Source.of(X, "euclidean").data(_core.Runner(2)), truths.astype(int)


def measure(groups: dict[str, list], changes: dict[str, float]) -> list[float]:
    runner = _core.Runner(1)

    def grade(group: str, points: _core.Data, truths: np.ndarray) -> float:
        fit = _core.AutoPeaks.fit(runner, points, changes)
        noise = group == "known"
        (labels, _), _ = fit.cut(runner, points, (None, None, None, noise))
        if noise:
            return known.is_right(labels, truths[0])
        return max(adjusted_rand_score(labels[y >= 0], y[y >= 0]) for y in truths)

    return [np.mean([grade(group, *one) for one in sets]) for group, sets in groups.items()]


def rows(folder: Path) -> Iterator[list[str]]:
    drawn = {
        "known": (one for name in known.CASES for one in known.samples(name, range(3), 5000)),
        "generated": families.cases(),
    }
    groups = {name: [prepared(X, y[None]) for X, y in sets] for name, sets in drawn.items()}
    for name in ("suite", "real"):
        groups[name] = [prepared(*data.load(path)) for path in sorted(folder.glob(f"{name}/*.npz"))]
    tuned, base = _core.tuned_constants(), measure(groups, {})
    yield ["all as tuned", "", "", *(f"{100 * score:.0f}" for score in base)]

    def shown(value: float) -> str:
        return "∞" if value >= 1e9 else f"{value:g}"

    with ThreadPoolExecutor(2) as pool:
        for name, values in TRIED.items():
            found = pool.map(lambda value, name=name: measure(groups, {name: value}), values)
            changes = np.rint(100 * (np.array(list(found)) - base)).astype(int).T
            cells = (", ".join(f"{x:+d}" if x else "0" for x in pair) for pair in changes)
            yield [f"`{name}`", shown(tuned[name]), ", ".join(map(shown, values)), *cells]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--write-docs", action="store_true")
    options = parser.parse_args()
    header = ["constant", "value", "tried", "known", "generated", "suite", "real"]
    text = table(header, rows(options.data))
    if options.write_docs:
        write_section("constants", text, "autopeaks.md")


if __name__ == "__main__":
    main()
