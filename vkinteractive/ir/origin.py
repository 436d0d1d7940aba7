"""Which node a value belongs to, and the line of the user's that made it."""

from __future__ import annotations

import linecache
import sys
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

_PACKAGE = str(Path(__file__).parent.parent / "_")[:-1]


@dataclass(frozen=True)
class SourceLine:
    place: str
    number: int
    text: str

    def __str__(self) -> str:
        return f"{self.place}, line {self.number}" + (f": {self.text}" if self.text else "")


def calling_line() -> SourceLine:
    """The innermost line on the stack that is outside this package."""
    frame = sys._getframe(1)
    while frame.f_back and frame.f_code.co_filename.startswith(_PACKAGE):
        frame = frame.f_back
    filename = frame.f_code.co_filename
    shell = sys.modules["IPython"].get_ipython() if "IPython" in sys.modules else None
    cell = shell.compile.format_code_name(filename) if shell else None
    place = " ".join(cell) if cell else Path(filename).name
    return SourceLine(place, frame.f_lineno, linecache.getline(filename, frame.f_lineno).strip())


@dataclass(eq=False)
class Origin:
    """A node's identity. Values point here and not at the node, so a dropped node is freed at once."""

    id: int
    op: str
    """The ATen name, or "input" or "constant"."""
    label: str
    """The operator's short name."""
    name: str
    line: SourceLine
    module: str = ""
    """The path of the PyTorch module that the node came from."""
    choices: dict[str, Any] = field(default_factory=dict)
    """What was chosen from the first sizes and is compiled into pipelines, so must outlast a resize."""
