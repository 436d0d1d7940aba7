"""Operators in terms of others, where PyTorch has no decomposition or only a slow one. They run on fake tensors."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch import Tensor
from torch._ops import OpOverload

from ..limits import SMALLEST
from .exporting import training_error
from .sizes import same_elements, same_shape

aten = torch.ops.aten
DECOMPOSITIONS: dict[OpOverload, Callable[..., Any]] = {}

# Half of the least buffer, in float32, which leaves room for the padding of packed weights.
_MOST_WEIGHTS = SMALLEST.max_buffer_bytes // 8

_COPIES = {"alias", "alias_copy", "clone", "contiguous", "detach", "lift_fresh", "lift_fresh_copy", "resolve_conj"}
_CASTS = {"to", "_to_copy", "type_as"}
_RESHAPES = {"view", "reshape", "_unsafe_view", "flatten", "expand", "expand_as", "slice", "repeat"}
_DROPOUTS = {"dropout", "feature_dropout", "alpha_dropout", "feature_alpha_dropout"}


def changes_nothing(op: OpOverload, args: Sequence[Any], expected: Any) -> bool:
    """Whether the result is the first argument again, so needs no node."""
    stem = op.overloadpacket.__name__
    if stem in _DROPOUTS | {"native_dropout"} and args[1] and args[2]:
        raise training_error("it applies dropout")
    if stem == "as_strided":  # decompositions use it to restate the strides of axes of size 1
        return same_elements(args[0].fake, expected)
    if stem in _CASTS | _RESHAPES:
        return args[0].fake.dtype == expected.dtype and same_shape(args[0].fake, expected)
    return stem in _COPIES or stem in _DROPOUTS


def _decomposes[F: Callable[..., Any]](*ops: OpOverload) -> Callable[[F], F]:
    def register(function: F) -> F:
        DECOMPOSITIONS.update(dict.fromkeys(ops, function))
        return function

    return register


@_decomposes(aten.scaled_dot_product_attention.default)
def _attention(
    query: Tensor,
    key: Tensor,
    value: Tensor,
    attn_mask: Tensor | None = None,
    dropout_p: float = 0.0,
    is_causal: bool = False,
    scale: float | None = None,
    enable_gqa: bool = False,
) -> Tensor:
    if dropout_p:
        raise training_error("its attention applies dropout")
    if enable_gqa:
        key, value = (each.repeat_interleave(query.shape[-3] // each.shape[-3], -3) for each in (key, value))
    # Scaled before the product, which could overflow float16.
    scores = (query * (query.shape[-1] ** -0.5 if scale is None else scale)) @ key.transpose(-2, -1)
    if is_causal:
        attn_mask = query.new_ones(scores.shape[-2:], dtype=torch.bool).tril()
    if attn_mask is not None and attn_mask.dtype == torch.bool:
        scores = aten.where.ScalarOther(attn_mask, scores, -math.inf)
    elif attn_mask is not None:
        scores = scores + attn_mask
    return aten._safe_softmax(scores, -1) @ value


def _piece_size(weight: Tensor, dim: int) -> int | None:
    """For a matrix that some device could not hold as one buffer, how much of `dim` to take at a time."""
    if weight.ndim != 2 or not isinstance(weight.numel(), int) or weight.numel() <= _MOST_WEIGHTS:
        return None
    return max(_MOST_WEIGHTS // weight.shape[1 - dim], 1)


@_decomposes(aten.linear.default)
def _linear_in_pieces(x: Tensor, weight: Tensor, bias: Tensor | None = None) -> Any:
    if not (size := _piece_size(weight, 0)):
        return NotImplemented
    product = torch.cat([aten.linear(x, piece) for piece in torch.split(weight, size)], -1)
    return product if bias is None else product + bias


@_decomposes(aten.mm.default, aten.matmul.default)
def _product_in_pieces(x: Tensor, weight: Tensor) -> Any:
    size = _piece_size(weight, 1)
    return torch.cat([x @ piece for piece in torch.split(weight, size, 1)], -1) if size else NotImplemented


@_decomposes(aten.addmm.default)
def _added_product_in_pieces(bias: Tensor, x: Tensor, weight: Tensor, *, beta: Any = 1, alpha: Any = 1) -> Any:
    return bias + x @ weight if _piece_size(weight, 1) and beta == alpha == 1 else NotImplemented


@_decomposes(aten.upsample_nearest2d.default)
def _nearest(x: Tensor, output_size: Sequence[int], *scales: float | None) -> Any:
    return NotImplemented if any(scales) else aten.upsample_nearest2d.vec(x, output_size, None)


@_decomposes(aten._unsafe_index.Tensor)
def _unchecked_index(x: Tensor, indices: Sequence[Tensor | None]) -> Tensor:
    return aten.index.Tensor(x, indices)


@_decomposes(aten.empty.memory_format)
def _empty(size: Sequence[int], *, dtype: torch.dtype | None = None, device: Any = None, **_: Any) -> Tensor:
    return torch.zeros(size, dtype=dtype, device=device)


@_decomposes(aten.empty_like.default, aten.zero.default)
def _empty_like(x: Tensor, *, dtype: torch.dtype | None = None, **_: Any) -> Tensor:
    return torch.zeros_like(x, dtype=dtype)


@_decomposes(aten.copy.default, aten.fill.Tensor)
def _copy(target: Tensor, source: Tensor, non_blocking: bool = False) -> Tensor:
    return source.to(target.dtype).expand(target.shape)


@_decomposes(aten.slice_scatter.default)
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
    offsets = torch.arange(x.shape[dim], device=x.device) - before.shape[dim]
    nearest = (offsets // step).clamp(0, count - 1)
    is_replaced = (nearest * step == offsets).view(-1, *[1] * (x.ndim - 1 - dim % x.ndim))
    return torch.where(is_replaced, part.index_select(dim, nearest), x)


@_decomposes(aten.select_scatter.default)
def _select_scatter(x: Tensor, part: Tensor, dim: int, index: int) -> Tensor:
    return _slice_scatter(x, part.unsqueeze(dim), dim, index)


@_decomposes(aten.index_put.default)
def _masked_assignment(x: Tensor, indices: Sequence[Any], value: Tensor, accumulate: bool = False) -> Any:
    *whole, mask = indices
    if any(each is not None for each in whole) or mask.dtype != torch.bool or value.ndim:
        return NotImplemented
    mask = mask.reshape(*mask.shape, *[1] * (x.ndim - len(whole) - mask.ndim))
    return torch.where(mask, x + value if accumulate else value.to(x.dtype), x)


@_decomposes(aten.linalg_vector_norm.default)
def _length(x: Tensor, order: float = 2, dim: Any = None, keepdim: bool = False, *, dtype: Any = None) -> Any:
    return x.pow(2).sum(dim, keepdim, dtype=dtype).sqrt() if order == 2 else NotImplemented


@_decomposes(aten.clamp_min.default, aten.clamp_min.Tensor)
def _at_least(x: Tensor, least: Any) -> Tensor:
    return torch.maximum(x, least) if isinstance(least, Tensor) else x.clamp(min=least)


@_decomposes(aten.clamp_max.default, aten.clamp_max.Tensor)
def _at_most(x: Tensor, most: Any) -> Tensor:
    return torch.minimum(x, most) if isinstance(most, Tensor) else x.clamp(max=most)


@_decomposes(aten.lstm.input)
def _unrolled_lstm(*args: Any) -> Any:
    """Without this, PyTorch's decomposition hands whole layers to oneDNN."""
    with torch.backends.mkldnn.flags(enabled=False, allow_tf32=None):
        return aten.lstm.input.decompose(*args)


@_decomposes(aten.diagonal.default)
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
