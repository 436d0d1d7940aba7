"""Inputs, constants, and what is computed ahead from constants. They are on the device only while a plan reads them."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager

from ..dtypes import Array
from ..errors import Error
from ..gpu.commands import Commands
from ..gpu.device import Device
from ..gpu.resources import Buffer, Resource, new_resource
from ..ir.origin import Origin
from ..ir.values import Constant, Input, Value
from ..limits import Limits
from ..planning import Transfer
from ..planning.planner import plan_preparation
from ..planning.transfers import plan_upload
from ..progress import progress_bar
from .executable import Executable
from .ports import Port, ready_images
from .staging import Staging, owned_copy

_MOST_STAGED_BYTES = 8 * 2**20
_LEAST_BYTES_WITH_PROGRESS = 32 * 2**20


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
            if isinstance(value.recipe, Input) and not self.has_value(value.origin):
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
        fresh = [value for value in values if value not in self._resources]
        self._resources |= _upload_constants(device, [v for v in fresh if isinstance(v.recipe, Constant)])
        if prepared := [value for value in fresh if not value.is_source]:
            self._prepare(device, prepared)
        for value in fresh:
            if isinstance(value.recipe, Input):
                self._open(device, value)
        return {value: self._resources[value] for value in values}

    def _prepare(self, device: Device, prepared: Sequence[Value]) -> None:
        plan = plan_preparation(prepared, self._limits)
        constants = _upload_constants(device, [value for value in plan.sources if value not in self._resources])
        executable = Executable(device, plan, self._resources | constants)
        executable.run()
        self._resources |= {value: executable.resources[value] for value in prepared}

    def _open(self, device: Device, value: Value) -> None:
        resource = new_resource(device, value.layout)
        ready_images(device, [resource])
        port = _filled_port(device, plan_upload(value, self._limits), resource, self._arrays[value.origin])
        self.unsent.add(port)
        self._ports[value.origin], self._resources[value] = port, resource
        del self._arrays[value.origin]

    def _close(self, port: Port) -> None:
        del self._ports[port.transfer.value.origin]
        self._resources.pop(port.transfer.value, None)
        self.unsent.discard(port)


def _upload_constants(device: Device, constants: Sequence[Value]) -> dict[Value, Resource]:
    resources = {value: new_resource(device, value.layout) for value in constants}
    ready_images(device, list(resources.values()))
    waiting = list(constants)
    with _progress(sum(value.layout.nbytes for value in constants)) as advance:
        while waiting:
            ports: list[Port] = []
            staged_bytes = 0
            with Commands(device).recording() as commands:
                while waiting and staged_bytes < _MOST_STAGED_BYTES:
                    value = waiting.pop()
                    assert isinstance(value.recipe, Constant)
                    resource = resources[value]
                    if isinstance(resource, Buffer) and resource.is_mapped:  # The device shares the host's memory.
                        Staging(device, value.layout, resource).fill(value.recipe.data)
                    else:
                        ports.append(_filled_port(device, Transfer(value), resource, value.recipe.data))
                        ports[-1].upload(commands)
                    staged_bytes += value.layout.nbytes
            commands.execute()
            advance(staged_bytes)
    return resources


@contextmanager
def _progress(total_bytes: int) -> Iterator[Callable[[int], object]]:
    if total_bytes < _LEAST_BYTES_WITH_PROGRESS:
        yield lambda _: None
        return
    with progress_bar(desc="uploading weights", total=total_bytes, unit="B", unit_scale=True) as bar:
        yield bar.update


def _filled_port(device: Device, transfer: Transfer, resource: Resource, array: Array) -> Port:
    port = Port(device, transfer, resource)
    port.staging.fill(array)
    return port
