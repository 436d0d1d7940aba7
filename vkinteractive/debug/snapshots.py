"""Every tensor of a graph, from one run."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from ..builder.graph import ComputeGraph
from ..dtypes import FLOAT16, FLOAT32, Array, DType, as_dtype
from ..ir.nodes import Derived, Node, Ref, substitute, with_ancestors
from ..ir.values import Constant
from ..ops import Operator
from ..planning import make_plan
from ..planning.transfers import plan_download
from ..runtime.executable import Executable

SOURCES = ("input", "constant")


def nodes_that_run(graph: ComputeGraph) -> list[Node]:
    """Those that the outputs need or, until one is marked, all. Operands come first."""
    return with_ancestors(ref.node for ref in graph.ir.outputs.values()) or graph.ir.nodes


def results_of(graph: ComputeGraph, node: Node) -> list[Ref]:
    graph.ir.value(Ref(node))  # A resize may change how many there are.
    return [Ref(node, position) for position in range(len(node.values))]


def snapshot(graph: ComputeGraph, refs: Sequence[Ref]) -> dict[Ref, Array]:
    """The elements of all these tensors. Each reaches memory, so no two nodes are fused."""
    session = graph.session
    values = {ref: graph.ir.value(ref) for ref in refs}
    arrays = {value: value.recipe.data for value in values.values() if isinstance(value.recipe, Constant)}
    targets = [value for value in dict.fromkeys(values.values()) if value not in arrays]

    def read(executable: Executable) -> list[Array]:
        session.execute(executable)
        return [port.staging.read() for port in executable.downloads]

    if targets:
        downloads = [plan_download(target, session.limits) for target in targets]
        plan = make_plan(targets, session.limits, fuse=False)
        arrays.update(zip(targets, session.borrow(plan, read, downloads), strict=True))
    return {ref: arrays[value] for ref, value in values.items()}


def snapshot_in(dtype: DType, graph: ComputeGraph, nodes: Sequence[Node]) -> dict[Ref, Array]:
    """`snapshot` of a copy of the graph in which every float tensor has this dtype."""
    sources = snapshot(graph, [Ref(node) for node in nodes if node.origin.op in SOURCES])
    twin = ComputeGraph(graph.storage, graph.packing, False, graph.device, graph.ir.limits)
    twins: dict[Ref, Ref] = {}
    for node in nodes:
        origin = node.origin
        if origin.op in SOURCES:
            array, layout = sources[Ref(node)], graph.ir.value(Ref(node)).layout
            with np.errstate(over="ignore"):
                array = array.astype(dtype) if array.dtype.kind == "f" else array
            make = twin.input if origin.op == "input" else twin.constant
            twins[Ref(node)] = make(array, storage=node.placement.storage, packing=layout.packing).ref
            continue
        kwargs = {key: retargeted(argument, twins) for key, argument in node.kwargs.items()}
        if dtype == FLOAT32 and kwargs.get("dtype") is not None and as_dtype(kwargs["dtype"]) == FLOAT16:
            kwargs["dtype"] = FLOAT32
        made = twin.ir.add(origin.op, origin.label, node.lower, retargeted(node.args, twins), kwargs, node.placement)
        for ref in results_of(graph, node):
            tensor = twin.tensor(Ref(made, ref.position))
            twins[ref] = (tensor.to(dtype) if tensor.dtype.kind == "f" and tensor.dtype != dtype else tensor).ref
    arrays = snapshot(twin, list(twins.values()))
    return {ref: arrays[copy] for ref, copy in twins.items()}


def reference_of(node: Node, arrays: Mapping[Any, Array]) -> Any:
    """What a node's operator gives in NumPy for its inputs' arrays. None if it has no reference."""
    if not isinstance(node.lower, Operator):
        return None
    kwargs = {key: substitute(argument, arrays.__getitem__) for key, argument in node.kwargs.items()}
    arguments = node.lower.arguments(*substitute(node.args, arrays.__getitem__), **kwargs)
    with np.errstate(all="ignore"):
        return node.lower.reference(*arguments.values())


def retargeted(argument: Any, twins: Mapping[Ref, Ref]) -> Any:
    if isinstance(argument, Ref):
        return twins[argument]
    if isinstance(argument, Derived):
        return replace(argument, tensors=retargeted(argument.tensors, twins))
    if isinstance(argument, tuple):
        return tuple(retargeted(item, twins) for item in argument)
    return argument
