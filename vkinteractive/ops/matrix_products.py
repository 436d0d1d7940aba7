"""Products of matrices, and of stacks of them."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from ..dtypes import BOOL, INT8, NUMBERS, Array, DType, Scalar
from ..errors import Error
from ..ir.index import Index, Offset, unflatten
from ..ir.placement import ROW_MAJOR
from ..ir.values import Value
from ..layout import W
from .arguments import require_dtype, require_rank
from .kernels import preferred
from .primitives import broadcast_shape, copy, moved, pointwise
from .product_tiles import tiled_product
from .registry import operator
from .repeating import expand
from .samples import promoted
from .tiles import Problem


def sample_weights(like: Array, *shape: int) -> Array:
    """For samples: small values of both signs, in the dtype of `like`."""
    steps = (np.arange(math.prod(shape)) * 7 % 11 - 5).reshape(shape)
    return np.asarray(steps / 16 if like.dtype.kind == "f" else steps).astype(
        INT8 if like.dtype == BOOL else like.dtype
    )


def shared_dtype(*tensors: Value | None) -> DType:
    first, *others = filter(None, tensors)
    if any(other.dtype != first.dtype for other in others):
        listed = ", ".join(tensor.dtype.name for tensor in (first, *others))
        raise Error(f'the tensors must have one dtype, got {listed}. Convert with .to(dtype="{first.dtype}").')
    return require_dtype(first, NUMBERS)


def _sums(a: Value, b: Value, b_is_transposed: bool = False) -> Value:
    """`a @ b` in 32 bits, where `b` has at least two axes."""
    depth, columns = b.shape[:-3:-1] if b_is_transposed else b.shape[-2:]
    if a.shape[-1] != depth:
        raise Error(
            f"shapes {a.shape} and {b.shape} cannot be multiplied: rows of {a.shape[-1]} meet "
            f"{'rows' if b_is_transposed else 'columns'} of {depth}. Transpose one, or check the sizes."
        )
    stack = broadcast_shape(a.shape[:-2], b.shape[:-2]) if b.rank > 2 else ()
    if stack:
        a = expand(a, (*stack, *a.shape[-2:]))

    def b_index(batch: Index, _tap: Index, term: Index, column: Index) -> Sequence[Index]:
        position = unflatten(batch, stack)[len(stack) - (b.rank - 2) :]
        clamped = [at.at_most(size - 1) for at, size in zip(position, b.shape, strict=False)]
        return [*clamped, *((column, term) if b_is_transposed else (term, column))]

    problem = Problem(math.prod(stack), math.prod(a.shape[len(stack) : -1]), columns, depth, a.dtype)
    shape = (*a.shape[:-1], columns)
    return tiled_product("product", ["matrix_rows.glsl"], a, b, b_index, problem, shape, axis=W, prefer=ROW_MAJOR)


def _without_axis(x: Value, from_right: int) -> Value:
    return moved(x, (*x.shape[: x.rank - 1 - from_right], *x.shape[x.rank - from_right :]), Offset())


def _matmul_reference(a: Array, b: Array) -> Array:
    return np.matmul(*promoted(a, b))


def _matmul_samples(x: Array) -> list[tuple[Any, ...]]:
    depth = x.shape[-1] if x.ndim else 1
    shapes = [(depth, 6), (depth,), (3, 1, 1, depth, 2), (*x.shape[:-2], depth, 5)]
    return [(x, sample_weights(x, *shape)) for shape in shapes]


@operator("matmul", reference=_matmul_reference, samples=_matmul_samples)
def matmul(x: Value, other: Value) -> Value:
    """The matrix product, as `@`: leading axes broadcast, and a vector stands for one row or column."""
    dtype = shared_dtype(x, other)
    if not (x.rank and other.rank):
        raise Error(f"both tensors need at least one axis, got shapes {x.shape} and {other.shape}. Use mul.")
    if other.rank == 1:
        return copy(_without_axis(_sums(x, moved(other, (*other.shape, 1), Offset())), 0), dtype=dtype)
    if x.rank == 1 and other.rank > 2:
        return copy(_without_axis(_sums(moved(x, (1, *x.shape), Offset()), other), 1), dtype=dtype)
    return _finished("{0}", _sums(x, other), dtype=dtype)


def _finished(expression: str, sums: Value, *terms: Value | Scalar, dtype: DType) -> Value:
    """Rounds once, after the bias is in."""
    result = pointwise(expression, sums, *terms, dtype=dtype, compute=sums.dtype, placement=preferred(ROW_MAJOR))
    if result.shape != sums.shape:
        raise Error(f"what is added must broadcast to the product's shape {sums.shape}, not to {result.shape}.")
    return result


@operator("mm", reference=_matmul_reference, samples=lambda x: _matmul_samples(x)[:1])
def mm(x: Value, mat2: Value) -> Value:
    """The product of two matrices."""
    for matrix in (x, mat2):
        require_rank(matrix, 2, axes="(rows, columns)")
    return matmul(x, mat2)


def _require_stacks(a: Value, b: Value) -> None:
    for stack in (a, b):
        require_rank(stack, 3, axes="(batch, rows, columns)")
    if a.shape[0] != b.shape[0]:
        raise Error(f"the batches must be equal, got shapes {a.shape} and {b.shape}. matmul broadcasts them.")


@operator("bmm", reference=_matmul_reference, samples=lambda x: _matmul_samples(x)[3:])
def bmm(x: Value, mat2: Value) -> Value:
    """The products of two stacks of matrices."""
    _require_stacks(x, mat2)
    return matmul(x, mat2)


def _added_reference(x: Array, a: Array, b: Array, beta: Scalar, alpha: Scalar) -> Array:
    return alpha * _matmul_reference(a, b) + (beta * promoted(x)[0] if beta else 0)


def _added_samples(x: Array) -> list[tuple[Any, ...]]:
    weights = _matmul_samples(x)[3][1]
    bias = sample_weights(x, 5)
    return [(bias, x, weights), (sample_weights(x, *x.shape[:-1], 1), x, weights, {"beta": 2, "alpha": 3})]


def _added(x: Value, a: Value, b: Value, beta: Scalar, alpha: Scalar) -> Value:
    dtype = shared_dtype(x, a, b)
    if beta == 0:  # PyTorch then ignores x, NaNs and all
        return _finished("{0} * {1}", _sums(a, b), alpha, dtype=dtype)
    return _finished("{0} * {1} + {2} * {3}", _sums(a, b), alpha, x, beta, dtype=dtype)


@operator("addmm", reference=_added_reference, samples=_added_samples)
def addmm(x: Value, mat1: Value, mat2: Value, *, beta: Scalar = 1, alpha: Scalar = 1) -> Value:
    """beta * x + alpha * (mat1 @ mat2)."""
    for matrix in (mat1, mat2):
        require_rank(matrix, 2, axes="(rows, columns)")
    return _added(x, mat1, mat2, beta, alpha)


@operator("baddbmm", reference=_added_reference, samples=_added_samples)
def baddbmm(x: Value, batch1: Value, batch2: Value, *, beta: Scalar = 1, alpha: Scalar = 1) -> Value:
    """`addmm` for stacks of matrices."""
    _require_stacks(batch1, batch2)
    return _added(x, batch1, batch2, beta, alpha)


def _linear_reference(x: Array, weight: Array, bias: Array | None) -> Array:
    return _matmul_reference(x, weight.T) + (0 if bias is None else promoted(bias)[0])


def _linear_samples(x: Array) -> list[tuple[Any, ...]]:
    weight = sample_weights(x, 9, x.shape[-1] if x.ndim else 1)
    return [(x, weight), (x, weight, sample_weights(x, 9))]


@operator("linear", reference=_linear_reference, samples=_linear_samples)
def linear(x: Value, weight: Value, bias: Value | None = None) -> Value:
    """x @ weight.T + bias."""
    dtype = shared_dtype(x, weight, bias)
    if not x.rank or weight.rank not in (1, 2):
        raise Error(f"x needs an axis, and weight the shape (out, in); got shapes {x.shape} and {weight.shape}.")
    sums = _sums(x, weight, b_is_transposed=True) if weight.rank == 2 else matmul(x, weight)
    return _finished("{0} + {1}", sums, bias, dtype=dtype) if bias else _finished("{0}", sums, dtype=dtype)
