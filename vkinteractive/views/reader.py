"""Reads any tensor's memory from the device, with as little new work as it can. The graph stays as it is."""

from __future__ import annotations

from dataclasses import replace
from functools import partial

from ..builder.graph import ComputeGraph
from ..dtypes import Array
from ..gpu.device import Device
from ..gpu.resources import Resource
from ..ir.placement import Placement
from ..ir.scope import Scope
from ..ir.values import Value, needed_for
from ..layout import Layout
from ..limits import MIB
from ..ops.primitives import copy
from ..planning import Plan, Transfer, make_plan
from ..runtime.executable import Executable
from .readings import Reading

_MOST_VALUES_FUSED_AFRESH = 32
_MOST_EXTRA_BYTES = 128 * MIB
_MOST_HELD_BYTES = 32 * MIB


class Reader:
    """Good until the graph or an input's value changes. `run` is the plan of the graph's outputs.

    In a long graph it holds on to the steps on the way, so that the next tensor starts from those.
    """

    def __init__(self, graph: ComputeGraph, run: Plan | None = None) -> None:
        self._graph, self._run = graph, run
        self._held: dict[Value, Resource] = {}
        self._held_bytes = 0
        self._device: Device | None = None

    def plan(self, value: Value) -> Plan:
        """One that leaves `value` in memory, from the inputs."""
        return make_plan([*self._steps_to(value), value], self._graph.ir.limits, self._graph.fuse)

    def read(self, value: Value, layout: Layout | None = None) -> Reading:
        """The texels of `value`, or of a copy that the device makes in another `layout`."""
        graph = self._graph
        with graph.lock:
            if layout and layout != value.layout:
                placement = replace(Placement.of(layout), strict=True)
                scope = Scope(replace(value.origin, choices={}), graph.ir.limits, placement, auto=False)
                value = scope.run(partial(copy, value))
            if self._run and value in self._run.targets:
                # The last run may have left it on the device.
                return Reading(value.layout, graph.session.look(value, graph.fuse, raw=True))
            return Reading(value.layout, self._computed(value))

    def _computed(self, value: Value) -> Array:
        graph, session = self._graph, self._graph.session
        if self._device is not session.device:
            self._held, self._held_bytes, self._device = {}, 0, session.device
        steps = self._steps_to(value)
        plan = make_plan([*(s for s in steps if s not in self._held), value], graph.ir.limits, graph.fuse, self._held)
        given = {source: self._held[source] for source in plan.sources if source in self._held}

        def download(executable: Executable) -> Array:
            session.execute(executable)
            if steps and self._held_bytes + plan.activation_bytes <= _MOST_HELD_BYTES:
                self._held |= {target: executable.resources[target] for target in plan.targets}
                self._held_bytes += plan.activation_bytes
            return executable.downloads[0].staging.read_texels()

        return session.borrow(plan, download, [Transfer(value)], given)

    def _steps_to(self, value: Value) -> list[Value]:
        """What to store on the way to `value`.

        Fusion works back from the end, so in a long graph another end would mean new shaders all the way up.
        These keep the dispatches of the run, and do the rest in small ones that many tensors share.
        """
        needed = set(needed_for([value]))
        steps: list[Value] = []
        if self._run and len(needed) > _MOST_VALUES_FUSED_AFRESH:
            for dispatch in self._run.dispatches:
                parts = [dispatch.result] if dispatch.result in needed else dispatch.fused
                steps += {part.origin: part for part in parts if part in needed and part is not value}.values()
        return steps if sum(step.layout.nbytes for step in steps) <= _MOST_EXTRA_BYTES else []
