"""The sizes of a product, and the tiles in which a device should work through it."""

from __future__ import annotations

from typing import NamedTuple

from ..dtypes import DType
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


def choose_tile(problem: Problem, limits: Limits) -> AnyTile:
    if limits.is_software:
        return Tile(2, 8 if problem.columns % 32 == 0 else 4, 8, 1) if problem.rows >= 8 else Tile(1, 1, 1, 8)
    return Tile(4, 1, 8, 8, 2)


def tile_for(problem: Problem) -> AnyTile:
    limits = scope().limits
    tile = scope().choose("tile", choose_tile(problem, limits))
    if not limits.is_software or problem.steps + problem.taps <= _MOST_SOFTWARE_STEPS:
        return tile
    if problem.taps * (2 + ceil_div(problem.depth, LANES * _LARGEST_SPLIT)) > _MOST_SOFTWARE_STEPS:
        terms = problem.taps * problem.depth
        raise Error(f"a sum of {terms:,} terms is too long for the software driver. Split it, and add the parts.")
    return Tile(1, 1, 1, 1, _LARGEST_SPLIT)
