"""Decide which columns are features."""

from __future__ import annotations

import re
from collections.abc import Sequence
from fnmatch import fnmatchcase

import numpy as np
import pandas as pd

from ._dataset import listed
from ._options import Columns

NAMES, TIME, INDEX, LABELS, TEXT = "names", "time", "index", "labels", "text"
IGNORED, TRUTH = "ignored", "known labels"

NAME_HEADING = re.compile(
    r"|unnamed: ?\d+|(.*[ _.-])?(id|name)s?|(?-i:.*[a-z]I[Dd])|rownames?|sample|gene", re.I
)
TIME_HEADING = re.compile(
    r"(time(stamp|step)?|t)([ _./]*[(\[]?[fpnuµm]?s(ec)?[)\]]?|\s*\(.*)?", re.I
)
LABEL_HEADING = re.compile(r"(true[ _]?)?(labels?|class|cluster|target|truth)", re.I)
_INDEX_HEADING = re.compile(r"#|index|idx|row|frames?|step|n[or]\.?", re.I)
# Quantities such as "1,234.5", "12 %", "$3" or "5 kg" are features written badly, not text.
_QUANTITY = re.compile(
    r"[-+\u2212(<>]?[$€£]?\s?[-\u2212]?"
    r"(\d{1,3}([,.'\u2019\s]\d{3})+|\d+)([.,]\d+)?"
    r"(\s?[%$€£°]|\s[^\W\d]{1,4})?[)-]?"
)


def guess_role(name: str, heading: str, values: pd.Series, is_first: bool) -> str | None:
    """Return why a column is not a feature, or None if it is one."""
    head = values.iloc[:200].dropna()
    if LABEL_HEADING.fullmatch(heading):
        return LABELS
    if head.empty and values.isna().all():
        return "empty"
    if heading.lower() == "date":
        return "date"
    if values.dtype.kind not in "fiu":
        words = head.astype(str).str.strip()
        words = words[words != ""]
        if (
            words.str.fullmatch(_QUANTITY).sum() > len(words) / 2
            and not words.str.isdecimal().all()
        ):
            return None
        return TEXT
    if heading and NAME_HEADING.fullmatch(heading) and (head % 1 == 0).all():
        return NAMES
    # A column called "time" that goes up and down is a measurement, such as a reaction time.
    rising = len(head) > 1 and np.mean(np.diff(head) > 0) >= 0.8
    if TIME_HEADING.fullmatch(heading) and rising:
        return TIME
    if _INDEX_HEADING.fullmatch(heading) and (head % 1 == 0).all():
        return INDEX
    if rising and name != "x":
        steps = np.diff(values.to_numpy())
        if len(values) >= 4 and head.iloc[0] in (0, 1) and (steps == 1).all():
            return INDEX
        if is_first and len(values) >= 10 and np.ptp(steps) <= 0.01 * steps[0]:
            return TIME
    return None


def resolve(wanted: Columns, columns: Sequence[str]) -> list[str]:
    """Turn names, patterns, positions from 1 and ranges of positions into column names."""
    if isinstance(wanted, str) and wanted not in columns:
        wanted = wanted.split(",")
    found: list[str] = []
    for item in [wanted] if isinstance(wanted, str | int) else wanted:
        word = str(item).strip()
        span = re.fullmatch(r"(\d+)(?:-(\d+))?", word)
        if word in columns and isinstance(item, str):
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
