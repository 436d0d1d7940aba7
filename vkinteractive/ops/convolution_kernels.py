"""Lowers a convolution to the tiled product or, if its groups are narrow, to a kernel of its own."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

from ..dtypes import vector_type
from ..errors import Error
from ..ir.index import Divisor, Index, axes
from ..ir.scope import scope
from ..ir.values import Read, Value
from ..layout import LANES, C, Shape, ceil_div
from .convolution_geometry import Geometry, geometry_of
from .kernels import BUFFER_ONLY, CHANNELS_LAST, launch, preferred, with_divisors
from .matrix_products import shared_dtype
from .primitives import formula, moved
from .product_tiles import size_divisors, sum_type, tiled_product, whole_texels
from .tiles import Problem


def convolved(x: Value, weight: Value, bias: Value | None, *options: Any) -> Value:
    dtype = shared_dtype(x, weight, bias)
    geometry = geometry_of(x.shape, weight.shape, *options)
    channels = geometry.groups * geometry.group_outputs
    if bias and bias.shape != (channels,):
        raise Error(f"bias must have one value for each of {channels} output channels, got shape {bias.shape}.")
    is_1d = x.rank == 3
    if is_1d:
        n, c, _, w = axes(4)
        x = moved(x, (*x.shape[:2], 1, x.shape[2]), [n, c, w])
    is_wide = geometry.groups == 1 or (geometry.group_outputs % LANES == 0 and geometry.group_inputs > 1)
    sums = (_as_product if is_wide else _by_channel)(x, weight, geometry, (x.shape[0], channels, *geometry.size))
    n, c, *pixel = axes(3 if is_1d else 4)
    terms = [Read(sums, (n, c, 0, *pixel)) if is_1d else Read(sums), *([Read(bias, (c,))] if bias else [])]
    shape = (*sums.shape[:2], *geometry.size[is_1d:])
    expression = "{0} + {1}" if bias else "{0}"
    return formula(expression, terms, shape, dtype, compute=sums.dtype, placement=preferred(CHANNELS_LAST))


def _as_product(x: Value, weight: Value, geometry: Geometry, shape: Shape) -> Value:
    def weight_index(group: Index, tap: Index, member: Index, output: Index) -> Sequence[Index]:
        return _for_rank(geometry.weight_index(group, tap, member, output), weight)

    pixels, taps = x.shape[0] * math.prod(geometry.size), math.prod(geometry.window)
    return tiled_product(
        "convolution",
        ["window.glsl", "pixel_rows.glsl"],
        x,
        weight,
        weight_index,
        Problem(geometry.groups, pixels, geometry.group_outputs, geometry.group_inputs, x.dtype, taps),
        shape,
        axis=C,
        prefer=CHANNELS_LAST,
        groups=geometry.groups,
        parameters={"padding": geometry.padding[::-1]},
        constants=geometry.constants,
    )


def _by_channel(x: Value, weight: Value, geometry: Geometry, shape: Shape) -> Value:
    is_depthwise = geometry.group_inputs == geometry.group_outputs == 1
    quads = ceil_div(shape[1], LANES)

    def pack() -> Value:
        member, tap, channel = axes(3)
        channel = channel.clamped(shape[1])
        index = geometry.weight_index(channel // geometry.group_outputs, tap, member, channel % geometry.group_outputs)
        packed_shape = (geometry.group_inputs, math.prod(geometry.window), LANES * quads)
        return moved(weight, packed_shape, _for_rank(index, weight), BUFFER_ONLY)

    packed = scope().keep("packed", weight, pack)
    pixels = scope().choose("pixels", _pixels_per_invocation(shape))
    runs = ceil_div(shape[3], pixels)
    if is_depthwise:
        x = whole_texels(x, C, is_fixed=not (x.varies and weight.varies))
    return launch(
        "depthwise_convolution" if is_depthwise else "grouped_convolution",
        ["products/window.glsl", "products/narrow_groups.glsl"],
        {"a": x, "b": packed},
        shape,
        sum_type(x.dtype),
        grid=(quads * runs * shape[2] * shape[0], 1, 1),
        local_size=(128, 1, 1),
        parameters={
            **with_divisors({"quads": quads, "runs": runs}),
            **size_divisors(shape),
            "by_group_outputs": Divisor(geometry.group_outputs),
            "padding": geometry.padding[::-1],
        },
        constants={
            **geometry.constants,
            "PIXELS": pixels,
            "DEPTHWISE": is_depthwise,
            "GROUP_INPUTS": geometry.group_inputs,
        },
        defines={"VEC": vector_type(x.dtype)},
        lanes={"result": C},
        linear=True,
        prefer=CHANNELS_LAST,
    )


def _pixels_per_invocation(shape: Shape) -> int:
    """Several share their loads, but a GPU needs invocations enough first."""
    return 4 if scope().limits.is_software or math.prod(shape) >= 2**22 else 1


def _for_rank[T](index: list[T], weight: Value) -> list[T]:
    return index if weight.rank == 4 else [*index[:2], index[3]]
