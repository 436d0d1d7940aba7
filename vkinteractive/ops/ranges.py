"""Operators whose elements depend on where they are: ranges and triangles."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from ..dtypes import BOOL, FLOAT32, Array, DType, Scalar, as_dtype, as_element, category, scalar_dtype
from ..errors import Error
from ..ir.index import axes
from ..ir.values import Operand, Value
from .primitives import Term, formula
from .registry import operator


def _range(start: Scalar, end: Scalar | None, step: Scalar, dtype: Any) -> tuple[Scalar, Scalar, int, DType]:
    """The first element, the step, the count and the type."""
    start, end = (0, start) if end is None else (start, end)
    bounds = (start, end, step)
    if not all(map(math.isfinite, bounds)) or not step or (end - start) * step < 0:
        raise Error(f"step must lead from start to end, and all must be finite; got {start} to {end} by {step}.")
    dtype = as_dtype(dtype or max(map(scalar_dtype, (0, *bounds)), key=category))
    if dtype == BOOL:
        raise Error("a range cannot be bool. Give a dtype of numbers.")
    count = math.ceil((end - start) / step)
    if dtype.kind == "f":
        return start, step, count, dtype
    if not int(step):
        raise Error(f"a range of {dtype} needs a whole step, got {step}.")
    return int(start), int(step), count, dtype


def _arange_reference(start: Scalar, end: Scalar | None, step: Scalar, dtype: Any) -> Array:
    start, step, count, dtype = _range(start, end, step, dtype)
    return (start + step * np.arange(count)).astype(dtype)


def _arange_samples(x: Array) -> list[tuple[Any, ...]]:
    return [(x.size,), (-3, x.ndim, {"dtype": x.dtype}), (10.5, -x.size, -0.7), (16_777_217, 16_777_230, 3)]


@operator(
    "arange.start_step", "arange.start", "arange", reference=_arange_reference, samples=_arange_samples, method=False
)
def arange(start: Scalar = 0, end: Scalar | None = None, step: Scalar = 1, *, dtype: DType | None = None) -> Value:
    """start, start + step, ... up to but not including `end`. One number alone is the end."""
    start, step, count, dtype = _range(start, end, step, dtype)
    (position,) = axes(1)
    if dtype.kind != "f":
        if dtype.itemsize == 4 and count:
            as_element(start + step * (count - 1), dtype)
        return formula("{1} + {0} * {2}", [position, start, step], (count,), dtype)
    # With 8 bits in its leading part, the step's multiples are exact for 65,536 elements.
    leading_start, leading_step = _leading(start, 24), _leading(step, 8)
    parts = [leading_start, start - leading_start, leading_step, step - leading_step]
    return formula("range_element({0}, {1}, {2}, {3}, {4})", [Operand(position, FLOAT32), *parts], (count,), dtype)


def _leading(number: float, bits: int) -> float:
    mantissa, exponent = math.frexp(number)
    return math.ldexp(round(mantissa * 2**bits), exponent - bits)


def _triangle(x: Value, comparison: str, diagonal: int) -> Value:
    if x.rank < 2:
        raise Error(f"the input must have at least 2 axes, got shape {x.shape}.")
    row, column = axes(2)
    terms: list[Term] = [column - row - max(-x.shape[-2], min(diagonal, x.shape[-1])), x, 0]
    return formula(f"where(ivec4({comparison}({{0}}, ivec4(0))), {{1}}, {{2}})", terms, x.shape, x.dtype, exact=True)


@operator("tril", reference=np.tril, samples=lambda x: [(x,), (x, -2)])
def tril(x: Value, diagonal: int = 0) -> Value:
    """Zeros above a diagonal of the last two axes. Diagonals above the main one are positive."""
    return _triangle(x, "lessThanEqual", diagonal)


@operator("triu", reference=np.triu, samples=lambda x: [(x,), (x, 1)])
def triu(x: Value, diagonal: int = 0) -> Value:
    """Zeros below a diagonal of the last two axes. Diagonals above the main one are positive."""
    return _triangle(x, "greaterThanEqual", diagonal)
