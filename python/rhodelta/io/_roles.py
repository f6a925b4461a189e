"""Decide what a column holds. A headed one is a feature unless its heading and values agree."""

import re
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ._text import MISSING, is_number

NAMES, TIME, INDEX, LABELS, TEXT = "names", "time", "index", "labels", "text"
IGNORED, TRUTH = "ignored", "known labels"
# The rows that are looked at to tell how a column runs.
HEAD = 2000

_TIME_UNIT = r"[fpnuµm]?s|sec(ond)?s?|min(ute)?s?|h|hours?|days?"
_ROW = r"index|idx|rows?|frames?|steps?|iter(ation)?|snapshot"
_CLOCK = r"(date)?time|date|year|month|week|epoch|cycle|frame|step"
_NUMBER = r"n[or]?\.?|num(ber)?|index|idx|counter|serial"
NAME_HEADING = re.compile(
    r"|unnamed: ?\d+|(.*[ _.-])?(id|name)s?|(?-i:.*[a-z]I[Dd])|rownames?|sample|gene", re.I
)
TIME_HEADING = re.compile(
    rf"(?-i:t)|(elapsed[ _]?|sim[ _]?)?time(stamp|step|point)?(\s*[(\[].*)?"
    rf"|(time|t|elapsed)[ _./]*[(\[]?({_TIME_UNIT})[)\]]?",
    re.I,
)
LABEL_HEADING = re.compile(r"(true[ _]?)?(labels?|class|cluster|target|truth)([ _.]?id)?", re.I)
# Each heading that can make numbers no feature, with what the numbers must then be.
_RULES = [
    (NAME_HEADING, "whole distinct", NAMES),
    (NAME_HEADING, "whole", LABELS),
    (LABEL_HEADING, "whole", LABELS),
    (TIME_HEADING, "rising", TIME),
    # As PLUMED names it, in a table that was made from a COLVAR file.
    (re.compile(r".+\.r?bias"), "", "bias or energy"),
    (re.compile(r"date", re.I), "large", "date"),
    (re.compile(r"#|index|idx|frames?", re.I), "whole distinct", INDEX),
    (re.compile(rf"#|(?-i:[Nn][or]\.?)|({_ROW})([ _.]?({_NUMBER}))?", re.I), "whole rising", INDEX),
    (re.compile(rf"[in]|(s[lr]?[ _./]*)?({_NUMBER})|obs|case|line", re.I), "counting", INDEX),
    (re.compile(rf"(?=..)({_TIME_UNIT}|(.*[ _.])?({_CLOCK})s?([ _.(].*)?)", re.I), "axis", TIME),
]
TELLING_HEADING = re.compile("|".join(heading.pattern for heading, *_ in _RULES), re.I)
# Quantities such as "1,234.5", "12 %", "$3" or "5 kg" are features written badly, not text.
_QUANTITY = re.compile(
    r"[-+\u2212(<>]?[$€£]?\s?[-\u2212]?"
    r"(\d{1,3}([,.'\u2019\s]\d{3})+|\d+)([.,]\d+)?"
    r"(\s?[%$€£°]|\s[^\W\d]{1,4})?[)-]?"
)


def unit_of(heading: str) -> str:
    """Return the unit in brackets at the end of a heading, if there is one."""
    found = re.search(r"\s[(\[](?!\d)([^\s()\[\]]{1,12})[)\]]$", heading)
    return found[1] if found else ""


def time_unit(heading: str) -> str:
    """Return the unit that the heading of a column of times names, if it does."""
    found = re.search(rf"(?:^|[ _./(\[])({_TIME_UNIT}|weeks?|months?|years?)[)\]]?$", heading, re.I)
    return found[1] if found else unit_of(heading)


def role_of_numbers(heading: str, values: NDArray[np.float64], is_first: bool) -> str | None:
    """Return why a column of numbers is not a feature, or None if it is one."""
    head = values[np.isfinite(values)][:HEAD] if np.isnan(values[:HEAD]).any() else values[:HEAD]
    if not head.size:
        return "empty"
    steps = np.diff(head)
    n_rises = np.count_nonzero(steps > 0)
    steady = n_rises == len(steps) >= 3
    traits = {
        "whole": (head == head.round()).all(),
        "large": head.min() >= 10_000,
        "distinct": steady or are_distinct(head),
        # Time may start again, or stand still. If it goes up and down, it is a measured duration.
        "rising": n_rises >= max(1, 0.8 * len(steps)) or (n_rises >= 10 and steps.min() == 0),
        "counting": steady and head[0] in (0, 1) and (steps == 1).all(),
        "axis": is_first and steady and len(head) >= 10 and np.ptp(steps) <= 0.01 * steps[0],
    }
    if not heading:
        return INDEX if traits["counting"] else TIME if traits["axis"] else None
    agreeing = (rule for rule in _RULES if all(traits[trait] for trait in rule[1].split()))
    return next((role for pattern, _, role in agreeing if pattern.fullmatch(heading)), None)


def is_bit(heading: str, values: NDArray[np.float64]) -> bool:
    """Tell whether a column among bits is one of them, even if it is headed like `has_name`."""
    return not LABEL_HEADING.fullmatch(heading) and bool(np.isin(values[:HEAD], (0, 1)).all())


def role_of_text(heading: str, values: NDArray[Any]) -> str | None:
    """Return why a column with words in it is not a feature, or None if most of it is numbers.

    Each different cell counts once, so that no run of "not done" hides the numbers below it.
    """
    if LABEL_HEADING.fullmatch(heading) and not NAME_HEADING.fullmatch(heading):
        return LABELS
    if heading and (NAME_HEADING.fullmatch(heading) or heading.lower() == "date"):
        return TEXT
    distinct = pd.unique(values[:: 1 + len(values) // 200])
    distinct = pd.unique(values)[:200] if len(distinct) < 20 else distinct
    cells = {str(cell).strip() for cell in distinct}.difference(MISSING)
    numbers = [cell for cell in cells if is_number(cell) or _QUANTITY.fullmatch(cell)]
    # Whole numbers alone are text only when the layout found them to be names, such as 007.
    spelled = "".join(cells).isdecimal()
    return None if numbers and 2 * len(numbers) >= len(cells) and not spelled else TEXT


def are_distinct(values: NDArray[Any] | pd.Series) -> bool:
    """Tell whether values could name rows: a few repeats are allowed, as among genes."""
    head = np.asarray(values)[:HEAD]
    return len(pd.unique(head)) > 0.9 * len(head)
