"""Parameter checks. Each failure is a ValueError that names the parameter."""

import math
from collections.abc import Collection
from numbers import Integral, Real

import numpy as np
from numpy.typing import ArrayLike

from ._types import Integers, Size


def is_whole(value: object) -> bool:
    return isinstance(value, Integral) and not isinstance(value, bool)


def count(name: str, value: object, least: int = 1, most: int = 2**31 - 1) -> int:
    if not (isinstance(value, Integral) and is_whole(value) and least <= int(value) <= most):
        span = f"of at least {least}" if most == 2**31 - 1 else f"from {least} to {most}"
        raise ValueError(f"{name} must be an integer {span}, not {value!r}")
    return int(value)


def number(
    name: str,
    value: object,
    *,
    above: float | None = None,
    least: float | None = None,
    most: float | None = None,
    finite: bool = True,
) -> float:
    given = float(value) if isinstance(value, Real) and not isinstance(value, bool) else math.nan
    if (
        math.isnan(given)
        or (finite and math.isinf(given))
        or (above is not None and given <= above)
        or (least is not None and given < least)
        or (most is not None and given > most)
    ):
        limits = {"above": above, "of at least": least, "at most": most}
        span = " and".join(f" {word} {end:g}" for word, end in limits.items() if end is not None)
        raise ValueError(f"{name} must be a {'finite ' * finite}number{span}, not {value!r}")
    return given


def count_or_share(name: str, value: object) -> Size | None:
    if value is None:
        return None
    return (
        count(name, value)
        if is_whole(value)
        else number(f"{name} as a share", value, above=0, most=1)
    )


def n_clusters(value: object, n: int) -> int | None:
    if value is None:
        return None
    if (wanted := count("n_clusters", value)) > n:
        raise ValueError(f"n_clusters={wanted} is more than the n_samples={n} points")
    return wanted


def choice(name: str, value: object, options: Collection[str]) -> str:
    if not (isinstance(value, str) and value in options):
        raise ValueError(f"{name} must be one of {', '.join(map(repr, options))}, not {value!r}")
    return value


def flag(name: str, value: object) -> bool:
    if not isinstance(value, Integral | np.bool_):
        raise ValueError(f"{name} must be True or False, not {value!r}")
    return bool(value)


def indices(name: str, value: ArrayLike, n: int, *, distinct: bool = False) -> Integers:
    """Return a new, non-empty array of integers in ``range(n)``."""
    given = np.asarray(value)
    if given.ndim != 1 or given.size == 0 or given.dtype.kind not in "iu":
        raise ValueError(f"{name} must be a non-empty list of integer indices")
    if given.min() < 0 or given.max() >= n:
        stray = given[(given < 0) | (given >= n)][0]
        raise ValueError(f"{name} holds {stray}, but indices run from 0 to {n - 1}")
    result = given.astype(np.int64)
    if distinct and (uses := np.bincount(result)).max() > 1:
        raise ValueError(f"{name} holds {uses.argmax()} more than once")
    return result
