"""Sorting. NaN is the greatest, and equal elements keep their order."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from ..dtypes import INT32, Array
from ..errors import Error
from ..ir.index import Divisor, Index, Offset
from ..ir.scope import scope
from ..ir.values import Lookup, Operand, Read, Value
from ..layout import as_shape
from .arguments import replaced, wrap_dim
from .kernels import BUFFER_ONLY, launch
from .primitives import formula, moved
from .registry import operator

LOCAL_SIZE = (128, 1, 1)
# Each dispatch merges four runs.
_MERGED_BITS = 2


def sorted_pairs(expression: str, key_at: Callable[[Index], Operand | Index], rows: int, length: int) -> Value:
    """A key and its position in its row, for each row in the order of the keys, in one flat buffer.

    The key is the integer `expression` of what `key_at` gives for an element's number, counted through the rows.
    """
    number, shape = Offset() // 2, as_shape((2 * rows * length,))
    terms = [key_at(number), number % length, Offset() % 2]
    pairs = formula(f"mix({expression}, {{1}}, bvec4({{2}}))", terms, shape, INT32, exact=True, placement=BUFFER_ONLY)
    for run_bits in range(0, max(length - 1, 1).bit_length(), _MERGED_BITS):
        pairs = launch(
            "merge",
            ["sorting/search.glsl", "sorting/merge.glsl"],
            {"sorted": pairs},
            shape,
            INT32,
            grid=(rows * length, 1, 1),
            local_size=LOCAL_SIZE,
            parameters={"row_length": length, "by_row_length": Divisor(length), "run_bits": run_bits},
            defines={"RUNS": 2**_MERGED_BITS},
            linear=True,
            fuses=False,
            temporary=BUFFER_ONLY,
        )
    return pairs


def _first_in_order(x: Value, dim: int, descending: bool, count: int | None = None) -> tuple[Value, Value]:
    """The first `count` elements of each row along `dim`, and their positions."""
    dim, sizes = wrap_dim(dim, x.rank), x.shape or (1,)
    length, inner = sizes[dim], math.prod(sizes[dim + 1 :])
    count = length if count is None else count
    if not 0 <= count <= length:
        raise Error(f"k must be from 0 to {length}, the size of dim {dim} in {x.shape}; got {count}.")

    def offset_of(row: Index, position: Index) -> Index:
        return (row // inner * length + position) * inner + row % inner

    def key_at(number: Index) -> Operand:
        return Operand(Read(x, offset_of(number // length, number % length)), x.dtype)

    expression = f"{'~' * descending}rank_of({{0}}, false)"
    pairs = sorted_pairs(expression, key_at, math.prod(replaced(sizes, dim)), length)
    row, place = Offset() // inner // count * inner + Offset() % inner, Offset() // inner % count
    position = Read(pairs, ((row * length + place) * 2 + 1,))
    shape = replaced(x.shape, dim, count) if x.rank else ()
    elements = moved(x, shape, offset_of(row, Lookup(position, length, scope().origin)))
    return elements, formula("{0}", [position], shape, INT32, exact=True)


def _sort_reference(x: Array, dim: int, descending: bool, *_: Any) -> tuple[Array, Array]:
    rows = np.atleast_1d(x)
    ranks = np.unique(rows, return_inverse=True)[1].reshape(rows.shape)
    order = np.argsort(-ranks if descending else ranks, dim, kind="stable")
    return np.take_along_axis(rows, order, dim).reshape(x.shape), order.reshape(x.shape)


def _sort_samples(x: Array) -> list[tuple[Any, ...]]:
    return [(x,), (x, 0, True), (x, {"stable": True, "dim": -2})]


@operator("sort", "sort.stable", reference=_sort_reference, samples=_sort_samples)
def sort(x: Value, dim: int = -1, descending: bool = False, *, stable: bool | None = False) -> tuple[Value, Value]:
    """The elements in order along `dim`, and where each was. It is always stable, and NaN is the greatest."""
    return _first_in_order(x, dim, descending)


@operator("argsort", "argsort.stable", reference=lambda *given: _sort_reference(*given)[1], samples=_sort_samples)
def argsort(x: Value, dim: int = -1, descending: bool = False, *, stable: bool = False) -> Value:
    """The positions that `sort` gives."""
    return _first_in_order(x, dim, descending)[1]


def _top_reference(x: Array, k: int, dim: int, largest: bool, _: bool) -> list[Array]:
    return [np.take(whole, range(k), dim) if x.ndim else whole for whole in _sort_reference(x, dim, largest)]


def _top_samples(x: Array) -> list[tuple[Any, ...]]:
    """With no ties, which PyTorch takes in any order."""
    last, first = (_sort_reference(x, dim, False)[1].astype(x.dtype) for dim in (-1, 0))
    return [(last, min((*x.shape[-1:], 3) if x.ndim else (1,))), (first, 1, 0, False)]


@operator("topk", reference=_top_reference, samples=_top_samples)
def topk(x: Value, k: int, dim: int = -1, largest: bool = True, sorted: bool = True) -> tuple[Value, Value]:
    """The `k` largest or smallest elements along `dim`, in order, and where each was. Of ties, the first are taken."""
    return _first_in_order(x, dim, largest, k)
