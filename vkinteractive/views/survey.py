"""What the views know of a graph at one moment. It holds values and names, so it keeps no node alive."""

from __future__ import annotations

from collections import defaultdict
from dataclasses import dataclass, field
from typing import Any

from ..builder.graph import ComputeGraph
from ..debug.snapshots import SOURCES
from ..errors import Error
from ..ir.nodes import Node, Ref
from ..ir.origin import Origin
from ..ir.values import Value, needed_for
from ..planning import Plan
from .text import count, crossed, shorten


@dataclass(eq=False)
class Entry:
    """One node."""

    name: str
    origin: Origin
    call: str
    inputs: dict[str, Value | None]
    """By the names of its input tensors."""
    parents: list[str]
    results: dict[str, Value] = field(default_factory=dict)
    problem: str | None = None
    """Why it has no results at the current sizes."""
    outputs: dict[str, str] = field(default_factory=dict)
    """By the name of each output, the name of the result that it is."""
    notes: list[str] = field(default_factory=list)
    """Why it fell back to a buffer, or why a conversion was inserted."""
    dispatches: list[int] = field(default_factory=list)
    """The positions in the plan of those that do its work."""
    is_needed: bool = False

    @property
    def is_source(self) -> bool:
        return self.origin.op in SOURCES

    @property
    def other_names(self) -> dict[str, str]:
        """What else its results are called, and the result that each name means."""
        names = {name: name for name in self.results} | self.outputs
        return {name: result for name, result in names.items() if name != self.name}

    @property
    def is_idle(self) -> bool:
        """It would take work, but no output needs it."""
        return not (self.is_needed or self.is_source)


class Survey:
    def __init__(self, graph: ComputeGraph) -> None:
        self.plan: Plan | None = None
        self.problem: str | None = None
        with graph.lock:
            self.entries = {node.origin.name: _entry(graph, node) for node in graph.ir.nodes}
            for name, ref in graph.ir.outputs.items():
                self.entries[ref.node.origin.name].outputs[name] = ref.name
            try:
                self.plan = graph.plan()
                needed = needed_for(graph.ir.targets())
            except Error as error:
                self.problem, needed = str(error), []
        self.owners = {name: entry for entry in self.entries.values() for name in (entry.name, *entry.results)}
        """By the name of a node or of any of its results."""
        self._attach(needed)

    @property
    def title(self) -> str:
        dispatches = f", {count(len(self.plan.dispatches), 'dispatch')}" if self.plan else ""
        return count(len(self.entries), "node") + dispatches

    def value(self, name: str) -> tuple[str, Value] | None:
        """The tensor of this name, or the first result of the node of this name."""
        results = self.owners[name].results if name in self.owners else {}
        return (name, results[name]) if name in results else next(iter(results.items()), None)

    def _attach(self, needed: list[Value]) -> None:
        dispatches = self.plan.dispatches if self.plan else ()
        positions: defaultdict[Origin, list[int]] = defaultdict(list)
        for position, dispatch in enumerate(dispatches):
            for origin in dispatch.origins:
                positions[origin].append(position)
        notes: defaultdict[Origin, list[Value]] = defaultdict(list)
        for value in (*needed, *(value for dispatch in dispatches for value in dispatch.fused)):
            if value.note:
                notes[value.origin].append(value)
        wanted = set(needed)
        for entry in self.entries.values():
            results = [value for value in entry.results.values() if value.origin is entry.origin]
            inserted = [f"converted: {value.note}" for value in notes[entry.origin] if value not in results]
            entry.notes = list(dict.fromkeys([*(value.note for value in results if value.note), *inserted]))
            entry.dispatches = positions[entry.origin]
            entry.is_needed = not wanted.isdisjoint(entry.results.values())


def _entry(graph: ComputeGraph, node: Node) -> Entry:
    parents = list(dict.fromkeys(ref.node.origin.name for ref in node.inputs))
    entry = Entry(node.origin.name, node.origin, _call(node), {ref.name: None for ref in node.inputs}, parents)
    try:
        entry.inputs = {ref.name: graph.ir.value(ref) for ref in node.inputs}
        if node.values:
            graph.ir.value(Ref(node))
        entry.results = {Ref(node, position).name: value for position, value in enumerate(node.values)}
    except Error as error:
        entry.problem = str(error)
    return entry


def _call(node: Node) -> str:
    if node.origin.op in SOURCES:
        return node.origin.op
    named = (f"{key}={_argument(value)}" for key, value in node.kwargs.items() if value is not None)
    return shorten(f"{node.origin.op}({', '.join([*map(_argument, node.args), *named])})", 300)


def _argument(argument: Any) -> str:
    if isinstance(argument, Ref):
        return argument.name
    if isinstance(argument, tuple):
        return f"[{', '.join(map(_argument, argument))}]"
    return f"array {crossed(argument.shape)}" if getattr(argument, "ndim", 0) else str(argument)
