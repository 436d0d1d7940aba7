"""Lets results that are never live together share memory."""

from __future__ import annotations

from bisect import bisect, insort
from collections.abc import Collection, Iterable, Mapping, Sequence

from ..ir.values import Value
from .plan import Lifetime

# Keeps planning linear when thousands of results are live at once.
_MOST_SEARCHED = 64


def assign_slots(
    results: Sequence[Value], reads: Sequence[Iterable[Value]], kept: Collection[Value], apart: Collection[Value]
) -> tuple[dict[Value, Lifetime], tuple[int, ...]]:
    """Each result's lifetime and each slot's size, from what each dispatch writes and reads.

    `kept` results live to the end, and those `apart` from the start as well. Neither of two greedy orders
    is always the better, so both are tried: the largest first, and the earliest first.
    """
    spans = {result: [0 if result in apart else position, position] for position, result in enumerate(results)}
    for position, read in enumerate((*reads, kept)):
        for value in filter(spans.__contains__, read):
            spans[value][1] = position

    by_size = sorted(spans, key=lambda value: -value.layout.nbytes)
    slots, sizes = min((_fill(order, spans) for order in (by_size, results)), key=lambda filled: sum(filled[1]))
    return {value: Lifetime(first, last, slots[value]) for value, (first, last) in spans.items()}, tuple(sizes)


def _fill(order: Iterable[Value], spans: Mapping[Value, list[int]]) -> tuple[dict[Value, int], list[int]]:
    """Puts each value into the free slot that it enlarges least and then fits most tightly."""
    slots: dict[Value, int] = {}
    sizes: list[int] = []
    booked: list[list[tuple[int, int]]] = []
    for value in order:
        (first, last), size = spans[value], value.layout.nbytes
        free = [slot for slot in range(len(sizes))[-_MOST_SEARCHED:] if _is_free(booked[slot], first, last)]
        slot = slots[value] = min(free, key=lambda s: (max(size - sizes[s], 0), sizes[s]), default=len(sizes))
        if not free:
            sizes.append(0)
            booked.append([])
        sizes[slot] = max(sizes[slot], size)
        insort(booked[slot], (first, last))
    return slots, sizes


def _is_free(booked: list[tuple[int, int]], first: int, last: int) -> bool:
    after = bisect(booked, (first, last))
    return (after == 0 or booked[after - 1][1] < first) and (after == len(booked) or booked[after][0] > last)
