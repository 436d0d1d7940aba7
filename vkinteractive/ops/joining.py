"""Operators that join tensors, or put a border around one."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from functools import reduce
from itertools import batched
from typing import Any

import numpy as np

from ..dtypes import Array, DType, Scalar, as_element, common_dtype
from ..errors import Error, one_of
from ..ir.index import Index, axes
from ..ir.scope import scope
from ..ir.values import Read, Value
from ..layout import Shape, as_shape
from .arguments import Ints, Values, existing_dim, replaced
from .primitives import Term, copy, formula, moved
from .registry import operator
from .reshape import unsqueeze
from .samples import partner, promoted

# Each tensor in one formula costs every element a test, so many are joined as a tree.
_MOST_JOINED = 8


def _joined(tensors: Sequence[Value], dim: int, dtype: DType) -> Value:
    index = axes(tensors[0].rank)
    terms: list[Term] = []
    expression, start = "{0}", 0
    for x in tensors:
        at = index[dim] - start
        inside = at.within(x.shape[dim])
        if terms:
            expression = f"where({{{len(terms) + 1}}}, {{{len(terms)}}}, {expression})"
        read = Read(x, replaced(index, dim, at.clamped(x.shape[dim])), inside)
        terms += [read, inside] if terms else [read]
        start += x.shape[dim]
    return formula(expression, terms, replaced(tensors[0].shape, dim, start), dtype, exact=True)


def _without_placeholders[T: Value | Array](tensors: Sequence[T]) -> Sequence[T]:
    """PyTorch skips a tensor of shape (0,) among tensors of any other rank."""
    if all(len(x.shape) == 1 for x in tensors):
        return tensors
    return [x for x in tensors if x.shape != (0,)]


def _cat_samples(x: Array) -> list[tuple[Any, ...]]:
    y = partner(x)
    others = [([x, y[..., 1:], y[..., :0], x], -1), ([x, np.zeros(0, x.dtype), y > 0],)] if x.ndim else []
    return [([x, y], 1), *others]


@operator(
    "cat",
    reference=lambda tensors, dim: np.concatenate(promoted(*_without_placeholders(tensors)), dim),
    samples=_cat_samples,
    method=False,
)
def cat(tensors: Values, dim: int = 0) -> Value:
    """Joins tensors along an axis that they have. As a method it is `x.cat([y, z], dim)`."""
    if not tensors:
        raise Error("there are no tensors to join. Give at least one.")
    dtype = reduce(common_dtype, (x.dtype for x in tensors))
    parts = _without_placeholders(tensors)
    first = parts[0]
    dim = existing_dim(dim, first)
    for x in parts:
        if x.rank != first.rank or replaced(x.shape, dim) != replaced(first.shape, dim):
            raise Error(f"shapes may differ only in dim {dim}, got {first.shape} and {x.shape}.")
    if len(parts) == 1:
        return copy(first, dtype=dtype)
    most = min(_MOST_JOINED, scope().limits.max_storage_buffers - 1)
    while len(parts) > 1:
        groups = batched(parts, most)
        parts = [_joined(group, dim, dtype) if len(group) > 1 else group[0] for group in groups]
    return parts[0]


@operator("stack", reference=np.stack, samples=lambda x: [([x, partner(x)],), ([x, partner(x), x], -1)], method=False)
def stack(tensors: Values, dim: int = 0) -> Value:
    """Joins tensors of one shape along a new axis. As a method it is `x.stack([y, z], dim)`."""
    if len(shapes := dict.fromkeys(x.shape for x in tensors)) > 1:
        raise Error(f"the tensors must have one shape, got {' and '.join(map(str, shapes))}.")
    return cat(tuple(unsqueeze(x, dim) for x in tensors), dim)


def _borders(shape: Shape, pad: Sequence[int]) -> dict[int, tuple[int, int]]:
    """For each padded dim, what is added before and after."""
    if len(pad) % 2 or len(pad) > 2 * len(shape):
        raise Error(f"pad must be (before, after) for each of the last axes of shape {shape}, got {list(pad)}.")
    borders = {len(shape) - 1 - at // 2: (pad[at], pad[at + 1]) for at in range(0, len(pad), 2)}
    if any(shape[dim] + min(before, 0) + min(after, 0) < 0 for dim, (before, after) in borders.items()):
        raise Error(f"pad {list(pad)} cuts off more than shape {shape} has.")
    return borders


def _padded_shape(shape: Shape, borders: dict[int, tuple[int, int]]) -> Shape:
    return as_shape([size + sum(borders.get(dim, ())) for dim, size in enumerate(shape)])


def _pad_reference(x: Array, pad: Sequence[int], mode: Any, value: Any) -> Array:
    borders = [_borders(x.shape, pad).get(dim, (0, 0)) for dim in range(x.ndim)]
    keywords: Any = {"constant_values": x.dtype.type(value or 0)} if mode == "constant" else {}
    mode = {"replicate": "edge", "circular": "wrap"}.get(mode, mode)
    grown = np.pad(x, np.maximum(borders, 0), mode, **keywords)
    return grown[tuple(slice(max(-before, 0), min(after, 0) or None) for before, after in borders)]


@operator(
    "constant_pad_nd",
    reference=lambda x, pad, value: _pad_reference(x, pad, "constant", value),
    samples=lambda x: [(x, [1, 2]), (x, [-1, 3, 2, -1], 2.5), (x, [0, 0, 0, 1, 3, 0], 1)],
)
def constant_pad_nd(x: Value, pad: Ints, value: Scalar = 0) -> Value:
    """A border of `value`. `pad` is (before, after) for the last axis, then the one before it; negatives crop."""
    borders = _borders(x.shape, pad)
    if not borders:
        return copy(x)
    index = axes(x.rank)
    tests = []
    for dim, (before, _) in borders.items():
        at = index[dim] - before
        tests.append(at.within(x.shape[dim]))
        index[dim] = at.clamped(x.shape[dim])
    inside = reduce(Index.__mul__, tests)
    terms: list[Term] = [inside, Read(x, tuple(index), inside), as_element(value, x.dtype)]
    return formula("where({0}, {1}, {2})", terms, _padded_shape(x.shape, borders), x.dtype, exact=True)


# For each mode: where a position outside an axis reads, and the widest border that the axis allows.
_EDGES: dict[str, tuple[Callable[[Index, int], Index], Callable[[int], float]]] = {
    "reflect": (lambda at, size: size - 1 - abs(size - 1 - abs(at)), lambda size: size - 1),
    "replicate": (Index.clamped, lambda size: math.inf if size else 0),
    "circular": (lambda at, size: (at + size) % size, lambda size: size),
}


def _pad_samples(x: Array) -> list[tuple[Any, ...]]:
    return [
        (x, [1, 2], "constant", 1.0),
        *((x, [2, 1, 0, 2][: 2 * (x.ndim // 2)], mode) for mode in _EDGES if x.ndim > 1),
    ]


@operator("pad", reference=_pad_reference, samples=_pad_samples)
def pad(x: Value, pad: Ints, mode: str = "constant", value: Scalar | None = None) -> Value:
    """`constant_pad_nd`, or a border from the tensor itself: mode "reflect", "replicate" or "circular"."""
    if one_of("mode", mode, ("constant", *_EDGES)) == "constant":
        return constant_pad_nd(x, pad, value or 0)
    if value:
        raise Error(f'only mode "constant" takes a value, got {value} with {mode!r}.')
    source, widest = _EDGES[mode]
    borders = _borders(x.shape, pad)
    index = axes(x.rank)
    for dim, (before, after) in borders.items():
        if max(before, after) > widest(x.shape[dim]):
            raise Error(f"a {mode} border of {max(before, after)} is too wide for dim {dim} of shape {x.shape}.")
        if mode == "circular" and min(before, after) < 0:
            raise Error(f"a circular border cannot be negative, got {list(pad)}. Slice first.")
        index[dim] = source(index[dim] - before, x.shape[dim])
    return moved(x, _padded_shape(x.shape, borders), index)
