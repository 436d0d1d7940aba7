"""A convolution's sizes, checked, and what it computes in NumPy."""

from __future__ import annotations

import itertools
from typing import Any, NamedTuple

import numpy as np

from ..dtypes import Array, Scalar
from ..errors import Error, one_of
from ..layout import Shape
from .arguments import Ints
from .samples import promoted


class Geometry(NamedTuple):
    """A convolution's sizes. Pairs are (H, W); in one dimension H is 1."""

    size: Ints
    """The result's."""
    window: Ints
    stride: Ints
    padding: Ints
    """Before the first pixel."""
    dilation: Ints
    transposed: bool
    groups: int
    group_inputs: int
    group_outputs: int

    @property
    def constants(self) -> dict[str, Scalar]:
        pairs = {"WINDOW": self.window, "STRIDE": self.stride, "DILATION": self.dilation}
        named = {f"{name}_{axis}": n for name, pair in pairs.items() for axis, n in zip("HW", pair, strict=True)}
        return {**named, "TRANSPOSED": self.transposed}

    def weight_index(self, group: Any, tap: Any, member: Any, output: Any) -> list[Any]:
        """Where the weight from one of a group's inputs to one of its outputs is."""
        position = [tap // self.window[1], tap % self.window[1]]
        if self.transposed:
            return [group * self.group_inputs + member, output, *position]
        return [group * self.group_outputs + output, member, *position]


def _per_axis(name: str, given: Any, count: int, least: int) -> Ints:
    numbers = tuple(np.ravel(given).tolist())
    if len(numbers) not in (1, count) or min(numbers) < least:
        raise Error(f"{name} must be one number or {count}, each at least {least}; got {list(numbers)}.")
    return (least,) * (2 - count) + numbers * (count // len(numbers))


def geometry_of(
    x: Shape, weight: Shape, stride: Any, padding: Any, dilation: Any, transposed: bool, extra: Any, groups: int
) -> Geometry:
    count = len(weight) - 2
    if count not in (1, 2) or len(x) != len(weight):
        raise Error(f"x and weight must both have 3 axes (1D) or 4 (2D), got shapes {x} and {weight}.")
    if groups < 1 or weight[0] % groups or not all(weight):
        raise Error(f"groups={groups} must divide the first size of weight {weight}, which has no size 0.")
    inputs, outputs = (weight[0] // groups, weight[1]) if transposed else (weight[1], weight[0] // groups)
    if x[1] != groups * inputs:
        raise Error(f"weight {weight} with groups={groups} takes {groups * inputs} channels, but x is {x}.")
    source, window = (1, *x[2:])[-2:], (1, *weight[2:])[-2:]
    stride, dilation = _per_axis("stride", stride, count, 1), _per_axis("dilation", dilation, count, 1)
    spans = [d * (k - 1) for d, k in zip(dilation, window, strict=True)]
    if not isinstance(padding, str):
        both_sides = [2 * n for n in _per_axis("padding", padding, count, 0)]
    elif one_of("padding", padding, ("same", "valid")) == "same" and stride != (1, 1):
        raise Error(f'padding="same" needs a stride of 1, got {list(stride)}.')
    else:
        both_sides = spans if padding == "same" else [0, 0]
    sizes = zip(source, spans, stride, both_sides, strict=True)
    if transposed:
        extra = _per_axis("output_padding", extra, count, 0)
        if any(more >= max(s, d) for more, s, d in zip(extra, stride, dilation, strict=True)):
            raise Error(f"output_padding must be below the stride or the dilation, got {list(extra[-count:])}.")
        size = tuple((n - 1) * s - p + span + 1 + more for (n, span, s, p), more in zip(sizes, extra, strict=True))
    else:
        size = tuple((n + p - span - 1) // s + 1 for n, span, s, p in sizes)
    if min(*size, *source) < 1:
        raise Error(f"a window of {weight[2:]} leaves no pixel of {x[2:]}. Use a larger input or more padding.")
    return Geometry(
        size, window, stride, tuple(n // 2 for n in both_sides), dilation, transposed, groups, inputs, outputs
    )


def convolution_reference(x: Array, weight: Array, bias: Array | None, *options: Any) -> Array:
    g = geometry_of(x.shape, weight.shape, *options)
    images, weights = promoted(x, weight)
    images = images.reshape(len(x), g.groups, g.group_inputs, *(1, *x.shape[2:])[-2:])
    weights = weights.reshape(g.groups, -1, weight.shape[1], *g.window)
    weights = weights.swapaxes(1, 2) if g.transposed else weights
    result = np.zeros((len(x), g.groups, g.group_outputs, *g.size), images.dtype)
    for tap in itertools.product(*map(range, g.window)):
        (ours_h, theirs_h), (ours_w, theirs_w) = (
            _overlap(g, axis, tap[axis], images.shape[3 + axis]) for axis in (0, 1)
        )
        under = images[..., theirs_h[:, None], theirs_w]
        result[..., ours_h[:, None], ours_w] += np.einsum(
            "ngihw,goi->ngohw", under, weights[..., tap[0], tap[1]], optimize=True
        )
    result = result.reshape(len(x), g.groups * g.group_outputs, *g.size[4 - x.ndim :])
    return result if bias is None else result + promoted(bias)[0].reshape(-1, *[1] * (x.ndim - 2))


def _overlap(g: Geometry, axis: int, tap: int, source_size: int) -> tuple[Array, Array]:
    """Along one axis: the result's pixels that a tap adds to, and the source's pixels that it reads."""
    coarse_size, fine_size = (source_size, g.size[axis]) if g.transposed else (g.size[axis], source_size)
    coarse = np.arange(coarse_size)
    fine = coarse * g.stride[axis] + tap * g.dilation[axis] - g.padding[axis]
    inside = (fine >= 0) & (fine < fine_size)
    return (fine[inside], coarse[inside]) if g.transposed else (coarse[inside], fine[inside])
