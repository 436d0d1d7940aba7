"""The panes as one ipywidgets widget, which keeps the selection and follows its graph."""

from __future__ import annotations

import json
import sys
import weakref
from collections.abc import Sequence
from contextlib import ExitStack
from typing import Any

import anywidget
import traitlets

from ..builder.tensor import Tensor
from ..errors import Error
from ..ir.nodes import Node
from ..layout import as_ints
from . import assets
from .inspector import GraphInspector, Inspector, Question
from .panes import first_questions, first_selection
from .text import shorten


class Explorer(anywidget.AnyWidget):
    """`selected` is the name of the selected tensor, and `element` an index into it or None.

    Both can be read, set and observed. `selected` may be set to a tensor.
    """

    _esm = assets.script("widget.js")
    _css = assets.style()

    selected = traitlets.Any(None, allow_none=True).tag(sync=True)
    element = traitlets.Any(None, allow_none=True).tag(sync=True)
    _panes = traitlets.List(traitlets.Unicode()).tag(sync=True)
    # Answers sent with the widget, so that its first paint needs no trip to the kernel.
    # Answers travel as bytes or JSON text, which ipywidgets passes on without walking through them.
    _prepared = traitlets.Bytes().tag(sync=True)
    _edition = traitlets.Int(0).tag(sync=True)

    def __init__(self, inspector: Inspector, panes: Sequence[str], selected: Tensor | str | None = None) -> None:
        self._inspector = inspector
        self._node: weakref.ref[Node] | None = None
        self._shell = None
        # A tensor that was asked for may have no other owner, as in `x.relu().widget()`.
        self._kept = selected
        name = None
        if isinstance(inspector, GraphInspector):
            name = self._name_of(first_selection(inspector.graph) if selected is None else selected)
        # Reading texels and colouring a shader take a while, and must not hold up the graph's drawing.
        prompt = ["graph"] if "graph" in panes else panes
        prepared = [(question, inspector.answer(question)) for question in first_questions(prompt, name)]
        super().__init__(selected=name, _panes=list(panes), _prepared=assets.packed(prepared))
        self.on_msg(self._reply)
        if isinstance(inspector, GraphInspector) and "IPython" in sys.modules:
            self._shell = sys.modules["IPython"].get_ipython()
        if self._shell:
            self._shell.events.register("post_execute", self.refresh)

    def refresh(self) -> None:
        """Catches up with the graph. In a notebook this happens by itself, after each cell."""
        inspector = self._inspector
        if not isinstance(inspector, GraphInspector) or not inspector.catch_up():
            return
        with inspector.graph.lock, self.hold_sync():
            if not (self.selected and self._find(self.selected)):
                renamed = self._node() if self._node else None
                self.selected = renamed.origin.name if renamed else first_selection(inspector.graph)
            try:
                self.element = self.element  # Checked again, against the new shape.
            except Error:
                self.element = None
            self._announce()

    def close(self) -> None:
        """Stops following the graph, and lets go of it."""
        if self._shell:
            self._shell.events.unregister("post_execute", self.refresh)
        self._inspector, self._shell, self._kept = Inspector(), None, None
        super().close()

    def _announce(self) -> None:
        with self.hold_sync():
            self._prepared = assets.packed([])
            self._edition += 1

    def _reply(self, _: object, message: dict[str, Any], buffers: object) -> None:
        # One that raises must not leave the others unanswered. An exit stack runs them all, last pushed first.
        with ExitStack() as answers:
            for key, question in reversed(message["questions"]):
                answers.callback(self._answer, key, question)

    def _answer(self, key: str, question: Question) -> None:
        answer: dict[str, Any] = {}
        try:
            self.refresh()
            answer = self._inspector.answer(question)
        except BaseException as error:
            answer = {"problem": f"The kernel could not answer: {shorten(repr(error), 300)}"}
            raise
        finally:
            self.send({"id": key, "answer": json.dumps(answer)})
        if answer.get("isNews"):
            self._announce()

    def _find(self, name: str) -> Node | None:
        if not isinstance(self._inspector, GraphInspector):
            return None
        graph = self._inspector.graph.ir
        return graph.named(name) or graph.named(name.rpartition("[")[0])

    def _name_of(self, tensor: Tensor | str | None) -> str | None:
        if tensor is not None and not isinstance(tensor, Tensor | str):
            raise Error(f"selected must be a tensor, its name or None, got {tensor!r}.")
        if tensor is None or not isinstance(self._inspector, GraphInspector):
            return tensor.name if isinstance(tensor, Tensor) else tensor
        graph = self._inspector.graph
        node = graph.ir.named(tensor) if isinstance(tensor, str) else None
        if node is None:
            ref = graph.freeze(graph.tensor(tensor) if isinstance(tensor, str) else tensor)
            node, tensor = ref.node, ref.name
        self._node = weakref.ref(node)
        return str(tensor)

    @traitlets.validate("selected")
    def _checked_selection(self, proposal: dict[str, Any]) -> str | None:
        return self._name_of(proposal["value"])

    @traitlets.validate("element")
    def _checked_element(self, proposal: dict[str, Any]) -> tuple[int, ...] | None:
        if proposal["value"] is None:
            return None
        index, layout = as_ints("element", proposal["value"]), self._inspector.layout
        if isinstance(self._inspector, GraphInspector) and self.selected:
            self.refresh()
            layout = self._inspector.value(self.selected)[1].layout
        if layout is None:
            raise Error("element: select a tensor first.")
        layout.coordinates(index)
        return tuple(i % size for i, size in zip(index, layout.shape, strict=True))

    @traitlets.observe("selected")
    def _forget_element(self, _: object) -> None:
        self.element = None
