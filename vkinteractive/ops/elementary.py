"""Logarithms, rounding and other elementary functions of one tensor."""

from __future__ import annotations

import numpy as np

from ..dtypes import FLOATS, NUMBERS, Array, vector_type
from ..ir.values import Value
from .arguments import require_dtype
from .primitives import copy, float_type, pointwise
from .registry import operator
from .samples import pairs, promoted
from .unary import as_float, erf_reference


@operator("log", reference=lambda x: np.log(as_float(x)))
def log(x: Value) -> Value:
    """The natural logarithm."""
    return pointwise("natural_log({0})", x, dtype=float_type(x))


@operator("log2", reference=lambda x: np.log2(as_float(x)))
def log2(x: Value) -> Value:
    """The logarithm to base 2."""
    return pointwise("binary_log({0})", x, dtype=float_type(x))


@operator("log10", reference=lambda x: np.log10(as_float(x)))
def log10(x: Value) -> Value:
    """The logarithm to base 10."""
    return pointwise("decimal_log({0})", x, dtype=float_type(x))


@operator("log1p", reference=lambda x: np.log1p(as_float(x)))
def log1p(x: Value) -> Value:
    """log(1 + x), accurate near 0."""
    return pointwise("log_of_one_plus({0})", x, dtype=float_type(x))


@operator("expm1", reference=lambda x: np.expm1(as_float(x)))
def expm1(x: Value) -> Value:
    """exp(x) - 1, accurate near 0."""
    return pointwise("exp_minus_one({0})", x, dtype=float_type(x))


@operator("erf", reference=erf_reference)
def erf(x: Value) -> Value:
    """The error function."""
    return pointwise("error_function({0})", x, dtype=float_type(x))


@operator("tan", reference=lambda x: np.tan(as_float(x)))
def tan(x: Value) -> Value:
    """The tangent, accurate for angles of any size."""
    return pointwise("sine({0}) / cosine({0})", x, dtype=float_type(x))


@operator("atan", reference=lambda x: np.arctan(as_float(x)))
def atan(x: Value) -> Value:
    """The inverse tangent."""
    return pointwise("arctangent({0}, vec4(1))", x, dtype=float_type(x))


@operator("atan2", reference=lambda *yx: np.arctan2(*promoted(*yx)), samples=pairs)
def atan2(y: Value, other: Value) -> Value:
    """The angle of the point (other, y), from -pi to pi."""
    return pointwise("arctangent({0}, {1})", y, other, dtype=float_type(y, other))


@operator("reciprocal", reference=lambda x: 1 / as_float(x))
def reciprocal(x: Value) -> Value:
    """1 / x."""
    return pointwise("quotient(vec4(1), {0})", x, dtype=float_type(x))


@operator("sign", reference=lambda x: 1 * (x > 0) - (x < 0))
def sign(x: Value) -> Value:
    """1 above zero, -1 below it, and else 0."""
    kind = vector_type(x.dtype)
    expression = f"{kind}(greaterThan({{0}}, {kind}(0))) - {kind}(lessThan({{0}}, {kind}(0)))"
    return pointwise(expression, x, dtype=x.dtype, exact=True)


def _whole(function: str, x: Value) -> Value:
    dtype = require_dtype(x, NUMBERS)
    return pointwise(f"{function}({{0}})", x, dtype=dtype, exact=True) if dtype in FLOATS else copy(x)


@operator("floor", reference=np.floor)
def floor(x: Value) -> Value:
    """Rounds down."""
    return _whole("floor", x)


@operator("ceil", reference=np.ceil)
def ceil(x: Value) -> Value:
    """Rounds up."""
    return _whole("ceil", x)


@operator("trunc", reference=np.trunc)
def trunc(x: Value) -> Value:
    """Rounds toward zero."""
    return _whole("trunc", x)


def _round_reference(x: Array, decimals: int) -> Array:
    return np.round(x.astype(np.float32), decimals) if x.dtype.kind == "f" else x


@operator(
    "round",
    "round.decimals",
    reference=_round_reference,
    samples=lambda x: [(x,), (x, {"decimals": 2}), (x, {"decimals": -1})],
)
def round_(x: Value, *, decimals: int = 0) -> Value:
    """Rounds to `decimals` places. A tie goes to the even neighbour."""
    if not decimals:
        return _whole("roundEven", x)
    expression = "quotient(roundEven({0} * {1}), {1})" if decimals > 0 else "roundEven(quotient({0}, {1})) * {1}"
    return pointwise(expression, x, 10.0 ** min(abs(decimals), 300), dtype=require_dtype(x, FLOATS))
