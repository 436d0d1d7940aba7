"""Plans how a tensor crosses between host and device."""

from __future__ import annotations

from dataclasses import replace

from ..ir.placement import ROW_MAJOR, Placement
from ..ir.scope import Scope
from ..ir.values import Input, Value
from ..layout import Layout
from ..limits import Limits
from ..ops.primitives import copy
from .dispatches import make_dispatch
from .plan import Transfer


def plan_upload(value: Value, limits: Limits) -> Transfer:
    if not _is_relayed(value.layout, limits):
        return Transfer(value)
    scope = _scope(value, "upload", limits)
    relay = scope.value(value.shape, value.dtype, Input(), ROW_MAJOR)
    packed = scope.run(lambda: copy(relay))
    return Transfer(value, relay, make_dispatch([packed], limits))


def plan_download(value: Value, limits: Limits) -> Transfer:
    if not _is_relayed(value.layout, limits):
        return Transfer(value)
    relay = _scope(value, "download", limits).run(lambda: copy(value, ROW_MAJOR))
    return Transfer(value, relay, make_dispatch([relay], limits))


def _scope(value: Value, label: str, limits: Limits) -> Scope:
    """A transfer is like a node of its own, whose choices last as long as its tensor's."""
    origin = value.origin.choices.setdefault(label, replace(value.origin, label=label, choices={}))
    return Scope(origin, limits, Placement.of(value.layout), auto=False)


def _is_relayed(layout: Layout, limits: Limits) -> bool:
    # On a GPU even a plain copy is quicker as a dispatch. On the software driver NumPy packs faster than one.
    return not limits.is_software and not limits.obstacle(Layout(layout.shape, "buffer", "width", dtype=layout.dtype))
