"""Chooses the tile in which a device should work through a product."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from functools import lru_cache
from itertools import product
from typing import NamedTuple

from ..dtypes import FLOAT16, DType
from ..ir.scope import scope
from ..layout import ceil_div
from ..limits import Limits
from .tiles import CooperativeTile, DirectTile, PlainTile, Problem, Staged, Tile

# Older Mesa ends an invocation's loops after 65,535 iterations in all, and says nothing.
_MOST_SOFTWARE_STEPS = 30_000
_MOST_PARTS = 256
# Vulkan does not tell how many cores a GPU has, or what one holds. A small GPU loses little to a large one's tiles.
_CORES, _CORE_REGISTERS, _CORE_CHUNKS = 132, 65_536, 14_000

_PLAIN_TILES = [
    PlainTile(8, 2, 16, 16, step=32),
    PlainTile(8, 1, 8, 16, split=2, step=32),
    PlainTile(4, 1, 16, 8, step=16),
    PlainTile(4, 1, 8, 8, split=4, step=64),
    PlainTile(4, 1, 8, 8, split=8, step=128),
    PlainTile(4, 1, 4, 8, split=16, step=128),
    PlainTile(4, 1, 4, 4, split=32, step=256),
    PlainTile(1, 1, 1, 4, split=64, step=512),
]
_COOPERATIVE_TILES = [
    CooperativeTile(4, 4, 4, 2, step=32),
    CooperativeTile(4, 4, 2, 4, step=32),
    CooperativeTile(4, 2, 2, 4, step=64),
    CooperativeTile(2, 2, 2, 2, step=64),
    CooperativeTile(2, 2, 1, 2, split=4, step=128),
    CooperativeTile(1, 1, 2, 2, step=64),
    CooperativeTile(1, 1, 2, 2, split=2, step=128),
    CooperativeTile(2, 1, 1, 1, split=8, step=256),
    CooperativeTile(1, 1, 1, 1, split=8, step=256),
    CooperativeTile(1, 1, 1, 1, split=8, step=512),
]
_SOFTWARE_TILES = [DirectTile(1, columns, 32, step=8) for columns in (64, 32, 16)]
# Without the shortcuts a load of `b` is dear, so several rows share it.
_TALL_TILE = DirectTile(4, 32, 8)
# Gathering an element of `a` takes a CPU as long as this many columns do.
_GATHER_COLUMNS = 20


class Costs(NamedTuple):
    """Picoseconds of one core, fitted to an H200's times for some 25 products in every tile."""

    product: float
    shared_read: float
    load: float
    spilled_sum: float
    serial_product: float
    """Of one invocation, where too few run at once to hide its waits."""
    wave: float
    """Starting the workgroups that the cores hold at once."""


_PLAIN_COSTS = Costs(0.7, 8.0, 62, 143, 628, 0)
_COOPERATIVE_COSTS = Costs(0.146, 0.226, 31, 120, 88, 1.5e6)
_SECOND_DISPATCH, _PARTIAL_SUM = 2.5e6, 1.3


def _estimate(tile: Tile, problem: Problem, parts: int) -> float:
    if isinstance(tile, CooperativeTile):
        costs, reuse = _COOPERATIVE_COSTS, (tile.rows, tile.columns)
    else:
        assert isinstance(tile, PlainTile)
        costs, reuse = _PLAIN_COSTS, (tile.rows, 4 * tile.quads)
    sums, terms = tile.height * tile.width, tile.step * ceil_div(tile.steps(problem), parts)
    per_term = sum(sums * costs.shared_read / times for times in reuse) + (tile.height + tile.width) * costs.load
    work = terms * (sums * costs.product + per_term) + tile.split * sums * costs.spilled_sum
    registers = 48 * tile.invocations + 1.75 * tile.split * sums
    held = max(min(int(_CORE_REGISTERS / registers), _CORE_CHUNKS // tile.shared_chunks), 1)
    per_core = ceil_div(parts * tile.count(problem), _CORES)
    waits = ceil_div(per_core, held) * (costs.wave + terms * sums / tile.invocations * costs.serial_product)
    total = _SECOND_DISPATCH + parts * problem.batches * problem.rows * problem.columns * _PARTIAL_SUM
    return per_core * work + waits + total * tile.in_parts


def _best_parts(tile: Tile, problem: Problem) -> int:
    counts = [2**power for power in range(_MOST_PARTS.bit_length() if tile.in_parts else 1)]
    return min(counts, key=lambda parts: _estimate(tile, problem, parts))


@lru_cache(maxsize=1024)
def choose_tile(problem: Problem, limits: Limits) -> Tile:
    if limits.is_software:
        if not limits.software_shortcuts and problem.rows > _TALL_TILE.threads:
            return _TALL_TILE
        return min(_SOFTWARE_TILES, key=lambda tile: tile.count(problem) * (tile.width + _GATHER_COLUMNS))
    tiles = candidate_tiles(problem.dtype, limits)
    choices = [*tiles, *(replace(tile, in_parts=True) for tile in tiles if tile.count(problem) < _CORES)]
    return min(choices, key=lambda tile: _estimate(tile, problem, _best_parts(tile, problem)))


@lru_cache(maxsize=64)
def candidate_tiles(dtype: DType, limits: Limits) -> tuple[Tile, ...]:
    """Each is right at every size."""
    if limits.is_software:
        return *_SOFTWARE_TILES, _TALL_TILE
    if dtype == FLOAT16 and limits.cooperative_side:
        side, subgroup = limits.cooperative_side, limits.subgroup_size
        if tiles := _fitting([replace(tile, side=side, subgroup=subgroup) for tile in _COOPERATIVE_TILES], limits):
            return tiles
    return _fitting([*_PLAIN_TILES], limits)


def _fitting(tiles: list[Staged], limits: Limits) -> tuple[Tile, ...]:
    """Each with the longest step, and then the fewest rounds, for which the device has shared memory."""

    def variants(tile: Staged) -> Iterator[Staged]:
        for shrink, power in product((1, 2, 4), range(tile.rows.bit_length())):
            yield replace(tile, step=tile.step // shrink, split=max(tile.split // shrink, 1), rounds=2**power)

    fitted = (next((variant for variant in variants(tile) if variant.fits(limits)), None) for tile in tiles)
    return tuple(dict.fromkeys(filter(None, fitted)))


def tile_for(problem: Problem) -> tuple[Tile, int]:
    """The node's tile, and the number of parts in which its sums are made."""
    limits = scope().limits
    tile = scope().choose("tile", choose_tile(problem, limits))
    if not isinstance(tile, DirectTile):
        return tile, _best_parts(tile, problem)
    parts = max(ceil_div(tile.steps(problem), _MOST_SOFTWARE_STEPS), 1)
    return replace(tile, in_parts=parts > 1), parts
