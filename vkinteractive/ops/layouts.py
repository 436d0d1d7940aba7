"""Operators that change only the layout or the type."""

from __future__ import annotations

from ..dtypes import ALL, DType, as_dtype
from ..ir.values import Value
from .primitives import copy
from .registry import operator


@operator("clone", reference=lambda x: x.copy())
def clone(x: Value) -> Value:
    """A copy in the same layout."""
    return copy(x)


@operator(
    "_to_copy",
    reference=lambda x, dtype: x.astype(as_dtype(dtype or x.dtype)),
    samples=lambda x: [(x, {"dtype": dtype}) for dtype in ALL],
    method=False,
)
def to(x: Value, *, dtype: DType | None = None) -> Value:
    """A copy in another type. Floats are cut off toward zero, and integers wrap."""
    return copy(x, dtype=dtype)
