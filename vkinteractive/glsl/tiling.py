"""Orders the invocations of a dispatch that reads in another order than it writes, as a transpose does.

In the result's own order, neighbouring invocations would read far apart and use a fraction of each
cache line. Within a tile, both the reads and the writes cover whole lines.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from ..ir.index import Axis, leaves
from ..ir.values import Formula, Value
from ..ir.walk import Walk
from ..layout import LANES, Layout, N, ceil_div

# For each axis of a value, from the right, the axis of the dispatch's result that moves along it.
type Drivers = Sequence[int | None]

# The run of neighbouring bytes that a tile covers in a buffer, and the texels along x and y in a texture.
_RUN_BYTES = 256
_TEXTURE_BLOCK = (2, 8)
# For a texture of which each invocation already fetches four texels along x.
_FLAT_BLOCK = (2, 2)
# The least that memory is written in.
_SECTOR_BYTES = 32


class Crossing(NamedTuple):
    """A load that runs across the result's order."""

    source: Layout
    drivers: Drivers
    across: int | None
    """The axis of the result that runs along the source's lanes, if an invocation should take four steps along it."""

    @property
    def along_lanes(self) -> int | None:
        return _along(self.source.lane_axis, self.drivers)


def crossing_load(fused: Sequence[Value]) -> Crossing | None:
    """The one of highest rank. Whether there is one does not depend on sizes."""
    walk = Walk(fused[-1].layout)
    loads = [(value.layout, drivers) for value, drivers in _drivers_of_loads(fused).items()]
    crossing = [load for load in loads if _crosses(walk, *load)]
    if not crossing:
        return None
    source, drivers = max(crossing, key=lambda load: len(load[0].shape))
    across = _along(source.lane_axis, drivers)
    # Neighbours along y share a sector, and one store of a subgroup should fill it.
    is_along_y = walk.layout.is_texture and across == walk.order[1]
    return Crossing(source, drivers, None if across == walk.layout.lane_axis or is_along_y else across)


def tiled_walk(result: Layout, crossing: Crossing, in_squares: bool) -> Walk:
    """`in_squares`, an invocation transposes four texels into four."""
    source, drivers, across = crossing
    walk = Walk(result, across=across if in_squares else None)
    if in_squares:
        first = walk.order[1] if result.is_texture and across == walk.order[0] else None
    else:
        # Four invocations that want the four lanes of one texel share a fetch if they are neighbours.
        first = crossing.along_lanes if source.is_texture else None
    return replace(walk, tile=_choose_tile(walk, source, drivers), first=first)


def _drivers_of_loads(fused: Sequence[Value]) -> dict[Value, Drivers]:
    """`fused` ends in the result. Loads that go by offset are left out."""
    found: dict[Value, Drivers] = {fused[-1]: [min(axis, N) for axis in range(fused[-1].rank)]}
    for value in reversed(fused):
        if value not in found or not isinstance(value.recipe, Formula):
            continue
        for read in value.recipe.reads:
            if read.index is None:
                found[read.value] = found[value][: read.value.rank]
            elif isinstance(read.index, tuple):
                found[read.value] = [_driver(part, found[value]) for part in reversed(read.index)]
    return {value: drivers for value, drivers in found.items() if value not in fused}


def _driver(expression: object, drivers: Drivers) -> int | None:
    axes = [leaf.from_right for leaf in leaves(expression) if isinstance(leaf, Axis)]
    return drivers[min(axes)] if axes else None


def _along(axis: int, drivers: Drivers) -> int | None:
    """The axis of the result that moves along this one of the source."""
    return drivers[axis] if axis < len(drivers) else None


def _crosses(walk: Walk, source: Layout, drivers: Drivers) -> bool:
    """Whether the result's own order would jump about in the source."""
    if walk.layout.is_texture:
        # A workgroup spans x and y, and so does not follow a buffer's rows along z.
        served = [walk.layout.lane_axis] if source.is_texture else walk.order[:2]
        return _along(source.lane_axis, drivers) not in (None, *served)
    if source.is_texture:
        return True
    order = [driver for axis in source.memory_order if (driver := drivers[axis]) is not None]
    return order != sorted(order, key=walk.order.index)


def _choose_tile(walk: Walk, source: Layout, drivers: Drivers) -> tuple[int, ...]:
    result, written_bytes, block = walk.layout, _RUN_BYTES, _TEXTURE_BLOCK
    if source.is_texture and not result.is_texture and walk.across is not None:
        # Short runs suit the fetches, but only aligned rows fill their sectors.
        written_bytes = 2 * _RUN_BYTES if result.sizes[result.lane_axis] % LANES else _SECTOR_BYTES
        if _along(source.stacking[0][0], drivers) == result.lane_axis:
            block = _FLAT_BLOCK
    wanted = _reach(result, walk.order, written_bytes, _TEXTURE_BLOCK)
    for axis, elements in _reach(source, source.memory_order, _RUN_BYTES, block).items():
        if (driver := _along(axis, drivers)) is not None:
            wanted[driver] = max(wanted.get(driver, 1), elements)
    return tuple(_evenly(walk.counts[axis], ceil_div(wanted.get(axis, 1), walk.spans[axis])) for axis in range(4))


def _reach(layout: Layout, order: Sequence[int], run_bytes: int, block: tuple[int, int]) -> dict[int, int]:
    """How many elements along each axis a texture's block, or a buffer's run of bytes, takes in."""
    if layout.is_texture:
        reach = {axes[0]: texels for axes, texels in zip(layout.stacking, block, strict=False)}
        return reach | {layout.lane_axis: LANES * reach.get(layout.lane_axis, 1)}
    reach, elements, sizes = {}, run_bytes // layout.dtype.itemsize, (*reversed(layout.shape), 1, 1, 1, 1)
    for axis in order:
        reach[axis] = elements
        elements = ceil_div(elements, max(sizes[axis], 1))
    return reach


def _evenly(count: int, wanted: int) -> int:
    """About `wanted`, even, and such that the last tile is nearly full. Long axes keep their tiles aligned."""
    if count >= 8 * wanted:
        return wanted
    size = max(ceil_div(count, max(count // wanted, 1)), 1)
    return size + size % 2 * (1 < size < count)
