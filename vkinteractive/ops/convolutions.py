"""Convolutions in one and two dimensions: strided, dilated, grouped, depthwise and transposed."""

from __future__ import annotations

from typing import Any

from ..dtypes import Array
from ..ir.index import axes
from ..ir.values import Value
from .arguments import Ints, require_rank
from .convolution_geometry import convolution_reference
from .convolution_kernels import convolved
from .matrix_products import sample_weights
from .primitives import moved
from .registry import operator


def _samples(x: Array) -> list[tuple[Any, ...]]:
    if x.ndim not in (3, 4) or not x.size:
        return []
    channels, count = x.shape[1], x.ndim - 2
    calls = []
    # Weight's leading sizes, window, stride, padding, dilation, transposed, output padding, groups.
    for first, second, window, *options, groups in (
        (5, channels, (3, 2), 2, 1, 1, False, 0, 1),
        (channels, 1, (3, 3), 1, 2, 2, False, 0, channels),
        (channels, 2, (2, 3), 2, 1, 1, True, 1, channels),
        (8, channels // 2, (1, 1), 1, 0, 1, False, 0, 2),
        (channels, 6, (2, 3), 3, 0, 2, True, 0, 1),
    ):
        lists = [option if isinstance(option, bool) else [option] * count for option in options]
        bias = sample_weights(x, first) if groups == 1 and not options[3] else None
        calls.append((x, sample_weights(x, first, second, *window[:count]), bias, *lists, groups))
    return calls


@operator("convolution", reference=convolution_reference, samples=_samples)
def convolution(
    x: Value,
    weight: Value,
    bias: Value | None = None,
    stride: Ints = (1,),
    padding: Ints = (0,),
    dilation: Ints = (1,),
    transposed: bool = False,
    output_padding: Ints = (0,),
    groups: int = 1,
) -> Value:
    """A convolution of (N, C, W) or (N, C, H, W), or its transpose."""
    return convolved(x, weight, bias, stride, padding, dilation, transposed, output_padding, groups)


def _in_dimensions(count: int, x: Value, weight: Value, bias: Value | None, *options: Any) -> Value:
    """`convolved` for an input that may lack its batch axis."""
    require_rank(weight, count + 2, axes=f"(out, in, {'H, W'[-3 * count + 2 :]}) as a weight")
    if x.rank != count + 1:
        return convolved(x, weight, bias, *options)
    result = convolved(moved(x, (1, *x.shape), axes(x.rank)), weight, bias, *options)
    return moved(result, result.shape[1:], [0, *axes(x.rank)])


def _plain_reference(
    x: Array, weight: Array, bias: Any, stride: Any, padding: Any, dilation: Any, groups: int
) -> Array:
    return _batched_reference(x, weight, bias, stride, padding, dilation, False, 0, groups)


def _transposed_reference(x: Array, weight: Array, bias: Any, *options: Any) -> Array:
    stride, padding, output_padding, groups, dilation = options
    return _batched_reference(x, weight, bias, stride, padding, dilation, True, output_padding, groups)


def _batched_reference(x: Array, weight: Array, *rest: Any) -> Array:
    return (
        convolution_reference(x, weight, *rest)
        if x.ndim == weight.ndim
        else convolution_reference(x[None], weight, *rest)[0]
    )


def _samples_in(count: int, transposed: bool) -> Any:
    def samples(x: Array) -> list[tuple[Any, ...]]:
        if x.ndim not in (count + 1, count + 2) or not x.size:
            return []
        channels, window = x.shape[-count - 1], (2, 3)[:count]
        if transposed:
            return [(x, sample_weights(x, channels, 2, *window), sample_weights(x, 2), [2] * count)]
        weight = sample_weights(x, 2, channels, *window)
        return [(x, weight, sample_weights(x, 2), [2] * count, [1] * count), (x, weight, None, [1] * count, "same")]

    return samples


@operator("conv1d", "conv1d.padding", reference=_plain_reference, samples=_samples_in(1, transposed=False))
def conv1d(
    x: Value,
    weight: Value,
    bias: Value | None = None,
    stride: Ints = (1,),
    padding: Ints | str = (0,),
    dilation: Ints = (1,),
    groups: int = 1,
) -> Value:
    """`convolution` along W. `padding` may be "same" or "valid"."""
    return _in_dimensions(1, x, weight, bias, stride, padding, dilation, False, 0, groups)


@operator("conv2d", "conv2d.padding", reference=_plain_reference, samples=_samples_in(2, transposed=False))
def conv2d(
    x: Value,
    weight: Value,
    bias: Value | None = None,
    stride: Ints = (1,),
    padding: Ints | str = (0,),
    dilation: Ints = (1,),
    groups: int = 1,
) -> Value:
    """`convolution` along H and W. `padding` may be "same" or "valid"."""
    return _in_dimensions(2, x, weight, bias, stride, padding, dilation, False, 0, groups)


@operator("conv_transpose1d", reference=_transposed_reference, samples=_samples_in(1, transposed=True))
def conv_transpose1d(
    x: Value,
    weight: Value,
    bias: Value | None = None,
    stride: Ints = (1,),
    padding: Ints = (0,),
    output_padding: Ints = (0,),
    groups: int = 1,
    dilation: Ints = (1,),
) -> Value:
    """The transposed `convolution` along W."""
    return _in_dimensions(1, x, weight, bias, stride, padding, dilation, True, output_padding, groups)


@operator("conv_transpose2d.input", reference=_transposed_reference, samples=_samples_in(2, transposed=True))
def conv_transpose2d(
    x: Value,
    weight: Value,
    bias: Value | None = None,
    stride: Ints = (1,),
    padding: Ints = (0,),
    output_padding: Ints = (0,),
    groups: int = 1,
    dilation: Ints = (1,),
) -> Value:
    """The transposed `convolution` along H and W."""
    return _in_dimensions(2, x, weight, bias, stride, padding, dilation, True, output_padding, groups)
