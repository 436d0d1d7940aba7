"""Resizes an image with a bilinear or bicubic filter."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from ..dtypes import FLOATS, INT32, UINT8, Array
from ..ir.placement import ROW_MAJOR
from ..ir.scope import scope
from ..ir.values import Constant, Value
from ..layout import LANES, C, H, Layout, Shape
from .arguments import Floats, Ints, require_dtype, require_rank
from .pixels import Strips, launch_over_pixels
from .registry import operator
from .upsample import resampled_size

_LINEAR, _CUBIC = 2, 4


class _Filter(NamedTuple):
    """For each pixel of the result along one axis, the first source pixel and the weights from there on."""

    first: Array
    weights: Array
    bits: int = 0
    """For uint8, the weights' binary places."""


def filter_weights(fraction: Array, taps: int) -> Array:
    """The weights of 2 or 4 pixels around a point that is `fraction` past a pixel."""
    away = np.abs(fraction[..., None] - np.arange(1 - taps // 2, 1 + taps // 2))
    if taps == _LINEAR:
        return 1 - away
    return np.where(away <= 1, (1.25 * away - 2.25) * away**2 + 1, ((-0.75 * away + 3.75) * away - 6) * away + 3)


def _filter(old: int, new: int, step: float, align_corners: bool, taps: int, fixed_point: bool) -> _Filter:
    """Worked out here, because a shader could not round the coordinates exactly as PyTorch does."""
    precision: Any = np.float64 if fixed_point else np.float32
    if align_corners:
        step = precision(old - 1) / precision(new - 1) if new > 1 else 0
    elif old == new and (fixed_point or taps == _LINEAR):
        step = 1
    centre = 0 if align_corners else 0.5
    scaled = float(precision(step)) * (np.arange(new) + centre)
    # PyTorch's cubic kernel fuses the product with the subtraction; its linear one rounds in between.
    source = np.maximum(scaled.astype(precision) - centre, 0) if taps == _LINEAR else scaled - centre
    source = source.astype(precision).astype(np.float64)
    whole = np.minimum(np.floor(source), old - 1)
    first, weights = whole.astype(int) + 1 - taps // 2, filter_weights(np.minimum(source - whole, 1), taps)
    return _in_fixed_point(first, weights, old) if fixed_point else _Filter(first, weights)


def _in_fixed_point(first: Array, weights: Array, size: int) -> _Filter:
    """Weights past an edge join the edge's, and then all get as many places as fit in 16 bits."""
    start = np.maximum(first, 0)
    tap = np.clip(first[:, None] + np.arange(weights.shape[1]), 0, size - 1) - start[:, None]
    joined = np.zeros_like(weights)
    np.add.at(joined, (np.arange(len(first))[:, None], tap), weights)
    bits = next(bits for bits in range(23) if int(0.5 + joined.max() * 2 ** (bits + 1)) >= 2**15)
    return _Filter(start, np.trunc(joined * 2**bits + np.copysign(0.5, joined)), bits)


def _filters(shape: Shape, uint8: bool, taps: int, size: Any, align_corners: bool, scales: Any) -> list[_Filter]:
    """For W, then H."""
    new, steps = resampled_size(shape, size, scales)
    if uint8 and size is not None:
        steps = (shape[-2] / new[0], shape[-1] / new[1])
    return [_filter(shape[axis], new[axis], steps[axis], align_corners, taps, uint8) for axis in (-1, -2)]


def _reference(taps: int) -> Callable[..., Array]:
    def reference(x: Array, *resizing: Any) -> Array:
        for first, weights, bits in _filters(x.shape, x.dtype == UINT8, taps, *resizing):
            x = (x[..., np.clip(first[:, None] + np.arange(taps), 0, x.shape[-1] - 1)] * weights).sum(-1)
            x = (np.clip(np.floor(x / 2**bits + 0.5), 0, 255) if bits else x).swapaxes(-1, -2)
        return x

    return reference


def _longest_strip(result: Layout, taps: int) -> int:
    """A GPU is slow to write a texture row by row. That pays only where it saves many loads."""
    if scope().limits.is_software or not result.is_texture:
        return 16
    return 1 if (taps, result.lane_axis) == (_LINEAR, C) else 8


def _resample(name: str, taps: int, x: Value, *resizing: Any) -> Value:
    require_rank(x, 4, axes="(N, C, H, W)")
    uint8 = require_dtype(x, (*FLOATS, UINT8)) == UINT8
    across, down = _filters(x.shape, uint8, taps, *resizing)
    weights = np.concatenate([across.weights, down.weights])
    table = np.zeros((len(weights), 2, LANES), INT32)
    table[:, 0, :taps] = weights if uint8 else weights.astype(np.float32).view(INT32)
    table[:, 1, 0] = np.concatenate([across.first, down.first])
    shape = (*x.shape[:2], len(down.first), len(across.first))
    return launch_over_pixels(
        name,
        "resample",
        {"x": x, "filters": scope().value(table.shape, INT32, Constant(table), ROW_MAJOR)},
        shape,
        x.dtype,
        parameters={"weight_bits": (across.bits, down.bits)},
        constants={"taps": taps},
        defines={"FROM_BITS": "ivec4" if uint8 else "intBitsToFloat"},
        strips=Strips(H, _longest_strip(scope().layout(shape, x.dtype), taps)),
    )


def _samples(x: Array) -> list[tuple[Any, ...]]:
    return [
        (x, [4, 9], False, None),
        (x, [9, 3], True, None),
        (x, None, False, [2.0, 0.5]),
        (x, None, False, [1.7, 1.1]),
    ]


@operator("upsample_bilinear2d.vec", reference=_reference(_LINEAR), samples=_samples)
def upsample_bilinear2d(
    x: Value, output_size: Ints | None = None, align_corners: bool = False, scale_factors: Floats | None = None
) -> Value:
    """Resizes H and W, up or down, by blending the 4 nearest pixels. Give a size or a scale."""
    return _resample("bilinear", _LINEAR, x, output_size, align_corners, scale_factors)


@operator("upsample_bicubic2d.vec", reference=_reference(_CUBIC), samples=_samples)
def upsample_bicubic2d(
    x: Value, output_size: Ints | None = None, align_corners: bool = False, scale_factors: Floats | None = None
) -> Value:
    """Resizes H and W, up or down, by a cubic through the 16 nearest pixels. Give a size or a scale."""
    return _resample("bicubic", _CUBIC, x, output_size, align_corners, scale_factors)
