"""Activations beyond those in unary.py."""

from __future__ import annotations

from typing import Any

import numpy as np

from ..dtypes import FLOATS, Array, Scalar
from ..ir.values import Value
from .arguments import require_dtype
from .primitives import pointwise
from .registry import operator
from .unary import as_float, hardtanh


@operator("relu6", reference=lambda x: np.clip(x, 0, 6))
def relu6(x: Value) -> Value:
    """clamp(x, 0, 6)."""
    return hardtanh(x, 0, 6)


@operator(
    "leaky_relu", reference=lambda x, slope: np.where(x > 0, x, as_float(x) * slope), samples=lambda x: [(x,), (x, -2)]
)
def leaky_relu(x: Value, negative_slope: Scalar = 0.01) -> Value:
    """x above zero, else x * negative_slope."""
    return pointwise("leaky_relu({0}, {1})", x, negative_slope, dtype=require_dtype(x, FLOATS))


@operator("silu", reference=lambda x: x / (1 + np.exp(-as_float(x))))
def silu(x: Value) -> Value:
    """x * sigmoid(x)."""
    return pointwise("silu({0})", x, dtype=require_dtype(x, FLOATS))


def _elu_reference(x: Array, alpha: Any, scale: Any, input_scale: Any) -> Array:
    return scale * np.where(x > 0, x, alpha * np.expm1(as_float(x) * input_scale))


@operator("elu", reference=_elu_reference, samples=lambda x: [(x,), (x, 1.5, 2, 0.5)])
def elu(x: Value, alpha: Scalar = 1, scale: Scalar = 1, input_scale: Scalar = 1) -> Value:
    """`scale` times: x above zero, else alpha * (exp(x * input_scale) - 1)."""
    return pointwise("{3} * elu({0}, {1}, {2})", x, alpha, input_scale, scale, dtype=require_dtype(x, FLOATS))


def _softplus_reference(x: Array, beta: Any, threshold: Any) -> Array:
    scaled = as_float(x) * beta
    return np.where(scaled > threshold, x, np.log1p(np.exp(scaled)) / beta)


@operator("softplus", reference=_softplus_reference, samples=lambda x: [(x,), (x, 2, 3)])
def softplus(x: Value, beta: Scalar = 1, threshold: Scalar = 20) -> Value:
    """log(1 + exp(beta * x)) / beta, or x where beta * x is over `threshold`."""
    return pointwise("softplus({0}, {1}, {2})", x, beta, threshold, dtype=require_dtype(x, FLOATS))
