"""The values and dispatches that are one node's own."""

from __future__ import annotations

from collections.abc import Sequence

from ..ir.origin import Origin
from ..ir.values import Value
from ..limits import Limits
from ..planning import Dispatch
from ..planning.dispatches import make_dispatch
from ..planning.fusion import group_values


def own_dispatches(results: Sequence[Value], origin: Origin, limits: Limits) -> list[Dispatch]:
    """The dispatches of one node when it is fused with no other."""
    groups, _ = group_values(own_values(results, origin), results, limits, False)
    return [make_dispatch(group.members, limits) for group in groups]


def own_values(results: Sequence[Value], origin: Origin) -> list[Value]:
    own: set[Value] = set()
    waiting = list(results)
    while waiting:
        value = waiting.pop()
        if value.origin is origin and value not in own and not value.is_source:
            own.add(value)
            waiting += value.operands
    return sorted(own, key=lambda value: value.serial)
