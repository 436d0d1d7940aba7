"""Sorting and the largest elements. NaN is the greatest, and equal elements keep their order."""

from __future__ import annotations

import math
from typing import Any

import torch
from torch import Tensor
from torch.fx.experimental.symbolic_shapes import statically_known_true

from .table import aten, decomposes, positions

# Counting compares every pair in a row, in two reductions. Picking takes two for each result.
_LONGEST_COUNTED, _MOST_PICKED = 1024, 64


@decomposes(aten.topk.default)
def _top(x: Tensor, k: int, dim: int = -1, largest: bool = True, sorted: bool = True) -> Any:
    if not x.ndim:
        return NotImplemented
    rows = x.movedim(dim, -1)
    rows = rows if rows.is_floating_point() else rows.long()
    is_few = isinstance(k, int) and 0 < k <= _MOST_PICKED
    method = _picked if is_few and not statically_known_true(rows.shape[-1] <= _LONGEST_COUNTED) else _counted
    indices = method(rows, k, largest).movedim(-1, dim)
    return x.gather(dim, indices), indices


@decomposes(aten.sort.default)
def _sort(x: Tensor, dim: int = -1, descending: bool = False) -> Any:
    return _top(x, x.shape[dim], dim, descending) if x.ndim else NotImplemented


@decomposes(aten.sort.stable)
def _stable_sort(x: Tensor, *, stable: bool | None, dim: int = -1, descending: bool = False) -> Any:
    return _sort(x, dim, descending)


def _counted(rows: Tensor, k: int, largest: bool) -> Tensor:
    """An element's place is the number of those that go before it."""

    def precedes(a: Tensor, b: Tensor) -> Tensor:
        low, high = (b, a) if largest else (a, b)
        return (low < high) | (high.isnan() & ~low.isnan())

    at, this, other = positions(rows, -1), rows.unsqueeze(-1), rows.unsqueeze(-2)
    places = torch.where(at < at[:, None], ~precedes(this, other), precedes(other, this)).sum(-1)
    return (places.unsqueeze(-2) == at[:k, None]).int().argmax(-1)


def _picked(rows: Tensor, k: int, largest: bool) -> Tensor:
    """The best of those that are left, `k` times."""
    keys = rows if largest else -rows if rows.is_floating_point() else ~rows
    worst = -math.inf if rows.is_floating_point() else torch.iinfo(torch.int64).min
    is_nan, is_left, picks = rows.isnan(), torch.ones_like(rows, dtype=torch.bool), []
    for _ in range(k):
        best = keys.masked_fill(~is_left | is_nan, worst).amax(-1, keepdim=True)
        merit = torch.where(is_nan, 3 if largest else 1, (keys == best) * 2) * is_left
        picks.append(merit.argmax(-1, keepdim=True))
        is_left = is_left & (positions(rows, -1) != picks[-1])
    return torch.cat(picks, -1)
