"""Operators that write where a tensor of indices says. An index out of range fails the run."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np

from ..dtypes import Array, Scalar, vector_type
from ..errors import Error
from ..ir.index import Index, Offset, unflatten
from ..ir.scope import scope
from ..ir.values import Lookup, Read, Value
from ..layout import LANES, Shape, ceil_div
from .arguments import replaced, wrap_dim
from .kernels import BUFFER_ONLY
from .lookups import lookup, require_fitting_index
from .primitives import cast_number, formula
from .product_tiles import sum_type
from .registry import operator
from .samples import indices_below, partner
from .sorting import flat_launch, sorted_pairs

# See shaders/kernels/sorting/blocks.glsl.
_BLOCK = 256


def _offset(index: Sequence[Index], shape: Shape) -> Index:
    offset, *rest = index
    for position, size in zip(rest, shape[1:], strict=True):
        offset = offset * size + position
    return offset


def _require_fitting_source(src: Value, x: Value, shape: Shape) -> None:
    sizes = src.shape or (1,)
    if src.dtype != x.dtype:
        raise Error(f'src must be {x.dtype} like the input, got {src.dtype}. Convert with .to(dtype="{x.dtype}").')
    if len(sizes) != len(shape) or any(map(int.__gt__, shape, sizes)):
        raise Error(f"src must have the rank of index and be no smaller, got {sizes} for {shape}.")


def _written(x: Value, pairs: Value, terms: Value, adds: bool) -> Value:
    """`x`, with each of `terms` at the offset that is the key of its pair. All three are flat."""

    def kernel(files: Sequence[str], inputs: Mapping[str, Value], size: int, **options: Any) -> Value:
        options["defines"] = {"VEC": vector_type(x.dtype), "BLOCK": _BLOCK}
        return flat_launch(files, {"sorted": pairs, **inputs}, size, x.dtype, ceil_div(size, LANES), **options)

    for apart in (1, _BLOCK) if adds else ():
        terms = kernel(["blocks", "block_totals"], {"terms": terms}, *terms.shape, parameters={"apart": apart})
    return kernel(["search", "blocks", "scatter"], {"terms": terms, "x": x}, *x.shape, constants={"ADDS": adds})


def _scattered(x: Value, dim: int, index: Value, src: Value | Scalar, adds: bool) -> Value:
    """Elements are numbered through the rows along `dim`, so sorting each row's targets sorts them all."""
    dim, sizes, shape = wrap_dim(dim, x.rank), x.shape or (1,), index.shape or (1,)
    require_fitting_index(shape, sizes, dim)
    if isinstance(src, Value):
        _require_fitting_source(src, x, shape)
    wide = sum_type(x.dtype)

    def dim_last[T](items: Sequence[T]) -> tuple[T, ...]:
        return *replaced(items, dim), items[dim]

    def index_of(number: Index, within: Shape) -> list[Index]:
        *others, position = unflatten(number, dim_last(within))
        return [*others[:dim], position, *others[dim:]]

    def target_of(number: Index) -> Index:
        at = index_of(number, shape)
        return _offset([*replaced(at, dim), lookup(index, _offset(at, shape), sizes[dim])], dim_last(sizes))

    def flat(source: Value | Scalar, number: Index, within: Shape) -> Value:
        if isinstance(source, Value):
            term: Read | Scalar = Read(source, _offset(index_of(number, within), source.shape or (1,)))
        else:
            term = cast_number(source, x.dtype)
        return formula("{0}", [term], (math.prod(within),), wide, exact=True, placement=BUFFER_ONLY)

    length = shape[dim]
    pairs = sorted_pairs("{0}", target_of, math.prod(replaced(shape, dim)), length, length)
    position = Lookup(Read(pairs, (Offset() * 2 + 1,)), length, scope().origin)
    terms = flat(src, Offset() // length * length + position, shape)
    written = _written(flat(x, Offset(), sizes), pairs, terms, adds)
    number = _offset(dim_last(unflatten(Offset(), sizes)), dim_last(sizes))
    return formula("{0}", [Read(written, number)], x.shape, x.dtype)


def _reference(x: Array, dim: int, index: Array, src: Any, write: Any = np.ndarray.__setitem__) -> Array:
    index, result = np.atleast_1d(index), np.atleast_1d(x).astype(np.float32 if x.dtype.kind == "f" else x.dtype)
    at = tuple(np.indices(index.shape))
    terms = np.atleast_1d(src)[at] if isinstance(src, np.ndarray) else np.array(src).astype(x.dtype)
    write(result, replaced(at, dim % result.ndim, index), terms)
    return result.reshape(x.shape)


def _samples(x: Array) -> list[tuple[Any, ...]]:
    if not x.ndim:
        return [(x, 0, np.array(0), partner(x))]
    smaller = [max(size - 1, min(size, 1)) for size in x.shape]
    twice = np.concatenate([x, partner(x)], -1)
    return [
        (x, 0, indices_below(len(x), *smaller), partner(x)),
        (x, -1, indices_below(x.shape[-1], *twice.shape), twice),
    ]


@operator(
    "scatter.src", "scatter.value", reference=_reference, samples=lambda x: [*_samples(x), (*_samples(x)[0][:3], 3)]
)
def scatter(x: Value, dim: int, index: Value, src: Value | Scalar) -> Value:
    """The inverse of `gather`: a copy with each of `src` where `index` says along `dim`. Of several, the last stays."""
    return _scattered(x, dim, index, src, adds=False)


@operator("scatter_add", reference=partial(_reference, write=np.add.at), samples=_samples)
def scatter_add(x: Value, dim: int, index: Value, src: Value) -> Value:
    """`scatter`, but each of `src` is added. The order is fixed, so every run gives one result."""
    return _scattered(x, dim, index, src, adds=True)
