"""Operators that give one number for all the elements along some dims."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from ..dtypes import BOOL, FLOAT32, FLOATS, INT32, UINT8, Array, DType, Scalar, as_dtype
from ..errors import Error
from ..ir.scope import scope
from ..ir.values import SUM_CHECK, Value
from ..layout import Shape
from .arguments import Ints, require_dtype, wrap_dims
from .primitives import copy
from .registry import Samples, operator
from .rows import Reduction, along_rows, reduce_rows

MOMENTS = Reduction("moments", "moments", floats=True)


def chosen_dims(dim: Any, rank: int, empty_is_all: bool = True) -> Ints:
    """The dims that exist among those named. None means all, and for most operators so does []."""
    named = () if dim is None else tuple(np.ravel(dim).astype(int).tolist())
    if dim is None or (empty_is_all and not named):
        return tuple(range(rank))
    return tuple(wrapped for wrapped in wrap_dims(named, rank) if wrapped < rank)


def _count(shape: Shape, dims: Ints) -> int:
    return math.prod(shape[dim] for dim in dims)


def _cast(x: Value, dtype: DType) -> Value:
    """`x` as the terms of a sum in `dtype`. The kernel converts them itself where nothing is lost."""
    return x if dtype in (x.dtype, FLOAT32) or (dtype == INT32 and x.dtype.kind != "f") else copy(x, dtype=dtype)


def _sum_type(given: DType, dtype: Any) -> DType:
    return as_dtype(dtype) if dtype else given if given.kind == "f" else INT32


def _adding(of_floats: Reduction, x: Value, dtype: DType | None) -> Reduction:
    name = of_floats.name
    if _sum_type(x.dtype, dtype).kind == "f":
        return of_floats
    if dtype or x.dtype == BOOL:
        return Reduction(name, "sum", floats=False)
    # PyTorch's result would have 64 bits. The check takes a buffer that fusion does not count on.
    defines, parameters = {"SUM_CHECK": str(SUM_CHECK)}, {"node_id": scope().origin.id}
    return Reduction(name, "wide_sum", False, "checked_sum(tally)", defines=defines, parameters=parameters, fuses=False)


def _summable(x: Array) -> Array:
    """For samples: numbers whose sums fit."""
    return np.asarray(x >> 8) if x.dtype == INT32 else x


def _terms(x: Array, dtype: Any) -> Array:
    """For references: the elements in the sum's type, widened."""
    kind = _sum_type(x.dtype, dtype)
    return x.astype(kind).astype(np.float64 if kind.kind == "f" else np.int64)


def _over_dims(function: Callable[..., Any], empty_is_all: bool = True) -> Callable[..., Any]:
    return lambda x, dim, keepdim: function(x, chosen_dims(dim, x.ndim, empty_is_all), keepdims=keepdim)


def _samples(*calls: tuple[Any, ...]) -> Samples:
    """The calls along dims, and one over everything. Each rank of that is a pipeline, so few ranks take it."""
    return lambda x: [(x, *call) for call in calls] + [(x,)] * (x.ndim in (0, 3))


_DIMS_SAMPLES = _samples(([-1],), ([0], True), ([-3, -1],))
_DIM_SAMPLES = _samples((-1,), (0, True))
_LAST_DIM_SAMPLES = _samples((-1, True))


@operator(
    "sum.dim_IntList",
    "sum",
    reference=lambda x, dim, keepdim, dtype: _over_dims(np.sum)(_terms(x, dtype), dim, keepdim),
    samples=lambda x: [*_DIMS_SAMPLES(_summable(x)), (x, [0], {"dtype": INT32})],
)
def sum_(x: Value, dim: Ints | None = None, keepdim: bool = False, *, dtype: DType | None = None) -> Value:
    """The sum over `dim`, or of everything. Integers give int32; a sum that does not fit is an error."""
    adding, dtype = _adding(Reduction("sum", "sum", True), x, dtype), _sum_type(x.dtype, dtype)
    return reduce_rows(adding, _cast(x, dtype), chosen_dims(dim, x.rank), keepdim, dtype)


def _mean_reference(x: Array, dim: Any, keepdim: bool, dtype: Any) -> Any:
    return _over_dims(np.sum)(_terms(x, dtype), dim, keepdim) / _count(x.shape, chosen_dims(dim, x.ndim))


