"""Arithmetic on two tensors that broadcast, or on a tensor and a number."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from ..dtypes import BOOL, INT32, Array, DType, Scalar, category, scalar_dtype
from ..errors import Error, one_of
from ..ir.scope import scope
from ..ir.values import DIVISOR_CHECK, Lookup, Operand, Read, Value
from .primitives import float_type, pointwise, result_type
from .registry import Samples, operator
from .samples import pairs, partner, promoted

# Exponents for which PyTorch uses a formula of its own. Their results for -0 and -inf differ from pow's.
_POWERS = {2: "{0} * {0}", 3: "{0} * {0} * {0}", 0.5: "square_root({0})", -0.5: "inverse_root({0})"}


def _with_alpha(x: Array) -> list[tuple[Any, ...]]:
    return [*pairs(x), (x, partner(x), {"alpha": 2})]


def _without_zeros(*keywords: dict[str, Any]) -> Samples:
    return lambda x: [
        (x, np.where(y == 0, np.ones_like(y), y) if isinstance(y, np.ndarray) else y, given)
        for given in keywords or [{}]
        for _, y in pairs(x)[:: max(len(keywords), 1)]
    ]


def _of_promoted(function: Callable[..., Array]) -> Callable[..., Array]:
    return lambda x, other, *rest: function(*promoted(x, other), *rest)


def _number_type(x: Value | Scalar, other: Value | Scalar) -> DType:
    dtype = result_type(x, other)
    if dtype == BOOL:
        raise Error('the inputs cannot both be bool, as in PyTorch. Convert one first with .to(dtype="int32").')
    return dtype


def _combined(sign: str, x: Value | Scalar, other: Value | Scalar, alpha: Scalar) -> Value:
    dtype = result_type(x, other)
    if alpha == 1:
        return pointwise(f"{{0}} {sign} {{1}}", x, other, dtype=dtype)
    if category(scalar_dtype(alpha)) > max(category(dtype), category(INT32)):
        raise Error(f"alpha must be a whole number for {dtype} inputs, got {alpha}.")
    return pointwise(f"{{0}} {sign} {{2}} * {{1}}", x, other, alpha, dtype=dtype)


@operator("add.Tensor", "add.Scalar", reference=_of_promoted(lambda x, y, alpha: x + alpha * y), samples=_with_alpha)
def add(x: Value | Scalar, other: Value | Scalar, alpha: Scalar = 1) -> Value:
    """x + alpha * other."""
    return _combined("+", x, other, alpha)


@operator("sub.Tensor", "sub.Scalar", reference=_of_promoted(lambda x, y, alpha: x - alpha * y), samples=_with_alpha)
def sub(x: Value | Scalar, other: Value | Scalar, alpha: Scalar = 1) -> Value:
    """x - alpha * other."""
    if any(result_type(term) == BOOL for term in (x, other)):
        raise Error("a bool cannot be subtracted, as in PyTorch. Use ~ or ^ on masks, or convert with .to(dtype=).")
    return _combined("-", x, other, alpha)


@operator("mul.Tensor", "mul.Scalar", reference=_of_promoted(np.multiply), samples=pairs)
def mul(x: Value | Scalar, other: Value | Scalar) -> Value:
    """x * other."""
    return pointwise("{0} * {1}", x, other, dtype=result_type(x, other))


def _divided(function: str, x: Value | Scalar, other: Value | Scalar) -> Value:
    """A quotient or remainder in the inputs' own type. As in PyTorch, an integer divisor of 0 is an error."""
    dtype = _number_type(x, other)
    call = f"{function}({{0}}, {{1}})"
    if dtype.kind == "f":
        return pointwise(call, x, other, dtype=dtype)
    if not isinstance(other, Value):
        if other == 0:
            raise Error("integer division by zero. Use another divisor, or floats.")
        return pointwise(call, x, other, dtype=dtype)
    zeros = pointwise("-ivec4(equal({0}, ivec4(0)))", other, dtype=INT32, compute=dtype, exact=True)
    check = Operand(Lookup(Read(zeros), DIVISOR_CHECK, scope().origin), INT32)
    return pointwise(call, x, other, check, dtype=dtype)


