"""The values of inputs and constants. They are on the device only while a plan reads them."""

from __future__ import annotations

from collections.abc import Collection, Iterable

from ..dtypes import Array
from ..errors import Error
from ..gpu.commands import Commands
from ..gpu.device import Device
from ..gpu.resources import Resource, new_resource
from ..ir.origin import Origin
from ..ir.values import Constant, Value
from ..limits import Limits
from ..planning import Transfer
from ..planning.transfers import plan_upload
from .ports import Port, ready_images
from .staging import owned_copy


class Sources:
    """An input's value is in its port's staging memory if it has a port, else in an array."""

    def __init__(self, limits: Limits) -> None:
        self._limits = limits
        self._arrays: dict[Origin, Array] = {}
        self._ports: dict[Origin, Port] = {}
        self._resources: dict[Value, Resource] = {}
        self.unsent: set[Port] = set()
        """Ports whose staging memory is newer than the device's."""

    def feed(self, value: Value, array: Array | None) -> None:
        """Gives an input a copy of `array`, or takes its value away."""
        port = self._ports.get(value.origin)
        if port and port.transfer.value is value and array is not None:
            self.unsent.add(port)
            port.staging.write(array)
            return
        copy = None if array is None else owned_copy(array)
        self._arrays.pop(value.origin, None)
        if port:
            self._close(port)
        if copy is not None:
            self._arrays[value.origin] = copy

    def has_value(self, origin: Origin) -> bool:
        return origin in self._arrays or origin in self._ports

    def require_values(self, values: Iterable[Value]) -> None:
        for value in values:
            if not isinstance(value.recipe, Constant) and not self.has_value(value.origin):
                name = value.origin.name
                raise Error(
                    f"input {name!r} of shape {value.shape} has no value yet. Give it one, as in "
                    f"g.run({f'{name}=' if name.isidentifier() else ''}data).\n  made at {value.origin.line}"
                )

    def port(self, value: Value) -> Port | None:
        return self._ports.get(value.origin)

    def keep_only(self, values: Collection[Value]) -> None:
        """Frees the device memory of all others."""
        for origin, port in list(self._ports.items()):
            if port.transfer.value not in values:
                self._arrays[origin] = port.staging.read()
                self._close(port)
        self._resources = {value: resource for value, resource in self._resources.items() if value in values}

    def on_device(self, device: Device, values: Collection[Value]) -> dict[Value, Resource]:
        fresh = {value: new_resource(device, value.layout) for value in values if value not in self._resources}
        if fresh:
            ready_images(device, list(fresh.values()))
        for value, resource in fresh.items():
            if isinstance(value.recipe, Constant):
                port = _filled_port(device, Transfer(value), resource, value.recipe.data)
                with Commands(device).recording() as commands:
                    port.upload(commands)
                commands.execute()
            else:
                port = _filled_port(device, plan_upload(value, self._limits), resource, self._arrays[value.origin])
                self.unsent.add(port)
                self._ports[value.origin] = port
                del self._arrays[value.origin]
            self._resources[value] = resource
        return {value: self._resources[value] for value in values}

    def _close(self, port: Port) -> None:
        del self._ports[port.transfer.value.origin]
        self._resources.pop(port.transfer.value, None)
        self.unsent.discard(port)


def _filled_port(device: Device, transfer: Transfer, resource: Resource, array: Array) -> Port:
    port = Port(device, transfer, resource)
    port.staging.clear_padding()
    port.staging.write(array)
    return port