@operator(
    "mean.dim",
    "mean",
    reference=_mean_reference,
    samples=lambda x: [*_DIMS_SAMPLES(x), (x, [-1], True, {"dtype": FLOAT32})],
)
def mean(x: Value, dim: Ints | None = None, keepdim: bool = False, *, dtype: DType | None = None) -> Value:
    """The mean over `dim`, or of everything."""
    dtype = dtype or require_dtype(x, FLOATS)
    if dtype not in FLOATS:
        raise Error(f"dtype must be float32 or float16, as in PyTorch; got {dtype}.")
    dims = chosen_dims(dim, x.rank)
    averaging = Reduction(
        "mean", "sum", True, "tally.value / terms", parameters={"terms": float(_count(x.shape, dims))}
    )
    return reduce_rows(averaging, x, dims, keepdim, dtype)


def _freedom(count: int, unbiased: bool | None, correction: Scalar | None) -> float:
    if unbiased is not None and correction is not None:
        raise Error(f"give unbiased or correction, not both; got {unbiased} and {correction}.")
    return max(float(count - (unbiased is not False if correction is None else correction)), 0.0)


def _var_reference(x: Array, dim: Any, unbiased: bool | None, keepdim: bool, correction: Scalar | None) -> Any:
    squares = (x - _mean_reference(x, dim, True, None)) ** 2
    freedom = _freedom(_count(x.shape, chosen_dims(dim, x.ndim)), unbiased, correction)
    return _over_dims(np.sum)(squares, dim, keepdim) / freedom


@operator(
    "var.dim",
    "var.correction",
    reference=_var_reference,
    samples=lambda x: [(x,), (x, [-1]), (x, [0], False, True), (x, [-3, -1], {"correction": 2})],
)
def var(
    x: Value,
    dim: Ints | None = None,
    unbiased: bool | None = None,
    keepdim: bool = False,
    *,
    correction: Scalar | None = None,
) -> Value:
    """The variance over `dim`, or of everything. It divides by the count less `correction`, by default 1."""
    dims = chosen_dims(dim, x.rank)
    parameters = {"freedom": _freedom(_count(x.shape, dims), unbiased, correction)}
    spread = replace(MOMENTS, name="var", answer="tally.weight / freedom", parameters=parameters)
    return reduce_rows(spread, x, dims, keepdim, require_dtype(x, FLOATS))


def _filled_dims(x: Value, dim: Ints | int | None) -> Ints:
    dims = chosen_dims(dim, x.rank)
    if not _count(x.shape, dims):
        raise Error(
            f"there is no element to pick along dims {list(dims)} of shape {x.shape}. Name dims that have some."
        )
    return dims


def _extreme(x: Value, dim: Ints | int | None, keepdim: bool, smallest: bool) -> Value:
    floats = x.dtype.kind == "f"
    worst = ("INFINITY" if smallest else "-INFINITY") if floats else ("0x7fffffff" if smallest else "0x80000000")
    best = "minimum" if smallest else "maximum"
    picking = Reduction(best, "extreme", floats, defines={"BEST": best, "WORST": worst})
    return reduce_rows(picking, x, _filled_dims(x, dim), keepdim, x.dtype)


def _position(x: Value, dim: int | None, keepdim: bool, smallest: bool) -> Value:
    term = f"rank_of(texel, {str(smallest).lower()})"
    finding = Reduction("argmin" if smallest else "argmax", "position", False, "tally.count", term)
    return reduce_rows(finding, x, _filled_dims(x, dim), keepdim, INT32)


@operator("amax", reference=_over_dims(np.max), samples=_DIMS_SAMPLES)
def amax(x: Value, dim: Ints = (), keepdim: bool = False) -> Value:
    """The largest element along `dim`, or of all. Any NaN gives NaN."""
    return _extreme(x, dim, keepdim, smallest=False)


@operator("amin", reference=_over_dims(np.min), samples=_LAST_DIM_SAMPLES)
def amin(x: Value, dim: Ints = (), keepdim: bool = False) -> Value:
    """The smallest element along `dim`, or of all. Any NaN gives NaN."""
    return _extreme(x, dim, keepdim, smallest=True)


