"""In-place operators. A graph's tensors never change, so each becomes the operator that returns a new one."""

from __future__ import annotations

import operator
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from typing import Any

import torch
from torch._ops import HigherOrderOperator, OpOverload
from torch.export import ExportedProgram
from torch.export.graph_signature import InputKind, OutputKind
from torch.fx import GraphModule, Node

from ..errors import Error
from .exporting import tracing

# These may return an input or a view of one, though their schemas do not say so.
_UNMARKED_VIEWS = frozenset(
    {"atleast_1d", "atleast_2d", "atleast_3d", "broadcast_tensors", "cartesian_prod", "conj_physical", "meshgrid"}
    | {"sum_to_size", "to_dense", "type_as", "unsafe_chunk", "unsafe_split", "unsafe_split_with_sizes", "_unsafe_view"}
)


@cache
def out_of_place(op: OpOverload) -> OpOverload:
    """`add` for `add_`, `__and__` for `__iand__`; any other operator is itself."""
    if not writes_first_argument(op):
        return op
    name = op.overloadpacket.__name__
    name = f"__{name[3:]}" if name.startswith("__i") else name.removesuffix("_")
    packet = getattr(getattr(torch.ops, op.namespace), name, None)
    kinds = _argument_kinds(op)
    overloads = (getattr(packet, overload) for overload in packet.overloads()) if packet else ()
    return next((each for each in overloads if _argument_kinds(each) == kinds), op)


def writes_first_argument(op: Any) -> bool:
    arguments = op._schema.arguments if isinstance(op, OpOverload) else ()
    return bool(arguments and arguments[0].alias_info and arguments[0].alias_info.is_write)


def _argument_kinds(op: OpOverload) -> list[str]:
    return [str(argument.type) for argument in op._schema.arguments]


def without_shared_writes(program: ExportedProgram) -> ExportedProgram:
    """The program, functionalized if a write shows through another view. That takes seconds, so only then."""
    modules = [module for module in program.graph_module.modules() if isinstance(module, GraphModule)]
    state = {spec.arg.name for spec in program.graph_signature.input_specs if spec.kind != InputKind.USER_INPUT}
    if any(_writes_are_shared(module, state if module is program.graph_module else None) for module in modules):
        # Left whole, these would be rewritten as if they made copies.
        views = {node.target for module in modules for node in module.graph.nodes if _is_an_unmarked_view(node)}
        table: Any = torch.export.default_decompositions() if views else {}
        with tracing("rewrite the model's in-place operators"), _idle_dropouts_as_views(modules):
            return program.run_decompositions({op: table[op] for op in views if op in table})
    return program


@contextmanager
def _idle_dropouts_as_views(modules: Sequence[GraphModule]) -> Iterator[None]:
    """PyTorch 2.11 rewrites them as copies, whatever its table says. The user's program is put back afterwards."""
    dropout, alias = torch.ops.aten.dropout.default, torch.ops.aten.alias.default
    found = (node for module in modules for node in module.graph.find_nodes(op="call_function", target=dropout))
    idle = {node: node.args for node in found if not all(node.args[1:])}

    def retarget(target: OpOverload, argument_count: int) -> None:
        for node, args in idle.items():
            node.target, node.args = target, args[:argument_count]
        for module in modules if idle else ():
            module.recompile()

    retarget(alias, 1)
    try:
        yield
    finally:
        retarget(dropout, 3)


def require_no_state(program: ExportedProgram) -> None:
    for spec in program.graph_signature.output_specs:
        if spec.kind not in (OutputKind.USER_OUTPUT, OutputKind.USER_INPUT_MUTATION, OutputKind.TOKEN):
            raise Error(
                f"each call of the model changes {spec.target!r}, and a graph keeps no state between runs. If the "
                "model was exported in training mode, call .eval() first. Else pass the state in and out as tensors."
            )


def _writes_are_shared(module: GraphModule, outer_names: set[str] | None) -> bool:
    """Whether a write reaches a tensor that is read later, or that outlives the call. None stands for all inputs."""
    owners: dict[Node, set[Node]] = {}  # the nodes whose memory each may share
    stale: set[Node] = set()
    for node in module.graph.nodes:
        if stale.intersection(node.all_input_nodes) or _writes_other_arguments(node.target):
            return True
        memory = {node}.union(*(owners[source] for source in _possibly_viewed(node)))
        if writes_first_argument(node.target):
            if any(each.op == "placeholder" and (outer_names is None or each.name in outer_names) for each in memory):
                return True
            stale.update(earlier for earlier, its_memory in owners.items() if not memory.isdisjoint(its_memory))
        owners[node] = memory
    return False


def _writes_other_arguments(op: Any) -> bool:
    return isinstance(op, OpOverload) and op._schema.is_mutable and not writes_first_argument(op)


def _possibly_viewed(node: Node) -> list[Node]:
    """The inputs whose memory the result may share."""
    op, inputs = node.target, node.all_input_nodes
    if not isinstance(op, OpOverload):
        return inputs if op is operator.getitem or isinstance(op, HigherOrderOperator) else []
    if _is_an_unmarked_view(node):
        return inputs
    return inputs[:1] if any(result.alias_info for result in op._schema.returns) else []


def _is_an_unmarked_view(node: Node) -> bool:
    stem = node.target.overloadpacket.__name__ if isinstance(node.target, OpOverload) else ""
    return stem in _UNMARKED_VIEWS or stem.endswith("dropout") or (stem == "einsum" and len(node.all_input_nodes) == 1)
