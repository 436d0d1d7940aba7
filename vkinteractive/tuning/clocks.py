"""Keeps a GPU at full speed while it is timed. An idle one runs at a fraction of that, and compiling leaves it idle."""

from __future__ import annotations

from collections.abc import Callable
from time import perf_counter

from ..builder.graph import ComputeGraph
from ..dtypes import FLOAT32
from ..ir.values import Value
from ..layout import LANES
from ..ops.kernels import launch
from ..planning import Dispatch, make_plan
from ..runtime.profiler import SECONDS_TO_WAKE

_CHAINS, _UNROLLED = 4, 8
OPERATIONS_PER_STEP = 2 * LANES * _CHAINS * _UNROLLED
_SLACK = 1.1


def multiply_adds(graph: ComputeGraph, texels: int, steps: int) -> Dispatch:
    """Work whose time depends on the clock alone."""

    def lower() -> Value:
        parameters = {"steps": steps, "gain": 0.5}
        constants = {"CHAINS": _CHAINS, "UNROLLED": _UNROLLED}
        return launch("peak", "peak.glsl", {}, (LANES * texels,), FLOAT32, parameters=parameters, constants=constants)

    return make_plan(graph.ir.add("peak", "peak", lower).values, graph.ir.limits).dispatches[0]


class Clocks:
    """A full wake before every timing would take longer than the timing, so a probe says when it may end."""

    def __init__(self, probe_us: Callable[[], float]) -> None:
        self._probe_us = probe_us
        self._awake_us = 0.0

    def wake(self) -> None:
        deadline = perf_counter() + SECONDS_TO_WAKE
        while (latest_us := self._probe_us()) > _SLACK * self._awake_us:
            if perf_counter() > deadline:
                # This is full speed: it is the first wake, or the device is hot or shared now.
                self._awake_us = min(latest_us, self._probe_us())
                return
        self._awake_us = min(self._awake_us, latest_us)
