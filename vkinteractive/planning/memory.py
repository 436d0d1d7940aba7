"""Lets results that are never live together share memory."""

from __future__ import annotations

import math
from bisect import bisect, insort
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence

from ..ir.values import Value
from ..layout import ceil_div
from .plan import Lifetime, peak_live_bytes

# Keeps planning linear when thousands of results are live at once.
_MOST_SEARCHED = 32
_GOOD_ENOUGH = 1.1
_ALIGNMENT = 4096
# Every device allows an allocation of this size.
_MOST_STACKED_BYTES = 2**30


class _Slot:
    """One allocation. Buffers may sit in it side by side; a texture, whose true size the driver decides, alone."""

    def __init__(self) -> None:
        self.size = 0
        self._bookings: defaultdict[int, list[tuple[int, int, float]]] = defaultdict(list)
        """For each offset in use: first, last and the end of the bytes, in order of time."""

    def offset_for(self, value: Value, first: int, last: int, stacks: bool) -> int | None:
        """Where the value has room for its whole life. Unless it `stacks`, a slot grows only if it is then empty."""
        taken = sorted(self._taken(first, last))
        if not taken:
            return 0
        if value.layout.is_texture or len(self._bookings) > _MOST_SEARCHED:
            return None
        offset: float = 0
        for start, end in (*taken, (_MOST_STACKED_BYTES if stacks else self.size, math.inf)):
            if offset + max(value.layout.nbytes, 1) <= start:
                return int(offset)
            offset = max(offset, end)
        return None

    def book(self, value: Value, first: int, last: int, offset: int) -> None:
        aligned = ceil_div(max(value.layout.nbytes, 1), _ALIGNMENT) * _ALIGNMENT
        insort(self._bookings[offset], (first, last, math.inf if value.layout.is_texture else offset + aligned))
        self.size = max(self.size, offset + value.layout.nbytes)

    def _taken(self, first: int, last: int) -> Iterator[tuple[int, float]]:
        for offset, bookings in self._bookings.items():
            position = bisect(bookings, (last + 1,)) - 1
            while position >= 0 and bookings[position][1] >= first:
                yield offset, bookings[position][2]
                position -= 1


def assign_slots(
    results: Sequence[Value], reads: Sequence[Iterable[Value]], kept: Collection[Value], apart: Collection[Value]
) -> tuple[dict[Value, Lifetime], tuple[int, ...]]:
    """Each result's lifetime and each slot's size, from what each dispatch writes and reads.

    `kept` results live to the end, and those `apart` from the start as well. No greedy rule is always
    the best, so up to three are tried, from the easiest to read in a picture to the tightest.
    """
    spans = {result: [0 if result in apart else position, position] for position, result in enumerate(results)}
    for position, read in enumerate((*reads, kept)):
        for value in filter(spans.__contains__, read):
            spans[value][1] = position
    by_size = sorted(spans, key=lambda value: -value.layout.nbytes)
    lifetimes, sizes = _fill(by_size, spans)
    for order, stacks in ((results, False), (by_size, True)):
        if apart or sum(sizes) <= _GOOD_ENOUGH * peak_live_bytes(lifetimes):
            break
        lifetimes, sizes = min((lifetimes, sizes), _fill(order, spans, stacks), key=lambda filled: sum(filled[1]))
    return {value: lifetimes[value] for value in results}, sizes


def _fill(
    order: Iterable[Value], spans: Mapping[Value, list[int]], stacks: bool = False
) -> tuple[dict[Value, Lifetime], tuple[int, ...]]:
    """Puts each value into the slot that it enlarges least, and of those the smallest."""
    lifetimes = {}
    slots: list[_Slot] = []
    for value in order:
        first, last = spans[value]
        options = [
            (max(offset + value.layout.nbytes - slots[number].size, 0), slots[number].size, number, offset)
            for number in range(len(slots))[-_MOST_SEARCHED:]
            if (offset := slots[number].offset_for(value, first, last, stacks)) is not None
        ]
        *_, number, offset = min(options, default=(len(slots), 0))
        if not options:
            slots.append(_Slot())
        slots[number].book(value, first, last, offset)
        lifetimes[value] = Lifetime(first, last, number, offset)
    return lifetimes, tuple(slot.size for slot in slots)
