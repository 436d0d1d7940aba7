"""The graph: its nodes, inputs and outputs, and their sizes through each resize."""

from __future__ import annotations

import itertools
from collections import Counter
from collections.abc import Callable, Collection, Mapping, Sequence
from typing import Any
from weakref import WeakValueDictionary

from ..errors import Error
from ..limits import Limits
from ..source_lines import calling_line
from .nodes import Lowering, Node, Ref, refs_in, substitute, with_ancestors
from .origin import Origin
from .placement import INHERITED, Placement
from .scope import Scope
from .values import Constant, Input, Value, needed_for

MAX_NODES = 100_000


class Graph:
    """Holds inputs and outputs. Any other node lives only while they, or the user, refer to it."""

    def __init__(self, limits: Limits, placement: Placement, auto: bool = False) -> None:
        self.limits = limits
        self.placement = placement
        self.auto = auto
        self.inputs: dict[str, Node] = {}
        self.outputs: dict[str, Ref] = {}
        self.revision = 0
        """Grows with every change of nodes, names, outputs or sizes."""
        self.check_inputs: Callable[[], None] = lambda: None
        """Raises if the graph as a whole is not valid for the shapes that its inputs have just been given."""
        self._named: WeakValueDictionary[str, Node] = WeakValueDictionary()
        self._ids = itertools.count()
        self._label_counts: Counter[str] = Counter()
        self._epoch = 0

    @property
    def nodes(self) -> list[Node]:
        """The living nodes, in the order made."""
        return sorted(self._named.values(), key=lambda node: node.origin.id)

    def named(self, name: str) -> Node | None:
        return self._named.get(name)

    def add(
        self,
        op: str,
        label: str,
        lower: Lowering,
        args: tuple[Any, ...] = (),
        kwargs: Mapping[str, Any] | None = None,
        placement: Placement = INHERITED,
        name: str | None = None,
    ) -> Node:
        """Records a call. If its rule refuses, the graph stays as it was."""
        if len(self._named) >= MAX_NODES:
            raise Error(f"{label}: a graph holds at most {MAX_NODES:,} nodes. Split the work over several.")
        origin = Origin(next(self._ids), op, label, name or "", calling_line())
        node = Node(origin, lower, args, kwargs or {}, placement)
        for ref in node.inputs:
            self.value(ref)
        self._lower(node)
        self._give_name(node, self._fresh_name(label))
        if name is not None:
            self.rename(node, name)
        return node

    def rename(self, node: Node, name: str) -> None:
        """Takes the name from whichever node has it. Inputs keep theirs, since runs refer to them."""
        if name in self.inputs or node.origin.name in self.inputs or node.origin.name == name:
            return
        if holder := self._named.get(name):
            self._give_name(holder, self._fresh_name(holder.origin.label))
        del self._named[node.origin.name]
        self._give_name(node, name)

    def set_output(self, name: str, ref: Ref) -> None:
        self.value(ref)
        self.outputs[name] = ref
        if not ref.node.is_sequence:
            self.rename(ref.node, name)
        self.revision += 1

    def drop_output(self, name: str) -> None:
        del self.outputs[name]
        self.revision += 1

    def value(self, ref: Ref) -> Value:
        """The value at the current sizes. A node that no output needs catches up with a resize here."""
        if ref.node.epoch != self._epoch:
            self._catch_up([ref.node])
        if ref.position >= len(ref.node.values):
            raise Error(f"{ref.name} no longer exists: at these sizes its node has {len(ref.node.values)} results.")
        return ref.node.values[ref.position]

    def targets(self) -> tuple[Value, ...]:
        """The outputs or, until one is marked, the results that no node uses."""
        if self.outputs:
            return tuple(map(self.value, self.outputs.values()))
        nodes = self.nodes
        used = {ref.node for node in nodes for ref in node.inputs}
        ends = [node for node in nodes if node not in used]
        self._catch_up(ends)
        return tuple(value for node in ends for value in node.values if not value.is_source)

    def needed_inputs(self, besides: Collection[str]) -> list[Value]:
        """The inputs whose elements the outputs depend on, but for those named."""
        if all(name in besides for name in self.inputs):
            return []
        needed = needed_for(map(self.value, self.outputs.values()))
        return [value for value in needed if isinstance(value.recipe, Input) and value.origin.name not in besides]

    def change(self, changes: Mapping[Node, Mapping[str, Any]]) -> None:
        """Sets fields of nodes, such as an input's arguments, and lowers again what the outputs need.

        If a node refuses, everything goes back to how it was.
        """
        affected = with_ancestors([*changes, *(ref.node for ref in self.outputs.values())])
        before = [(node, vars(node).copy()) for node in affected]
        self._epoch += 1
        try:
            for node, fields in changes.items():
                vars(node).update(fields, values=())
            self.check_inputs()
            self._catch_up(affected)
            for ref in self.outputs.values():
                self.value(ref)
        except BaseException:
            self._epoch -= 1
            for node, fields in before:
                vars(node).update(fields)
            raise
        self.revision += 1

    def _catch_up(self, nodes: Sequence[Node]) -> None:
        for node in with_ancestors(nodes, keep=lambda node: node.epoch != self._epoch):
            if not node.values or tuple(map(self.value, node.inputs)) != node.lowered_from:
                self._lower(node)
            node.epoch = self._epoch

    def _lower(self, node: Node) -> None:
        operands = tuple(map(self.value, node.inputs))
        auto = self.auto and node.placement == INHERITED
        read = list(map(self.value, refs_in((*node.args, *node.kwargs.values()), measured=False)))
        # Left to choose, a result follows the activation and not a scale or a mask that comes before it.
        followed = sorted(read, key=lambda v: (-v.rank, isinstance(v.recipe, Constant))) if auto else read
        inherited = Placement.of(followed[0].layout) if followed else self.placement
        args = substitute(node.args, self.value)
        kwargs = {key: substitute(argument, self.value) for key, argument in node.kwargs.items()}
        scope = Scope(node.origin, self.limits, node.placement.over(inherited), auto, node.kept)
        try:
            results = scope.run(lambda: node.lower(*args, **kwargs))
        except Error as error:
            raise type(error)(_blame(node, error)) from None
        node.is_sequence = not isinstance(results, Value)
        node.values = (results,) if isinstance(results, Value) else tuple(results)
        node.lowered_from = operands
        node.epoch = self._epoch

    def _fresh_name(self, label: str) -> str:
        while True:
            count = self._label_counts[label]
            self._label_counts[label] += 1
            name = f"{label}_{count}" if count else label
            if name not in self._named:
                return name

    def _give_name(self, node: Node, name: str) -> None:
        node.origin.name = name
        self._named[name] = node
        self.revision += 1


def _blame(node: Node, error: Error) -> str:
    origin = node.origin
    which = f"node {origin.name!r} " if origin.name else ""
    where = f" in {origin.module}" if origin.module else ""
    return f"{origin.label}: {error}\n  {which}made{where} at {origin.line}"
