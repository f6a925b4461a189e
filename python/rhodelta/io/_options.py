"""What the caller of `read` settled about a file."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, fields

Columns = str | int | Sequence[str | int]


@dataclass(frozen=True)
class Options:
    """The keywords of `read`, as documented there. The defaults leave it to the reader."""

    metric: str | None = None
    stride: int = 1
    columns: Columns | None = None
    ignore: Columns | None = None
    name_column: str | int | None = None
    truth_column: str | int | None = None
    drop_missing: bool = False
    header: bool | None = None
    separator: str | None = None
    decimal: str | None = None
    skip_lines: int = 0
    encoding: str | None = None
    structure: str | None = None
    select: str | None = None
    mass_weighted: bool = False
    unwrap: bool | None = None
    verbose: bool = False

    def given(self) -> list[str]:
        """Name the options that differ from their defaults."""
        return [f.name for f in fields(self) if getattr(self, f.name) != f.default]
