"""Decide which columns are features."""

from __future__ import annotations

import re
from collections.abc import Sequence
from fnmatch import fnmatchcase
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._dataset import listed
from ._options import Columns

NAMES, TIME, INDEX, LABELS, TEXT = "names", "time", "index", "labels", "text"
IGNORED, TRUTH = "ignored", "known labels"
# The rows that are looked at to tell what a column holds.
HEAD = 200

NAME_HEADING = re.compile(
    r"|unnamed: ?\d+|(.*[ _.-])?(id|name)s?|(?-i:.*[a-z]I[Dd])|rownames?|sample|gene", re.I
)
TIME_HEADING = re.compile(
    r"(time(stamp|step)?|t)([ _./]*[(\[]?[fpnuµm]?s(ec)?[)\]]?|\s*\(.*)?", re.I
)
LABEL_HEADING = re.compile(r"(true[ _]?)?(labels?|class|cluster|target|truth)", re.I)
_INDEX_HEADING = re.compile(r"#|index|idx|row|frames?|step|n[or]\.?", re.I)
_DATE_HEADING = re.compile("date", re.I)
_TELLING_HEADING = re.compile(
    "|".join(
        heading.pattern
        for heading in (NAME_HEADING, TIME_HEADING, LABEL_HEADING, _INDEX_HEADING, _DATE_HEADING)
    ),
    re.I,
)
# Quantities such as "1,234.5", "12 %", "$3" or "5 kg" are features written badly, not text.
_QUANTITY = re.compile(
    r"[-+\u2212(<>]?[$€£]?\s?[-\u2212]?"
    r"(\d{1,3}([,.'\u2019\s]\d{3})+|\d+)([.,]\d+)?"
    r"(\s?[%$€£°]|\s[^\W\d]{1,4})?[)-]?"
)


def plain_features(headings: list[str], head: NDArray[np.float64]) -> NDArray[np.bool_]:
    """Mark at once the columns of numbers in which `guess_role` would find nothing.

    `head` holds their first `HEAD` rows.
    """
    plain = [not (heading and _TELLING_HEADING.fullmatch(heading)) for heading in headings]
    finite = np.isfinite(head)
    fails_to_rise = (head[1:] <= head[:-1]) & finite[1:] & finite[:-1]
    return np.asarray(np.array(plain, dtype=bool) & fails_to_rise.any(axis=0))


def guess_role(heading: str, values: NDArray[Any], is_first: bool) -> str | None:
    """Return why a column is not a feature, or None if it is one."""
    if LABEL_HEADING.fullmatch(heading):
        return LABELS
    if _DATE_HEADING.fullmatch(heading):
        return "date"
    if values.dtype.kind not in "fiu":
        words = [word for word in map(str.strip, map(str, values[:HEAD])) if word]
        quantities = sum(_QUANTITY.fullmatch(word) is not None for word in words)
        return None if quantities > len(words) / 2 and not "".join(words).isdecimal() else TEXT

    head = values[:HEAD][np.isfinite(values[:HEAD])]
    if not head.size and np.isnan(values).all():
        return "empty"
    if heading and NAME_HEADING.fullmatch(heading) and (head % 1 == 0).all():
        return NAMES
    if _INDEX_HEADING.fullmatch(heading) and (head % 1 == 0).all():
        return INDEX
    steps = np.diff(head)
    n_rises = np.count_nonzero(steps > 0)
    # Time may start again, or stand still. If it goes up and down, it is a measured duration.
    runs_on = n_rises >= max(1, 0.8 * len(steps)) or (n_rises >= 10 and steps.min() == 0)
    if runs_on and TIME_HEADING.fullmatch(heading):
        return TIME
    if n_rises == len(steps) >= 3 and heading not in ("x", "y", "z"):
        steps = np.diff(values)
        if head[0] in (0, 1) and (steps == 1).all():
            return INDEX
        if is_first and len(values) >= 10 and np.ptp(steps) <= 0.01 * steps[0]:
            return TIME
    return None


def resolve(wanted: Columns, columns: Sequence[str]) -> list[str]:
    """Turn names, patterns, positions from 1 and ranges of positions into column names."""
    if isinstance(wanted, str) and wanted not in columns:
        wanted = wanted.split(",")
    found: list[str] = []
    names = set(columns)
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
            raise ValueError(
                f"there is no column {word!r}; the columns, counted from 1, are {listed(columns)}"
            )
        found += matches
    return list(dict.fromkeys(found))
