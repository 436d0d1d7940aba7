"""Puts a barrier before each dispatch that touches memory which unfinished ones use."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from ..ir.values import Value
from .plan import Dispatch, Hazard, Lifetime


def with_barriers(
    dispatches: Sequence[Dispatch], reads: Sequence[Sequence[Value]], lifetimes: Mapping[Value, Lifetime]
) -> Iterator[Dispatch]:
    """A barrier waits for all earlier dispatches, so only the uses of slots since the last one count."""
    written: dict[int, int] = {}
    read: dict[int, int] = {}
    for position, dispatch in enumerate(dispatches):
        slots = {lifetimes[value].slot: value for value in reads[position] if value in lifetimes}
        slot = lifetimes[dispatch.result].slot
        hazards = [Hazard("read after write", value, written[s]) for s, value in slots.items() if s in written]
        for kind, earlier in (("write after read", read), ("write after write", written)):
            if slot in earlier:
                hazards.append(Hazard(kind, dispatch.result, earlier[slot]))
        if hazards:
            written.clear()
            read.clear()
        written[slot] = position
        read.update(dict.fromkeys(slots, position))
        yield replace(dispatch, barriers=tuple(hazards))
