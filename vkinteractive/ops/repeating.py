"""Operators that repeat or rearrange elements."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from ..dtypes import Array
from ..errors import Error
from ..ir.index import axes
from ..ir.values import Value
from ..layout import Shape, as_shape
from .arguments import Ints, existing_dim, replaced, wrap_dims
from .primitives import formula, moved
from .registry import operator
from .reshape import view


def _expanded(shape: Shape, size: Sequence[int]) -> Shape:
    added = len(size) - len(shape)
    if added < 0 or any(old != 1 and new not in (old, -1) for old, new in zip(shape, size[added:], strict=True)):
        raise Error(f"shape {shape} cannot expand to {list(size)}: only axes of size 1, and new ones in front, grow.")
    return as_shape([shape[dim - added] if new == -1 and dim >= added else new for dim, new in enumerate(size)])


@operator(
    "expand",
    "expand_copy",
    reference=lambda x, size, implicit: np.broadcast_to(x, _expanded(x.shape, size)),
    samples=lambda x: [(x, [6 if n == 1 else -1 for n in x.shape]), (x, [2, *(3 if n == 1 else n for n in x.shape)])],
    variadic=True,
)
def expand(x: Value, size: Ints, *, implicit: bool = False) -> Value:
    """Repeats axes of size 1, and adds axes in front, to reach `size`. A -1 keeps a size."""
    return formula("{0}", [x], _expanded(x.shape, size), x.dtype, exact=True)


@operator(
    "repeat",
    reference=np.tile,
    samples=lambda x: [(x, [1 + dim % 2 for dim in range(x.ndim)]), (x, [2, *[1] * (x.ndim - 1), 3])],
    variadic=True,
)
def repeat(x: Value, repeats: Ints) -> Value:
    """Lays copies of the tensor end to end, `repeats[i]` along axis i."""
    added = len(repeats) - x.rank
    if added < 0 or min(repeats, default=0) < 0:
        raise Error(f"repeats must be 0 or more for each of the axes of shape {x.shape}, got {list(repeats)}.")
    shape = as_shape([count * size for count, size in zip(repeats, (1,) * added + x.shape, strict=True)])
    return moved(x, shape, [at % size for at, size in zip(axes(x.rank), x.shape, strict=True)])


@operator(
    "repeat_interleave.self_int",
    reference=lambda x, repeats, dim, output_size: np.repeat(x, repeats, dim),
    samples=lambda x: [(x, 2), (x, 3, -1), (x, 2, 1)],
)
def repeat_interleave(x: Value, repeats: int, dim: int | None = None, *, output_size: int | None = None) -> Value:
    """Each element `repeats` times in a row, along `dim` or in the flattened tensor."""
    if dim is None:
        x, dim = view(x, (x.layout.numel,)), 0
    dim = existing_dim(dim, x)
    size = x.shape[dim] * repeats
    if repeats < 0:
        raise Error(f"repeats must be 0 or more, got {repeats}.")
    if output_size not in (None, size):
        raise Error(f"output_size is {output_size}, but the axis grows to {size}. Leave it out.")
    index = axes(x.rank)
    return moved(x, replaced(x.shape, dim, size), replaced(index, dim, index[dim] // repeats))


@operator(
    "flip",
    reference=lambda x, dims: np.flip(x, tuple(dims) if x.ndim else ()),
    samples=lambda x: [(x, [-1]), (x, [0, 1]), (x, list(range(x.ndim)))],
    variadic=True,
)
def flip(x: Value, dims: Ints) -> Value:
    """Reverses these axes."""
    dims = wrap_dims(dims, x.rank)
    return moved(x, x.shape, [x.shape[dim] - 1 - at if dim in dims else at for dim, at in enumerate(axes(x.rank))])


@operator(
    "roll",
    reference=lambda x, shifts, dims: np.roll(x, shifts, tuple(dims) or None),
    samples=lambda x: [(x, [2]), (x, [-9, 1], [-1, 0])],
)
def roll(x: Value, shifts: Ints, dims: Ints = ()) -> Value:
    """Shifts elements along `dims`, or in the flattened tensor. Those that fall off come back at the start."""
    if len(shifts) != max(len(dims), 1):
        raise Error(f"give one shift for each dim, got shifts {list(shifts)} and dims {list(dims)}.")
    if not dims:
        return view(roll(view(x, (x.layout.numel,)), shifts, (0,)), x.shape)
    index = axes(x.rank)
    for shift, given in zip(shifts, dims, strict=True):
        dim = existing_dim(given, x)
        index[dim] = (index[dim] + -shift % max(x.shape[dim], 1)) % x.shape[dim]
    return moved(x, x.shape, index)


def _shuffle_reference(x: Array, factor: int) -> Array:
    *batch, c, h, w = x.shape
    split = x.reshape(*batch, c // factor**2, factor, factor, h, w)
    return np.moveaxis(split, (-4, -3), (-3, -1)).reshape(*batch, c // factor**2, h * factor, w * factor)


def _shuffle_samples(x: Array) -> list[tuple[Any, ...]]:
    return [(np.concatenate([x, *[np.flip(x)] * (n * n - 1)], -3), n) for n in (2, 3) if x.ndim > 2]


@operator("pixel_shuffle", reference=_shuffle_reference, samples=_shuffle_samples)
def pixel_shuffle(x: Value, upscale_factor: int) -> Value:
    """Spreads each r * r channels over r by r pixels: (C * r * r, H, W) becomes (C, H * r, W * r)."""
    r = upscale_factor
    if x.rank < 3 or r <= 0 or x.shape[-3] % r**2:
        raise Error(
            f"the input must have axes (..., C, H, W) with C a multiple of the square of upscale_factor, "
            f"which must be above 0; got shape {x.shape} and {r}."
        )
    *sizes, channels, height, width = x.shape
    *batch, c, h, w = axes(x.rank)
    shape = (*sizes, channels // r**2, height * r, width * r)
    return moved(x, shape, [*batch, (c * r + h % r) * r + w % r, h // r, w // r])
