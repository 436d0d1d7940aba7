"""Finds the node at which a whole graph goes wrong."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from ..builder.graph import ComputeGraph
from ..dtypes import FLOAT16, FLOAT32, Array, as_array
from ..errors import require, unknown
from ..ir.nodes import Node, Ref
from ..ir.values import Launch
from .comparison import Comparison, Row
from .snapshots import SOURCES, nodes_that_run, reference_of, results_of, snapshot, snapshot_in
from .tolerance import departures, first_index

_A_GRAPH = "a graph, such as a tensor's .graph"


def first_departure(
    graph: ComputeGraph, expected: Mapping[str, Any] | None = None, *, tolerance: float | None = None
) -> Comparison:
    """Compares every node with its NumPy reference; `.first` is the earliest that differs.

    Each reference starts from the node's own inputs as the device computed them, so only the nodes at fault
    depart. `expected` gives arrays or PyTorch tensors by tensor name in place of the references.
    """
    require("first_departure", graph, ComputeGraph, _A_GRAPH)
    with graph.lock:
        nodes = nodes_that_run(graph)
        arrays = snapshot(graph, [ref for node in nodes for ref in results_of(graph, node)])
        names = {ref.name for node in graph.ir.nodes for ref in (Ref(node, p) for p in range(len(node.values)))}
        if stray := [name for name in expected or () if name not in names]:
            raise unknown("tensor", stray[0], names)
        rows = []
        for node in nodes:
            refs = results_of(graph, node)
            if expected is not None:
                wanted = [as_array(expected[ref.name]) if ref.name in expected else None for ref in refs]
            else:
                wanted = _reference(node, arrays) or [None] * len(refs)
            for ref, array in zip(refs, wanted, strict=True):
                if array is not None:
                    rows.append(_compared(ref, arrays[ref], array, tolerance))
                elif node.origin.op not in SOURCES:
                    rows.append(_row(ref, None, False, "has no reference"))
        if first := next((row for row in rows if row.departs), None):
            hint = _dirty_padding(graph, graph.tensor(first.name).ref.node)
            rows[rows.index(first)] = replace(first, message=first.message + hint)
    return Comparison("Departs from the reference", tuple(rows))


def first_nan(graph: ComputeGraph) -> Comparison:
    """Looks for NaN in every tensor; `.first` is the earliest that holds one, and so the node that made it."""
    require("first_nan", graph, ComputeGraph, _A_GRAPH)
    with graph.lock:
        arrays = snapshot(graph, [ref for node in nodes_that_run(graph) for ref in results_of(graph, node)])
    counts = {ref: int(np.isnan(array).sum()) for ref, array in arrays.items()}
    rows = []
    for ref, count in counts.items():
        message = ""
        if count:
            message = f"{count:,} of {arrays[ref].size:,} elements are NaN, first {first_index(np.isnan(arrays[ref]))}."
            for operand in dict.fromkeys(ref.node.inputs):
                array = arrays[operand]
                if counts[operand]:
                    message += f" Its input {operand.name!r} has NaN too."
                elif array.size:
                    message += f" Its input {operand.name!r} runs from {array.min():g} to {array.max():g}."
        rows.append(_row(ref, None, bool(count), message))
    return Comparison("Holds NaN", tuple(rows))


def float16_drift(graph: ComputeGraph, *, tolerance: float = 0.02) -> Comparison:
    """Runs the graph wholly in float16 and wholly in float32, and compares the two node by node."""
    require("float16_drift", graph, ComputeGraph, _A_GRAPH)
    with graph.lock:
        nodes = nodes_that_run(graph)
        wide, narrow = snapshot_in(FLOAT32, graph, nodes), snapshot_in(FLOAT16, graph, nodes)
    rows = (_compared(ref, narrow[ref].astype(array.dtype), array, tolerance) for ref, array in wide.items())
    return Comparison("float16 departs from float32", tuple(rows))


def _reference(node: Node, arrays: Mapping[Ref, Array]) -> list[Array | None] | None:
    results = reference_of(node, {ref: arrays[ref].copy() for ref in node.inputs})
    return None if results is None else [np.asarray(result) for result in (results if node.is_sequence else [results])]


def _compared(ref: Ref, actual: Array, expected: Array, tolerance: float | None) -> Row:
    if actual.shape != expected.shape:
        return _row(ref, None, True, f"its shape is {actual.shape}, but {expected.shape} was expected.")
    with np.errstate(all="ignore"):
        expected = expected.astype(actual.dtype)
        wanted = expected.astype(np.float64)
        wrong = departures(actual, expected, tolerance)
        differences = np.abs(actual - wanted)
        differences = np.where(np.isnan(differences), np.where(wrong, np.inf, 0), differences)
        error = float(differences.max(initial=0) / (np.abs(wanted[np.isfinite(wanted)]).max(initial=0) or 1))
    if not wrong.any():
        return _row(ref, error)
    at = first_index(wrong)
    found = f"Element {at} is {actual[at]:.6g}, but {expected[at]:.6g} was expected."
    return _row(ref, error, True, f"{int(wrong.sum()):,} of {wrong.size:,} elements differ. {found}")


def _row(ref: Ref, error: float | None, departs: bool = False, message: str = "") -> Row:
    origin = ref.node.origin
    module = f"in {origin.module} " if origin.module else ""
    return Row(ref.name, origin.op, f"{module}at {origin.line}", error, departs, message)


def _dirty_padding(graph: ComputeGraph, node: Node) -> str:
    for ref in node.inputs:
        value = graph.ir.value(ref)
        may_be_dirty = isinstance(value.recipe, Launch) and value.layout.padding_lanes
        if may_be_dirty and graph.tensor(ref).texels()[~value.layout.real_lanes()].any():
            return (
                f" An earlier kernel, {ref.name!r}, left its padding dirty, and this node may be reading it: "
                "store zero in the padding there, or mask those lanes here."
            )
    return ""
