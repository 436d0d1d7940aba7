"""Operators that make a tensor of one value."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from ..dtypes import FLOAT32, INT32, Array, DType, Scalar, as_dtype, as_element, scalar_dtype
from ..ir.values import Value
from ..layout import as_shape
from .arguments import Ints
from .primitives import formula
from .registry import operator


def _full_reference(size: Ints, fill_value: Scalar, dtype: Any) -> Array:
    return np.full(size, fill_value, as_dtype(dtype or scalar_dtype(fill_value)))


def _like_reference(fill_value: Scalar) -> Callable[[Array, Any], Array]:
    return lambda x, dtype: _full_reference(x.shape, fill_value, dtype or x.dtype)


def _sized_samples(x: Array) -> list[tuple[Any, ...]]:
    return [(x.shape,), (x.shape, {"dtype": x.dtype})]


@operator(
    "full",
    reference=_full_reference,
    samples=lambda x: [(x.shape, 1.5), (x.shape, 7), (x.shape, 7, {"dtype": x.dtype})],
    method=False,
)
def full(size: Ints, fill_value: Scalar, *, dtype: DType | None = None) -> Value:
    """A tensor filled with one value, exactly."""
    dtype = dtype or scalar_dtype(fill_value)
    return formula("{0}", [as_element(fill_value, dtype)], as_shape(size), dtype, exact=True)


@operator(
    "zeros", reference=lambda size, dtype: _full_reference(size, 0.0, dtype), samples=_sized_samples, method=False
)
def zeros(size: Ints, *, dtype: DType | None = None) -> Value:
    """A tensor of zeros."""
    return full(size, 0, dtype=dtype or FLOAT32)


@operator("ones", reference=lambda size, dtype: _full_reference(size, 1.0, dtype), samples=_sized_samples, method=False)
def ones(size: Ints, *, dtype: DType | None = None) -> Value:
    """A tensor of ones."""
    return full(size, 1, dtype=dtype or FLOAT32)


@operator(
    "scalar_tensor",
    reference=lambda s, dtype: _full_reference((), s, dtype or FLOAT32),
    samples=lambda x: [(7,), (2.5, {"dtype": x.dtype})],
    method=False,
)
def scalar_tensor(s: Scalar, *, dtype: DType | None = None) -> Value:
    """One number, as a tensor with no axes."""
    return full((), s, dtype=dtype or FLOAT32)


@operator(
    "full_like",
    reference=lambda x, fill_value, dtype: _like_reference(fill_value)(x, dtype),
    samples=lambda x: [(x, value) for value in (0, 2.75, True, 16_777_217 if x.dtype.itemsize == 4 else 100)],
)
def full_like(x: Value, fill_value: Scalar, *, dtype: DType | None = None) -> Value:
    """One value, in the input's shape and type."""
    return full(x.shape, fill_value, dtype=dtype or x.dtype)


@operator("zeros_like", reference=_like_reference(0), samples=lambda x: [(x,), (x, {"dtype": INT32})])
def zeros_like(x: Value, *, dtype: DType | None = None) -> Value:
    """Zeros, in the input's shape and type."""
    return full_like(x, 0, dtype=dtype)


@operator("ones_like", reference=_like_reference(1))
def ones_like(x: Value, *, dtype: DType | None = None) -> Value:
    """Ones, in the input's shape and type."""
    return full_like(x, 1, dtype=dtype)
