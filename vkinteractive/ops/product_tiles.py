"""The tiled product kernel that matrix products and convolutions share."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence

from ..dtypes import FLOAT32, INT32, DType, Scalar, vector_type
from ..ir.index import Divisor, Index, axes
from ..ir.placement import ROW_MAJOR, Placement
from ..ir.scope import scope
from ..ir.values import ParameterValue, Read, Value
from ..layout import LANES, PACKINGS, Shape, ceil_div, whcn
from .arguments import replaced
from .kernels import launch
from .primitives import formula
from .tile_choice import CooperativeTile, Problem, tile_for, workgroups


def sum_type(dtype: DType) -> DType:
    return FLOAT32 if dtype.kind == "f" else INT32


def whole_texels(x: Value, axis: int, is_fixed: bool, groups: int = 1, multiple: int = LANES) -> Value:
    """`x` with its lanes along `axis` (from the right), each group padded with zeros to a `multiple`.

    `x` itself serves only if the size is `is_fixed`, since a resize must not call for a new shader.
    """
    dim = x.rank - 1 - axis
    size = x.shape[dim] // groups
    if is_fixed and size and size % multiple == 0 and x.layout.lane_axis == axis:
        return x
    padded = multiple * ceil_div(size, multiple)
    index = axes(x.rank)
    within = index[dim] % padded if groups > 1 else index[dim]
    source = within.clamped(size) + index[dim] // padded * size if groups > 1 else within.clamped(size)
    if is_fixed and size == padded:
        source = index[dim]
    shape = replaced(x.shape, dim, groups * padded)
    placement = Placement("buffer", PACKINGS[axis])
    note = f"the product kernel reads whole texels along {PACKINGS[axis]}"
    return _zero_outside(Read(x, replaced(index, dim, source)), within.within(size), shape, placement, note)


def _zero_outside(read: Read, inside: Index, shape: Shape, placement: Placement, note: str | None = None) -> Value:
    expression = f"mix({vector_type(read.value.dtype)}(0), {{0}}, bvec4({{1}}))"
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
    groups: int = 1,
    parameters: Mapping[str, ParameterValue] | None = None,
    constants: Mapping[str, Scalar] | None = None,
) -> Value:
    """The sums, in 32 bits. They run along `axis` of `a`; `b_index` takes a batch, tap, term and column."""
    tile = tile_for(problem)
    a = whole_texels(a, axis, not (a.varies and b.varies), groups, tile.step)
    depth = ceil_div(problem.depth, tile.step) * tile.step // LANES
    column_tiles, row_tiles = ceil_div(problem.columns, tile.width), ceil_div(problem.rows, tile.height)
    main = "cooperative_tiles.glsl" if isinstance(tile, CooperativeTile) else "tiles.glsl"

    def pack() -> Value:
        batch, column_tile, tap, term, column = axes(5)
        column = (column_tile * tile.width + column).clamped(problem.columns)
        read = Read(b, tuple(b_index(batch, tap, term.clamped(problem.depth), column)))
        packed_shape = (problem.batches, column_tiles, problem.taps, LANES * depth, tile.width)
        return _zero_outside(read, term.within(problem.depth), packed_shape, ROW_MAJOR)

    sizes = {"batches": problem.batches, "rows": problem.rows, "quads": ceil_div(problem.columns, LANES)}
    radices = {"column_tiles": column_tiles, "row_tiles": row_tiles}
    return launch(
        name,
        [f"products/{file}" for file in (*rows_files, "finish.glsl", main)],
        {"a": a, "b": scope().keep("packed", (b, tile, problem.batches), pack)},
        shape,
        sum_type(a.dtype),
        grid=(workgroups(tile, problem) * tile.invocations, 1, 1),
        local_size=(tile.invocations, 1, 1),
        parameters={**sizes, "depth": depth, **with_divisors(radices), **size_divisors(shape), **(parameters or {})},
        constants={**{key.upper(): value for key, value in tile._asdict().items()}, **(constants or {})},
        defines={"VEC": vector_type(a.dtype)},
        lanes={"result": axis},
        linear=True,
        prefer=prefer,
    )


def with_divisors(radices: Mapping[str, int]) -> dict[str, ParameterValue]:
    return {**radices, **{f"by_{name}": Divisor(radix) for name, radix in radices.items()}}


def size_divisors(shape: Shape) -> dict[str, ParameterValue]:
    return {f"by_size_{axis}": Divisor(size) for axis, size in zip("whc", whcn(shape), strict=False)}
