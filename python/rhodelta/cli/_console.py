"""Print without letting the terminal, or what is printed, spoil a run."""

import os
import re
import sys
from contextlib import suppress
from typing import TextIO


def size_progress_bars() -> None:
    """On a terminal without a size tqdm draws nothing; it reads these when it is imported."""
    with suppress(OSError, ValueError):
        if 0 in os.get_terminal_size(sys.stderr.fileno()):
            os.environ.setdefault("TQDM_NCOLS", "79")
            os.environ.setdefault("TQDM_NROWS", "24")


def say(text: str, stream: TextIO | None = None) -> None:
    """Print text that may hold anything from the user's files."""
    stream = stream or sys.stdout
    encoding = stream.encoding or "utf-8"
    text = re.sub(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]", " ", text)
    try:
        print(text.encode(encoding, "replace").decode(encoding), file=stream, flush=True)
    except OSError:
        # After `| head` has left, or the terminal has closed, the results must still be written.
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
