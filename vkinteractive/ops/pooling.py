"""Average and max pooling."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from ..dtypes import FLOAT32, FLOATS, INT32, NUMBERS, Array, DType
from ..errors import Error
from ..ir.scope import scope
from ..ir.values import Operand, Read, Value
from .arguments import Ints, require_dtype
from .kernels import CHANNELS_LAST
from .primitives import copy, pointwise
from .reductions import amax, mean, sum_
from .registry import operator
from .windows import Windows, adaptive_windows, launch_pool, sliding_windows

# A larger adaptive window is averaged down its columns first, which gives many more invocations neighbouring pixels.
_MOST_TAPS_AT_ONCE = 64


def _pooled(x: Array, windows: Windows, pool: Callable[[Array, Array, int], Array]) -> Array:
    """For references: `pool` takes a window's pixels, their positions, and its area within the padding."""
    height, width = x.shape[-2:]
    result = np.zeros((*x.shape[:-2], *windows.counts))
    for i, rows in enumerate(windows.spans(0, height)):
        for j, columns in enumerate(windows.spans(1, width)):
            positions = np.array([r * width + c for r in rows if 0 <= r < height for c in columns if 0 <= c < width])
            area = math.prod(
                sum(at < size + pad for at in span)
                for span, size, pad in zip((rows, columns), (height, width), windows.padding, strict=True)
            )
            pixels = x.reshape(*x.shape[:-2], height * width)[..., positions].astype(np.float64)
            result[..., i, j] = pool(pixels, positions, area)
    return result


def _average(
    x: Value, windows: Windows, dtype: DType, counts_padding: bool = False, divisor: int | None = None
) -> Value:
    require_dtype(x, FLOATS)
    counted = windows.padding[::-1] if counts_padding else (0, 0)
    unrounded = windows.parts > 1 or dtype != x.dtype
    shares = launch_pool(
        "avg_pool2d", "AVERAGE", x, windows, unrounded, counted_padding=counted, divisor=float(divisor or 0)
    )
    means = shares if windows.parts == 1 else sum_(shares, (0,))
    return means if means.dtype == dtype else copy(means, dtype=dtype)


def _average_reference(x: Array, size: Any, stride: Any, padding: Any, ceil: bool, padded: bool, divisor: Any) -> Array:
    windows = sliding_windows(x.shape, size, stride, padding, 1, ceil)
    return _pooled(x, windows, lambda pixels, at, area: pixels.sum(-1) / (divisor or (area if padded else len(at))))


@operator(
    "avg_pool2d",
    reference=_average_reference,
    samples=lambda x: [
        (x, [2, 2]),
        (x, [3, 2], [2, 3], [1, 1], True),
        (x, [3, 2], [2, 1], [1, 0], True, False),
        (x, [3, 2], [1, 1], [1, 1], False, True, 5),
    ],
)
def avg_pool2d(
    x: Value,
    kernel_size: Ints,
    stride: Ints | None = None,
    padding: Ints = (0,),
    ceil_mode: bool = False,
    count_include_pad: bool = True,
    divisor_override: int | None = None,
) -> Value:
    """The mean of each window. Sizes are (H, W) or one number, and the stride is by default the window's size."""
    if divisor_override == 0:
        raise Error("divisor_override cannot be 0. Leave it out to divide by the window's area.")
    windows = sliding_windows(x.shape, kernel_size, stride, padding, 1, ceil_mode)
    return _average(x, windows, x.dtype, count_include_pad, divisor_override)


@operator(
    "adaptive_avg_pool2d",
    "_adaptive_avg_pool2d",
    reference=lambda x, size: _pooled(x, adaptive_windows(x.shape, size), lambda pixels, *_: pixels.mean(-1)),
    samples=lambda x: [(x, [1, 1]), (x, [3, 4]), (x, [7, 2])] if x.ndim in (3, 4) and x.dtype.kind == "f" else [],
)
def adaptive_avg_pool2d(x: Value, output_size: Ints) -> Value:
    """The means of windows that tile the image as (H, W) = `output_size`. With 1, it is global average pooling."""
    windows = adaptive_windows(x.shape, output_size)
    if windows.counts == (1, 1):
        return mean(x, (-2, -1), keepdim=True)
    if not scope().choose("by columns", math.prod(windows.size) > _MOST_TAPS_AT_ONCE):
        return _average(x, windows, x.dtype)
    columns = _average(x, adaptive_windows(x.shape, (windows.counts[0], x.shape[-1])), FLOAT32)
    return _average(columns, adaptive_windows(columns.shape, output_size), x.dtype)


def _max_reference(x: Array, *geometry: Any) -> tuple[Array, Array]:
    def position(pixels: Array, at: Array, _: int) -> Array:
        return np.where(np.isnan(pixels).any(-1), (at * np.isnan(pixels)).max(-1), at[pixels.argmax(-1)])

    windows = sliding_windows(x.shape, *geometry)
    return _pooled(x, windows, lambda pixels, *_: pixels.max(-1)), _pooled(x, windows, position)


def _max_samples(x: Array) -> list[tuple[Any, ...]]:
    return [(x, [2, 3]), (x, [2, 3], [2, 2], [1, 1], [1, 1], True), (x, [2, 3], [1, 1], [0, 1], [2, 2])]


def _largest_position(parts: Value, largest: Value, positions: Value) -> Value:
    """The position of a window's maximum from those of its parts: the first of equals, but the last NaN."""
    kind = FLOAT32 if parts.dtype.kind == "f" else INT32
    terms = Operand(Read(parts), kind), Operand(Read(largest), kind), Operand(Read(positions), INT32)
    # Only the parts that hold the maximum run. Their positions are negated, unless it is NaN.
    ranks = "mix(ivec4(0x80000000u), -{2}, bvec4(ivec4(equal({0}, {1})) & ivec4(greaterThanEqual({2}, ivec4(0)))))"
    ranks = f"mix({ranks}, {{2}}, isnan(vec4({{0}})))"
    best = amax(pointwise(ranks, *terms, dtype=INT32, placement=CHANNELS_LAST), (0,))
    return pointwise("abs({0})", best, dtype=INT32)


@operator("max_pool2d_with_indices", reference=_max_reference, samples=_max_samples)
def max_pool2d_with_indices(
    x: Value,
    kernel_size: Ints,
    stride: Ints | None = None,
    padding: Ints = (0,),
    dilation: Ints = (1,),
    ceil_mode: bool = False,
) -> tuple[Value, ...]:
    """`max_pool2d`, and where in its channel each maximum is, as row * W + column."""
    require_dtype(x, NUMBERS)
    windows = sliding_windows(x.shape, kernel_size, stride, padding, dilation, ceil_mode)
    maxima = launch_pool("max_pool2d", "MAXIMUM", x, windows)
    positions = launch_pool("max_pool2d_indices", "POSITION", x, windows)
    if windows.parts == 1:
        return maxima, positions
    largest = amax(maxima, (0,))
    return largest, _largest_position(maxima, largest, positions)


@operator("max_pool2d", reference=lambda *call: _max_reference(*call)[0], samples=_max_samples)
def max_pool2d(
    x: Value,
    kernel_size: Ints,
    stride: Ints | None = None,
    padding: Ints = (0,),
    dilation: Ints = (1,),
    ceil_mode: bool = False,
) -> Value:
    """The maximum of each window. Sizes are (H, W) or one number, and the stride is by default the window's size."""
    return max_pool2d_with_indices(x, kernel_size, stride, padding, dilation, ceil_mode)[0]
