"""The sizes of a product, and the tiles in which a device should work through it."""

from __future__ import annotations

from typing import NamedTuple

from ..dtypes import FLOAT16, DType
from ..errors import Error
from ..ir.scope import scope
from ..layout import LANES, ceil_div
from ..limits import Limits

# Older Mesa ends an invocation's loops after 65,535 iterations in all, and says nothing.
_MOST_SOFTWARE_STEPS = 30_000
_LARGEST_SPLIT = 64


class Problem(NamedTuple):
    """`batches` products, each of `rows` x `columns` sums over `taps` x `depth` terms."""

    batches: int
    rows: int
    columns: int
    depth: int
    dtype: DType
    taps: int = 1

    @property
    def steps(self) -> int:
        """Of four terms each."""
        return self.taps * ceil_div(self.depth, LANES)


class Tile(NamedTuple):
    """See shaders/kernels/products/tiles.glsl."""

    rows: int
    quads: int
    row_threads: int
    column_threads: int
    split: int = 1

    @property
    def width(self) -> int:
        """In elements."""
        return LANES * self.quads * self.column_threads

    @property
    def height(self) -> int:
        return self.rows * self.row_threads

    @property
    def invocations(self) -> int:
        return self.row_threads * self.column_threads * self.split

    @property
    def step(self) -> int:
        """The depth is padded to a multiple of this."""
        return LANES

    def fits(self, limits: Limits) -> bool:
        shared_bytes = 4 * self.split * self.height * self.width if self.split > 1 else 0
        most = min(limits.max_invocations, limits.max_local_size[0])
        return self.invocations <= most and shared_bytes <= limits.max_shared_bytes


class CooperativeTile(NamedTuple):
    """See shaders/kernels/products/cooperative_tiles.glsl."""

    rows: int
    columns: int
    row_groups: int
    column_groups: int
    step: int
    side: int
    subgroup: int

    @property
    def width(self) -> int:
        return self.columns * self.column_groups * self.side

    @property
    def height(self) -> int:
        return self.rows * self.row_groups * self.side

    @property
    def invocations(self) -> int:
        return self.row_groups * self.column_groups * self.subgroup

    def fits(self, limits: Limits) -> bool:
        operands = self.height * (self.step + 8) + self.step * (self.width + 8)
        shared_bytes = 2 * operands + 4 * self.row_groups * self.column_groups * self.side**2
        shares_loads = not any(size * self.step // 8 % self.invocations for size in (self.height, self.width))
        return shares_loads and self.invocations <= limits.max_invocations and shared_bytes <= limits.max_shared_bytes


type AnyTile = Tile | CooperativeTile


def workgroups(tile: AnyTile, problem: Problem) -> int:
    return problem.batches * ceil_div(problem.rows, tile.height) * ceil_div(problem.columns, tile.width)


_GPU_TILES = [
    Tile(8, 2, 8, 16),
    Tile(8, 2, 16, 8),
    Tile(4, 2, 16, 8),
    Tile(4, 1, 16, 8),
    Tile(8, 1, 4, 8, 4),
    Tile(4, 1, 8, 8, 2),
    Tile(4, 1, 4, 8, 4),
    Tile(4, 1, 4, 8, 8),
    Tile(4, 1, 4, 4, 16),
    Tile(4, 1, 4, 4, 32),
    Tile(1, 1, 1, 8, 32),
]
_SOFTWARE_TILES = [Tile(2, 8, 8, 1), Tile(2, 4, 8, 1), Tile(4, 4, 8, 1), Tile(1, 8, 8, 1), Tile(1, 1, 1, 8)]
_COOPERATIVE_TILES = [(4, 4, 2, 2, 32), (1, 1, 2, 2, 64)]
# Below this many sums, tiles of plain arithmetic that split the work do as well.
_LEAST_COOPERATIVE_SUMS = 2**21
# Vulkan does not tell how many cores a GPU has. A small one loses little to tiles meant for a large one.
_CORES = 128


def _estimated_cycles(tile: Tile, problem: Problem) -> float:
    """The longest of: a core's arithmetic or loads, one invocation's waits, and the shared cache's traffic."""
    count, loads = workgroups(tile, problem), tile.rows + LANES * tile.quads
    steps = problem.taps * ceil_div(problem.depth, LANES * tile.split)
    per_step = max(4 * tile.rows * tile.quads + loads, 4 * loads)
    busy = ceil_div(count, _CORES) * tile.invocations / 32 * (steps + 2) * per_step
    traffic = count * (tile.height + tile.width) * problem.steps / 160
    return max(busy, traffic) + 300 * steps * ceil_div(count * tile.invocations, 1024 * _CORES)


def choose_tile(problem: Problem, limits: Limits) -> AnyTile:
    if limits.is_software:
        # With one column of invocations they all read the same weights, which a CPU loads once and broadcasts.
        return Tile(2, 8 if problem.columns % 32 == 0 else 4, 8, 1) if problem.rows >= 8 else Tile(1, 1, 1, 8)
    is_large = problem.batches * problem.rows * problem.columns >= _LEAST_COOPERATIVE_SUMS
    cooperative = _cooperative_tiles(problem.dtype, limits)
    if is_large and cooperative and problem.depth >= cooperative[0].step:
        return cooperative[0]
    return min((tile for tile in _GPU_TILES if tile.fits(limits)), key=lambda tile: _estimated_cycles(tile, problem))


def candidate_tiles(dtype: DType, limits: Limits) -> list[AnyTile]:
    """For tuning. Each is right at every size."""
    tiles: list[AnyTile] = [*(_SOFTWARE_TILES if limits.is_software else _GPU_TILES)]
    return [tile for tile in tiles if tile.fits(limits)] + [*_cooperative_tiles(dtype, limits)]


def _cooperative_tiles(dtype: DType, limits: Limits) -> list[CooperativeTile]:
    if dtype != FLOAT16 or not limits.cooperative_side or limits.is_software:
        return []
    tiles = (CooperativeTile(*sizes, limits.cooperative_side, limits.subgroup_size) for sizes in _COOPERATIVE_TILES)
    return [tile for tile in tiles if tile.fits(limits)]


def tile_for(problem: Problem) -> AnyTile:
    limits = scope().limits
    tile = scope().choose("tile", choose_tile(problem, limits))
    if not limits.is_software or problem.steps + problem.taps <= _MOST_SOFTWARE_STEPS:
        return tile
    if problem.taps * (2 + ceil_div(problem.depth, LANES * _LARGEST_SPLIT)) > _MOST_SOFTWARE_STEPS:
        terms = problem.taps * problem.depth
        raise Error(f"a sum of {terms:,} terms is too long for the software driver. Split it, and add the parts.")
    return Tile(1, 1, 1, 1, _LARGEST_SPLIT)
