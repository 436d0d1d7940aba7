"""Operators that resample an image."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from ..dtypes import Array
from ..errors import Error
from ..ir.index import axes
from ..ir.values import Value
from ..layout import Shape
from .arguments import Floats, Ints, pair, require_rank
from .primitives import moved
from .registry import operator

# Up to this H + W, PyTorch's CPU kernel ignores the given scale on an axis that keeps or doubles its size.
_SMALL_RESULT = 128


def resampled_size(shape: Shape, output_size: Any, scale_factors: Any) -> tuple[Ints, Floats]:
    """The result's (H, W), and the source pixels that one of its pixels spans along each."""
    if (output_size is None) == (scale_factors is None):
        raise Error(f"give exactly one of output_size and scale_factors; got {output_size} and {scale_factors}.")
    source = shape[-2:]
    if output_size is not None:
        size: Ints = pair("output_size", np.ravel(output_size).tolist())
    else:
        scales = pair("scale_factors", np.ravel(scale_factors).tolist())
        if not all(0 < scale < math.inf for scale in scales):
            raise Error(f"scale_factors must be positive and finite, got {scales}.")
        size = tuple(int(n * scale) for n, scale in zip(source, scales, strict=True))
    if min(*source, *size) <= 0:
        raise Error(f"H and W must be at least 1 before and after, got {source} to {size}. Use a larger size.")
    if output_size is not None:
        return size, tuple(float(np.float32(old) / np.float32(new)) for old, new in zip(source, size, strict=True))
    return size, tuple(1 / scale for scale in scales)


def _nearest_steps(shape: Shape, output_size: Any, scale_factors: Any) -> list[tuple[int, float, int]]:
    """For H and W: the new size, the step through the source, and the source's last pixel."""
    size, steps = resampled_size(shape, output_size, scale_factors)
    return [
        (new, old / new if sum(size) <= _SMALL_RESULT and new in (old, 2 * old) else step, old - 1)
        for old, new, step in zip(shape[-2:], size, steps, strict=True)
    ]


def _nearest_reference(x: Array, output_size: Any, scale_factors: Any) -> Array:
    rows, columns = (
        np.minimum((np.arange(size, dtype=np.float32) * np.float32(step)).astype(int), last)
        for size, step, last in _nearest_steps(x.shape, output_size, scale_factors)
    )
    return x[..., rows[:, None], columns]


@operator(
    "upsample_nearest2d.vec",
    reference=_nearest_reference,
    samples=lambda x: [(x, [4, 9], None), (x, [2, 2], None), (x, None, [2.0, 2.0]), (x, None, [1.7, 1.1])],
)
def upsample_nearest2d(x: Value, output_size: Ints | None = None, scale_factors: Floats | None = None) -> Value:
    """Resizes H and W, up or down, by taking the nearest pixel. Give a size or a scale: (H, W) or one number."""
    require_rank(x, 4, axes="(N, C, H, W)")
    steps = _nearest_steps(x.shape, output_size, scale_factors)
    n, c, *pixel = axes(4)
    source = [at.scaled(step).at_most(last) for at, (_, step, last) in zip(pixel, steps, strict=True)]
    return moved(x, (*x.shape[:2], *(size for size, _, _ in steps)), [n, c, *source])
