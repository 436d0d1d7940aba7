"""All that one graph holds on a device."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from types import MappingProxyType

from ..dtypes import Array
from ..gpu.adapters import Adapter
from ..gpu.device import Device
from ..gpu.resources import Resource
from ..gpu.selection import open_device
from ..ir.values import Value
from ..limits import Limits
from ..planning import Plan, Transfer, make_plan
from ..planning.transfers import plan_download
from .executable import Executable
from .sources import Sources


class Session:
    """Keeps one executable, for the outputs. Looking at any other tensor makes one and drops it."""

    def __init__(self, adapter: Adapter, limits: Limits) -> None:
        self.adapter = adapter
        self.limits = limits
        self.sources = Sources(limits)
        self._device: Device | None = None
        self._main: Executable | None = None
        self._main_key: tuple[tuple[Value, ...], bool] | None = None
        self._outputs_are_current = False

    @property
    def device(self) -> Device:
        """Idle. It is opened on first use, and again after it was lost."""
        if self._device is None or self._device.is_lost:
            self.release()
            self._device = open_device(self.adapter)
        self._device.settle()
        return self._device

    def feed(self, value: Value, array: Array | None) -> None:
        if self._device:
            self._device.settle()
        self._outputs_are_current = False
        self.sources.feed(value, array)

    def release(self) -> None:
        """Frees all device memory. Inputs keep their values."""
        self._main = self._main_key = None
        self.sources.keep_only(())

    def main(self, targets: tuple[Value, ...], fuse: bool) -> Executable:
        device = self.device
        if self._main is None or self._main_key != (targets, fuse):
            plan = make_plan(targets, self.limits, fuse)
            self.sources.require_values(plan.sources)
            self._main, self._outputs_are_current = None, False
            self.sources.keep_only(set(plan.sources))
            downloads = [plan_download(target, self.limits) for target in targets]
            self._main = Executable(device, plan, self.sources.on_device(device, plan.sources), downloads)
            self._main_key = targets, fuse
        return self._main

    def run(self, targets: tuple[Value, ...], fuse: bool) -> list[Array]:
        executable = self.main(targets, fuse)
        self.execute(executable)
        self._outputs_are_current = True
        return [port.staging.read() for port in executable.downloads]

    def execute(self, executable: Executable) -> None:
        """Runs it, with the inputs that have changed."""
        # If it is interrupted, its kernels may stop halfway.
        self._outputs_are_current &= executable is not self._main
        executable.run(self.sources.unsent)
        self.sources.unsent.clear()

    def look(self, target: Value, fuse: bool, raw: bool = False) -> Array:
        """One tensor's elements or, with `raw`, its texels as they are on the device.

        It starts from the last run's outputs where it can, so one more node costs one dispatch.
        """
        main = self._main if self._outputs_are_current and self._main and self._main.device is self.device else None
        given = {value: main.resources[value] for value in main.plan.targets} if main else {}
        transfer = Transfer(target) if raw else plan_download(target, self.limits)

        def read(executable: Executable) -> Array:
            self.execute(executable)
            staging = executable.downloads[0].staging
            return staging.read_texels() if raw else staging.read()

        return self.borrow(make_plan([target], self.limits, fuse, given), read, [transfer], given)

    def borrow[T](
        self,
        plan: Plan,
        use: Callable[[Executable], T],
        downloads: Sequence[Transfer] = (),
        given: Mapping[Value, Resource] = MappingProxyType({}),
    ) -> T:
        """Calls `use` with an executable for `plan`, whose memory is freed afterwards."""
        device = self.device
        sources = [value for value in plan.sources if value not in given]
        self.sources.require_values(sources)
        try:
            return use(Executable(device, plan, {**given, **self.sources.on_device(device, sources)}, downloads))
        finally:
            self.sources.keep_only(set(self._main.plan.sources if self._main else sources))
