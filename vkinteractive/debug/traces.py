"""What one run of a watched shader left behind."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ..dtypes import Array
from ..layout import LANES, Triple
from ..planning import Dispatch
from . import watching

_INT_MAX = 2**31 - 1


class Fault(NamedTuple):
    variable: str
    at: Triple
    limits: Triple
    line: int | None
    invocation: Triple


@dataclass(frozen=True, eq=False)
class Trace:
    """Arrays have the shape of the result's texels: (z, y, x, 4)."""

    dispatch: Dispatch
    names: Mapping[int, str]
    texels: Array
    log: Array

    @property
    def turns(self) -> int:
        """The most turns of loops in any invocation, if that is over the first budget."""
        return int(self.log[watching.MOST_TURNS])

    def fault(self, kind: int) -> Fault | None:
        first = watching.FAULTS + watching.FAULT_WORDS * kind
        if not self.log[first]:
            return None
        x, y, z, line, width, height, depth, variable, number = self.log[first + 1 : first + 10].tolist()
        name, invocation = self.names.get(variable, ""), self._invocation(number)
        return Fault(name, (x, y, z), (width, height, depth), line if line > 0 else None, invocation)

    @property
    def written(self) -> Array:
        return self._writes[..., 0] != 0

    @property
    def contested(self) -> Array:
        """Where more than one invocation wrote."""
        highest, lowest = self._writes[..., 1], self._writes[..., 2]
        return (highest != 0) & (highest - 1 != lowest + _INT_MAX)

    def writers(self, place: tuple[int, ...]) -> tuple[int | None, list[Triple]]:
        """The line that last wrote a lane, and the lowest and highest invocations that did."""
        line, highest, lowest = self._writes[place].tolist()
        numbers = dict.fromkeys([lowest + _INT_MAX, highest - 1] if highest else [])
        return line if line > 0 else None, list(map(self._invocation, numbers))

    @cached_property
    def _writes(self) -> Array:
        lanes = 1 if self.dispatch.result.layout.is_texture else LANES
        slots = self.log[watching.WRITES :][: 3 * self.texels.size // LANES * lanes]
        return np.broadcast_to(slots.reshape(*self.texels.shape[:3], lanes, 3), (*self.texels.shape, 3))

    def _invocation(self, number: int) -> Triple:
        width, height, _ = map(int.__mul__, self.dispatch.workgroups, self.dispatch.local_size)
        return number % width, number // width % height, number // (width * height)
