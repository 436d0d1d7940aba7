"""Operators that read where a tensor of indices says. An index out of range fails the run."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from ..dtypes import BOOL, INT32, Array
from ..errors import Error
from ..ir.index import Index, axes, unflatten
from ..ir.scope import scope
from ..ir.values import Lookup, Read, Value
from ..layout import Shape, as_shape
from .arguments import OptionalValues, replaced, require_rank, wrap_dim
from .primitives import broadcast_shape, formula, moved
from .registry import operator
from .reshape import view
from .samples import indices_below


def lookup(indices: Value, at: tuple[Index | int, ...] | Index | None, size: int, wraps: bool = False) -> Lookup:
    if indices.dtype != INT32:
        remedy = 'Convert them with .to(dtype="int32").'
        if indices.dtype == BOOL:
            remedy = "A mask would make the shape depend on the data: use where or masked_fill."
        raise Error(f"indices must be int32 or int64, got {indices.dtype}. {remedy}")
    if not size and indices.layout.numel:
        raise Error("every index is out of range for an axis of size 0.")
    return Lookup(Read(indices, at), size, scope().origin, wraps)


def require_fitting_index(shape: Shape, sizes: Shape, dim: int) -> None:
    if len(sizes) != len(shape) or any(map(int.__gt__, replaced(shape, dim), replaced(sizes, dim))):
        raise Error(f"index must have the input's rank and be no larger but in dim {dim}, got {shape} for {sizes}.")


def _gather_reference(x: Array, dim: int, index: Array, sparse_grad: bool) -> Array:
    at: list[Any] = list(np.indices(np.atleast_1d(index).shape))
    at[dim] = index
    return np.atleast_1d(x)[tuple(at)].reshape(index.shape)


def _gather_samples(x: Array) -> list[tuple[Any, ...]]:
    if not x.ndim:
        return [(x, 0, np.array(0))]
    smaller = [max(size - 1, min(size, 1)) for size in x.shape]
    return [(x, 0, indices_below(x.shape[0], *smaller)), (x, -1, indices_below(x.shape[-1], *x.shape[:-1], 6))]


@operator("gather", reference=_gather_reference, samples=_gather_samples)
def gather(x: Value, dim: int, index: Value, *, sparse_grad: bool = False) -> Value:
    """In the shape of `index`: the element at each position, but along `dim` at the position that `index` holds."""
    dim = wrap_dim(dim, x.rank)
    sizes, shape = x.shape or (1,), index.shape or (1,)
    require_fitting_index(shape, sizes, dim)
    if not x.rank:
        x = view(x, sizes)
    # A bare axis would promise that the sizes are equal.
    at = [axis + 0 for axis in axes(x.rank)]
    return moved(x, index.shape, replaced(at, dim, lookup(index, None, sizes[dim])))


@operator(
    "index_select",
    reference=lambda x, dim, index: np.take(x, index.ravel(), dim),
    samples=lambda x: [(x, dim - x.ndim, indices_below(size, 5)) for dim, size in enumerate(x.shape)][-3:],
)
def index_select(x: Value, dim: int, index: Value) -> Value:
    """The positions along `dim` that `index` lists."""
    dim = wrap_dim(dim, x.rank)
    if index.rank > 1 or (not x.rank and index.layout.numel != 1):
        raise Error(f"index must be a list of positions, got shape {index.shape} for an input of shape {x.shape}.")
    if not x.rank:
        return gather(x, 0, view(index, ()))
    at = axes(x.rank)
    found = lookup(index, (at[dim],) * index.rank, x.shape[dim])
    return moved(x, replaced(x.shape, dim, index.layout.numel), replaced(at, dim, found))


@operator(
    "embedding",
    reference=lambda weight, indices, *_: weight[indices],
    samples=lambda x: [(x, indices_below(len(x), *shape)) for shape in [(), (6,), (2, 5), (2, 1, 3)] if x.ndim == 2],
)
def embedding(
    weight: Value, indices: Value, padding_idx: int = -1, scale_grad_by_freq: bool = False, sparse: bool = False
) -> Value:
    """The row of `weight` for each index. The other arguments bear only on gradients."""
    require_rank(weight, 2, axes="(rows, features)")
    *at, feature = axes(indices.rank + 1)
    rows, features = weight.shape
    return moved(weight, as_shape((*indices.shape, features)), [lookup(indices, tuple(at), rows), feature])


def _combined_offsets(given: dict[int, Value], sizes: Shape) -> Value:
    """Row-major offsets among the indexed axes, one tensor at a time so that any device can bind them."""
    try:
        shape = broadcast_shape(*(indices.shape for indices in given.values()))
    except Error as error:
        raise Error(f"the indices' {error}") from None
    offsets = None
    for dim, indices in given.items():
        found = lookup(indices, None, sizes[dim], wraps=True)
        if offsets is None:
            offsets = formula("{0}", [found], shape, INT32)
        else:
            offsets = formula("{0} + {1} * {2}", [found, offsets, sizes[dim]], shape, INT32)
    assert offsets
    return offsets


def _index_samples(x: Array) -> list[tuple[Any, ...]]:
    if not x.ndim:
        return []
    first, last = indices_below(x.shape[0], 2, 1) - 1, indices_below(x.shape[-1], 5)
    skipped = [None] * (x.ndim - 2)
    both = [(x, [first, *skipped, last]), (x, [*skipped, np.array(-1), last])] if x.ndim > 1 else []
    return [(x, [first]), (x, [*[None] * (x.ndim - 1), last]), *both]


@operator(
    "index.Tensor",
    reference=lambda x, indices: x[tuple(slice(None) if each is None else each for each in indices)],
    samples=_index_samples,
)
def index(x: Value, indices: OptionalValues) -> Value:
    """x[i, j, ...] for tensors of indices that broadcast together. None stands for a whole axis."""
    given = {dim: each for dim, each in enumerate(indices) if each is not None}
    if not given or len(indices) > x.rank:
        raise Error(f"give at least one tensor of indices and at most {x.rank}, for shape {x.shape}.")
    offsets = _combined_offsets(given, x.shape) if len(given) > 1 else given[min(given)]
    # The indices' axes take the place of the indexed ones if those are neighbours, and else come first.
    start = min(given) if max(given) - min(given) < len(given) else 0
    kept = [size for dim, size in enumerate(x.shape) if dim not in given]
    shape = as_shape((*kept[:start], *offsets.shape, *kept[start:]))
    at = axes(len(shape))
    sizes = [x.shape[dim] for dim in given]
    found = lookup(offsets, tuple(at[start : start + offsets.rank]), math.prod(sizes), wraps=True)
    looked_up, whole = iter(unflatten(found, sizes)), iter(at[:start] + at[start + offsets.rank :])
    return moved(x, shape, [next(looked_up if dim in given else whole) for dim in range(x.rank)])
