"""Softmax and its logarithm."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import numpy as np

from ..dtypes import FLOAT32, FLOATS, Array, DType
from ..ir.values import Value
from .arguments import require_dtype
from .primitives import copy
from .reductions import chosen_dims
from .registry import operator
from .rows import Reduction, along_rows

_SOFTMAX = Reduction(
    "softmax", "exponentials", True, "exp_below(element, tally.value) * common_term", common="1.0 / tally.weight"
)
_SAFE_SOFTMAX = replace(_SOFTMAX, common="mix(1.0 / tally.weight, vec4(0), equal(tally.weight, vec4(0)))")
_LOG_SOFTMAX = replace(
    _SOFTMAX, name="log_softmax", answer="less_log_sum(element, tally.value, common_term)", common="log_of_sum(tally)"
)


def _exponentials(reduction: Reduction, x: Value, dim: int, dtype: DType | None) -> Value:
    if dtype not in (None, x.dtype, FLOAT32):
        x = copy(x, dtype=dtype)
    dtype = FLOAT32 if dtype == FLOAT32 else require_dtype(x, FLOATS)
    return along_rows(reduction, "normalize", x, chosen_dims(dim, x.rank), dtype)


def _log_reference(x: Array, dim: int, _: Any) -> Any:
    dims = chosen_dims(dim, x.ndim)
    below = x.astype(np.float64) - x.astype(np.float64).max(dims, keepdims=True, initial=-np.inf)
    return below - np.log(np.exp(below).sum(dims, keepdims=True))


def _reference(*call: Any) -> Any:
    return np.exp(_log_reference(*call))


def _samples(x: Array) -> list[tuple[Any, ...]]:
    return [(x, -1), (x, 0), (x, -3, FLOAT32)] if x.dtype.kind == "f" else [(x, -1, FLOAT32)]


def _exported_samples(x: Array) -> list[tuple[Any, ...]]:
    return [(x, -1, False)] if x.dtype.kind == "f" else []


@operator("softmax.int", reference=_reference, samples=_samples)
def softmax(x: Value, dim: int, dtype: DType | None = None) -> Value:
    """exp(x), scaled to add up to 1 along `dim`."""
    return _exponentials(_SOFTMAX, x, dim, dtype)


@operator("log_softmax.int", reference=_log_reference, samples=_samples)
def log_softmax(x: Value, dim: int, dtype: DType | None = None) -> Value:
    """The logarithm of `softmax`, accurate also where that would round to 0."""
    return _exponentials(_LOG_SOFTMAX, x, dim, dtype)


@operator("_softmax", reference=_reference, samples=_exported_samples, method=False)
def _softmax(x: Value, dim: int, half_to_float: bool) -> Value:
    """`softmax` as exported models call it."""
    return softmax(x, dim, FLOAT32 if half_to_float else None)


@operator("_log_softmax", reference=_log_reference, samples=_exported_samples, method=False)
def _log_softmax(x: Value, dim: int, half_to_float: bool) -> Value:
    """`log_softmax` as exported models call it."""
    return log_softmax(x, dim, FLOAT32 if half_to_float else None)


@operator(
    "_safe_softmax",
    reference=lambda x, dim, dtype: np.where(np.isneginf(x).all(dim, keepdims=True), 0, _reference(x, dim, dtype)),
    samples=lambda x: [(np.where(x > 0, x, -np.inf).astype(x.dtype), -1)] if x.dtype.kind == "f" else [],
    method=False,
)
def _safe_softmax(x: Value, dim: int, dtype: DType | None = None) -> Value:
    """`softmax` as attention calls it: a row that is all -infinity gives zeros."""
    return _exponentials(_SAFE_SOFTMAX, x, dim, dtype)
