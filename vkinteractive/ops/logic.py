"""Comparisons, logic, and choosing between tensors."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from ..dtypes import BOOL, FLOAT32, INT32, INTEGERS, Array, DType, Scalar, as_element, value_range
from ..errors import Error
from ..ir.values import Operand, Read, Value
from .arguments import require_dtype
from .primitives import cast_number, pointwise, result_type
from .registry import operator
from .samples import pairs, partner, promoted


def _compared(function: str, x: Value, other: Value | Scalar) -> Value:
    compute = result_type(x, other)
    low, high = value_range(INT32)
    if not isinstance(other, Value):
        if compute == INT32 and not low <= other <= high:  # int32 stands in for int64, which could hold it
            compute, other = FLOAT32, math.copysign(math.inf, other)
        other = cast_number(other, compute)
    return pointwise(f"ivec4({function}({{0}}, {{1}}))", x, other, dtype=BOOL, compute=compute, exact=True)


def _comparison(name: str, reference: Callable[..., Array]) -> Callable[..., Any]:
    return operator(f"{name}.Tensor", f"{name}.Scalar", reference=lambda *xy: reference(*promoted(*xy)), samples=pairs)


@_comparison("eq", np.equal)
def eq(x: Value, other: Value | Scalar) -> Value:
    """x == other."""
    return _compared("equal", x, other)


@_comparison("ne", np.not_equal)
def ne(x: Value, other: Value | Scalar) -> Value:
    """x != other."""
    return _compared("notEqual", x, other)


@_comparison("lt", np.less)
def lt(x: Value, other: Value | Scalar) -> Value:
    """x < other."""
    return _compared("lessThan", x, other)


@_comparison("le", np.less_equal)
def le(x: Value, other: Value | Scalar) -> Value:
    """x <= other."""
    return _compared("lessThanEqual", x, other)


@_comparison("gt", np.greater)
def gt(x: Value, other: Value | Scalar) -> Value:
    """x > other."""
    return _compared("greaterThan", x, other)


@_comparison("ge", np.greater_equal)
def ge(x: Value, other: Value | Scalar) -> Value:
    """x >= other."""
    return _compared("greaterThanEqual", x, other)


@operator("isnan", reference=np.isnan)
def isnan(x: Value) -> Value:
    """Whether each element is NaN."""
    return pointwise("ivec4(isnan({0}))", x, dtype=BOOL, compute=FLOAT32, exact=True)


@operator("isinf", reference=np.isinf)
def isinf(x: Value) -> Value:
    """Whether each element is infinite."""
    return pointwise("ivec4(isinf({0}))", x, dtype=BOOL, compute=FLOAT32, exact=True)


@operator("logical_and", reference=np.logical_and, samples=pairs)
def logical_and(x: Value, other: Value) -> Value:
    """Whether both are other than zero."""
    return pointwise("{0} & {1}", x, other, dtype=BOOL, exact=True)


@operator("logical_or", reference=np.logical_or, samples=pairs)
def logical_or(x: Value, other: Value) -> Value:
    """Whether either is other than zero."""
    return pointwise("{0} | {1}", x, other, dtype=BOOL, exact=True)


@operator("logical_xor", reference=np.logical_xor, samples=pairs)
def logical_xor(x: Value, other: Value) -> Value:
    """Whether exactly one is other than zero."""
    return pointwise("{0} ^ {1}", x, other, dtype=BOOL, exact=True)


@operator("logical_not", reference=np.logical_not)
def logical_not(x: Value) -> Value:
    """Whether each element is zero."""
    return pointwise("{0} ^ 1", x, dtype=BOOL, exact=True)


def _bitwise(sign: str, x: Value, other: Value | Scalar) -> Value:
    dtype = result_type(x, other)
    if dtype.kind == "f":
        raise Error(f"the inputs must be integers or bools, as in PyTorch; got {dtype}. Compare or convert first.")
    return pointwise(f"{{0}} {sign} {{1}}", x, other, dtype=dtype)


@operator("bitwise_and.Tensor", "bitwise_and.Scalar", reference=np.bitwise_and, samples=pairs)
def bitwise_and(x: Value, other: Value | Scalar) -> Value:
    """x & other."""
    return _bitwise("&", x, other)


@operator("bitwise_or.Tensor", "bitwise_or.Scalar", reference=np.bitwise_or, samples=pairs)
def bitwise_or(x: Value, other: Value | Scalar) -> Value:
    """x | other."""
    return _bitwise("|", x, other)


@operator("bitwise_xor.Tensor", "bitwise_xor.Scalar", reference=np.bitwise_xor, samples=pairs)
def bitwise_xor(x: Value, other: Value | Scalar) -> Value:
    """x ^ other."""
    return _bitwise("^", x, other)


@operator("bitwise_not", reference=np.invert)
def bitwise_not(x: Value) -> Value:
    """~x."""
    dtype = require_dtype(x, (*INTEGERS, BOOL))
    return logical_not(x) if dtype == BOOL else pointwise("~{0}", x, dtype=dtype)


def _chosen(condition: Value, x: Value | Scalar, other: Value | Scalar, dtype: DType) -> Value:
    if condition.dtype != BOOL:
        raise Error(f"the condition must be bool, got {condition.dtype}. Compare it first, as in t != 0.")
    terms = (term if isinstance(term, Value) else cast_number(term, dtype) for term in (x, other))
    return pointwise("where({0}, {1}, {2})", Operand(Read(condition), BOOL), *terms, dtype=dtype, exact=True)


def _where_samples(x: Array) -> list[tuple[Any, ...]]:
    mask = np.asarray(partner(x) > 0)
    return [*((mask, *pair) for pair in pairs(x)[:4]), (mask, 2, x), (mask, 1, 0.5)]


@operator(
    "where.self",
    "where.ScalarSelf",
    "where.ScalarOther",
    "where.Scalar",
    reference=lambda condition, *xy: np.where(condition, *promoted(*xy)),
    samples=_where_samples,
    method=False,
)
def where(condition: Value, x: Value | Scalar, other: Value | Scalar) -> Value:
    """x where `condition` holds, else `other`. As a method it is `x.where(condition, other)`."""
    return _chosen(condition, x, other, result_type(x, other))


@operator(
    "masked_fill.Scalar",
    "masked_fill.Tensor",
    reference=lambda x, mask, value: np.where(mask, value, x),
    samples=lambda x: [(x, np.asarray(partner(x) > 0), value) for value in (2.5, np.array(1, x.dtype))],
)
def masked_fill(x: Value, mask: Value, value: Value | Scalar) -> Value:
    """`value` where `mask` holds, else x."""
    if isinstance(value, Value) and value.rank:
        raise Error(f"value must be a number or have no axes, got shape {value.shape}. Use where.")
    return _chosen(mask, value if isinstance(value, Value) else as_element(value, x.dtype), x, x.dtype)
