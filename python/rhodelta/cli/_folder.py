"""Put results in place all together, or not at all."""

from __future__ import annotations

import json
import os
import re
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

SUMMARY = "summary.json"
_RESULT = re.compile(
    r"(labels|clusters|ordering)\.csv|clusters\.ndx|summary\.json|representative_\d+\.pdb"
    r"|reordered\.(xtc|trr|dcd)|(clusters|decision_graph|basin_tree|reordered_matrix|stencil"
    r"|cutoff_scores|cluster_distances|timeline|confusion_matrix)\.(png|pdf|svg)"
)


@contextmanager
def staged(folder: Path, overwrite: bool, inputs: Iterable[Path]) -> Iterator[Path]:
    """Yield an empty folder to write to, and move its files to `folder` if all goes well.

    Everything that could stop the move is checked first, before any long computation.
    """
    results = _results_in(folder, overwrite)
    for path in inputs:
        if path.exists() and any(result.exists() and path.samefile(result) for result in results):
            raise ValueError(f"the results would replace the input {path}; choose another -o")

    # On the same file system, so that moving is renaming.
    home = next(path for path in (folder, *folder.absolute().parents) if path.exists())
    try:
        scratch = tempfile.TemporaryDirectory(prefix=".rhodelta-", dir=home)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(folder)) from None
    with scratch:
        new, old = Path(scratch.name, "new"), Path(scratch.name, "old")
        new.mkdir()
        old.mkdir()
        yield new
        if folder.exists():
            _swap(folder, new, old, _results_in(folder, overwrite))
        else:
            folder.parent.mkdir(parents=True, exist_ok=True)
            new.rename(folder)


def _results_in(folder: Path, overwrite: bool) -> list[Path]:
    if not folder.exists():
        return []
    results = sorted(path for path in folder.iterdir() if _RESULT.fullmatch(path.name))
    if results and not overwrite:
        raise ValueError(
            f"{folder} already holds results, such as {results[0].name}; pass --overwrite to "
            "replace them, or choose another -o"
        )
    for path in results:
        if path.is_dir():
            raise ValueError(f"{path} is a folder, and stands where a result goes")
    return results


def _swap(folder: Path, new: Path, old: Path, results: list[Path]) -> None:
    """Replace the earlier run's files, and only those. Any failure puts them back."""
    names = sorted(os.listdir(new), key=lambda name: name == SUMMARY)
    replaced = {*names, *_listed_files(folder / SUMMARY)}
    # The summary leaves first and arrives last, so that it always describes a whole run.
    leaving = sorted((p for p in results if p.name in replaced), key=lambda p: p.name != SUMMARY)
    moves = [(path, old / path.name) for path in leaving]
    moves += [(new / name, folder / name) for name in names]
    done = []
    try:
        for source, target in moves:
            done.append((source, target))
            source.rename(target)
    except BaseException:
        for source, target in reversed(done):
            if not os.path.lexists(source):
                target.rename(source)
        raise


def _listed_files(summary: Path) -> list[str]:
    try:
        return [str(name) for name in json.loads(summary.read_bytes())["files"]]
    except (OSError, ValueError, LookupError, TypeError):
        return []
