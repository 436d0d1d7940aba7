"""The user's own lines of Python, as nodes and errors name them."""

from __future__ import annotations

import linecache
import sys
import traceback
from dataclasses import dataclass
from pathlib import Path

_PACKAGE = str(Path(__file__).parent / "_")[:-1]
_PLUMBING = ("vkinteractive", "IPython", "contextlib", "functools")


@dataclass(frozen=True)
class SourceLine:
    place: str
    number: int
    text: str

    def __str__(self) -> str:
        return f"{self.place}, line {self.number}" + (f": {self.text}" if self.text else "")


def source_line(filename: str, number: int, text: str = "") -> SourceLine:
    """In a notebook its place is the cell."""
    shell = sys.modules["IPython"].get_ipython() if "IPython" in sys.modules else None
    cell = shell.compile.format_code_name(filename) if shell else None
    place = " ".join(cell) if cell else Path(filename).name
    return SourceLine(place, number, text or linecache.getline(filename, number).strip())


def calling_line() -> SourceLine:
    """The innermost line on the stack that is outside this package."""
    frame = sys._getframe(1)
    while frame.f_back and frame.f_code.co_filename.startswith(_PACKAGE):
        frame = frame.f_back
    return source_line(frame.f_code.co_filename, frame.f_lineno)


def lines_leading_to(error: BaseException) -> list[SourceLine]:
    """Its traceback, without the frames of this package or of what only passes calls on."""
    return [
        source_line(frame.f_code.co_filename, number)
        for frame, number in traceback.walk_tb(error.__traceback__)
        if frame.f_globals.get("__name__", "").partition(".")[0] not in _PLUMBING
    ]
