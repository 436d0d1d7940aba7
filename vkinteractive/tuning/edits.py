"""Changes to nodes: tried on copies, or applied to the graph."""

from __future__ import annotations

import copy
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from ..builder.graph import ComputeGraph
from ..dtypes import DType, as_array
from ..errors import Error
from ..ir.graph import Graph
from ..ir.nodes import Node, Ref, with_ancestors
from ..ir.origin import Origin
from ..ir.placement import INHERITED, Placement
from ..ir.values import Value

# Among a node's choices: the placement that tuning gave it, which is thus not the user's.
_TUNED_LAYOUT = "tuned layout"


@dataclass(frozen=True)
class Edit:
    """What is None or left out stays as it is."""

    placement: Placement | None = None
    choices: Mapping[str, Any] = field(default_factory=dict)
    dtype: DType | None = None
    """For an input or a constant."""

    def fields(self, node: Node) -> dict[str, Any]:
        fields: dict[str, Any] = {"placement": self.placement} if self.placement else {}
        if self.dtype and node.origin.op == "input":
            fields |= {"args": (node.args[0], self.dtype), "kwargs": {"dtype_is_named": True}}
        elif self.dtype:
            fields["args"] = (as_array(node.args[0], self.dtype),)
        return fields


type Edits = Mapping[int, Edit]
"""By `Origin.id`, which keeps no node alive."""


def merged(earlier: Edits, later: Edits) -> dict[int, Edit]:
    edits = dict(earlier)
    for number, edit in later.items():
        old = edits.get(number, Edit())
        edits[number] = Edit(edit.placement or old.placement, {**old.choices, **edit.choices}, edit.dtype or old.dtype)
    return edits


def has_named_layout(node: Node) -> bool:
    return node.placement not in (INHERITED, node.origin.choices.get(_TUNED_LAYOUT))


def has_own_kernel(node: Node) -> bool:
    """Whether the user's GLSL computes it. That may rely on its layouts, its workgroup and its data."""
    return hasattr(getattr(node.lower, "rule", None), "kernel")


def target_refs(graph: Graph) -> list[Ref]:
    """The tensors behind `graph.targets()`."""
    targets = graph.targets()
    if graph.outputs:
        return list(graph.outputs.values())
    refs = {value: Ref(node, position) for node in graph.nodes for position, value in enumerate(node.values)}
    return [refs[target] for target in targets]


class Draft(Graph):
    """A graph as it would be after some edits. They and all that follows them are lowered as copies."""

    def __init__(self, graph: Graph, wanted: Iterable[Ref], edits: Edits) -> None:
        super().__init__(graph.limits, graph.placement, graph.auto)
        self._original = graph
        self._copies: dict[Node, Node] = {}
        for node in with_ancestors([*(ref.node for ref in wanted), *filter(has_own_kernel, graph.nodes)]):
            edit = edits.get(node.origin.id)
            if edit or any(ref.node in self._copies for ref in node.inputs):
                self._copy(node, edit or Edit())

    def value(self, ref: Ref) -> Value:
        twin = self._copies.get(ref.node)
        return twin.values[ref.position] if twin else self._original.value(ref)

    def _copy(self, node: Node, edit: Edit) -> None:
        if has_own_kernel(node) and any(self.value(r).layout != self._original.value(r).layout for r in node.inputs):
            raise Error(f"it would change what your kernel {node.origin.name!r} reads.")
        twin = copy.copy(node)
        choices = {key: choice for key, choice in node.origin.choices.items() if not isinstance(choice, Origin)}
        vars(twin).update(edit.fields(node), origin=replace(node.origin, choices={**choices, **edit.choices}), kept={})
        self._lower(twin)
        self._copies[node] = twin


def apply(graph: ComputeGraph, edits: Edits) -> None:
    """All of the edits or, if a node refuses, none."""
    edited = {node: edits[node.origin.id] for node in graph.ir.nodes if node.origin.id in edits}
    if not edited:
        return
    inputs = [node for node in edited if node.origin.op == "input"]
    retyped = {
        node: as_array(graph.tensor(Ref(node)).numpy(), edited[node].dtype)
        for node in inputs
        if edited[node].dtype and graph.session.sources.has_value(node.origin)
    }
    before = {node: node.origin.choices for node in edited}
    try:
        for node, edit in edited.items():
            mark = {_TUNED_LAYOUT: edit.placement} if edit.placement and not has_named_layout(node) else {}
            node.origin.choices = {**node.origin.choices, **edit.choices, **mark}
        graph.ir.change({node: edit.fields(node) for node, edit in edited.items()})
    except BaseException:
        for node, choices in before.items():
            node.origin.choices = choices
        raise
    if inputs:
        graph.session.release()  # Their values are staged in the old layouts.
    for node, array in retyped.items():
        graph.input(array, name=node.origin.name)
