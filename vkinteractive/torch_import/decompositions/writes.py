"""Writes into a tensor or a part of one."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor

from ..sizes import same_shape
from .table import aten, decomposes, positions


@decomposes(aten.empty.memory_format)
def _empty(size: Sequence[int], *, dtype: torch.dtype | None = None, device: Any = None, **_: Any) -> Tensor:
    return torch.zeros(size, dtype=dtype, device=device)


@decomposes(aten.empty_like.default, aten.zero.default)
def _empty_like(x: Tensor, *, dtype: torch.dtype | None = None, **_: Any) -> Tensor:
    return torch.zeros_like(x, dtype=dtype)


@decomposes(aten.copy.default, aten.fill.Tensor)
def _copy(target: Tensor, source: Tensor, non_blocking: bool = False) -> Tensor:
    return source.to(target.dtype).expand(target.shape)


@decomposes(aten.slice_scatter.default)
def _slice_scatter(
    x: Tensor, part: Tensor, dim: int = 0, start: int | None = None, end: int | None = None, step: int = 1
) -> Tensor:
    if same_shape(x, part):
        return part
    before, count = aten.slice(x, dim, 0, start or 0), part.shape[dim]
    if not count:
        return x
    if step == 1:
        return torch.cat([before, part, aten.slice(x, dim, before.shape[dim] + count)], dim)
    offsets = positions(x, dim) - before.shape[dim]
    nearest = (offsets // step).clamp(0, count - 1)
    is_replaced = (nearest * step == offsets).view(-1, *[1] * (x.ndim - 1 - dim % x.ndim))
    return torch.where(is_replaced, part.index_select(dim, nearest), x)


@decomposes(aten.select_scatter.default)
def _select_scatter(x: Tensor, part: Tensor, dim: int, index: int) -> Tensor:
    return _slice_scatter(x, part.unsqueeze(dim), dim, index)


@decomposes(aten.diagonal_scatter.default)
def _diagonal_scatter(x: Tensor, part: Tensor, offset: int = 0, dim1: int = 0, dim2: int = 1) -> Tensor:
    if not part.shape[-1]:
        return x
    matrices = x.movedim((dim1, dim2), (-2, -1))
    rows, columns = positions(matrices, -2)[:, None], positions(matrices, -1)
    replacements = part[..., rows.minimum(columns).clamp(max=part.shape[-1] - 1)]
    return torch.where(columns - rows == offset, replacements, matrices).movedim((-2, -1), (dim1, dim2))


@decomposes(aten.masked_scatter.default)
def _masked_scatter(x: Tensor, mask: Tensor, source: Tensor) -> Tensor:
    x, mask = aten.broadcast_tensors([x, mask])
    if not source.numel():
        return x
    turns = (mask.flatten().cumsum(0) - 1).clamp(min=0).view(x.shape)
    return torch.where(mask, source.flatten()[turns], x)


@decomposes(aten.index_put.default, aten._unsafe_index_put.default)
def _index_put(x: Tensor, indices: Sequence[Tensor | None], values: Tensor, accumulate: bool = False) -> Any:
    given = {dim: index for dim, index in enumerate(indices) if index is not None}
    dims, count = list(given), len(given)
    values = values.to(x.dtype)
    if any(index.dtype in (torch.bool, torch.uint8) for index in given.values()):
        return _put_by_mask(x, dims[0], given[dims[0]], values, accumulate) if count == 1 else NotImplemented
    moved = x.movedim(dims, list(range(-count, 0)))
    flat = moved.flatten(-count)
    # A lookup, because it counts negative indices from the end and refuses those out of range.
    targets = aten.index(positions(flat, -1).view(moved.shape[-count:]), list(given.values()))
    first = dims[0] if dims[-1] - dims[0] < count else 0  # where x[indices] has the indices' axes
    others = flat.shape[:-1]
    shape = (*others[:first], *targets.shape, *others[first:])
    values = values.reshape(values.shape[max(values.ndim - len(shape), 0) :]).expand(shape)
    values = values.reshape(*others[:first], targets.numel(), *others[first:]).movedim(first, -1)
    written = (flat.scatter_add if accumulate else flat.scatter)(-1, targets.flatten().expand(values.shape), values)
    return written.reshape(moved.shape).movedim(list(range(-count, 0)), dims)


def _put_by_mask(x: Tensor, first_dim: int, mask: Tensor, values: Tensor, accumulate: bool) -> Any:
    """Only for values that are the same wherever the mask holds: how many places it has depends on the data."""
    later = x.ndim - first_dim - mask.ndim
    if values.ndim > later:
        return NotImplemented
    return torch.where(mask.bool().reshape(*mask.shape, *[1] * later), x + values if accumulate else values, x)


@decomposes(aten.max_unpool2d.default)
def _unpool(x: Tensor, indices: Tensor, size: Sequence[int]) -> Tensor:
    planes = x.new_zeros((*x.shape[:-2], size[0] * size[1]))
    return planes.scatter(-1, indices.flatten(-2), x.flatten(-2)).view(*x.shape[:-2], *size)
