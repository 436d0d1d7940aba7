"""The steps of planning, in order."""

from __future__ import annotations

from collections.abc import Collection, Sequence

from ..ir.values import Value, needed_for
from ..limits import Limits
from .aliases import spare_copy_of
from .barriers import with_barriers
from .dispatches import make_dispatch
from .fusion import group_values
from .memory import assign_slots
from .plan import Plan
from .preparation import find_prepared


def make_plan(targets: Sequence[Value], limits: Limits, fuse: bool = True, given: Collection[Value] = ()) -> Plan:
    """The plan that leaves each of `targets` in memory, and computes nothing that they do not need.

    The values that are `given` are in memory already, and become sources.
    """
    prepared = find_prepared(needed_for(targets, given), targets, across_nodes=fuse)
    return _plan(targets, limits, fuse, prepared.union(given))


def plan_preparation(prepared: Sequence[Value], limits: Limits) -> Plan:
    """The plan that computes some of another's sources. They outlast it, so each has a slot to itself."""
    return _plan(prepared, limits, fuse=True, prepared=(), apart=set(prepared))


def _plan(
    targets: Sequence[Value], limits: Limits, fuse: bool, prepared: Collection[Value], apart: Collection[Value] = ()
) -> Plan:
    values = needed_for(targets, given=prepared)
    sources = dict.fromkeys(value for value in values if value.is_source or value in prepared)
    groups, aliases = group_values([value for value in values if value not in sources], targets, limits, fuse)
    dispatches, spares = [], []
    for group in groups:
        dispatch = make_dispatch(group.members, limits)
        if source := spare_copy_of(group.members, targets):
            aliases[group.result] = aliases.get(source, source)
            spares.append(dispatch)
        else:
            dispatches.append(dispatch)
    reads = [[aliases.get(value, value) for value in dispatch.reads] for dispatch in dispatches]
    lifetimes, slot_bytes = assign_slots([dispatch.result for dispatch in dispatches], reads, targets, apart)
    ordered = tuple(with_barriers(dispatches, reads, lifetimes))
    return Plan(tuple(targets), ordered, tuple(sources), aliases, lifetimes, slot_bytes, tuple(spares))
