"""The windows that a pooling operator slides over an image, and the kernel that visits them."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np

from ..dtypes import FLOAT32, INT32, value_range
from ..errors import Error
from ..ir.index import Divisor
from ..ir.scope import scope
from ..ir.values import ParameterValue, Value
from ..layout import Shape, ceil_div
from .arguments import pair
from .kernels import CHANNELS_LAST
from .pixels import launch_over_pixels

type Pair = tuple[int, int]

# Older Mesa silently ends a shader's loops after 65,535 iterations in all, and long sums lose accuracy.
_MOST_TAPS = 4096
_MOST_UNROLLED_TAPS = 49


class Windows(NamedTuple):
    """Each field is (H, W)."""

    counts: Pair
    size: Pair
    """For adaptive windows, the largest."""
    stride: Pair = (1, 1)
    padding: Pair = (0, 0)
    dilation: Pair = (1, 1)
    adaptive: bool = False

    @property
    def parts(self) -> int:
        """How many invocations share one window."""
        return ceil_div(self.size[0] * self.size[1], _MOST_TAPS)

    def spans(self, axis: int, size: int) -> Iterator[range]:
        """For references: each window's positions along H (0) or W (1), padding included."""
        count, step = self.counts[axis], self.dilation[axis]
        for i in range(count):
            start = i * self.stride[axis] - self.padding[axis]
            sliding = range(start, start + self.size[axis] * step, step)
            yield range(i * size // count, ceil_div((i + 1) * size, count)) if self.adaptive else sliding


def _pair_from(name: str, given: Any, least: int) -> Pair:
    numbers = pair(name, np.ravel(given).astype(int).tolist())
    if min(numbers) < least:
        raise Error(f"{name} must be at least {least}, got {numbers}.")
    return numbers


def _image_size(shape: Shape) -> Shape:
    if len(shape) not in (3, 4):
        raise Error(f"the input must have axes (N, C, H, W) or (C, H, W), got shape {shape}. Use unsqueeze first.")
    if not all(shape[-2:]):
        raise Error(f"H and W must be at least 1, got shape {shape}.")
    return shape[-2:]


def sliding_windows(shape: Shape, kernel_size: Any, stride: Any, padding: Any, dilation: Any, ceil: bool) -> Windows:
    size, margin = _pair_from("kernel_size", kernel_size, 1), _pair_from("padding", padding, 0)
    steps = size if stride is None or not np.size(stride) else _pair_from("stride", stride, 1)
    gaps = _pair_from("dilation", dilation, 1)
    counts = []
    for pixels, taps, step, pad, gap in zip(_image_size(shape), size, steps, margin, gaps, strict=True):
        if pad > taps // 2:
            raise Error(f"padding must be at most half of kernel_size {size}, got {margin}.")
        room = pixels + 2 * pad - gap * (taps - 1) - 1
        count = (ceil_div(room, step) if ceil else room // step) + 1
        # Rounding up must not add a window that starts in the padding after the image.
        counts.append(count - (ceil and (count - 1) * step >= pixels + pad))
    if min(counts) < 1:
        raise Error(
            f"a window of {size} with dilation {gaps} does not fit an image of {shape[-2:]} with padding {margin}. "
            "Use a smaller kernel_size or a larger image."
        )
    return Windows((counts[0], counts[1]), size, steps, margin, gaps)


def adaptive_windows(shape: Shape, output_size: Any) -> Windows:
    counts = _pair_from("output_size", output_size, 0)
    height, width = (
        ceil_div(pixels, max(count, 1)) + bool(pixels % max(count, 1))
        for pixels, count in zip(_image_size(shape), counts, strict=True)
    )
    return Windows(counts, (height, width), adaptive=True)


def launch_pool(
    name: str, kind: str, x: Value, windows: Windows, unrounded: bool = False, **parameters: ParameterValue
) -> Value:
    """The "AVERAGE", "MAXIMUM" or "POSITION" of each window. If they have parts, those come as a first axis."""
    floats, in_parts = x.dtype.kind == "f", windows.parts > 1
    shape = (*x.shape[:-2], *windows.counts)
    dtype = INT32 if kind == "POSITION" else FLOAT32 if unrounded else x.dtype
    height, width = windows.size
    unrolls = not windows.adaptive and height * width <= _MOST_UNROLLED_TAPS
    pattern = windows.size, windows.stride, windows.dilation
    unrolls &= scope().choose("window", pattern) == pattern
    defines: Mapping[str, str] = {
        **dict.fromkeys([kind] + ["ADAPTIVE"] * windows.adaptive, "1"),
        "UNROLL": "[[unroll]]" if unrolls else "",
        "START": "0" if kind == "AVERAGE" else "-INFINITY" if floats else hex(int(value_range(x.dtype)[0]) % 2**32),
    }
    geometry = {f"window_{key}": getattr(windows, key)[::-1] for key in ("size", "stride", "padding", "dilation")}
    return launch_over_pixels(
        name,
        "pool",
        {"x": x},
        (windows.parts, *shape) if in_parts else shape,
        dtype,
        parameters={**geometry, "by_window_width": Divisor(width), "part_taps": _MOST_TAPS, **parameters},
        constants={
            "known_taps": height * width if unrolls else 0,
            "known_width": width if unrolls else 1,
            "known_stride": windows.stride[1] if unrolls else 1,
            "known_dilation": windows.dilation[1] if unrolls else 1,
            # The nearest pixel to one in the padding is then in the same window, and cannot change its maximum.
            "repeats_edge": kind == "MAXIMUM" and windows.dilation == (1, 1) and not in_parts,
            "in_parts": in_parts,
        },
        defines=defines,
        temporary=CHANNELS_LAST if in_parts else None,
    )
