"""The six element types, and how users' data and numbers become them."""

import math
from typing import Any

import numpy as np

from .errors import Error, unknown

type DType = np.dtype[Any]
type Array = np.ndarray[tuple[Any, ...], np.dtype[Any]]
type Scalar = bool | int | float

FLOAT32: DType = np.dtype("float32")
FLOAT16: DType = np.dtype("float16")
INT32: DType = np.dtype("int32")
INT8: DType = np.dtype("int8")
UINT8: DType = np.dtype("uint8")
BOOL: DType = np.dtype("bool")

FLOATS = (FLOAT32, FLOAT16)
INTEGERS = (INT32, INT8, UINT8)
NUMBERS = (*FLOATS, *INTEGERS)
ALL = (*NUMBERS, BOOL)

# Shaders index with 32-bit integers.
MAX_ELEMENTS = 2**30

_BY_NAME = {dtype.name: dtype for dtype in ALL}
_WIDEST = {"f": FLOAT32, "i": INT32, "u": INT32, "b": BOOL}
_CATEGORY = {"b": 0, "i": 1, "u": 1, "f": 2}


def as_dtype(given: Any) -> DType:
    """The element type for a NumPy or PyTorch dtype, or its name. 64-bit types become 32-bit."""
    name = str(given).removeprefix("torch.") if type(given).__module__ == "torch" else given
    try:
        name = np.dtype(name).name
    except (TypeError, ValueError, SyntaxError):
        raise unknown("dtype", name, _BY_NAME) from None
    if dtype := _BY_NAME.get({"float64": "float32", "int64": "int32"}.get(name, name)):
        return dtype
    raise unknown("dtype", name, _BY_NAME)


def as_array(data: Any, dtype: DType | None = None) -> Array:
    """`data` as an array of `dtype`, or of the nearest element type. It may share `data`'s memory."""
    if type(data) is np.ndarray and data.dtype is dtype and data.size <= MAX_ELEMENTS:
        return data
    array = _numeric_array(data)
    if dtype is None:
        dtype = _BY_NAME.get(array.dtype.name, _WIDEST[array.dtype.kind])
    if np.can_cast(array.dtype, dtype):
        return array.astype(dtype, copy=False)
    with np.errstate(all="ignore"):
        converted = array.astype(dtype)
    lost = np.isinf(converted) & np.isfinite(array) if dtype.kind == "f" else converted != array
    if lost.any():
        index = tuple(map(int, np.unravel_index(lost.argmax(), lost.shape)))
        raise _misfit(f"{array[index]} at index {index}", dtype)
    return converted


def as_element(value: Scalar, dtype: DType) -> Scalar:
    """`value` as PyTorch stores it in a tensor of `dtype`: fractions are cut off, overflow is an error."""
    if dtype == BOOL:
        return bool(value)
    low, high = value_range(dtype)
    if dtype.kind == "f":
        if math.inf > abs(value) > high:
            raise _misfit(value, dtype)
        return float(dtype.type(value))
    if not low <= value <= high:
        raise _misfit(value, dtype)
    return int(value)


def value_range(dtype: DType) -> tuple[float, float]:
    """The least and greatest finite values."""
    if dtype.kind == "f":
        return float(np.finfo(dtype).min), float(np.finfo(dtype).max)
    return (0, 1) if dtype == BOOL else (np.iinfo(dtype).min, np.iinfo(dtype).max)


def scalar_dtype(value: Scalar) -> DType:
    """The type that PyTorch gives a Python number."""
    return BOOL if isinstance(value, bool) else INT32 if isinstance(value, int) else FLOAT32


def vector_type(dtype: DType) -> str:
    """The GLSL type that four elements are computed in."""
    return "vec4" if dtype.kind == "f" else "ivec4"


def category(dtype: DType) -> int:
    """PyTorch's order of kinds in type promotion: bool, then integers, then floats."""
    return _CATEGORY[dtype.kind]


def common_dtype(a: DType, b: DType) -> DType:
    """PyTorch's `promote_types`, with int32 standing in for the other wide integers."""
    if category(a) != category(b):
        return max(a, b, key=category)
    return a if a == b else _WIDEST[a.kind]


def _numeric_array(data: Any) -> Array:
    # Naming `np.ma` imports it, which only an array with a mask is worth.
    if hasattr(data, "mask") and np.ma.is_masked(data):
        raise Error("the data has masked elements, which a tensor cannot hold. Use data.filled(value).")
    try:
        if hasattr(data, "detach"):  # a PyTorch tensor, perhaps on a GPU or with a gradient
            data = (data.float() if "bfloat16" in str(data.dtype) else data).numpy(force=True)
        array = np.asarray(data)
    except (TypeError, ValueError, RuntimeError) as error:
        raise Error(f"the data must be a rectangular array of numbers: {error}") from None
    if array.dtype.kind not in _WIDEST:
        raise Error(
            f"the data must be real numbers of at most 64 bits, but this {type(data).__name__} holds "
            f"{array.dtype}. Give an array, a nested list or a PyTorch tensor of floats, integers or bools."
        )
    if array.size > MAX_ELEMENTS:
        raise Error(f"shape {array.shape} has {array.size:,} elements, over the limit of {MAX_ELEMENTS:,}. Split it.")
    return array


def _misfit(value: object, dtype: DType) -> Error:
    low, high = value_range(dtype)
    holds = f"{low:g} to {high:g}" if dtype.kind == "f" else f"whole numbers from {low} to {high}"
    return Error(f"{value} does not fit {dtype}, which holds {holds}. Change the value or choose another dtype.")
