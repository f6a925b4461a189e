"""Read the .xvg files of GROMACS' analysis tools."""

from __future__ import annotations

import re
from pathlib import Path

import numpy as np

from ._cells import Cells
from ._dataset import Dataset
from ._layout import Layout
from ._options import Options
from ._roles import TIME
from ._table import from_cells
from ._text import DATA_LINE, is_word, line_below, read_text, through_last_comment

_NEXT_SET = re.compile(r"\n[ \t]*&(?=(?:\s*[#@].*)*\s*[-+.\d])")


def read_xvg(path: Path, options: Options) -> Dataset:
    """Read a plot file as one row per frame."""
    text = read_text(path, options.encoding)
    first = DATA_LINE.search(text)
    if first is None:
        raise ValueError("the file holds no data")
    row = first[0].split()
    commented = through_last_comment(text)
    commands = "\n".join(re.findall(r"\n[ \t]*(@.*)", "\n" + commented))
    x_label = _labels(commands, r"xaxis\s+label")[-1:]
    y_labels = _labels(commands, r"yaxis\s+label")
    legends = _labels(commands, r"s\d+\s+legend")
    title = "".join(_labels(commands, "title")[:1])
    is_rama = len(row) == 3 and is_word(row[2])
    timed = bool(x_label) and x_label[0].lower().startswith("time")

    headings = [*(x_label or [""]), *[""] * (len(row) - 1)]
    if len(legends) == len(row) - 1:
        headings[1:] = legends
    elif len(row) == 2 and y_labels:
        headings[1] = y_labels[0]
    layout = Layout(headings, line_below(commented), text=frozenset([2] if is_rama else []))
    cells = Cells(path, options.encoding, layout)

    n_sets = len(_NEXT_SET.findall(text)) + 1 if "&" in commented else 1
    if is_rama:
        _spread_residues(cells)
    elif n_sets > 1:
        _spread_sets(cells, n_sets, y_labels if len(y_labels) == n_sets else legends)
    roles = {cells.columns[0]: TIME} if timed or n_sets > 1 else {}
    if title.startswith("Average Angle") and len(row) > 2:
        roles[cells.columns[1]] = "average of the other angles"
    in_degrees = is_rama or any("degrees" in label for label in y_labels)
    periods = dict.fromkeys(cells.columns[0 if is_rama else 1 :], 360.0) if in_degrees else None
    return from_cells(cells, options, "GROMACS .xvg file", roles, periods)


def _labels(commands: str, keyword: str) -> list[str]:
    """Return the texts given to a Grace command, without its codes for sub- and superscripts."""
    texts = re.findall(rf'@\s*{keyword}\s+"(.*)"', commands)
    return [re.sub(r"\\[sSN]", "", text) for text in texts]


def _spread_residues(cells: Cells) -> None:
    """``gmx rama`` writes one row per residue, frame after frame."""
    residues = cells.frame.iloc[:, 2].to_numpy()
    # Chains repeat residue names, so look for the shortest repeat of the whole list.
    starts = [*np.flatnonzero(residues == residues[0])[1:], len(residues)]
    count = next(n for n in starts if (residues[n:] == residues[: len(residues) - n]).all())
    if len(residues) % count:
        raise ValueError(f"the last frame has {len(residues) % count} of the {count} residues")
    angles = cells.numbers(cells.columns[:2]).reshape(-1, 2 * count)
    cells.rearrange(angles, [f"{a}_{name}" for name in residues[:count] for a in ("phi", "psi")])


def _spread_sets(cells: Cells, n_sets: int, names: list[str]) -> None:
    """``gmx anaeig -proj`` writes one block per eigenvector, each over all the frames."""
    values = cells.numbers(cells.columns)
    sets = np.array_split(values, n_sets)
    if not all(np.array_equal(block[:, 0], sets[0][:, 0]) for block in sets):
        raise ValueError(f"the {n_sets} sets, split by '&', do not cover the same times")
    values = np.hstack([sets[0], *(block[:, 1:] for block in sets[1:])])
    if len(names) != values.shape[1] - 1:
        names = [""] * (values.shape[1] - 1)
    cells.rearrange(values, [cells.layout.headings[0], *names])
