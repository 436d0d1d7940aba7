"""The tiled product kernel that matrix products and convolutions share."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any

from ..dtypes import FLOAT32, INT32, DType, Scalar, vector_type
from ..ir.index import Divisor, Index, axes
from ..ir.placement import Placement
from ..ir.scope import scope
from ..ir.values import Formula, ParameterValue, Read, Value
from ..layout import LANES, PACKINGS, Shape, W, ceil_div, whcn
from .arguments import replaced
from .kernels import BUFFER_ONLY, launch, with_divisors
from .primitives import copy, formula
from .tile_choice import tile_for
from .tiles import CooperativeTile, DirectTile, Problem, Tile

type IndexOfB = Callable[[Index, Index, Index, Index], Sequence[Index | int]]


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
    whole = _zero_outside(Read(x, replaced(index, dim, source)), within.within(size), shape, placement, note)
    assert isinstance(whole.recipe, Formula)
    whole.recipe = replace(whole.recipe, is_spare=whole.layout == x.layout)
    return whole


def _zero_outside(read: Read, inside: Index, shape: Shape, placement: Placement, note: str | None = None) -> Value:
    expression = f"mix({vector_type(read.value.dtype)}(0), {{0}}, bvec4({{1}}))"
    return formula(expression, [read, inside], shape, read.value.dtype, exact=True, placement=placement, note=note)


def tiled_product(
    name: str,
    rows_files: Sequence[str],
    a: Value,
    b: Value,
    b_index: IndexOfB,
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
    tile, parts = tile_for(problem)
    packed = scope().keep("packed", (b, tile, problem.batches), lambda: _packed(b, b_index, problem, tile))
    a = whole_texels(a, axis, not (a.varies and b.varies), groups, tile.chunk_size)
    vector = vector_type(a.dtype)
    quads = ceil_div(problem.columns, LANES)
    counts = {"batches": problem.batches, "rows": problem.rows, "quads": quads, "depth": tile.chunks(problem)}
    counts |= {"column_tiles": ceil_div(problem.columns, tile.width), "row_tiles": ceil_div(problem.rows, tile.height)}
    sizes = {
        **with_divisors(counts),
        **size_divisors(shape),
        "product_sizes": whcn(shape),
        "group_depth": tile.chunks(problem) * tile.chunk_size,
        "parts": parts,
        "steps": tile.steps(problem),
        "steps_per_part": ceil_div(tile.steps(problem), parts),
        **(parameters or {}),
    }

    def kernel(name: str, files: Sequence[str], inputs: Mapping[str, Value], shape: Shape, **options: Any) -> Value:
        paths = [f"products/{file}" for file in files]
        defines = {"VEC": vector, "CHUNK": "uvec4" if isinstance(tile, CooperativeTile) else vector}
        return launch(name, paths, inputs, shape, sum_type(a.dtype), defines=defines, linear=True, **options)

    finished: dict[str, Any] = {"lanes": {"result": axis}, "prefer": prefer}
    sums = kernel(
        name,
        [*rows_files, "tile.glsl", *tile.files],
        {"a": a, "b": packed},
        (parts, problem.batches, problem.rows, LANES * quads) if tile.in_parts else shape,
        grid=(parts * tile.count(problem) * tile.invocations, 1, 1),
        local_size=(tile.invocations, 1, 1),
        parameters=sizes,
        constants={**tile.constants, **(constants or {})},
        **({"lanes": {"result": W}, "temporary": BUFFER_ONLY} if tile.in_parts else finished),
    )
    if not tile.in_parts:
        return sums
    return kernel(
        f"{name}_total",
        [rows_files[-1], "add_parts.glsl"],
        {"partial": sums},
        shape,
        grid=(problem.batches * problem.rows * quads, 1, 1),
        local_size=(128, 1, 1),
        parameters=sizes,
        **finished,
    )


def _packed(b: Value, b_index: IndexOfB, problem: Problem, tile: Tile) -> Value:
    """A tile's columns side by side for each term, with zeros for the terms that only fill a step."""
    batch, column_tile, step, term, column = axes(5)
    term += step * tile.step
    column = (column_tile * tile.width + column).clamped(problem.columns)
    depth = tile.chunks(problem) * tile.chunk_size
    tap, member = term // depth, term % depth
    read = Read(b, tuple(b_index(batch, tap.clamped(problem.taps), member.clamped(problem.depth), column)))
    shape = (problem.batches, ceil_div(problem.columns, tile.width), tile.steps(problem), tile.step, tile.width)
    packed = _zero_outside(read, tap.within(problem.taps) * member.within(problem.depth), shape, BUFFER_ONLY)
    # A CPU can broadcast a 32-bit element straight from memory.
    widened = replace(packed.layout, dtype=sum_type(b.dtype))
    if isinstance(tile, DirectTile) and widened != packed.layout and not scope().limits.obstacle(widened):
        return copy(packed, BUFFER_ONLY, dtype=widened.dtype)
    return packed


def size_divisors(shape: Shape) -> dict[str, ParameterValue]:
    return {f"by_size_{axis}": Divisor(size) for axis, size in zip("whc", whcn(shape), strict=False)}
