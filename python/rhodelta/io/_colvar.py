"""Read collective variables as PLUMED and Colvars write them."""

import re
from dataclasses import replace
from math import pi
from pathlib import Path

from ._cells import Cells
from ._dataset import Dataset
from ._errors import ReadError
from ._layout import Layout
from ._options import Options
from ._roles import INDEX, TIME
from ._table import from_cells
from ._text import Row, read_commented

# A bias's components follow its label and a dot. Without a dot, the whole name is the user's.
_BIAS = re.compile(
    r".*\.(.*bias(der)?|rct|acc|pace|nlker|nlsteps|zed|neff|nker|(.*_)?(work|force2|cntr|kappa)"
    r"|.*_(vfict|coupling)|ene|energy|(log)?weights?)(\.\d+)*|r?bias|ene|energy|(log)?weights?",
    re.I,
)


def read_colvar(path: Path, options: Options) -> Dataset:
    """Read collective variables with their periods, across restarts."""
    text, top, first = read_commented(path, options.encoding)
    headers = list(re.finditer(r"\n[ \t]*#(?:!\s*FIELDS|\s*(?=step\s))(.*)", "\n" + top))
    if not headers:
        raise ReadError("a COLVAR file has a line that starts with '#! FIELDS' or '# step'")
    fields = headers[0][1].split()
    for header in headers:
        if header[1].split() != fields:
            line = top.count("\n", 0, header.start()) + 1
            raise ReadError("the fields change at this restart", "split the file here", line=line)
    if "FIELDS" not in headers[0][0]:
        return _read_colvars(path, options, text, fields, first)

    bounds, periods = dict(re.findall(r"#!\s*SET\s+(\S+)\s+(\S+)", top)), {}
    for field in fields:
        # The elements of a vector, tt.1 and tt.2, share its bounds.
        name = field if f"min_{field}" in bounds else re.sub(r"(\.\d+)+$", "", field)
        if f"min_{name}" in bounds and f"max_{name}" in bounds:
            periods[field] = _bound(bounds[f"max_{name}"]) - _bound(bounds[f"min_{name}"])
    roles = {name: TIME for name in fields if name == "time"}
    roles |= {name: "bias or energy" for name in fields if _BIAS.fullmatch(name)}
    cells = Cells(path, options.encoding, Layout(fields, first.line))
    data = from_cells(cells, options, "PLUMED COLVAR file", roles, periods)
    # The file does not say. This is PLUMED's unit unless its input chose another.
    data = replace(data, time_unit="ps") if data.time is not None else data
    restarted = data.time is not None and bool((data.time[1:] <= data.time[:-1]).any())
    return data.noting(*["time repeats, as after a restart; every row was kept"] * restarted)


def _read_colvars(path: Path, options: Options, text: str, fields: list[str], row: Row) -> Dataset:
    """Colvars writes a vector as ``( x , y , z )`` under one heading."""
    sizes = [value.count(",") + 1 for value in re.findall(r"\(.*?\)|\S+", " ".join(row.cells))]
    if len(sizes) != len(fields):
        raise ReadError(f"there are {len(sizes)} values for {len(fields)} fields", line=row.line)
    headings, roles = [], {"step": INDEX}
    for field, size in zip(fields, sizes, strict=True):
        names = [field] if size == 1 else [f"{field}.{i + 1}" for i in range(size)]
        headings += names
        prefix, _, variable = field.partition("_")
        derived = prefix in ("r", "vr", "Ep", "Ek", "x0") and variable in fields
        if derived or (variable and prefix in ("fa", "ft", "v", "E", "W")):
            roles |= dict.fromkeys(names, "force, velocity or energy")
    plain = text.translate(str.maketrans("(,)", "   ")) if max(sizes) > 1 else ""
    cells = Cells(path, options.encoding, Layout(headings, row.line), plain)
    data = from_cells(cells, options, "Colvars trajectory", roles, {})
    return data.noting("the file gives no periods, so none is assumed: angles need one")


def _bound(text: str) -> float:
    """Evaluate a product such as ``-pi``, ``2pi``, ``pi*2``, ``pi/2`` or ``0.5``."""
    value = -1.0 if text.startswith("-") else 1.0
    for operator, factor in re.findall(r"([*/]?)(pi|[^*/p]+|.)", text.lower().lstrip("+-")):
        number = pi if factor == "pi" else float(factor)
        value = value / number if operator == "/" else value * number
    return value
