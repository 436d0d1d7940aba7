"""Checks what a kernel is given besides its source, and calls the user's functions."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from ..builder.sources import about
from ..builder.tensor import Tensor
from ..dtypes import FLOAT32, INT32, as_element
from ..errors import Error
from ..ir.scope import scope
from ..ir.values import ParameterValue
from ..layout import Shape, Triple, as_ints

_ANNOTATIONS: dict[type, str] = {bool: "bool", int: "int", float: "float"}


def call_reference(reference: Callable[..., Any], arrays: Sequence[Any], settings: Mapping[str, Any]) -> Any:
    """It gets those parameters and constants that it names."""
    code = getattr(reference, "__code__", None)
    named = code.co_varnames[: code.co_argcount + code.co_kwonlyargcount] if code else ()
    return reference(*arrays, **{name: value for name, value in settings.items() if name in named})


def as_default(name: str, given: Any, most: int) -> Any:
    array = np.asarray(given, object if isinstance(given, Tensor) else None)
    if array.dtype.kind not in "bif" or not (array.ndim == 0 or (array.ndim == 1 and 2 <= array.size <= most)):
        raise Error(f"{name} must be a number{' or 2 to 4 of them' if most > 1 else ''}, got {given!r}.")
    return tuple((array + 0).tolist()) if array.ndim else array.item()


def annotation_of(default: ParameterValue) -> str:
    return f"{_ANNOTATIONS[type(default[0])].title()}s" if isinstance(default, tuple) else _ANNOTATIONS[type(default)]


def like_default(default: Any, name: str, given: Any) -> Any:
    """`given`, if it fits the GLSL type that the default gave to the name."""
    if not isinstance(default, tuple):
        with about(name):
            return given if isinstance(given, bool) else as_element(given, INT32 if isinstance(given, int) else FLOAT32)
    if len(given) != len(default):
        raise Error(f"{name} must be {len(default)} numbers, got {given}.")
    return tuple(like_default(0, name, item) for item in given)


def of_shapes(option: str, function: Callable[..., Any], shapes: Sequence[Shape]) -> Any:
    try:
        return function(*shapes)
    except Exception as error:
        raise Error(
            f"{option}({', '.join(map(str, shapes))}) raised {error!r}. It gets one shape per input."
        ) from error


def as_grid(given: Any) -> Triple:
    counts = as_ints("the grid", given)
    if not 1 <= len(counts) <= 3 or min(counts) < 0:
        raise Error(f"the grid must be up to three numbers of invocations, along x, y and z; got {given}.")
    x, y, z = (*counts, 1, 1)[:3]
    return x, y, z


def fitting_local_size(local_size: Sequence[int]) -> Triple:
    limits = scope().limits
    x, y, z = local_size
    if math.prod(local_size) > limits.max_invocations or any(map(int.__gt__, local_size, limits.max_local_size)):
        raise Error(
            f"local_size {x, y, z} is over the device's limit of {limits.max_local_size} along the axes and "
            f"{limits.max_invocations} invocations in all. Use a smaller one."
        )
    return x, y, z
