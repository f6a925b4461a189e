"""The ``rhodelta`` command. Nothing heavy is imported until the arguments have been parsed."""

import signal
import sys
import threading
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from ._arguments import as_option, make_parser
from ._console import say, size_progress_bars

__all__ = ["main"]

# Ctrl-C, a closed terminal, and what batch systems send when time is up.
_STOPS = ("SIGINT", "SIGBREAK", "SIGHUP", "SIGTERM", "SIGUSR1", "SIGUSR2", "SIGXCPU")


def main(argv: Sequence[str] | None = None) -> int:
    """Run the command.

    Parameters
    ----------
    argv : sequence of str, optional
        The arguments; by default those of the process.

    Returns
    -------
    int
        The exit status: 0, 1 after an error, or 130 after an interruption. Bad arguments exit
        with 2.
    """
    arguments = make_parser().parse_args(argv)
    size_progress_bars()
    with _tidy_messages():
        try:
            with _interruptible():
                from ._run import run

                run(arguments)
        except KeyboardInterrupt:
            _complain("error", "interrupted")
            return 130
        except Exception as error:
            if arguments.traceback:
                raise
            _complain("error", _describe(error))
            return 1
    return 0


def _describe(error: Exception) -> str:
    if isinstance(error, OSError) and error.strerror:
        return f"{error.filename}: {error.strerror}" if error.filename else error.strerror
    if isinstance(error, MemoryError):
        return f"{str(error) or 'out of memory'}; --stride and --fit-stride take fewer points"
    if isinstance(error, ValueError):
        from ..io import ReadError

        if isinstance(error, ReadError):
            return error.message(as_option)
    if isinstance(error, ValueError | ImportError | OSError):
        return str(error)
    return f"{type(error).__name__}: {error} (--traceback shows where)"


def _complain(kind: str, message: str) -> None:
    one_line = " ".join(line.strip() for line in message.splitlines())
    say(f"rhodelta: {kind}: {one_line}", sys.stderr)


@contextmanager
def _tidy_messages() -> Iterator[None]:
    """Print a warning as one line, and nothing when a library's destructor fails after an error."""
    previous = sys.unraisablehook
    with warnings.catch_warnings():
        warnings.showwarning = lambda message, *_, **__: _complain("warning", str(message))
        sys.unraisablehook = lambda _: None
        try:
            yield
        finally:
            sys.unraisablehook = previous


@contextmanager
def _interruptible() -> Iterator[None]:
    """Treat every request to stop as Ctrl-C, so that unfinished files are cleared away."""
    numbers = [getattr(signal, name) for name in _STOPS if hasattr(signal, name)]
    # What is ignored, as under nohup, or handled by the caller, stays so.
    defaults = (signal.SIG_DFL, signal.default_int_handler)
    previous = {n: handler for n in numbers if (handler := signal.getsignal(n)) in defaults}
    if threading.current_thread() is not threading.main_thread():
        previous = {}

    def stop(*_: object) -> None:
        # A terminal and its shell each send a hang-up; the second must not stop the clearing.
        if not isinstance(sys.exception(), KeyboardInterrupt):
            raise KeyboardInterrupt

    for number in previous:
        signal.signal(number, stop)
    try:
        yield
    finally:
        for number, handler in previous.items():
            signal.signal(number, handler)
