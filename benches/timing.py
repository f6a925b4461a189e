"""Timing, and tables of the results."""

import gc
import re
from collections.abc import Callable, Iterable
from pathlib import Path
from time import perf_counter, sleep
from typing import Any

DOCS = Path(__file__).parents[1] / "docs"


def best_time(call: Callable[[], Any], patience: float = 3.0) -> tuple[float, Any]:
    """The shortest of up to 30 runs, stopping once ``patience`` seconds are spent; and a result."""
    # The threads of OpenMP and BLAS spin for a while after the previous contestant's call.
    sleep(min(0.3, patience / 10))
    times, result = [], None
    # A first run also pays for fresh memory, so any but a long one is repeated.
    while len(times) < 30 and sum(times) < patience * (2 if len(times) == 1 else 1):
        del result
        gc.collect(1)
        start = perf_counter()
        result = call()
        times.append(perf_counter() - start)
    return min(times), result


def seconds(time: float) -> str:
    return (
        f"{1000 * time:.3g} ms"
        if time < 0.1
        else f"{time:,.0f} s"
        if time >= 100
        else f"{time:.3g} s"
    )


def ratio(times: float, goal: float | None) -> tuple[str, str]:
    """A ratio and its goal, as cells of a table."""
    shown = f"**{times:,.0f}**" if times >= 100 else f"**{times:.2f}**"
    return shown, "" if goal is None else f"{goal:,g}" + " (missed)" * (times < goal)


def table(header: list[str], rows: Iterable[Iterable[object]]) -> str:
    """Print a Markdown table as its rows arrive, and return it."""
    lines = []
    for part in ([header, ["---"] * len(header)], rows):
        for row in part:
            lines.append("| " + " | ".join(map(str, row)) + " |")
            print(lines[-1], flush=True)
    print()
    return "\n".join(lines)


def write_section(name: str, text: str, file: str) -> None:
    """Replace what lies between the two ``<!-- name -->`` marks in a page of the manual."""
    page, mark = DOCS / file, f"<!-- {name} -->"
    updated, found = re.subn(
        f"{mark}.*?{mark}", lambda _: f"{mark}\n{text}\n{mark}", page.read_text(), flags=re.DOTALL
    )
    if found != 1:
        raise ValueError(f"{page} has no section marked {mark}")
    page.write_text(updated)
