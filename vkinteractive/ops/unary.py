"""Pointwise operators of one tensor. The functions that they call are in shaders/functions/."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from ..dtypes import FLOATS, NUMBERS, Array, DType, Scalar, as_element, value_range
from ..errors import Error, one_of
from ..ir.values import Value
from .arguments import require_dtype
from .primitives import float_type, pointwise, result_type
from .registry import operator


def as_float(x: Array) -> Array:
    """For references: the float32 values that PyTorch would start from, in double precision."""
    return x.astype(np.float32).astype(np.float64)


def erf_reference(x: Array) -> Array:
    return np.vectorize(math.erf, otypes=[np.float64])(as_float(x))


@operator("abs", reference=np.abs)
def abs_(x: Value) -> Value:
    """The absolute value."""
    return pointwise("abs({0})", x, dtype=require_dtype(x, NUMBERS))


@operator("neg", reference=np.negative)
def neg(x: Value) -> Value:
    """-x."""
    return pointwise("-{0}", x, dtype=require_dtype(x, NUMBERS))


@operator("relu", reference=lambda x: np.maximum(x, 0))
def relu(x: Value) -> Value:
    """max(x, 0)."""
    return pointwise("relu({0})", x, dtype=require_dtype(x, NUMBERS), exact=True)


@operator("exp", reference=lambda x: np.exp(as_float(x)))
def exp(x: Value) -> Value:
    """e to the power x."""
    return pointwise("exp({0})", x, dtype=float_type(x))


@operator("sqrt", reference=lambda x: np.sqrt(as_float(x)))
def sqrt(x: Value) -> Value:
    """The square root."""
    return pointwise("square_root({0})", x, dtype=float_type(x))


@operator("rsqrt", reference=lambda x: 1 / np.sqrt(as_float(x)))
def rsqrt(x: Value) -> Value:
    """1 / sqrt(x)."""
    return pointwise("inverse_root({0})", x, dtype=float_type(x))


@operator("sin", reference=lambda x: np.sin(as_float(x)))
def sin(x: Value) -> Value:
    """The sine, accurate for angles of any size."""
    return pointwise("sine({0})", x, dtype=float_type(x))


@operator("cos", reference=lambda x: np.cos(as_float(x)))
def cos(x: Value) -> Value:
    """The cosine, accurate for angles of any size."""
    return pointwise("cosine({0})", x, dtype=float_type(x))


@operator("tanh", reference=lambda x: np.tanh(as_float(x)))
def tanh(x: Value) -> Value:
    """The hyperbolic tangent."""
    return pointwise("hyperbolic_tangent({0})", x, dtype=float_type(x))


@operator("sigmoid", reference=lambda x: 1 / (1 + np.exp(-as_float(x))))
def sigmoid(x: Value) -> Value:
    """1 / (1 + exp(-x))."""
    return pointwise("sigmoid({0})", x, dtype=float_type(x))


def _gelu_reference(x: Array, approximate: str) -> Array:
    x = as_float(x)
    if approximate == "tanh":
        return 0.5 * x * (1 + np.tanh(math.sqrt(2 / math.pi) * (x + 0.044715 * x**3)))
    return 0.5 * x * (1 + erf_reference(x / math.sqrt(2)))


@operator("gelu", reference=_gelu_reference, samples=lambda x: [(x,), (x, {"approximate": "tanh"})])
def gelu(x: Value, *, approximate: str = "none") -> Value:
    """x times the normal distribution's CDF at x; with approximate="tanh", its tanh estimate."""
    exact = one_of("approximate", approximate, ("none", "tanh")) == "none"
    return pointwise("gelu({0})" if exact else "gelu_tanh({0})", x, dtype=require_dtype(x, FLOATS))


@operator("hardsigmoid", reference=lambda x: np.clip(as_float(x) + 3, 0, 6) / 6)
def hardsigmoid(x: Value) -> Value:
    """clamp(x + 3, 0, 6) / 6."""
    return pointwise("hardsigmoid({0})", x, dtype=require_dtype(x, FLOATS))


@operator("hardswish", reference=lambda x: x * np.clip(x.astype(np.float32) + 3, 0, 6) / 6)
def hardswish(x: Value) -> Value:
    """x * clamp(x + 3, 0, 6) / 6."""
    return pointwise("hardswish({0})", x, dtype=require_dtype(x, FLOATS))


@operator(
    "hardshrink", reference=lambda x, lambd: np.where(np.abs(x) <= lambd, 0, x), samples=lambda x: [(x,), (x, 1.3)]
)
def hardshrink(x: Value, lambd: Scalar = 0.5) -> Value:
    """0 where |x| <= lambd, else x."""
    dtype = require_dtype(x, FLOATS)
    return pointwise("hardshrink({0}, {1})", x, as_element(lambd, dtype), dtype=dtype, exact=True)


def _clamp_reference(x: Array, low: Any, high: Any) -> Array:
    return np.minimum(
        np.maximum(x.astype(np.float64), -np.inf if low is None else low), np.inf if high is None else high
    )


def _clamped(x: Value, low: Scalar | None, high: Scalar | None, dtype: DType) -> Value:
    least, greatest = (-math.inf, math.inf) if dtype.kind == "f" else value_range(dtype)
    low = as_element(least if low is None or low < least else low, dtype)
    high = as_element(greatest if high is None or high > greatest else high, dtype)
    return pointwise("minimum(maximum({0}, {1}), {2})", x, low, high, dtype=dtype, exact=True)


@operator("clamp", reference=_clamp_reference, samples=lambda x: [(x, 0, 2), (x, -0.3), (x, None, 1.1), (x, 3, 1)])
def clamp(x: Value, min: Scalar | None = None, max: Scalar | None = None) -> Value:
    """Limits each element to `min` and `max`. Either may be left out."""
    bounds = [bound for bound in (min, max) if bound is not None]
    if not bounds:
        raise Error("min and max are both None. Give at least one.")
    return _clamped(x, min, max, result_type(x, *bounds))


@operator(
    "hardtanh",
    reference=lambda x, low, high: _clamp_reference(x, *(np.trunc if x.dtype.kind != "f" else np.array)([low, high])),
    samples=lambda x: [(x,), (x, 0.5, 2.5)],
)
def hardtanh(x: Value, min_val: Scalar = -1.0, max_val: Scalar = 1.0) -> Value:
    """`clamp` that keeps an integer input's type."""
    return _clamped(x, min_val, max_val, require_dtype(x, NUMBERS))
