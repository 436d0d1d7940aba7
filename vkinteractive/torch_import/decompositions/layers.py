"""Attention, recurrent layers, and products too large for one buffer."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor

from ...limits import SMALLEST
from ..exporting import training_error
from .table import aten, decomposes

# Half of the least buffer, in float32, which leaves room for the padding of packed weights.
_MOST_WEIGHTS = SMALLEST.max_buffer_bytes // 8


@decomposes(aten.scaled_dot_product_attention.default)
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


@decomposes(aten.linear.default)
def _linear_in_pieces(x: Tensor, weight: Tensor, bias: Tensor | None = None) -> Any:
    if not (size := _piece_size(weight, 0)):
        return NotImplemented
    product = torch.cat([aten.linear(x, piece) for piece in torch.split(weight, size)], -1)
    return product if bias is None else product + bias


@decomposes(aten.mm.default, aten.matmul.default)
def _product_in_pieces(x: Tensor, weight: Tensor) -> Any:
    size = _piece_size(weight, 1)
    return torch.cat([x @ piece for piece in torch.split(weight, size, 1)], -1) if size else NotImplemented


@decomposes(aten.addmm.default)
def _added_product_in_pieces(bias: Tensor, x: Tensor, weight: Tensor, *, beta: Any = 1, alpha: Any = 1) -> Any:
    return bias + x @ weight if _piece_size(weight, 1) and beta == alpha == 1 else NotImplemented


@decomposes(aten.lstm_cell.default)
def _lstm_cell(
    x: Tensor, state: Sequence[Tensor], w_ih: Tensor, w_hh: Tensor, b_ih: Any = None, b_hh: Any = None
) -> tuple[Tensor, Tensor]:
    hidden, cell = state
    admit, keep, new, show = (aten.linear(x, w_ih, b_ih) + aten.linear(hidden, w_hh, b_hh)).chunk(4, -1)
    cell = keep.sigmoid() * cell + admit.sigmoid() * new.tanh()
    return show.sigmoid() * cell.tanh(), cell


@decomposes(aten.gru_cell.default)
def _gru_cell(x: Tensor, hidden: Tensor, w_ih: Tensor, w_hh: Tensor, b_ih: Any = None, b_hh: Any = None) -> Tensor:
    x_reset, x_keep, x_new = aten.linear(x, w_ih, b_ih).chunk(3, -1)
    h_reset, h_keep, h_new = aten.linear(hidden, w_hh, b_hh).chunk(3, -1)
    new = (x_new + (x_reset + h_reset).sigmoid() * h_new).tanh()
    return new + (x_keep + h_keep).sigmoid() * (hidden - new)
