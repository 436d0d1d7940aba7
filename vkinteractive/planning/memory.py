"""Lets results that are never live together share memory."""

from __future__ import annotations

from bisect import bisect, insort
from collections.abc import Collection, Sequence

from ..ir.values import Value
from .plan import Dispatch, Lifetime

# Keeps planning linear when thousands of results are live at once.
_MOST_SEARCHED = 64


def assign_slots(
    dispatches: Sequence[Dispatch], kept: Collection[Value]
) -> tuple[dict[Value, Lifetime], tuple[int, ...]]:
    """Each result's lifetime, and each slot's size. `kept` results live to the end.

    The largest go first, each into the smallest slot that is free for its whole life.
    """
    spans = {dispatch.result: [position, position] for position, dispatch in enumerate(dispatches)}
    for position, dispatch in enumerate(dispatches):
        for value in filter(spans.__contains__, dispatch.reads):
            spans[value][1] = position
    for value in filter(spans.__contains__, kept):
        spans[value][1] = len(dispatches)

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
