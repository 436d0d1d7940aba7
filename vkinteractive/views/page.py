"""The explorer as one HTML file, with the answers that a kernel would give saved inside it."""

from __future__ import annotations

import base64
import itertools
import math
import os
from collections.abc import Iterator
from pathlib import Path

from ..builder.graph import ComputeGraph
from ..errors import Error
from ..layout import Shape
from . import assets
from .folding import deepest
from .inspector import GraphInspector, Question
from .panes import PANES, first_questions, first_selection
from .still import static_html
from .tensor_data import Json
from .text import escape

_MOST_WITH_VALUES = 24
_MOST_TRACED = 1024
_TRACED_CORNER = 16
# Nodes that no output needs are each planned afresh, which a large graph must not do for all of them.
_MOST_IDLE_NODES = 100


def save_html(graph: ComputeGraph, path: str | os.PathLike[str]) -> None:
    with graph.lock:
        inspector, selected = GraphInspector(graph), first_selection(graph)
        inspector.time()
        saved = {"selected": selected, "panes": PANES, "prepared": list(_answers(inspector, selected))}
        still = "".join(map(static_html, [graph, *filter(None, [inspector.profile])]))
    packed = base64.b64encode(assets.packed(saved)).decode()
    page = f"""<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta name="color-scheme" content="light dark">
<link rel="icon" href="data:,">
<title>vkinteractive: {escape(inspector.survey.title)}</title>
<style>{assets.style(dark_with_system=True)}</style>
<main id="explorer">{still}</main>
<script id="saved" type="application/gzip">{packed}</script>
<script type="module">{assets.script("page.js")}</script>
</html>
"""
    try:
        Path(path).write_text(page, encoding="utf-8")
    except OSError as error:
        raise Error(f"save_html: cannot write {path}: {error.strerror}. Choose another path.") from None


def _answers(inspector: GraphInspector, selected: str | None) -> Iterator[tuple[Question, Json]]:
    survey = inspector.survey
    entries = list(survey.entries.values())
    questions = first_questions(["graph", "timing"] if entries else PANES, selected)
    questions += [["drawing", depth, []] for depth in range(1, deepest(survey) + 1) if deepest(survey) > 1]
    idle = [entry for entry in entries if entry.is_idle]
    left_out = set(idle[:-_MOST_IDLE_NODES])
    questions += [["node", name] for name, entry in survey.owners.items() if entry not in left_out]
    yield from ((question, inspector.answer(question)) for question in questions)

    ranked = sorted(entries, key=lambda e: (not e.outputs, e.origin.op != "input", e.origin.op == "constant"))
    with_values = set(itertools.islice((name for entry in ranked for name in entry.results), _MOST_WITH_VALUES))
    for name in survey.owners:
        found = survey.value(name)
        has_values = not found or found[0] in with_values
        answer = inspector.answer(["tensor", name, None, has_values])
        if not has_values:
            answer["notes"] += [f"This file holds the values of {_MOST_WITH_VALUES} tensors, but not of this one."]
        yield ["tensor", name, None], answer
        if found and name in with_values:
            for index in _traced(found[1].shape):
                yield ["trace", name, index], inspector.answer(["trace", name, index])


def _traced(shape: Shape) -> Iterator[Shape]:
    """Every index of a small tensor, and the first corner of each plane of a large one."""
    sides = shape if math.prod(shape) <= _MOST_TRACED else [min(size, _TRACED_CORNER) for size in shape]
    return itertools.islice(itertools.product(*map(range, sides)), _MOST_TRACED)
