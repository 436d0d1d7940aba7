"""The names of a program's inputs and outputs, and its weights."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import astuple
from typing import Any

import torch
from torch.export import ExportedProgram
from torch.export.graph_signature import InputKind
from torch.fx import Node
from torch.fx.experimental.symbolic_shapes import SYMPY_INTERP
from torch.utils import _pytree as pytree

from ..errors import Error
from .exporting import Arguments
from .sizes import SYMBOLIC
from .traced import Weight


def placeholders(program: ExportedProgram) -> list[Node]:
    return list(program.graph.find_nodes(op="placeholder"))


def weights(program: ExportedProgram) -> dict[Node, Weight]:
    """By placeholder. Tied weights are one."""
    state = {**program.state_dict, **program.constants}
    unique: dict[Any, Weight] = {}
    found = {}
    for node, spec in zip(placeholders(program), program.graph_signature.input_specs, strict=True):
        if spec.kind != InputKind.USER_INPUT and isinstance(data := state.get(spec.target or ""), torch.Tensor):
            _require_elements(spec.target, data)
            key = data.data_ptr(), data.shape, data.stride(), data.dtype
            found[node] = unique.setdefault(key, Weight(spec.target, data.detach(), spec.kind == InputKind.PARAMETER))
    return found


def _require_elements(name: str | None, data: torch.Tensor) -> None:
    if data.is_meta:
        raise Error(f"{name!r} is on the meta device, so has no values. Load or make them first.")
    if data.layout != torch.strided:
        raise Error(f"{name!r} has the layout {data.layout}, but a graph's tensors are dense. Call .to_dense() on it.")


def _user_inputs(program: ExportedProgram) -> list[Node]:
    specs = zip(placeholders(program), program.graph_signature.input_specs, strict=True)
    return [node for node, spec in specs if spec.kind == InputKind.USER_INPUT]


def _as_call(program: ExportedProgram, flat: list[Any]) -> tuple[Any, dict[str, Any], dict[str, Any]]:
    """One item for each input, as forward() takes them: by position, by keyword, and all by name."""
    positional, keywords = pytree.tree_unflatten(flat, program.call_spec.in_spec)
    signature = program.module_call_graph[0].signature
    names = (signature and signature.forward_arg_names) or ()
    return positional, keywords, dict(zip(names, positional, strict=False)) | keywords


def saved_guards(program: ExportedProgram) -> list[Any]:
    """What the program assumes of its sizes. A file keeps that as Python expressions, which PyTorch also runs."""
    positional, keywords, named = _as_call(program, [node.meta.get("val") for node in _user_inputs(program)])
    names = {**SYMPY_INTERP, "max": torch.sym_max, "min": torch.sym_min}
    names["L"] = {"args": positional, "kwargs": keywords, **named}
    return [eval(code, names) for code in program._guards_code]


def inputs(program: ExportedProgram, arguments: Arguments | None) -> Iterator[tuple[Node, str, Any]]:
    """Each tensor input's placeholder, name in forward(), and example if there is one."""
    nodes = _user_inputs(program)
    _, keywords, named = _as_call(program, nodes)
    names = {node: name for name, node in named.items() if isinstance(node, Node)}
    examples: list[Any] = [None] * len(nodes)
    if arguments:
        args, kwargs = arguments
        examples = pytree.tree_leaves((args, [kwargs[key] for key in keywords if key in kwargs]))
        if len(examples) != len(nodes):
            raise Error(f"the program takes {len(nodes)} inputs, but the example has {len(examples)}.")
    for node, example in zip(nodes, examples, strict=True):
        name, traced = names.get(node, node.name), node.meta.get("val")
        if isinstance(traced, SYMBOLIC):
            raise Error(f"{name!r} is a dynamic number, but only tensors can change. Fix it, or pass it as a tensor.")
        if not isinstance(traced, torch.Tensor):
            if isinstance(example, int | float | str) and repr(example) != repr(traced) and example != traced:
                raise Error(f"the program was exported with {name}={traced!r}, got {example!r}. Export it again.")
            continue
        if isinstance(example, torch.Tensor):
            _require_elements(name, example)
        elif example is not None:
            raise Error(f"the example for {name!r} must be a tensor, got {type(example).__name__}.")
        yield node, name, example


def output_names(program: ExportedProgram) -> list[str]:
    """The keys of a dict or model output, such as "logits"; else "output", or "output_0" and so on."""
    spec = program.call_spec.out_spec
    paths: list[Any] = pytree.tree_flatten_with_path(pytree.tree_unflatten(range(spec.num_leaves), spec))[0]
    names = []
    for path, _ in paths:
        keys = [astuple(step)[0] for step in path]
        names.append("_".join(map(str, keys if keys and isinstance(keys[0], str) else ["output", *keys])))
    return names if len(set(names)) == len(names) else [f"output_{position}" for position in range(len(names))]
