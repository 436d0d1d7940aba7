"""Which invocation owns which four elements of a result."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from ..layout import LANES, Layout, N, Triple, ceil_div


@dataclass(frozen=True)
class Walk:
    """A texture's invocations sit on its texels. A buffer's, and those of any tiled walk, are numbered."""

    layout: Layout
    as_row: bool = False
    """Whether a buffer is taken as one long row, so that every invocation has a whole texel."""
    tile: tuple[int, ...] | None = None
    """For W, H, C and N, in fours along the lane axis: the box that is filled before the next is begun."""
    first: int | None = None
    """The axis that runs fastest within a tile, if not the first of `order`."""

    @property
    def is_linear(self) -> bool:
        return self.tile is not None or not self.layout.is_texture

    @property
    def order(self) -> list[int]:
        """The axes as they lie in memory, innermost first."""
        if self.layout.is_texture:
            return [*map(self.layout.axis_map.index, range(3)), N]
        return list(self.layout.stacking[0])

    @property
    def tile_order(self) -> list[int]:
        return sorted(self.order, key=lambda axis: axis != self.first)

    @cached_property
    def tile_counts(self) -> tuple[int, ...]:
        return tuple(map(ceil_div, self.layout.texel_counts, self.tile or (1, 1, 1, 1)))

    @property
    def grid(self) -> Triple:
        if self.as_row or not self.is_linear:
            return self.layout.extents
        return math.prod(self.tile_counts) * math.prod(self.tile or ()), 1, 1

    def invocation_of(self, index: Sequence[int]) -> Triple:
        """An element's place in `grid`."""
        if self.as_row or not self.is_linear:
            return self.layout.locate(index)[:3]
        at = list(self.layout.coordinates(index))
        at[self.layout.lane_axis] //= LANES
        tile = self.tile or (1, 1, 1, 1)
        number = 0
        for axis in reversed(self.order):
            number = number * self.tile_counts[axis] + at[axis] // tile[axis]
        for axis in reversed(self.tile_order):
            number = number * tile[axis] + at[axis] % tile[axis]
        return number, 0, 0
