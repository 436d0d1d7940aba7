"""Convolutions, pools and resizes, from the 2D ones and from products."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import torch
from torch import Tensor
from torch.fx.experimental.symbolic_shapes import statically_known_true
from torch.nn import functional

from .table import DECOMPOSITIONS, aten, decomposes, positions


@decomposes(aten.upsample_nearest2d.default)
def _nearest(x: Tensor, output_size: Sequence[int], *scales: float | None) -> Any:
    return NotImplemented if any(scales) else aten.upsample_nearest2d.vec(x, output_size, None)


def _for_each_axis(sizes: Sequence[int], count: int) -> list[int]:
    return list(sizes) * (count // len(sizes))


@decomposes(aten.convolution.default)
def _convolution_3d(x: Tensor, weight: Tensor, bias: Tensor | None, *options: Any) -> Any:
    """Each depth of the result is an image of the batch, and the window's depths are channels."""
    if weight.ndim != 5:
        return NotImplemented
    stride, padding, dilation, transposed, extra, groups = options
    stride, padding, dilation, extra = (_for_each_axis(each, 3) for each in (stride, padding, dilation, extra))
    reach = dilation[0] * (weight.shape[2] - 1)
    if transposed:  # along depth, the mirrored window over the input with zeros between its planes
        spread = functional.pad(x.unsqueeze(3), [0, 0, 0, 0, 0, stride[0] - 1]).flatten(2, 3)
        before, after = reach - padding[0], reach - padding[0] + extra[0] - (stride[0] - 1)
        x, step, weight = spread, 1, weight.flip(2).transpose(1, 2).flatten(0, 1)
    else:
        before, after, step, weight = padding[0], padding[0], stride[0], weight.flatten(1, 2)
    if before or after:
        x = functional.pad(x, [0, 0, 0, 0, before, after])
    windows = x.unfold(2, reach + 1, step)[..., :: dilation[0]].permute(0, 2, 1, 5, 3, 4)
    images = windows.flatten(2, 3).flatten(0, 1)
    y = aten.convolution(images, weight, bias, stride[1:], padding[1:], dilation[1:], transposed, extra[1:], groups)
    return y.unflatten(0, windows.shape[:2]).transpose(1, 2)


def _planes_then_depth(x: Tensor, planes: Callable[[Tensor], Tensor], depth: Callable[[Tensor], Tensor]) -> Tensor:
    """A 3D pool from two 2D ones. The second gets depth as its H, and all of a plane as its W."""
    pooled = planes(x.flatten(0, -3))
    columns = depth(pooled.reshape(-1, x.shape[-3], pooled.shape[1] * pooled.shape[2]))
    return columns.reshape(*x.shape[:-3], columns.shape[1], *pooled.shape[1:])


@decomposes(aten.avg_pool3d.default)
def _average_3d(
    x: Tensor,
    kernel_size: Sequence[int],
    stride: Sequence[int] = (),
    padding: Sequence[int] = (0,),
    ceil_mode: bool = False,
    count_include_pad: bool = True,
    divisor_override: int | None = None,
) -> Tensor:
    size, step, border = (_for_each_axis(each, 3) for each in (kernel_size, stride or kernel_size, padding))
    modes = ceil_mode, count_include_pad
    return _planes_then_depth(
        x,
        lambda y: aten.avg_pool2d(y, size[1:], step[1:], border[1:], *modes, divisor_override),
        lambda y: aten.avg_pool2d(y, [size[0], 1], [step[0], 1], [border[0], 0], *modes, divisor_override and 1),
    )


@decomposes(aten.max_pool3d.default)
def _maximum_3d(
    x: Tensor,
    kernel_size: Sequence[int],
    stride: Sequence[int] = (),
    padding: Sequence[int] = (0,),
    dilation: Sequence[int] = (1,),
    ceil_mode: bool = False,
) -> Tensor:
    sizes = [_for_each_axis(each, 3) for each in (kernel_size, stride or kernel_size, padding, dilation)]
    in_depth = [[size[0], other] for size, other in zip(sizes, (1, 1, 0, 1), strict=True)]
    return _planes_then_depth(
        x,
        lambda y: aten.max_pool2d(y, *(size[1:] for size in sizes), ceil_mode),
        lambda y: aten.max_pool2d(y, *in_depth, ceil_mode),
    )