def _div_reference(x: Array, y: Array, rounding_mode: str | None = "floor") -> Array:
    if rounding_mode == "floor":
        return x // y
    return np.trunc(x / y) if rounding_mode else x / y


@operator(
    "div.Tensor",
    "div.Scalar",
    "div.Tensor_mode",
    "div.Scalar_mode",
    reference=_of_promoted(_div_reference),
    samples=_without_zeros({}, {"rounding_mode": "trunc"}, {"rounding_mode": "floor"}),
)
def div(x: Value | Scalar, other: Value | Scalar, *, rounding_mode: str | None = None) -> Value:
    """x / other, as floats. With rounding_mode="trunc" or "floor" it is rounded, and integers stay integers."""
    if rounding_mode is None:
        return pointwise("quotient({0}, {1})", x, other, dtype=float_type(x, other))
    floors = one_of("rounding_mode", rounding_mode, ("trunc", "floor")) == "floor"
    return _divided("floored_quotient" if floors else "truncated_quotient", x, other)


@operator("floor_divide", "floor_divide.Scalar", reference=_of_promoted(_div_reference), samples=_without_zeros())
def floor_divide(x: Value | Scalar, other: Value | Scalar) -> Value:
    """x // other: the quotient, rounded down."""
    return div(x, other, rounding_mode="floor")


@operator("remainder.Tensor", "remainder.Scalar", reference=_of_promoted(np.remainder), samples=_without_zeros())
def remainder(x: Value | Scalar, other: Value | Scalar) -> Value:
    """x % other, which has the sign of `other`."""
    return _divided("floored_remainder", x, other)


@operator("fmod.Tensor", "fmod.Scalar", reference=_of_promoted(np.fmod), samples=_without_zeros())
def fmod(x: Value | Scalar, other: Value | Scalar) -> Value:
    """The remainder that has the sign of x."""
    return _divided("truncated_remainder", x, other)


def _pow_reference(x: Array, y: Array) -> Array:
    if x.dtype.kind == "f":
        return x**y
    return np.where((y < 0) & (abs(x) != 1), 0, x ** abs(y))


def _pow_samples(x: Array) -> list[tuple[Any, ...]]:
    return [(x, 2), (x, 5), (x, -0.5), (x, 1.3), (x, partner(x)), (2, x)]


@operator(
    "pow.Tensor_Tensor", "pow.Tensor_Scalar", "pow.Scalar", reference=_of_promoted(_pow_reference), samples=_pow_samples
)
def pow_(x: Value | Scalar, exponent: Value | Scalar) -> Value:
    """x to the power `exponent`."""
    dtype = _number_type(x, exponent)
    if not isinstance(exponent, Value):
        if exponent in _POWERS:
            return pointwise(_POWERS[exponent], x, dtype=dtype)
        if exponent < 0 and dtype.kind != "f":
            raise Error(f"integers have no negative powers, got {exponent}. Write the exponent as a float.")
    return pointwise("power({0}, {1})", x, exponent, dtype=dtype)


@operator("minimum", "min.other", reference=_of_promoted(np.minimum), samples=pairs)
def minimum(x: Value, other: Value | Scalar) -> Value:
    """The lesser of each two elements, or NaN if either is."""
    return pointwise("minimum({0}, {1})", x, other, dtype=result_type(x, other))


@operator("maximum", "max.other", reference=_of_promoted(np.maximum), samples=pairs)
def maximum(x: Value, other: Value | Scalar) -> Value:
    """The greater of each two elements, or NaN if either is."""
    return pointwise("maximum({0}, {1})", x, other, dtype=result_type(x, other))
