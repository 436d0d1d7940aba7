"""Sorting. NaN is the greatest, and equal elements keep their order."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from ..dtypes import INT32, Array, DType
from ..errors import Error
from ..ir.index import Index, Offset
from ..ir.scope import scope
from ..ir.values import Lookup, Operand, Read, Value
from ..layout import as_shape
from .arguments import replaced, wrap_dim
from .kernels import BUFFER_ONLY, launch, with_divisors
from .primitives import formula, moved
from .registry import operator

# How many runs one dispatch merges.
_RUNS = 4


def flat_launch(
    files: Sequence[str], inputs: Mapping[str, Value], size: int, dtype: DType, invocations: int, **options: Any
) -> Value:
    """A kernel of shaders/kernels/sorting/, from flat buffers into one. It is named after its last file."""
    paths = [f"sorting/{file}.glsl" for file in files]
    options |= {"grid": (invocations, 1, 1), "local_size": (128, 1, 1), "linear": True, "fuses": False}
    return launch(files[-1], paths, inputs, (size,), dtype, temporary=BUFFER_ONLY, **options)


def sorted_pairs(
    expression: str, key_at: Callable[[Index], Operand | Index], rows: int, length: int, count: int
) -> Value:
    """For each row, the `count` least keys in order, each with its position in the row, in one flat buffer.

    The key is the integer `expression` of what `key_at` gives for an element's number, counted through the rows.
    """
    number, shape = Offset() // 2, as_shape((2 * rows * length,))
    terms = [key_at(number), number % length, Offset() % 2]
    pairs = formula(f"mix({expression}, {{1}}, bvec4({{2}}))", terms, shape, INT32, exact=True, placement=BUFFER_ONLY)
    run, made = 1, scope().made
    while True:
        scope().made = made  # The values after these keep their choices, however many merges a size takes.
        kept = min(_RUNS * run, max(count, 1))
        whole, rest = divmod(length, _RUNS * run)
        kept_length = whole * kept + min(rest, kept)
        sizes = with_divisors({"row_length": length, "run_length": run})
        sizes |= {"kept": kept, "kept_row_length": kept_length}
        options = {"parameters": sizes, "defines": {"RUNS": _RUNS}}
        pairs = flat_launch(
            ["search", "merge"], {"sorted": pairs}, 2 * rows * kept_length, INT32, rows * length, **options
        )
        if length <= _RUNS * run:
            return pairs
        length, run = kept_length, kept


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
    pairs = sorted_pairs(expression, key_at, math.prod(replaced(sizes, dim)), length, count)
    row, place = Offset() // inner // count * inner + Offset() % inner, Offset() // inner % count
    position = Read(pairs, ((row * count + place) * 2 + 1,))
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
