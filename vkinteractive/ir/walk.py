"""Which invocation owns which four elements of a result."""

from __future__ import annotations

import math
import operator
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from ..layout import LANES, Layout, N, Triple, ceil_div
from ..limits import Limits

# Neighbours along an axis that lie no more than this many elements apart fall to one workgroup, and share its cache.
_NEAR = 128


def choose_flat_reach(layout: Layout, limits: Limits) -> int:
    """Along how many of its innermost axes a buffer's formula may read, and still be walked as one row.

    Rows that end inside a texel make a GPU's stores slow, which costs more than finding each lane's index does.
    """
    if limits.is_software or layout.is_texture or layout.sizes[layout.lane_axis] % LANES == 0:
        return 0
    return sum(step <= _NEAR for step in layout.steps)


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
    across: int | None = None
    """The axis along which an invocation owns four neighbouring texels. `tile` counts it in fours too."""
    turns: int = 1
    """Without tiles: how many texels an invocation owns, each a whole `grid` on from the last."""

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

    @property
    def spans(self) -> tuple[int, ...]:
        """The elements that an invocation owns along W, H, C and N."""
        return tuple(LANES if axis in (self.layout.lane_axis, self.across) else 1 for axis in range(4))

    @cached_property
    def counts(self) -> tuple[int, ...]:
        return tuple(map(ceil_div, self.layout.sizes, self.spans))

    @cached_property
    def tile_counts(self) -> tuple[int, ...]:
        return tuple(map(ceil_div, self.counts, self.tile or (1, 1, 1, 1)))

    @property
    def grid(self) -> Triple:
        x, y, z = self.layout.extents
        if not self.is_linear:
            return x, ceil_div(y, self.turns), z
        return ceil_div(x if self.as_row else math.prod((*self.tile_counts, *(self.tile or ()))), self.turns), 1, 1

    def invocation_of(self, index: Sequence[int]) -> Triple:
        """An element's place in `grid`."""
        is_numbered = self.is_linear and not self.as_row
        x, y, z = (self._number_of(index), 0, 0) if is_numbered else self.layout.locate(index)[:3]
        return x % self.grid[0], y % self.grid[1], z

    def _number_of(self, index: Sequence[int]) -> int:
        at = list(map(operator.floordiv, self.layout.coordinates(index), self.spans))
        tile = self.tile or (1, 1, 1, 1)
        number = 0
        for axis in reversed(self.order):
            number = number * self.tile_counts[axis] + at[axis] // tile[axis]
        for axis in reversed(self.tile_order):
            number = number * tile[axis] + at[axis] % tile[axis]
        return number
