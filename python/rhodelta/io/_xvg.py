"""Read the plot files of GROMACS' analysis tools (.xvg) and of cpptraj (.agr)."""

import re
from dataclasses import replace
from pathlib import Path

import numpy as np

from ._cells import Cells
from ._dataset import Dataset
from ._errors import ReadError
from ._layout import Layout
from ._options import Options
from ._roles import TIME, role_of_numbers, unit_of
from ._table import from_cells
from ._text import is_word, read_commented

# What stands between two sets: a "&", a new "@target" or, under `-xvg none`, a blank line.
_BREAK = re.compile(r"\n[ \t]*(?:&|@\s*target).*(?:\s*[#@&].*)*\s*(?=[-+.\d])")
_BLANK = re.compile(r"\n[ \t]*\n\s*(?=[-+.\d])")
_PERIODS = {r"degrees|\(deg\)": 360.0, r"radians|\(rad\)": 2 * np.pi}
_GREEK = {"f": "phi", "y": "psi", "w": "omega", "c": "chi"}


def read_xvg(path: Path, options: Options) -> Dataset:
    """Read a plot file as one row per frame."""
    text, top, (line, row) = read_commented(path, options.encoding)
    commands = "\n".join(re.findall(r"\n[ \t]*(@.*)", "\n" + top))
    x_label = "".join(_labels(commands, r"xaxis\s+label")[-1:])
    y_labels = _labels(commands, r"yaxis\s+label")
    legends = _labels(commands, r"(?:s\d+\s+legend|legend\s+string\s+\d+)")
    is_rama = len(row) == 3 and is_word(row[2])

    headings = [x_label, *[""] * (len(row) - 1)]
    if len(legends) == len(row) - 1:
        headings[1:] = legends
    elif len(row) == 2 and y_labels:
        headings[1] = y_labels[0]
    cells = Cells(path, options.encoding, Layout(headings, line, text={2} if is_rama else set()))
    start = sum(len(above) + 1 for above in top.split("\n", line)[: line - 1])
    breaks = _BREAK.findall(text, start) if len(top) > start else []
    n_sets = 1 + len(breaks if commands else breaks or _BLANK.findall(text, start))
    blocks = np.array_split(cells.frame.iloc[:, 0].to_numpy(), n_sets)
    stacked = n_sets > 1 and all(np.array_equal(times, blocks[0]) for times in blocks)
    if is_rama:
        _spread_residues(cells)
    elif stacked:
        _spread_sets(cells, n_sets, y_labels if len(y_labels) == n_sets else legends)
    elif breaks:
        raise ReadError(f"the {n_sets} sets of this file do not cover the same times")

    # Whatever its label, an x that runs in even steps is the axis of a plot.
    x, *ys = cells.columns
    plain = ys and not is_rama and x in cells.numeric
    role = role_of_numbers("", cells.frame[x].to_numpy(float), is_first=True) if plain else None
    role = TIME if x_label.lower().startswith("time") or (stacked and not is_rama) else role
    roles = {x: role} if role else {}
    if any(title.startswith("Average Angle") for title in _labels(commands, "title")) and ys[1:]:
        roles[ys[0]] = "average of the other angles"
    periods = dict.fromkeys(cells.columns, 360.0 if is_rama else _period(" ".join(y_labels)))
    periods[x] = 360.0 if is_rama else _period(x_label)
    data = from_cells(cells, options, "GROMACS .xvg file", roles, periods)
    if data.columns and (unit := "°" if is_rama else unit_of(" ".join(["", *y_labels[:1]]))):
        pairs = zip(data.columns, data.units, strict=True)
        data = replace(data, units=tuple(own or unit * (column != x) for column, own in pairs))
    assumed = "the file gives no units, so no column is taken for an angle or an average"
    return data if is_rama or any(y_labels) else data.noting(assumed)


def _labels(commands: str, keyword: str) -> list[str]:
    """Return the texts given to a Grace command, without its codes for fonts and indices."""
    texts = re.findall(rf'@\s*{keyword}\s+"(.*)"', commands)
    texts = [re.sub(r"\\[x8]([fywc])", lambda letter: _GREEK[letter[1]], text) for text in texts]
    return [re.sub(r"\\([sSN4]|f\{\})", "", text) for text in texts]


def _period(label: str) -> float:
    return next((period for unit, period in _PERIODS.items() if re.search(unit, label, re.I)), 0)


def _spread_residues(cells: Cells) -> None:
    """``gmx rama`` writes one row per residue, frame after frame."""
    residues = cells.frame.iloc[:, 2].to_numpy()
    # Chains repeat residue names, so look for the shortest repeat of the whole list.
    starts = [*np.flatnonzero(residues == residues[0])[1:], len(residues)]
    count = next(n for n in starts if (residues[n:] == residues[: len(residues) - n]).all())
    if len(residues) % count:
        raise ReadError(f"the last frame has {len(residues) % count} of the {count} residues")
    angles = cells.numbers(cells.columns[:2]).reshape(-1, 2 * count)
    cells.rearrange(angles, [f"{a}_{name}" for name in residues[:count] for a in ("phi", "psi")])


def _spread_sets(cells: Cells, n_sets: int, names: list[str]) -> None:
    """``gmx anaeig -proj`` writes one block per eigenvector, each over all the frames."""
    sets = np.split(cells.numbers(cells.columns), n_sets)
    values = np.hstack([sets[0], *(block[:, 1:] for block in sets[1:])])
    names = names if len(names) == values.shape[1] - 1 else [""] * (values.shape[1] - 1)
    cells.rearrange(values, [cells.layout.headings[0], *names])
