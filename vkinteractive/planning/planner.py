"""The steps of planning, in order."""

from __future__ import annotations

from collections.abc import Sequence

from ..ir.values import Value, needed_for
from ..limits import Limits
from .barriers import with_barriers
from .dispatches import make_dispatch
from .fusion import group_values
from .memory import assign_slots
from .plan import Plan


def make_plan(targets: Sequence[Value], limits: Limits, fuse: bool = True) -> Plan:
    """The plan that leaves each of `targets` in memory, and computes nothing that they do not need."""
    values = needed_for(targets)
    dispatches = [make_dispatch(group.members, limits) for group in group_values(values, targets, limits, fuse)]
    lifetimes, slot_bytes = assign_slots(dispatches, targets)
    sources = tuple(value for value in values if value.is_source)
    return Plan(tuple(targets), tuple(with_barriers(dispatches, lifetimes)), sources, lifetimes, slot_bytes)
