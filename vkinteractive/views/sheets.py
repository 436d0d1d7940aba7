"""How a three-dimensional grid lies on a flat page: slices as tiles, each unit a block of cells.

A unit is a texel (four cells), an element (one) or an invocation (one for each component of a probe).
"""

from __future__ import annotations

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from ..dtypes import Array
from ..layout import Layout, Triple, ceil_div

_LONGEST_ROW = 16
_LEAST_PICTURE_CELLS = 24
_SPACE_ASPECT = 1.1


@dataclass(frozen=True)
class Sheet:
    extents: Triple
    block: tuple[int, int] = (1, 1)
    """A unit's cells across and down. Its lanes fill them in reading order."""

    @classmethod
    def of_elements(cls, layout: Layout) -> Sheet:
        w, h, c, n = layout.sizes
        return cls((w, h, c * n))

    @classmethod
    def of_texels(cls, layout: Layout) -> Sheet:
        """Lanes run the way that the packed axis does, so that neighbouring elements stay neighbours."""
        along = layout.axis_map[layout.lane_axis] if layout.is_texture else 0
        return cls(layout.extents, ((4, 1), (1, 4), (2, 2))[along])

    @classmethod
    def of_array(cls, array: Array) -> Sheet:
        """For an array of shape (z, y, x, components)."""
        z, y, x, components = array.shape
        return cls((x, y, z), (2, 2) if components == 4 else (components, 1))

    @cached_property
    def wrap(self) -> int:
        """The units on each line, if the grid is one long row that is broken into lines. Else 0."""
        x, y, z = self.extents
        cells = x * self.block[0]
        if (y, z) != (1, 1) or cells <= _LONGEST_ROW:
            return 0
        return max(2 ** int(math.log2(cells * self.block[1]) / 2), 8) // self.block[0] or 1

    @cached_property
    def units(self) -> tuple[int, int]:
        """Units across and down one tile."""
        x, y, _ = self.extents
        return (self.wrap, ceil_div(x, self.wrap)) if self.wrap else (x, y)

    @cached_property
    def tile(self) -> tuple[int, int]:
        """Cells across and down one tile."""
        return self.units[0] * self.block[0], self.units[1] * self.block[1]

    @cached_property
    def cell(self) -> tuple[int, int]:
        """A cell's width and height in pixels: square where a tile is large enough to be seen as a picture."""
        return (38, 38) if min(self.tile) >= _LEAST_PICTURE_CELLS else (38, 24)

    @cached_property
    def across(self) -> int:
        """Tiles side by side: as many as make the sheet largest in a space a little wider than tall."""
        slices = max(self.extents[2], 1)
        width, height = ((cells + 1.5) * side for cells, side in zip(self.tile, self.cell, strict=True))
        height *= _SPACE_ASPECT
        ideal = math.sqrt(slices * height / width)
        choices = (min(max(rounded(ideal), 1), slices) for rounded in (math.ceil, math.floor))
        best = min(choices, key=lambda across: max(across * width, ceil_div(slices, across) * height))
        return ceil_div(slices, ceil_div(slices, best))

    @property
    def cells(self) -> tuple[int, int]:
        """Cells across and down the whole sheet."""
        return self.across * self.tile[0], ceil_div(self.extents[2], self.across) * self.tile[1]

    def places(self, columns: Array, rows: Array) -> tuple[Any, Any, Any, Any]:
        """x, y, z and lane of the cells where these columns and rows cross. Blank cells give the nearest."""
        tile_x, column = np.divmod(columns[None, :], self.tile[0])
        tile_y, row = np.divmod(rows[:, None], self.tile[1])
        (x, lane_x), (y, lane_y) = np.divmod(column, self.block[0]), np.divmod(row, self.block[1])
        if self.wrap:
            x, y = np.minimum(x + y * self.wrap, self.extents[0] - 1), 0 * y
        z = np.minimum(tile_y * self.across + tile_x, self.extents[2] - 1)
        return x, y, z, lane_y * self.block[0] + lane_x


def element_index(layout: Layout, w: int, h: int, plane: int) -> tuple[int, ...]:
    """The index of the element at a place on `Sheet.of_elements`."""
    outer = np.unravel_index(plane, layout.shape[:-2]) if len(layout.shape) > 2 else ()
    return (*map(int, outer), *(h, w)[max(2 - len(layout.shape), 0) :])
