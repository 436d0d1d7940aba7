"""Operators that reorder, add, drop, split or merge axes."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from ..dtypes import Array
from ..errors import Error
from ..ir.index import Offset, axes
from ..ir.values import Value
from ..layout import Shape, as_shape
from .arguments import Ints, wrap_dim, wrap_dims
from .primitives import moved
from .registry import operator


def _permute_samples(x: Array) -> list[tuple[Any, ...]]:
    dims = list(range(x.ndim))
    return [(x, dims[::-1]), (x, dims[1:] + dims[:1]), (x, [*dims[:-2], -1, -2] if x.ndim > 1 else dims)]


@operator(
    "permute", "permute_copy", reference=lambda x, dims: x.transpose(dims), samples=_permute_samples, variadic=True
)
def permute(x: Value, dims: Ints) -> Value:
    """Reorders the axes: axis i of the result is axis dims[i] of the input."""
    if len(dims) != x.rank:
        raise Error(f"dims must name each of the {x.rank} axes of shape {x.shape} once, got {list(dims)}.")
    dims = wrap_dims(dims, x.rank)
    index = axes(x.rank)
    return moved(x, tuple(x.shape[dim] for dim in dims), [index[dims.index(dim)] for dim in range(x.rank)])


@operator(
    "transpose.int",
    "transpose_copy.int",
    reference=lambda x, dim0, dim1: x.swapaxes(dim0, dim1) if x.ndim else x,
    samples=lambda x: [(x, 0, -1), (x, -2, 1)],
)
def transpose(x: Value, dim0: int, dim1: int) -> Value:
    """Swaps two axes."""
    first, second = wrap_dim(dim0, x.rank), wrap_dim(dim1, x.rank)
    return permute(x, tuple({first: second, second: first}.get(dim, dim) for dim in range(x.rank)))


def _squeezed(shape: Shape, dim: Ints | int | None) -> Shape:
    dims = range(len(shape)) if dim is None else wrap_dims(np.ravel(dim).astype(int).tolist(), len(shape))
    return tuple(size for axis, size in enumerate(shape) if size != 1 or axis not in dims)


@operator(
    "squeeze",
    "squeeze.dim",
    "squeeze.dims",
    "squeeze_copy",
    "squeeze_copy.dim",
    "squeeze_copy.dims",
    reference=lambda x, dim: x.reshape(_squeezed(x.shape, dim)),
    samples=lambda x: [(x,), (x, 0), (x, -1), (x, [0, 1])],
    variadic=True,
)
def squeeze(x: Value, dim: Ints | None = None) -> Value:
    """Drops axes of size 1: all of them, or those among `dim`."""
    # By offset, so that the shader is the same whichever axes have size 1 after a resize.
    return moved(x, _squeezed(x.shape, dim), Offset())


@operator("unsqueeze", "unsqueeze_copy", reference=np.expand_dims, samples=lambda x: [(x, 0), (x, -1), (x, 1)])
def unsqueeze(x: Value, dim: int) -> Value:
    """Adds an axis of size 1 at `dim`."""
    dim = wrap_dim(dim, x.rank + 1)
    index = axes(x.rank + 1)
    return moved(x, as_shape((*x.shape[:dim], 1, *x.shape[dim:])), index[:dim] + index[dim + 1 :])


def _view_samples(x: Array) -> list[tuple[Any, ...]]:
    return [(x, [-1]), (x, x.shape[::-1]), (x, [1, *x.shape[:1], -1])]


@operator("view", "view_copy", "_unsafe_view", reference=np.reshape, samples=_view_samples, variadic=True)
def view(x: Value, size: Ints) -> Value:
    """The same elements, in row-major order, in another shape. One size may be -1."""
    numel = x.layout.numel
    if size.count(-1) > 1 or any(n < -1 for n in size):
        raise Error(f"at most one size may be -1, and no other negative; got {list(size)}.")
    known = math.prod(n for n in size if n != -1)
    if -1 in size and not known:
        raise Error(f"-1 could be any size next to a 0, in {list(size)}. Give the size.")
    shape = tuple(numel // known if n == -1 else n for n in size)
    if math.prod(shape) != numel:
        raise Error(
            f"the {numel} elements of shape {x.shape} do not fill shape {size}. "
            "Give sizes with the same product; a -1 follows a resize."
        )
    return moved(x, as_shape(shape), Offset())


@operator("reshape", reference=np.reshape, samples=_view_samples, variadic=True)
def reshape(x: Value, shape: Ints) -> Value:
    """The same as `view`: any layout can be viewed in any shape."""
    return view(x, shape)


def _flattened(shape: Shape, start_dim: int, end_dim: int) -> Shape:
    start, end = wrap_dim(start_dim, len(shape)), wrap_dim(end_dim, len(shape)) + 1
    if start >= end:
        raise Error(f"start_dim cannot come after end_dim, got {start_dim} and {end_dim} for shape {shape}.")
    return (*shape[:start], math.prod(shape[start:end]), *shape[end:])


@operator(
    "flatten.using_ints",
    reference=lambda x, *dims: x.reshape(_flattened(x.shape, *dims)),
    samples=lambda x: [(x,), (x, 1), (x, 0, -2)],
)
def flatten(x: Value, start_dim: int = 0, end_dim: int = -1) -> Value:
    """Merges the axes from `start_dim` to `end_dim` into one."""
    return view(x, _flattened(x.shape, start_dim, end_dim))
