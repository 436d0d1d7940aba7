"""Which node a value belongs to, and the line of the user's that made it."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any

from ..source_lines import SourceLine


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
