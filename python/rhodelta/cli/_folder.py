"""Put results in place all together, or not at all, and replace only what an earlier run wrote."""

import json
import os
import re
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

SUMMARY = "summary.json"
# The layout of the summary. One that gives none has the first.
SUMMARY_FORMAT = 1
# The names of results, as patterns.
TABLES = r"(labels|clusters|ordering)\.csv|summary\.json"
INDEX, REPLICA_INDICES = r"clusters\.ndx", r"clusters_replica_\d+\.ndx"
TRANSITIONS = r"transitions\.csv"
REPORT = r"report\.html"
STRUCTURES = r"representative_\d+\.pdb"
REORDERED = r"reordered\.(xtc|trr|dcd)"
FIGURES = (
    "(clusters|decision_graph|basin_tree|reordered_matrix|stencil|cutoff_scores|cluster_distances"
    r"|timeline|confusion_matrix)\."
)
STATE_FIGURES = r"(populations|free_energy_surface)\."
_OTHERS = (TABLES, INDEX, REPLICA_INDICES, TRANSITIONS, STRUCTURES, REORDERED, REPORT)
_RESULT = re.compile("|".join([*_OTHERS, f"({FIGURES}|{STATE_FIGURES})(png|pdf|svg)"]))


class Draft:
    """A hidden folder in which a run's files are written."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.names: list[str] = []

    def file(self, name: str) -> Path:
        """Return where to write the next file."""
        self.names.append(name)
        return self.path / name


class Folder:
    """The results folder. Making one checks that it can be written, before any long computation."""

    def __init__(self, path: Path, overwrite: bool, inputs: Iterable[Path]) -> None:
        self.path, self._overwrite = path, overwrite
        earlier = [path / name for name in self._earlier_results()]
        for given in inputs:
            if given.exists() and any(old.exists() and given.samefile(old) for old in earlier):
                raise ValueError(f"the results would replace the input {given}; choose another -o")
        self._scratch().cleanup()

    def reserve(self, pattern: str) -> None:
        """Refuse the run if a file that it may write stands here and is no earlier result."""
        present = os.listdir(self.path) if self.path.exists() else []
        self._refuse_others(name for name in present if re.fullmatch(pattern, name))

    @contextmanager
    def staged(self) -> Iterator[Draft]:
        """Yield an empty folder to write to, and move its files in if all goes well."""
        with self._scratch() as scratch:
            draft, old = Draft(Path(scratch, "new")), Path(scratch, "old")
            draft.path.mkdir()
            old.mkdir()
            try:
                yield draft
            except OSError as error:
                # A failed write, unlike a failed open, does not name its file.
                if not draft.names or (error.filename and scratch not in str(error.filename)):
                    raise
                name = str(self.path / draft.names[-1])
                raise OSError(error.errno, error.strerror or str(error), name) from error
            if self.path.exists():
                self._swap(draft, old)
            else:
                self.path.parent.mkdir(parents=True, exist_ok=True)
                draft.path.rename(self.path)

    def _scratch(self) -> tempfile.TemporaryDirectory[str]:
        # On the same file system, so that moving is renaming.
        home = next(path for path in (self.path, *self.path.absolute().parents) if path.exists())
        try:
            return tempfile.TemporaryDirectory(prefix=".rhodelta-", dir=home)
        except OSError as error:
            raise OSError(error.errno, error.strerror, str(self.path)) from None

    def _earlier_results(self) -> set[str]:
        """Return the files here that a summary of ours lists."""
        try:
            summary = json.loads((self.path / SUMMARY).read_bytes())
            ours = {"version", "method", "n_clusters"} <= set(summary)
            ours &= summary.get("format", 1) <= SUMMARY_FORMAT
            listed = set(filter(_RESULT.fullmatch, summary["files"])) if ours else set()
        except OSError, ValueError, LookupError, TypeError, AttributeError:
            return set()
        if listed and not self._overwrite:
            raise ValueError(
                f"{self.path} already holds results; pass --overwrite to replace them, or choose "
                "another -o"
            )
        return {name for name in listed if (self.path / name).is_file()}

    def _refuse_others(self, names: Iterable[str]) -> None:
        for name in sorted(set(names) - self._earlier_results()):
            if os.path.lexists(self.path / name):
                raise ValueError(
                    f"{self.path / name} stands where a result goes, and no {SUMMARY} that this "
                    "version reads lists it as one, so not even --overwrite replaces it; move it, "
                    "or choose another -o"
                )

    def _swap(self, draft: Draft, old: Path) -> None:
        """Replace the earlier run's files, and only those. Any failure puts them back."""
        self._refuse_others(draft.names)
        # The summary leaves first and arrives last, so that it always describes a whole run.
        leaving = sorted(self._earlier_results(), key=lambda name: name != SUMMARY)
        arriving = sorted(draft.names, key=lambda name: name == SUMMARY)
        moves = [(self.path / name, old / name) for name in leaving]
        moves += [(draft.path / name, self.path / name) for name in arriving]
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
