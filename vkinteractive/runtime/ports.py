"""Moves a tensor between host and device, as its `Transfer` plans."""

from __future__ import annotations

from ..gpu.commands import Commands, Stage
from ..gpu.descriptors import Bindings
from ..gpu.device import Device
from ..gpu.resources import Resource, new_resource
from ..planning import Transfer
from .staging import Staging

DEVICE_STAGES = (Stage.COMPUTE, Stage.TRANSFER)


class Port:
    """The staging memory of one tensor on the device, and the relay between them if there is one."""

    def __init__(self, device: Device, transfer: Transfer, resource: Resource) -> None:
        self.transfer = transfer
        self.resource = resource
        self.staging = Staging(device, (transfer.relay or transfer.value).layout)
        self._conversion: Bindings | None = None
        self._near = resource
        if transfer.relay and transfer.conversion:
            relay = self._near = new_resource(device, transfer.relay.layout)
            self._conversion = Bindings(
                device, [transfer.conversion], lambda value: relay if value is transfer.relay else resource
            )

    def upload(self, commands: Commands) -> None:
        """Needs a barrier after it."""
        commands.copy(self.staging.buffer, self._near)
        if self._conversion:
            commands.barrier([Stage.TRANSFER], [Stage.COMPUTE])
            commands.dispatch(self._conversion.bound[0])

    def download(self, commands: Commands) -> None:
        """Needs a barrier before it, and one to the host after it."""
        if self._conversion:
            commands.dispatch(self._conversion.bound[0])
            commands.barrier([Stage.COMPUTE], [Stage.TRANSFER])
        commands.copy(self._near, self.staging.buffer)


def ready_images(device: Device, resources: list[Resource]) -> None:
    """Takes new images out of the UNDEFINED layout."""
    with Commands(device).recording() as commands:
        commands.barrier(DEVICE_STAGES, DEVICE_STAGES, resources)
    commands.execute()
