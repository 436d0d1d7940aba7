"""Finds values that are another's memory under a new shape, and so need no dispatch."""

from __future__ import annotations

from collections.abc import Container, Sequence

from ..ir.index import Axis, Offset
from ..ir.values import Formula, Value
from .preparation import only_moves


def same_memory(value: Value) -> Value | None:
    """The operand whose memory already holds `value`, now and after any resize."""
    if not (only_moves(value) and isinstance(value.recipe, Formula)):
        return None
    read = value.recipe.reads[0]
    source, ours, theirs = read.value, value.layout, read.value.layout
    if read.when is not None or theirs.numel != ours.numel:
        return None
    if read.index is None:
        alike = (ours.storage, ours.stacking, ours.lane_axis) == (theirs.storage, theirs.stacking, theirs.lane_axis)
        return source if alike and value.size_class is source.size_class else None
    if isinstance(read.index, Offset):
        return source if ours.is_row_major and theirs.is_row_major else None
    if ours.is_texture or theirs.is_texture or not isinstance(read.index, tuple):
        return None
    drivers = [part.from_right if isinstance(part, Axis) else None for part in reversed(read.index)]
    order = [drivers[axis] for axis in theirs.memory_order]
    return source if order == [axis for axis in ours.memory_order if axis in order] else None


def spare_copy_of(fused: Sequence[Value], targets: Container[Value]) -> Value | None:
    """The operand whose memory holds what one dispatch would make of `fused`, at the current sizes."""
    first, *others = fused
    is_spare = isinstance(first.recipe, Formula) and first.recipe.is_spare
    return first.operands[0] if is_spare and not others and first not in targets else None
