"""The tiled product kernel that matrix products and convolutions share, and the choice of its tiles."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

from ..dtypes import FLOAT32, INT32, DType, Scalar
from ..errors import Error
from ..ir.index import Divisor, Index, axes
from ..ir.placement import ROW_MAJOR, Placement
from ..ir.scope import scope
from ..ir.values import ParameterValue, Read, Value
from ..layout import LANES, PACKINGS, Shape, ceil_div, whcn
from ..limits import Limits
from .arguments import replaced
from .kernels import launch
from .primitives import formula

# Older Mesa ends an invocation's loops after 65,535 iterations in all, and says nothing.
_MOST_SOFTWARE_STEPS = 30_000
_LARGEST_SPLIT = 64


class Problem(NamedTuple):
    """`batches` products, each of `rows` x `columns` sums over `taps` x `depth` terms."""

    batches: int
    rows: int
    columns: int
    depth: int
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

    def workgroups(self, problem: Problem) -> int:
        return problem.batches * ceil_div(problem.rows, self.height) * ceil_div(problem.columns, self.width)

    def fits(self, limits: Limits) -> bool:
        shared_bytes = 4 * self.split * self.height * self.width if self.split > 1 else 0
        most = min(limits.max_invocations, limits.max_local_size[0])
        return self.invocations <= most and shared_bytes <= limits.max_shared_bytes


def choose_tile(problem: Problem, limits: Limits) -> Tile:
    if limits.is_software:
        return Tile(2, 8 if problem.columns % 32 == 0 else 4, 8, 1) if problem.rows >= 8 else Tile(1, 1, 1, 8)
    return Tile(4, 1, 8, 8, 2)


def sum_type(dtype: DType) -> DType:
    return FLOAT32 if dtype.kind == "f" else INT32


def sum_defines(dtype: DType) -> dict[str, str]:
    return {"VEC": "vec4" if dtype.kind == "f" else "ivec4"}


def whole_texels(x: Value, axis: int, is_fixed: bool, groups: int = 1) -> Value:
    """`x` with its lanes along `axis` (from the right), each group a multiple of 4 long, padded with zeros.

    `x` itself serves only if the size is `is_fixed`, since a resize must not call for a new shader.
    """
    dim = x.rank - 1 - axis
    size = x.shape[dim] // groups
    if is_fixed and size and size % LANES == 0 and x.layout.lane_axis == axis:
        return x
    padded = LANES * ceil_div(size, LANES)
    index = axes(x.rank)
    within = index[dim] % padded if groups > 1 else index[dim]
    source = within.clamped(size) + index[dim] // padded * size if groups > 1 else within.clamped(size)
    if is_fixed and size == padded:
        source = index[dim]
    shape = replaced(x.shape, dim, groups * padded)
    placement = Placement("buffer", PACKINGS[axis])
    note = f"the product kernel reads whole texels along {PACKINGS[axis]}"
    return _zero_outside(Read(x, replaced(index, dim, source)), within.within(size), shape, placement, note)


def _zero_outside(read: Read, inside: Index, shape: Shape, placement: Placement, note: str) -> Value:
    expression = f"mix({sum_defines(read.value.dtype)['VEC']}(0), {{0}}, bvec4({{1}}))"
    return formula(expression, [read, inside], shape, read.value.dtype, exact=True, placement=placement, note=note)


def tiled_product(
    name: str,
    rows_files: Sequence[str],
    a: Value,
    b: Value,
    b_index: Callable[[Index, Index, Index, Index], Sequence[Index | int]],
    problem: Problem,
    shape: Shape,
    *,
    axis: int,
    prefer: Placement,
    parameters: Mapping[str, ParameterValue] | None = None,
    constants: Mapping[str, Scalar] | None = None,
) -> Value:
    """The sums, in 32 bits. `a` has `whole_texels` along `axis`; `b_index` takes a batch, tap, term and column."""
    tile = _tile_for(problem)
    depth, column_tiles = ceil_div(problem.depth, LANES), ceil_div(problem.columns, tile.width)
    row_tiles = ceil_div(problem.rows, tile.height)

    def pack() -> Value:
        batch, column_tile, tap, term, column = axes(5)
        column = (column_tile * tile.width + column).clamped(problem.columns)
        read = Read(b, tuple(b_index(batch, tap, term.clamped(problem.depth), column)))
        packed_shape = (problem.batches, column_tiles, problem.taps, LANES * depth, tile.width)
        return _zero_outside(read, term.within(problem.depth), packed_shape, ROW_MAJOR, "packed in tiles of columns")

    sizes = {"batches": problem.batches, "rows": problem.rows, "quads": ceil_div(problem.columns, LANES)}
    radices = {"column_tiles": column_tiles, "row_tiles": row_tiles}
    return launch(
        name,
        [f"products/{file}" for file in (*rows_files, "tiles.glsl")],
        {"a": a, "b": scope().keep("packed", (b, tile.width, problem.batches), pack)},
        shape,
        sum_type(a.dtype),
        grid=(tile.workgroups(problem) * tile.invocations, 1, 1),
        local_size=(tile.invocations, 1, 1),
        parameters={**sizes, "depth": depth, **with_divisors(radices), **size_divisors(shape), **(parameters or {})},
        constants={**{key.upper(): value for key, value in tile._asdict().items()}, **(constants or {})},
        defines=sum_defines(a.dtype),
        lanes={"result": axis},
        linear=True,
        prefer=prefer,
    )


def with_divisors(radices: Mapping[str, int]) -> dict[str, ParameterValue]:
    return {**radices, **{f"by_{name}": Divisor(radix) for name, radix in radices.items()}}


def size_divisors(shape: Shape) -> dict[str, ParameterValue]:
    return {f"by_size_{axis}": Divisor(size) for axis, size in zip("whc", whcn(shape), strict=False)}


def _tile_for(problem: Problem) -> Tile:
    limits = scope().limits
    tile = scope().choose("tile", choose_tile(problem, limits))
    if not limits.is_software or problem.steps + problem.taps <= _MOST_SOFTWARE_STEPS:
        return tile
    if problem.taps * (2 + ceil_div(problem.depth, LANES * _LARGEST_SPLIT)) > _MOST_SOFTWARE_STEPS:
        terms = problem.taps * problem.depth
        raise Error(f"a sum of {terms:,} terms is too long for the software driver. Split it, and add the parts.")
    return Tile(1, 1, 1, 1, _LARGEST_SPLIT)
