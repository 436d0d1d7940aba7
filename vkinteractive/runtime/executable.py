"""A plan on a device: its memory, its descriptors and its recorded commands."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from typing import Any

from ..errors import Error
from ..gpu.commands import Commands, Stage, Timestamps
from ..gpu.descriptors import Bindings
from ..gpu.device import Device
from ..gpu.resources import Image, Resource, bind_together, resource_key, unbound_resource
from ..ir.values import DIVISOR_CHECK, OVERFLOW_CHECK, SUM_CHECK, Value
from ..planning import Plan, Transfer
from .ports import DEVICE_STAGES, Port, ready_images

_MOST_RECORDINGS = 8
_FAULTS = {
    DIVISOR_CHECK: "integer division by zero. Check the divisor, or convert it to floats.",
    SUM_CHECK: 'a sum does not fit int32. Give dtype="float32", or dtype="int32" to let it wrap.',
    OVERFLOW_CHECK: "a result does not fit the 32 bits that int64 has here. Keep values smaller, or use floats.",
}


class Executable:
    def __init__(
        self, device: Device, plan: Plan, sources: Mapping[Value, Resource], downloads: Sequence[Transfer] = ()
    ) -> None:
        self.device = device
        self.plan = plan
        self.resources = dict(sources)
        self._aliased: set[Resource] = set()
        self._allocate_slots()
        self.resources.update({alias: self.resources[source] for alias, source in plan.aliases.items()})
        self._bindings = Bindings(device, plan.dispatches, self.resources.__getitem__, plan.spares)
        self.downloads = [Port(device, transfer, self.resources[transfer.value]) for transfer in downloads]
        self._recordings: dict[frozenset[Port], Commands] = {}

    def run(self, uploads: Collection[Port] = ()) -> None:
        """Uploads, dispatches and downloads, in one submission."""
        key = frozenset(uploads)
        commands = self._recordings.get(key)
        if commands is None:
            if len(self._recordings) == _MOST_RECORDINGS:
                self._recordings.clear()
            commands = self._recordings[key] = self._record(key)
        self.execute(commands)

    def execute(self, commands: Commands) -> None:
        commands.execute()
        if bad := self._bindings.take_bad_index():
            origin = next(o for d in self.plan.dispatches for o in d.origins if o.id == bad.node_id)
            outside = f"index {bad.value} is out of range for an axis of size {bad.size}. Check the tensor of indices."
            fault = _FAULTS.get(bad.size, outside)
            raise Error(f"{origin.label}: {fault}\n  node {origin.name!r} made at {origin.line}")

    def record_timed(self, apart: bool) -> tuple[Commands, Timestamps]:
        """The dispatches with a timestamp before the first and after each. With `apart`, none overlap."""
        timestamps = Timestamps(self.device, len(self.plan.dispatches) + 1)
        with Commands(self.device).recording() as commands:
            commands.reset(timestamps)
            commands.stamp(timestamps, 0)
            for position in range(len(self.plan.dispatches)):
                self._dispatch(commands, position, always_wait=apart)
                commands.stamp(timestamps, position + 1)
            commands.barrier(DEVICE_STAGES, [Stage.HOST])
        return commands, timestamps

    def _record(self, uploads: Collection[Port]) -> Commands:
        with Commands(self.device).recording() as commands:
            for port in uploads:
                port.upload(commands)
            # An input may be an output too.
            down = {port.stage for port in self.downloads}
            if uploads:
                commands.barrier({port.stage for port in uploads}, {Stage.COMPUTE, *down})
            for position in range(len(self.plan.dispatches)):
                self._dispatch(commands, position)
            if down:
                commands.barrier([Stage.COMPUTE], down)
            for port in self.downloads:
                port.download(commands)
            commands.barrier({Stage.COMPUTE, *down}, [Stage.HOST])
        return commands

    def _dispatch(self, commands: Commands, position: int, always_wait: bool = False) -> None:
        bound = self._bindings.bound[position]
        result = self.resources[bound.dispatch.result]
        # Whatever else used this memory has left the image's contents and layout undefined.
        discarding = [result] if result in self._aliased else []
        if bound.dispatch.barriers or discarding or (always_wait and position):
            commands.barrier([Stage.COMPUTE], [Stage.COMPUTE], discarding)
        commands.dispatch(bound)

    def _allocate_slots(self) -> None:
        """Tenants of a slot that have one size and format take turns in one resource, with no transition."""
        slots: defaultdict[int, dict[Any, Resource]] = defaultdict(dict)
        for value, lifetime in self.plan.lifetimes.items():
            slot, key = slots[lifetime.slot], (lifetime.offset, resource_key(value.layout))
            if key not in slot:
                slot[key] = unbound_resource(self.device, value.layout)
            self.resources[value] = slot[key]
        alone: list[Resource] = []
        for slot in slots.values():
            bind_together({resource: offset for (offset, _), resource in slot.items()})
            images = [resource for resource in slot.values() if isinstance(resource, Image)]
            (self._aliased.update if len(slot) > 1 else alone.extend)(images)
        ready_images(self.device, alone)
