"""Puts a barrier before each dispatch that touches memory which unfinished ones use."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from ..ir.values import Value
from .plan import Dispatch, Hazard, Lifetime


def with_barriers(
    dispatches: Sequence[Dispatch], reads: Sequence[Sequence[Value]], lifetimes: Mapping[Value, Lifetime]
) -> Iterator[Dispatch]:
    """A barrier waits for all earlier dispatches, so only the uses of memory since the last one count."""
    # For each slot, the values in it and the last dispatch to use each.
    written: defaultdict[int, dict[Value, int]] = defaultdict(dict)
    read: defaultdict[int, dict[Value, int]] = defaultdict(dict)

    def hazards(kind: str, value: Value, uses: Mapping[int, Mapping[Value, int]]) -> list[Hazard]:
        earlier = uses[lifetimes[value].slot]
        return [Hazard(kind, value, earlier[other]) for other in earlier if _overlap(value, other, lifetimes)]

    for position, dispatch in enumerate(dispatches):
        operands = [value for value in reads[position] if value in lifetimes]
        found = [hazard for value in operands for hazard in hazards("read after write", value, written)]
        found += hazards("write after read", dispatch.result, read)
        found += hazards("write after write", dispatch.result, written)
        if found:
            written.clear()
            read.clear()
        written[lifetimes[dispatch.result].slot][dispatch.result] = position
        for value in operands:
            read[lifetimes[value].slot][value] = position
        yield replace(dispatch, barriers=tuple(found))


def _overlap(a: Value, b: Value, lifetimes: Mapping[Value, Lifetime]) -> bool:
    """Whether two values of one slot have bytes in common."""
    lower, upper = sorted((a, b), key=lambda value: lifetimes[value].offset)
    reach = lifetimes[lower].offset + max(lower.layout.nbytes, 1)
    return lower.layout.is_texture or lifetimes[upper].offset < reach