def _position_reference(function: Callable[..., Any]) -> Callable[..., Any]:
    return lambda x, dim, keepdim: function(x, dim if x.ndim else None, keepdims=keepdim)


@operator("argmax", reference=_position_reference(np.argmax), samples=_DIM_SAMPLES)
def argmax(x: Value, dim: int | None = None, keepdim: bool = False) -> Value:
    """Where the first largest element, or the first NaN, is: along `dim`, or in row-major order."""
    return _position(x, dim, keepdim, smallest=False)


@operator("argmin", reference=_position_reference(np.argmin), samples=_LAST_DIM_SAMPLES)
def argmin(x: Value, dim: int | None = None, keepdim: bool = False) -> Value:
    """Where the first smallest element, or the first NaN, is: along `dim`, or in row-major order."""
    return _position(x, dim, keepdim, smallest=True)


def _with_position_reference(value: Callable[..., Any], position: Callable[..., Any]) -> Callable[..., Any]:
    def reference(*call: Any) -> Any:
        found = _over_dims(value)(*call)
        return found if call[1] is None else (found, _position_reference(position)(*call))

    return reference


def _with_position(x: Value, dim: int | None, keepdim: bool, smallest: bool) -> Value | tuple[Value, Value]:
    found = _extreme(x, dim, keepdim, smallest)
    return found if dim is None else (found, _position(x, dim, keepdim, smallest))


@operator("max.dim", "max", reference=_with_position_reference(np.max, np.argmax), samples=_DIM_SAMPLES)
def max_(x: Value, dim: int | None = None, keepdim: bool = False) -> Any:
    """The largest element or, with `dim`, the pair (`amax`, `argmax`)."""
    return _with_position(x, dim, keepdim, smallest=False)


@operator("min.dim", "min", reference=_with_position_reference(np.min, np.argmin), samples=_LAST_DIM_SAMPLES)
def min_(x: Value, dim: int | None = None, keepdim: bool = False) -> Any:
    """The smallest element or, with `dim`, the pair (`amin`, `argmin`)."""
    return _with_position(x, dim, keepdim, smallest=True)


def _truth(counting: Reduction, x: Value, dim: Ints | None, keepdim: bool) -> Value:
    dims = chosen_dims(dim, x.rank, empty_is_all=False)
    return reduce_rows(counting, x, dims, keepdim, UINT8 if x.dtype == UINT8 else BOOL)


def _truth_samples(x: Array) -> list[tuple[Any, ...]]:
    return list(_samples((-1, True), ([-1],))(np.asarray(x * (x > 0))))


@operator("any.dim", "any.dims", "any", reference=_over_dims(np.any, False), samples=_truth_samples)
def any_(x: Value, dim: Ints | None = None, keepdim: bool = False) -> Value:
    """Whether some element along `dim`, or anywhere, is not zero."""
    return _truth(Reduction("any", "sum", False, "to_bool(tally.value)", "to_bool(texel)"), x, dim, keepdim)


@operator("all.dim", "all.dims", "all", reference=_over_dims(np.all, False), samples=_truth_samples)
def all_(x: Value, dim: Ints | None = None, keepdim: bool = False) -> Value:
    """Whether no element along `dim`, or anywhere, is zero."""
    return _truth(Reduction("all", "sum", False, "1 - to_bool(tally.value)", "1 - to_bool(texel)"), x, dim, keepdim)


@operator(
    "cumsum",
    reference=lambda x, dim, dtype: np.cumsum(_terms(x, dtype), dim).reshape(x.shape),
    samples=lambda x: [(_summable(x), -1), (_summable(x), 0), (x, -3, {"dtype": INT32})],
)
def cumsum(x: Value, dim: int, *, dtype: DType | None = None) -> Value:
    """The running sum along `dim`. Integers give int32; a sum that does not fit is an error."""
    of_floats = Reduction("cumsum", "exact_sum", True, "settled(tally).value")
    adding, dtype = _adding(of_floats, x, dtype), _sum_type(x.dtype, dtype)
    return along_rows(adding, "scan", _cast(x, dtype), chosen_dims(dim, x.rank), dtype)
