"""The error that a faulty or ambiguous file raises."""

import csv
import gzip
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

Setting = tuple[str, object]
STRUCTURE: Setting = ("structure", None)
STRAY_QUOTE = ("a quote opens a cell and is not closed", "close or remove it")


def as_keyword(key: str, value: object) -> str:
    """Spell a setting as Python takes it."""
    return f"{key}=" + ("" if value is None else repr(value))


class Advice(NamedTuple):
    """A text with a ``{}`` for each setting, which Python and the command spell differently."""

    text: str
    settings: tuple[Setting, ...]

    def message(self, spell: Callable[[str, object], str]) -> str:
        """Return the text, with each keyword and value as `spell` writes them."""
        return self.text.format(*(spell(*setting) for setting in self.settings))


class ReadError(ValueError):
    """A file cannot be read as it is.

    Attributes
    ----------
    cause, remedy, settings : str, str, tuple of (str, object)
        What is wrong, and what to do. The remedy has a ``{}`` for each setting, which is a
        keyword of `read` with its value or None.
    option : str
        The keyword at fault, if one is. It is the subject of `cause`.
    path, line : pathlib.Path, int
        Where the fault is; line 0 stands for the whole file.
    """

    path: Path | None = None

    def __init__(
        self, cause: str, remedy: str = "", *settings: Setting, line: int = 0, option: str = ""
    ) -> None:
        super().__init__(cause, remedy, *settings)
        self.cause, self.remedy, self.settings = cause, remedy, settings
        self.line, self.option = line, option

    def message(self, spell: Callable[[str, object], str]) -> str:
        """Put the fields into one line, with each keyword and value as `spell` writes them."""
        cause = f"{spell(self.option, None)} {self.cause}" if self.option else self.cause
        remedy = Advice(self.remedy, self.settings).message(spell)
        place = f"{self.path}: " * bool(self.path) + f"line {self.line}: " * bool(self.line)
        return place + cause + f"; {remedy}" * bool(remedy)

    def __str__(self) -> str:
        return self.message(as_keyword)


@contextmanager
def faults_in(path: Path | None) -> Iterator[None]:
    """Raise whatever is wrong with a file's content as a `ReadError` that names the file."""
    try:
        yield
    except (ValueError, EOFError, csv.Error, gzip.BadGzipFile) as error:
        fault = error if isinstance(error, ReadError) else ReadError(str(error))
        if isinstance(error, UnicodeError):
            cause = f"this is not {getattr(error, 'encoding', 'such')} text"
            remedy = "save it as UTF-8, or name its encoding, as in {} or {}"
            fault = ReadError(cause, remedy, ("encoding", "cp1252"), ("encoding", "utf-16"))
        fault.path = fault.path or path
        raise fault.with_traceback(error.__traceback__) from error.__cause__
