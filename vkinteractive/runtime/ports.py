"""Moves a tensor between host and device, as its `Transfer` plans."""

from __future__ import annotations

from ..gpu.commands import Commands, Stage
from ..gpu.descriptors import Bindings
from ..gpu.device import Device
from ..gpu.resources import Image, Resource
from ..planning import Transfer
from .staging import Staging

DEVICE_STAGES = (Stage.COMPUTE, Stage.TRANSFER)


class Port:
    """The staging memory of one tensor on the device. The caller puts barriers around `stage`."""

    def __init__(self, device: Device, transfer: Transfer, resource: Resource) -> None:
        self.transfer = transfer
        self.resource = resource
        self.staging = Staging(device, (transfer.relay or transfer.value).layout)
        self.stage = Stage.COMPUTE if transfer.conversion else Stage.TRANSFER
        self.conversion = transfer.conversion and Bindings(
            device, [transfer.conversion], lambda value: self.staging.buffer if value is transfer.relay else resource
        )

    def upload(self, commands: Commands) -> None:
        self._move(commands, self.staging.buffer, self.resource)

    def download(self, commands: Commands) -> None:
        self._move(commands, self.resource, self.staging.buffer)

    def _move(self, commands: Commands, source: Resource, target: Resource) -> None:
        if self.conversion:
            commands.dispatch(self.conversion.bound[0])
        else:
            commands.copy(source, target)


def ready_images(device: Device, resources: list[Resource]) -> None:
    """Takes new images out of the UNDEFINED layout."""
    if any(isinstance(resource, Image) for resource in resources):
        with Commands(device).recording() as commands:
            commands.barrier(DEVICE_STAGES, DEVICE_STAGES, resources)
        commands.execute()
