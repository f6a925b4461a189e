"""Read PLUMED's COLVAR files."""

from __future__ import annotations

import re
from math import pi
from pathlib import Path

import numpy as np

from ._cells import Cells
from ._dataset import Dataset
from ._layout import Layout
from ._options import Options
from ._roles import TIME
from ._table import from_cells
from ._text import line_below, read_text, through_last_comment

_BIAS = re.compile(
    r"(.*[._])?(r?bias|rct|work|force2|zed|neff|nker|acc|ene|energy|(log)?weights?)"
    r"|.*_(cntr|kappa)",
    re.I,
)


def read_colvar(path: Path, options: Options) -> Dataset:
    """Read collective variables with their periods, across restarts."""
    commented = through_last_comment(read_text(path, options.encoding))
    text = "\n" + commented
    headers = list(re.finditer(r"\n[ \t]*#!\s*FIELDS(.*)", text))
    if not headers:
        raise ValueError("a COLVAR file has a line that starts with '#! FIELDS'")
    fields = headers[0][1].split()
    for header in headers:
        if header[1].split() != fields:
            line = text.count("\n", 0, header.end())
            raise ValueError(f"line {line}: the fields change at this restart; split the file here")

    bounds = dict(re.findall(r"#!\s*SET\s+(\S+)\s+(\S+)", text))
    periods = {
        name: _bound(bounds[f"max_{name}"]) - _bound(bounds[f"min_{name}"])
        for name in fields
        if f"min_{name}" in bounds and f"max_{name}" in bounds
    }
    roles = {name: TIME for name in fields if name == "time"}
    roles |= {name: "bias or energy" for name in fields if _BIAS.fullmatch(name)}
    cells = Cells(path, options.encoding, Layout(fields, line_below(commented)))
    data = from_cells(cells, options, "PLUMED COLVAR file", roles, periods)
    if data.time is not None and (np.diff(data.time) <= 0).any():
        return data.noting("time repeats or steps back, as after a restart; every row was kept")
    return data


def _bound(text: str) -> float:
    """Evaluate a bound such as ``-pi``, ``2*pi``, ``pi/2`` or ``0.5``."""
    multiple = re.fullmatch(r"([-+]?)([\d.]*)\*?pi(?:/([\d.]+))?", text, re.I)
    if multiple is None:
        return float(text)
    sign, factor, divisor = multiple.groups()
    return float(sign + (factor or "1")) * pi / float(divisor or 1)
