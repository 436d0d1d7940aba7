"""Times work on the device, on tensors of ones, so that it needs no inputs and disturbs no run."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Sequence
from functools import cached_property
from time import perf_counter

import numpy as np

from ..builder.graph import ComputeGraph
from ..dtypes import Array
from ..errors import Error
from ..gpu.commands import Commands
from ..gpu.resources import Resource, new_resource
from ..ir.values import Value
from ..layout import Layout
from ..limits import MIB
from ..planning import Dispatch, Lifetime, Plan, Transfer
from ..runtime.executable import Executable
from ..runtime.ports import Port, ready_images
from ..runtime.session import Session
from ..runtime.staging import Staging
from .clocks import Clocks, multiply_adds

type Job = Plan | Dispatch | Layout
"""A layout stands for the host's packing of one tensor."""

_MOST_KEPT_BYTES = 256 * MIB
# One dispatch may be shorter than a tick of a GPU's clock.
_GPU_REPEATS = 8
_PROBE_TEXELS_AND_STEPS = 2**17, 64


class Timer:
    def __init__(self, session: Session) -> None:
        if not session.limits.timestamp_bits:
            raise Error(f"{session.adapter.name} has no timestamps. Choose another device from vki.devices().")
        self._session = session
        self._ones: dict[tuple[Layout, int], Resource] = {}

    def samples_us(self, jobs: Sequence[Job], rounds: int) -> Array:
        """A row for each round and a column for each job. The jobs take turns, so that drift hits them alike."""
        if sum(layout.nbytes for layout, _ in self._ones) > _MOST_KEPT_BYTES:
            self._ones.clear()
        runs = [self._on_host(job) if isinstance(job, Layout) else self._on_device(job) for job in jobs]
        for run in runs:
            run()  # The first run compiles, on some drivers.
        self.wake()
        return np.array([[run() for run in runs] for _ in range(rounds)])

    def wake(self) -> None:
        if not self._session.adapter.is_software:
            self._clocks.wake()

    @cached_property
    def _clocks(self) -> Clocks:
        graph = ComputeGraph("buffer", "width", device=self._session.adapter)
        return Clocks(self._on_device(multiply_adds(graph, *_PROBE_TEXELS_AND_STEPS)))

    def _on_host(self, layout: Layout) -> Callable[[], float]:
        staging, array = Staging(self._session.device, layout), np.ones(layout.shape, layout.dtype)

        def run() -> float:
            start = perf_counter()
            staging.write(array)
            return (perf_counter() - start) * 1e6

        return run

    def _on_device(self, job: Plan | Dispatch) -> Callable[[], float]:
        repeats = 1 if isinstance(job, Plan) or self._session.limits.is_software else _GPU_REPEATS
        plan = job if isinstance(job, Plan) else _alone(job, repeats)
        executable = Executable(self._session.device, plan, self._sources(plan.sources))
        commands, timestamps = executable.record_timed(apart=plan is not job)

        # The default keeps the tensors alive. Its checks of indices are skipped: these are not the user's.
        def run(_: Executable = executable) -> float:
            commands.execute()
            return float(timestamps.read_us()[-1]) / repeats

        return run

    def _sources(self, values: Sequence[Value]) -> dict[Value, Resource]:
        seen: Counter[Layout] = Counter()
        resources = {}
        for value in values:
            seen[value.layout] += 1
            key = value.layout, seen[value.layout]
            if key not in self._ones:
                self._ones[key] = self._filled(value)
            resources[value] = self._ones[key]
        return resources

    def _filled(self, value: Value) -> Resource:
        device = self._session.device
        resource = new_resource(device, value.layout)
        ready_images(device, [resource])
        port = Port(device, Transfer(value), resource)
        port.staging.texels[...] = 1
        with Commands(device).recording() as commands:
            port.upload(commands)
        commands.execute()
        return resource


def _alone(dispatch: Dispatch, repeats: int) -> Plan:
    result = dispatch.result
    lifetimes = {result: Lifetime(0, repeats - 1, slot=0, offset=0)}
    return Plan((result,), (dispatch,) * repeats, dispatch.reads, {}, lifetimes, (result.layout.nbytes,))
