"""Remembers a graph's tuning for its device, in the disposable cache."""

from __future__ import annotations

import hashlib
import json
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, NamedTuple

from ..builder.graph import ComputeGraph
from ..gpu import disk_cache
from ..ir.nodes import Node
from ..ir.placement import Placement
from ..ops.teams import Build
from ..ops.tiles import CooperativeTile, DirectTile, PlainTile
from .bench import signature
from .edits import Edit, Edits, has_named_layout, has_own_kernel


def _from_fields(kind: Callable[..., Any], fields: dict[str, int]) -> Any:
    return kind(**fields)


_KINDS: dict[str, Callable[[Any], Any]] = {
    "int": int,
    "tuple": tuple,
    "Build": Build._make,
    **{kind.__name__: partial(_from_fields, kind) for kind in (DirectTile, PlainTile, CooperativeTile)},
}


class Found(NamedTuple):
    edits: Edits
    before_us: float
    after_us: float


def key_of(graph: ComputeGraph, nodes: Sequence[Node], layouts: bool) -> str:
    """Of the device, the nodes, and the work that they do now. Names and weights have no part in it."""
    positions = {node: position for position, node in enumerate(nodes)}
    digest = hashlib.sha256(repr((graph.ir.limits, graph.ir.auto, graph.fuse, layouts)).encode())
    for node in nodes:
        reads = [(positions[ref.node], ref.position) for ref in node.inputs]
        is_fixed = has_named_layout(node), has_own_kernel(node)
        digest.update(repr((node.origin.op, reads, is_fixed, [value.layout for value in node.values])).encode())
    for dispatch in graph.plan().dispatches:
        digest.update(repr(signature(dispatch)).encode())
    return f"tuning {graph.device.cache_id} {graph.device.name} {digest.hexdigest()}"


def remember(key: str, nodes: Sequence[Node], found: Found) -> None:
    edits = [
        (
            position,
            edit.placement and (edit.placement.storage, edit.placement.packing, edit.placement.axis_map),
            {name: (type(choice).__name__, choice) for name, choice in edit.choices.items()},
        )
        for position, node in enumerate(nodes)
        if (edit := found.edits.get(node.origin.id))
    ]
    disk_cache.store(key, json.dumps([edits, found.before_us, found.after_us], default=vars).encode())


def recall(key: str, nodes: Sequence[Node]) -> Found | None:
    try:
        stored, before_us, after_us = json.loads(disk_cache.load(key) or b"")
        edits = {
            nodes[position].origin.id: Edit(
                placement and Placement(placement[0], placement[1], tuple(placement[2])),
                {name: _KINDS[kind](choice) for name, (kind, choice) in choices.items()},
            )
            for position, placement, choices in stored
        }
    except (ValueError, TypeError, LookupError):  # Nothing is stored, or another version wrote it.
        return None
    return Found(edits, before_us, after_us)
