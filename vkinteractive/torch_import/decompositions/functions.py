"""Pointwise functions, reductions, scans and lookups."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional

from ..exporting import training_error
from .table import DECOMPOSITIONS, aten, decomposes


@decomposes(aten._unsafe_index.Tensor)
def _unchecked_index(x: Tensor, indices: Sequence[Tensor | None]) -> Tensor:
    return aten.index.Tensor(x, indices)


@decomposes(aten.linalg_vector_norm.default)
def _length(x: Tensor, order: float = 2, dim: Any = None, keepdim: bool = False, *, dtype: Any = None) -> Any:
    return x.pow(2).sum(dim, keepdim, dtype=dtype).sqrt() if order == 2 else NotImplemented


@decomposes(aten.clamp_min.default, aten.clamp_min.Tensor)
def _at_least(x: Tensor, least: Any) -> Tensor:
    return torch.maximum(x, least) if isinstance(least, Tensor) else x.clamp(min=least)


@decomposes(aten.clamp_max.default, aten.clamp_max.Tensor)
def _at_most(x: Tensor, most: Any) -> Tensor:
    return torch.minimum(x, most) if isinstance(most, Tensor) else x.clamp(max=most)


@decomposes(aten.cdist.default, aten._cdist_forward.default)
def _distances(x: Tensor, y: Tensor, order: float = 2, compute_mode: int | None = None) -> Tensor:
    return aten.linalg_vector_norm(x.unsqueeze(-2) - y.unsqueeze(-3), order, [-1])


def _scan(x: Tensor, dim: int, combine: Callable[[Tensor, Tensor], Tensor]) -> Tensor:
    """Each step doubles how far back an element's result reaches."""
    reach = 1
    while x.ndim and reach < x.shape[dim]:
        later = combine(aten.slice(x, dim, 0, -reach), aten.slice(x, dim, reach))
        x = torch.cat([aten.slice(x, dim, 0, reach), later], dim)
        reach *= 2
    return x


@decomposes(aten.cumprod.default)
def _running_product(x: Tensor, dim: int, *, dtype: torch.dtype | None = None) -> Tensor:
    return _scan(x.to(dtype or (x.dtype if x.is_floating_point() else torch.int64)), dim, torch.mul)


@decomposes(aten.logcumsumexp.default)
def _running_logsumexp(x: Tensor, dim: int) -> Tensor:
    return _scan(x, dim, torch.logaddexp)


@decomposes(aten.prod.default, aten.prod.dim_int)
def _product(x: Tensor, dim: int | None = None, keepdim: bool = False, *, dtype: torch.dtype | None = None) -> Any:
    if not x.numel():
        return NotImplemented
    if dim is None or not x.ndim:
        return x.flatten().cumprod(0, dtype=dtype)[-1]
    last = x.cumprod(dim, dtype=dtype).select(dim, -1)
    return last.unsqueeze(dim) if keepdim else last


@decomposes(aten.hypot.default)
def _hypotenuse(x: Tensor, y: Tensor) -> Tensor:
    """By the ratio of the sides, whose square cannot overflow."""
    long, short = x.abs().maximum(y.abs()), x.abs().minimum(y.abs())
    length = long * (1 + torch.where(long == short, 1.0, short / long) ** 2).sqrt()
    return length.masked_fill(x.isinf() | y.isinf(), math.inf)


@decomposes(aten.rrelu.default)
def _random_relu(x: Tensor, lower: float = 1 / 8, upper: float = 1 / 3, training: bool = False, *_: Any) -> Tensor:
    if training:
        raise training_error("its RReLU draws random slopes")
    return functional.leaky_relu(x, (lower + upper) / 2)


@decomposes(aten.diagonal.default)
def _diagonal(x: Tensor, offset: int = 0, dim1: int = 0, dim2: int = 1) -> Tensor:
    matrices = x.movedim((dim1, dim2), (-2, -1))[..., max(-offset, 0) :, max(offset, 0) :]
    positions = torch.arange(torch.sym_min(*matrices.shape[-2:]), device=x.device)
    return matrices[..., positions, positions]


def _floats(x: Tensor) -> Tensor:
    return x if x.is_floating_point() else x.float()


def _inverse_sinh(x: Tensor) -> Tensor:
    size = _floats(x).abs()
    return x.sign() * (size + size / (size.reciprocal() + (1 + size**-2).sqrt())).log1p()


# Rare functions, from those that shaders have.
DECOMPOSITIONS |= {
    aten.t.default: lambda x: x.transpose(0, -1),
    aten.fmax.default: lambda x, y: torch.where((x >= y) | y.isnan(), x, y),
    aten.fmin.default: lambda x, y: torch.where((x <= y) | y.isnan(), x, y),
    aten.exp2.default: lambda x: 2.0**x,
    aten.erfc.default: lambda x: 1 - x.erf(),
    aten.sinh.default: lambda x: (x.expm1() - (-_floats(x)).expm1()) / 2,
    aten.cosh.default: lambda x: (x.exp() + (-_floats(x)).exp()) / 2,
    aten.asin.default: lambda x: x.atan2(((1.0 - x) * (1.0 + x)).sqrt()),
    aten.acos.default: lambda x: ((1.0 - x) * (1.0 + x)).sqrt().atan2(x),
    aten.asinh.default: _inverse_sinh,
    aten.acosh.default: lambda x: (x - 1.0 + (x - 1.0).sqrt() * (x + 1.0).sqrt()).log1p(),
    aten.atanh.default: lambda x: (x.log1p() - (-_floats(x)).log1p()) / 2,
}
