"""The explorer's panes, and what each asks first."""

from __future__ import annotations

from collections.abc import Sequence

from ..builder.graph import ComputeGraph
from ..errors import Error, one_of
from .inspector import Question

PANES = ("graph", "layout", "node", "timing")


def checked_panes(panes: str | Sequence[str]) -> list[str]:
    names = [one_of("pane", name, PANES) for name in ([panes] if isinstance(panes, str) else panes)]
    if not names:
        raise Error(f"explore: panes is empty. Choose some of {PANES}.")
    return [name for name in PANES if name in names]


def first_questions(panes: Sequence[str], selected: str | None) -> list[Question]:
    questions: dict[str, Question] = {
        "graph": ["drawing", None, []],
        "layout": ["tensor", selected, None],
        "node": ["node", selected],
        "timing": ["timing"],
    }
    return [questions[pane] for pane in panes]


def first_selection(graph: ComputeGraph) -> str | None:
    """The last output or, with none, the last node."""
    outputs, nodes = list(graph.ir.outputs.values()), graph.ir.nodes
    return outputs[-1].name if outputs else nodes[-1].origin.name if nodes else None
