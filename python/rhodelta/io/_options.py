"""What the caller of `read` settled about a file."""

import re
from collections.abc import Sequence
from fnmatch import fnmatchcase
from typing import Any, NamedTuple

from numpy.typing import NDArray

from ._dataset import listed
from ._errors import ReadError
from ._text import File

Columns = str | int | Sequence[str | int]


class Options(NamedTuple):
    """The keywords of `read` for one input, and the first input's `Dataset.reference`."""

    metric: str | None
    array: str | None
    stride: int
    skip_frames: int
    columns: Columns | None
    ignore: Columns | None
    name_column: str | int | None
    truth_column: str | int | None
    weight_column: str | int | None
    bias_column: Columns | None
    colvar: File | None
    drop_missing: bool
    header: bool | None
    comments: bool | None
    separator: str | None
    decimal: str | None
    skip_lines: int
    encoding: str | None
    structure: File | None
    select: str | None
    superpose: str | bool
    dihedrals: bool
    mass_weighted: bool
    unwrap: bool | None
    verbose: bool
    reference: NDArray[Any] | None

    def kept(self, n_rows: int) -> slice:
        """Return the rows or frames to keep."""
        if self.skip_frames >= n_rows:
            cause = f"{self.skip_frames:,} leaves none of the {n_rows:,} rows or frames"
            raise ReadError(cause, option="skip_frames")
        return slice(self.skip_frames, None, self.stride)

    def resolve(self, option: str, columns: Sequence[str]) -> list[str]:
        """Turn an option's names, patterns, positions from 1 and ranges into column names."""
        if (wanted := getattr(self, option)) is None:
            return []
        found, names = [], set(columns)
        if isinstance(wanted, str) and wanted not in names:
            wanted = wanted.split(",")
        for item in [wanted] if isinstance(wanted, str | int) else wanted:
            word = str(item).strip()
            span = re.fullmatch(r"(\d+)(?:-(\d+))?", word)
            if word in names and isinstance(item, str):
                matches = [word]
            elif span:
                first, last = int(span[1]), int(span[2] or span[1])
                matches = list(columns[first - 1 : last]) if first and last <= len(columns) else []
            else:
                matches = [column for column in columns if fnmatchcase(column, word)]
            if not matches:
                known = f"the columns, counted from 1, are {listed(columns)}"
                raise ReadError(f"finds no column {word!r}; {known}", option=option)
            found += matches
        return list(dict.fromkeys(found))
