"""Lets results that are never live together share memory."""

from __future__ import annotations

from bisect import bisect, insort
from collections.abc import Collection, Iterable, Sequence

from ..ir.values import Value
from .plan import Lifetime

# Keeps planning linear when thousands of results are live at once.
_MOST_SEARCHED = 64


def assign_slots(
    results: Sequence[Value], reads: Sequence[Iterable[Value]], kept: Collection[Value], apart: Collection[Value]
) -> tuple[dict[Value, Lifetime], tuple[int, ...]]:
    """Each result's lifetime and each slot's size, from what each dispatch writes and reads.

    `kept` results live to the end, and those `apart` from the start as well. The largest go first, each
    into the smallest slot that is free for its whole life.
    """
    spans = {result: [0 if result in apart else position, position] for position, result in enumerate(results)}
    for position, read in enumerate((*reads, kept)):
        for value in filter(spans.__contains__, read):
            spans[value][1] = position

    sizes: list[int] = []
    booked: list[list[tuple[int, int]]] = []
    lifetimes = {}
    for value in sorted(spans, key=lambda value: -value.layout.nbytes):
        first, last = spans[value]
        slot = next((s for s in _candidates(len(sizes)) if _is_free(booked[s], first, last)), len(sizes))
        if slot == len(sizes):
            sizes.append(value.layout.nbytes)
            booked.append([])
        insort(booked[slot], (first, last))
        lifetimes[value] = Lifetime(first, last, slot)
    return {value: lifetimes[value] for value in spans}, tuple(sizes)


def _candidates(count: int) -> range:
    return range(count - 1, max(count - 1 - _MOST_SEARCHED, -1), -1)


def _is_free(booked: list[tuple[int, int]], first: int, last: int) -> bool:
    after = bisect(booked, (first, last))
    return (after == 0 or booked[after - 1][1] < first) and (after == len(booked) or booked[after][0] > last)
