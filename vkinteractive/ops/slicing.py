"""Operators that take a part of a tensor."""

from __future__ import annotations

from itertools import accumulate
from typing import Any

import numpy as np

from ..dtypes import Array
from ..errors import Error
from ..ir.index import axes
from ..ir.values import Value
from ..layout import as_shape, ceil_div
from .arguments import Ints, existing_dim, replaced, wrap_dim
from .primitives import copy, moved
from .registry import operator


def _along(x: Array, dim: int, part: slice) -> Array:
    return x[(*[slice(None)] * (dim % x.ndim), part)]


@operator(
    "slice.Tensor",
    "slice_copy.Tensor",
    reference=lambda x, dim, *part: _along(x, dim, slice(*part)),
    samples=lambda x: [(x, -1, 1), (x, 0, None, -1), (x, 1, -100, 2**63 - 1, 2), (x, -2, 3, 1)],
)
def slice_(x: Value, dim: int = 0, start: int | None = None, end: int | None = None, step: int = 1) -> Value:
    """x[start:end:step] along `dim`."""
    dim = existing_dim(dim, x)
    if step <= 0:
        raise Error(f"step must be above 0, as in PyTorch; got {step}. Use flip to reverse an axis.")
    taken = range(x.shape[dim])[start:end:step]
    index = axes(x.rank)
    source = index[dim] * min(step, x.shape[dim]) + taken.start
    return moved(x, replaced(x.shape, dim, len(taken)), replaced(index, dim, source))


@operator(
    "select.int",
    "select_copy.int",
    reference=lambda x, dim, index: np.take(x, index, dim),
    samples=lambda x: [(x, 0, 0), (x, -1, -2), (x, 1, 2)],
)
def select(x: Value, dim: int, index: int) -> Value:
    """x[index] along `dim`, which is dropped."""
    dim = existing_dim(dim, x)
    size = x.shape[dim]
    if not -size <= index < size:
        raise Error(f"index {index} is out of range for dim {dim} of shape {x.shape}.")
    rest = axes(x.rank - 1)
    return moved(x, replaced(x.shape, dim), [*rest[:dim], index % size, *rest[dim:]])


def _piece_sizes(size: int, split_size: Any) -> list[int]:
    if not isinstance(split_size, int):
        if sum(split_size) != size or min(split_size, default=0) < 0:
            raise Error(f"the sizes must be 0 or more and add up to the axis's {size}, got {list(split_size)}.")
        return list(split_size)
    if split_size < 0 or (size and not split_size):
        raise Error(f"split_size must be above 0, got {split_size}.")
    return [min(split_size, size - start) for start in range(0, size, split_size)] if size else [0]


def _split_reference(x: Array, split_size: Any, dim: int) -> list[Array]:
    return np.split(x, np.cumsum(_piece_sizes(x.shape[dim], split_size))[:-1], dim)


@operator("split.Tensor", "split_copy.Tensor", reference=_split_reference, samples=lambda x: [(x, 2), (x, 4, -1)])
def split(x: Value, split_size: int | Ints, dim: int = 0) -> tuple[Value, ...]:
    """Pieces along `dim`: of one size, with a smaller last one, or of each size in a list."""
    sizes = _piece_sizes(x.shape[existing_dim(dim, x)], split_size)
    return tuple(slice_(x, dim, end - size, end) for size, end in zip(sizes, accumulate(sizes), strict=True))


@operator(
    "split_with_sizes",
    "split_with_sizes_copy",
    reference=_split_reference,
    samples=lambda x: [(x, [1, 0, size - 1], dim) for dim, size in enumerate(x.shape)][-2:],
)
def split_with_sizes(x: Value, split_sizes: Ints, dim: int = 0) -> tuple[Value, ...]:
    """Pieces of these sizes along `dim`."""
    return split(x, split_sizes, dim)


def _chunk_sizes(size: int, chunks: int) -> Any:
    if chunks <= 0:
        raise Error(f"chunks must be above 0, got {chunks}.")
    return ceil_div(size, chunks) or (0,) * chunks


@operator(
    "chunk",
    reference=lambda x, chunks, dim: _split_reference(x, _chunk_sizes(x.shape[dim], chunks), dim),
    samples=lambda x: [(x, 2, 1), (x, 3, -1)],
)
def chunk(x: Value, chunks: int, dim: int = 0) -> tuple[Value, ...]:
    """At most `chunks` pieces along `dim`, of one size but for the last."""
    return split(x, _chunk_sizes(x.shape[existing_dim(dim, x)], chunks), dim)


@operator("unbind.int", reference=lambda x, dim: list(np.moveaxis(x, dim, 0)))
def unbind(x: Value, dim: int = 0) -> tuple[Value, ...]:
    """`select` at every position along `dim`."""
    return tuple(select(x, dim, index) for index in range(x.shape[existing_dim(dim, x)]))


def _unfold_reference(x: Array, dimension: int, size: int, step: int) -> Array:
    if not x.ndim:
        return x.reshape(1)[:size]
    windows = np.lib.stride_tricks.sliding_window_view(x, size, dimension)
    return _along(windows, dimension % x.ndim, slice(None, None, step))


@operator(
    "unfold", "unfold_copy", reference=_unfold_reference, samples=lambda x: [(x, -1, 3, 2), (x, 0, 1, 1), (x, 1, 2, 1)]
)
def unfold(x: Value, dimension: int, size: int, step: int) -> Value:
    """Windows of `size`, `step` apart along `dimension`. A new last axis runs through each window."""
    dim = wrap_dim(dimension, x.rank)
    length = x.shape[dim] if x.rank else 1
    if not 0 <= size <= length or step <= 0:
        raise Error(f"size must be from 0 to the axis's {length} and step above 0, got {size} and {step}.")
    if not x.rank:
        return moved(x, (size,), ())
    *index, within = axes(x.rank + 1)
    shape = as_shape((*replaced(x.shape, dim, (length - size) // step + 1), size))
    return moved(x, shape, replaced(index, dim, index[dim] * min(step, length) + within))


@operator("alias", "alias_copy", "detach", reference=lambda x: x)
def alias(x: Value) -> Value:
    """The same elements. Tensors never change, so this is `clone`."""
    return copy(x)
