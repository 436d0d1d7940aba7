"""What will be dispatched, as data."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate
from typing import NamedTuple

from ..glsl.parameters import Parameter
from ..glsl.shader import LOCAL_SIZE_CONSTANTS, Shader
from ..ir.origin import Origin
from ..ir.values import Value
from ..ir.walk import Walk
from ..layout import Triple


class Hazard(NamedTuple):
    """One reason for a barrier."""

    kind: str
    """One of "read after write", "write after read" or "write after write"."""
    value: Value
    earlier: int
    """The position, in the plan, of the dispatch that must finish first."""


@dataclass(frozen=True, eq=False)
class Dispatch:
    kernel: str
    """Its operators, storage and dtype, such as `permute_relu_texture3d_float32`."""
    result: Value
    fused: tuple[Value, ...]
    """The values that it computes, ending in `result`."""
    shader: Shader
    grid: Triple
    """The invocations that have work."""
    local_size: Triple
    workgroups: Triple
    walk: Walk | None
    """Which invocation owns which elements. None for a kernel with a grid of its own."""
    barriers: tuple[Hazard, ...] = ()
    """Why it waits for earlier dispatches. Empty if it need not."""

    @cached_property
    def reads(self) -> tuple[Value, ...]:
        return tuple(dict.fromkeys(b.value for b in self.shader.bindings if b.value and not b.writes))

    @cached_property
    def origins(self) -> tuple[Origin, ...]:
        """The nodes that it does work for."""
        return tuple(dict.fromkeys(value.origin for value in self.fused))

    @property
    def constants(self) -> tuple[Parameter, ...]:
        """All specialization constants, by id."""
        return (*map(Parameter, LOCAL_SIZE_CONSTANTS, self.local_size), *self.shader.constants)

    @property
    def idle_invocations(self) -> int:
        return math.prod(self.workgroups) * math.prod(self.local_size) - math.prod(self.grid)

    @property
    def bytes(self) -> int:
        """The real elements of its tensors, each read or written once."""
        return sum(value.layout.numel * value.dtype.itemsize for value in (*self.reads, self.result))

    def invocation_of(self, index: Sequence[int]) -> Triple | None:
        """The `gl_GlobalInvocationID` that writes an element of the result, if that is known."""
        if self.walk is None:
            return None
        x, y, z = self.walk.invocation_of(index)
        if not self.walk.is_linear:
            return x, y, z
        row, x = divmod(x, self.workgroups[0] * self.local_size[0])
        return x, row, 0


@dataclass(frozen=True, eq=False)
class Transfer:
    """How an input or output crosses between host and device.

    On a GPU the host's memory holds `relay`, in row-major order, and the `conversion` dispatch reads or
    writes it there. Otherwise the host packs or unpacks the texels itself, and they are copied.
    """

    value: Value
    relay: Value | None = None
    conversion: Dispatch | None = None


class Lifetime(NamedTuple):
    """When a value holds memory, by positions of dispatches, and in which slot."""

    first: int
    last: int
    slot: int
    offset: int
    """In bytes. Only buffers sit side by side in a slot."""


@dataclass(frozen=True, eq=False)
class Plan:
    targets: tuple[Value, ...]
    dispatches: tuple[Dispatch, ...]
    sources: tuple[Value, ...]
    """The inputs, constants and values computed ahead from constants. They keep their memory between runs."""
    aliases: Mapping[Value, Value]
    """Values that are another's memory under a new shape, and have no dispatch."""
    lifetimes: Mapping[Value, Lifetime]
    """For each dispatch's result. Values in one slot share memory."""
    slot_bytes: tuple[int, ...]
    spares: tuple[Dispatch, ...] = ()
    """Copies that these sizes do not need. They are compiled all the same, so that a resize compiles nothing."""

    @property
    def activation_bytes(self) -> int:
        return sum(self.slot_bytes)

    @cached_property
    def peak_live_bytes(self) -> int:
        """The most that results need at one time: the least that any assignment of slots could take."""
        return peak_live_bytes(self.lifetimes)


def peak_live_bytes(lifetimes: Mapping[Value, Lifetime]) -> int:
    changes = [0] * (len(lifetimes) + 2)
    for value, lifetime in lifetimes.items():
        changes[lifetime.first] += value.layout.nbytes
        changes[lifetime.last + 1] -= value.layout.nbytes
    return max(accumulate(changes))
