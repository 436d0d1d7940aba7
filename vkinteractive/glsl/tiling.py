"""Orders the invocations of a dispatch that reads in another order than it writes, as a transpose does.

In the result's own order, neighbouring invocations would read far apart and use a fraction of each
cache line. Within a tile, both the reads and the writes cover whole lines.
"""

from __future__ import annotations

from collections.abc import Sequence

from ..ir.index import Axis, Divisor, leaves
from ..ir.values import Formula, ParameterValue, Value
from ..ir.walk import Walk
from ..layout import LANES, Layout, N, ceil_div
from .tensors import COMPONENTS

# For each axis of a value, from the right, the axis of the dispatch's result that moves along it.
type Drivers = Sequence[int | None]

# The runs of neighbouring bytes that a tile covers in a buffer, and the texels along x and y in a texture.
_WRITTEN_BYTES = 32
_READ_BYTES = 512
_TEXTURE_BLOCK = (2, 8)


def tiled_walk(fused: Sequence[Value]) -> Walk | None:
    """A walk that suits the load of highest rank which needs one. Whether there is one does not depend on sizes."""
    walk = Walk(fused[-1].layout)
    loads = [(value.layout, drivers) for value, drivers in _drivers_of_loads(fused).items()]
    crossing = [load for load in loads if _crosses(walk, *load)]
    if not crossing:
        return None
    source, drivers = max(crossing, key=lambda load: len(load[0].shape))
    # Four invocations that want the four lanes of one texel share a fetch if they are neighbours.
    first = _lane_driver(source, drivers) if source.is_texture else None
    return Walk(walk.layout, tile=_choose_tile(walk, source, drivers), first=first)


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


def _lane_driver(source: Layout, drivers: Drivers) -> int | None:
    return drivers[source.lane_axis] if source.lane_axis < len(drivers) else None


def _crosses(walk: Walk, source: Layout, drivers: Drivers) -> bool:
    """Whether the result's own order would jump about in the source."""
    if walk.layout.is_texture:
        return source.is_texture and _lane_driver(source, drivers) not in (None, walk.layout.lane_axis)
    if source.is_texture:
        return True
    order = [driver for axis in source.memory_order if (driver := drivers[axis]) is not None]
    return order != sorted(order, key=walk.order.index)


def _choose_tile(walk: Walk, source: Layout, drivers: Drivers) -> tuple[int, ...]:
    result = walk.layout
    wanted = _reach(result, walk.order, _WRITTEN_BYTES)
    for axis, elements in _reach(source, source.memory_order, _READ_BYTES).items():
        if axis < len(drivers) and (driver := drivers[axis]) is not None:
            wanted[driver] = max(wanted.get(driver, 1), elements)
    wanted[result.lane_axis] = ceil_div(wanted[result.lane_axis], LANES)
    return tuple(_evenly(count, wanted.get(axis, 1)) for axis, count in enumerate(result.texel_counts))


def _reach(layout: Layout, order: Sequence[int], run_bytes: int) -> dict[int, int]:
    """How many elements along each axis a texture's block, or a buffer's run of bytes, takes in."""
    if layout.is_texture:
        reach = {axes[0]: texels for axes, texels in zip(layout.stacking, _TEXTURE_BLOCK, strict=False)}
        return reach | {layout.lane_axis: LANES * reach.get(layout.lane_axis, 1)}
    reach, elements, sizes = {}, run_bytes // layout.dtype.itemsize, (*reversed(layout.shape), 1, 1, 1, 1)
    for axis in order:
        reach[axis] = elements
        elements = ceil_div(elements, max(sizes[axis], 1))
    return reach


def _evenly(count: int, wanted: int) -> int:
    """About `wanted`, and such that the last tile is nearly full. Long axes keep their tiles aligned."""
    if count >= 8 * wanted:
        return wanted
    return max(ceil_div(count, max(count // wanted, 1)), 1)


def tiled_start(walk: Walk) -> tuple[str, dict[str, ParameterValue]]:
    """The statements that set `at` from the invocation's `number`, and their parameters."""
    assert walk.tile
    *inner, outer = (COMPONENTS[axis] for axis in walk.order)
    parameters: dict[str, ParameterValue] = {"tile": walk.tile, "tiles": walk.tile_counts}
    for name, radices in (("tile", walk.tile), ("tiles", walk.tile_counts)):
        parameters |= {f"by_{name}_{c}": Divisor(radix) for c, radix in zip(COMPONENTS, radices, strict=True)}
    del parameters[f"by_tiles_{outer}"]
    lines = [
        f"at.{c} = next_digit(number, tile.{c}, by_tile_{c});" for c in (COMPONENTS[axis] for axis in walk.tile_order)
    ]
    lines += [f"at.{c} += tile.{c} * next_digit(number, tiles.{c}, by_tiles_{c});" for c in inner]
    return "\n  ".join([*lines, f"at.{outer} += tile.{outer} * number;"]), parameters