@decomposes(aten._adaptive_avg_pool3d.default)
def _adaptive_average_3d(x: Tensor, size: Sequence[int]) -> Tensor:
    pool = aten._adaptive_avg_pool2d
    return _planes_then_depth(x, lambda y: pool(y, size[1:]), lambda y: pool(y, [size[0], y.shape[2]]))


@decomposes(aten.adaptive_max_pool2d.default)
def _adaptive_maximum(x: Tensor, size: Sequence[int]) -> Any:
    height, width = x.shape[-2:]
    if statically_known_true(height % size[0] == 0) and statically_known_true(width % size[1] == 0):
        return NotImplemented  # an ordinary pool

    def taps(length: int, count: int) -> Tensor:
        """Each window's positions. A short one repeats its last."""
        windows = torch.arange(count, device=x.device)[:, None]
        first, last = windows * length // count, ((windows + 1) * length - 1) // count
        return (first + torch.arange(length // count + 2, device=x.device)).minimum(last)

    at = (taps(height, size[0])[:, None, :, None] * width + taps(width, size[1])[None, :, None, :]).flatten(2)
    values, tap = x.flatten(-2)[..., at].max(-1)
    return values, at.expand(*x.shape[:-2], *at.shape).gather(-1, tap.unsqueeze(-1)).squeeze(-1)


@decomposes(aten.col2im.default)
def _fold(x: Tensor, *options: Sequence[int]) -> Tensor:
    """A transposed convolution whose weight puts each tap in its place."""
    size, kernel, dilation, padding, stride = (_for_each_axis(each, 2) for each in options)
    slack = [size[i] + 2 * padding[i] - dilation[i] * (kernel[i] - 1) - 1 for i in range(2)]
    taps = math.prod(kernel)
    blocks = x.reshape(-1, taps, slack[0] // stride[0] + 1, slack[1] // stride[1] + 1)
    weight = torch.eye(taps, dtype=x.dtype, device=x.device).view(taps, 1, *kernel)
    extra = [slack[i] % stride[i] for i in range(2)]
    images = aten.conv_transpose2d(blocks, weight, None, stride, padding, extra, 1, dilation)
    return images.reshape(*x.shape[:-2], x.shape[-2] // taps, *size)


def _triangle(distance: Tensor) -> Tensor:
    return (1 - distance).clamp(min=0)


def _cubic(distance: Tensor) -> Tensor:
    """Keys's, with a = -0.5 as in Pillow."""
    far = ((2.5 - 0.5 * distance) * distance - 4) * distance + 2
    return torch.where(distance < 1, (1.5 * distance - 2.5) * distance * distance + 1, far * (distance < 2))


def _antialiased(
    shape: Callable[[Tensor], Tensor], x: Tensor, size: Sequence[int], align_corners: bool, *factors: float | None
) -> Any:
    """For each axis, a product with the matrix of every pixel's share in every new one."""
    if not x.is_floating_point():
        return NotImplemented
    for new, factor in zip(size, (*factors, None, None), strict=False):
        x = x.transpose(-2, -1)
        old = x.shape[-1]
        if statically_known_true(old == new):
            continue
        corners_apart = (old - 1) / (new - 1) if align_corners and new > 1 else 0.0
        scale = corners_apart if align_corners else 1 / factor if factor else old / new
        centres = (torch.arange(new, device=x.device) + 0.5) * scale
        widening: Any = torch.sym_max(scale, 1.0)
        shares = shape((positions(x, -1)[:, None] + 0.5 - centres).abs() / widening)
        x = x @ (shares / shares.sum(0)).to(x.dtype)
    return x


DECOMPOSITIONS[aten._upsample_bilinear2d_aa.default] = partial(_antialiased, _triangle)
DECOMPOSITIONS[aten._upsample_bicubic2d_aa.default] = partial(_antialiased, _cubic)
