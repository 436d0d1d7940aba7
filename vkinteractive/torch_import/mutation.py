"""In-place operators. A graph's tensors never change, so each becomes the operator that returns a new one."""

from __future__ import annotations

import operator
from functools import cache
from typing import Any

import torch
from torch._ops import OpOverload
from torch.export import ExportedProgram
from torch.export.graph_signature import InputKind, OutputKind
from torch.fx import GraphModule, Node

from ..errors import Error
from .exporting import tracing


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
        with tracing("rewrite the model's in-place operators"):
            return program.run_decompositions({})
    return program


def require_no_state(program: ExportedProgram) -> None:
    for spec in program.graph_signature.output_specs:
        if spec.kind not in (OutputKind.USER_OUTPUT, OutputKind.USER_INPUT_MUTATION, OutputKind.TOKEN):
            raise Error(
                f"each call of the model changes {spec.target!r}, and a graph keeps no state between runs. If the "
                "model was exported in training mode, call .eval() first. Else pass the state in and out as tensors."
            )


def _writes_are_shared(module: GraphModule, outer_names: set[str] | None) -> bool:
    """Whether a write reaches a tensor that is read later, or that outlives the call. None stands for all inputs."""
    views: dict[Node, list[Node]] = {}
    stale: set[Node] = set()
    for node in module.graph.nodes:
        if stale.intersection(node.all_input_nodes) or _writes_other_arguments(node.target):
            return True
        source = node.all_input_nodes[0] if node.all_input_nodes and _may_be_a_view(node.target) else None
        family = views[node] = views[source] if source else []
        if writes_first_argument(node.target):
            if not family or (family[0].op == "placeholder" and (outer_names is None or family[0].name in outer_names)):
                return True
            stale.update(family)
        family.append(node)
    return False


def _writes_other_arguments(op: Any) -> bool:
    return isinstance(op, OpOverload) and op._schema.is_mutable and not writes_first_argument(op)


def _may_be_a_view(op: Any) -> bool:
    if not isinstance(op, OpOverload):
        return op is operator.getitem
    # These return their input, though their schemas do not say so.
    unmarked = "dropout" in op.__name__ or op is torch.ops.aten.type_as.default
    return unmarked or any(result.alias_info for result in op._schema.returns)
