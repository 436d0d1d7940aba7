"""Checks what a kernel is given, and calls the user's functions."""

from __future__ import annotations

import keyword
import math
from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from ..builder.sources import about
from ..builder.tensor import Tensor
from ..dtypes import FLOAT32, INT32, as_dtype, as_element
from ..errors import Error
from ..glsl.library import identifiers
from ..glsl.tensors import SIZE_PARAMETERS
from ..ir.scope import scope
from ..ir.values import ParameterValue
from ..layout import Shape, Triple, as_ints
from . import source as glsl

if TYPE_CHECKING:
    from .kernel import Kernel

_ANNOTATIONS: dict[type, str] = {bool: "bool", int: "int", float: "float"}


def call_reference(reference: Callable[..., Any], arrays: Sequence[Any], settings: Mapping[str, Any]) -> Any:
    """It gets those parameters and constants that it names."""
    code = getattr(reference, "__code__", None)
    named = code.co_varnames[: code.co_argcount + code.co_kwonlyargcount] if code else ()
    return reference(*arrays, **{name: value for name, value in settings.items() if name in named})


def checked_fields(kernel: Kernel) -> dict[str, Any]:
    """Those of a new kernel, in the form in which it keeps them."""
    if not isinstance(kernel.source, str) or "main" not in identifiers(kernel.source):
        raise Error(f"the source must be GLSL with a main(), got {kernel.source!r:.60}. Kernel.from_file reads files.")
    if not (isinstance(kernel.name, str) and kernel.name):
        raise Error(f"name must be a string that is not empty, got {kernel.name!r}.")
    for option in ("out_shape", "grid", "reference"):
        if not (getattr(kernel, option) is None or callable(getattr(kernel, option))):
            raise Error(f"{option} must be a function, got {getattr(kernel, option)!r}. Write it as a lambda.")
    inputs = tuple(kernel.inputs) if isinstance(kernel.inputs, list | tuple) else (kernel.inputs,)
    if not (isinstance(kernel.parameters, Mapping) and isinstance(kernel.constants, Mapping)):
        raise Error('parameters and constants map names to defaults, as in {"scale": 2.0}.')
    generated = [f"{name}_{suffix}" for name in ("result", *inputs) for suffix in (*SIZE_PARAMETERS, "layout")]
    reserved = {"result", "main", "parameters", "bad_index", "device", *generated, *keyword.kwlist}
    glsl.require_free_names([*inputs, *kernel.parameters, *kernel.constants], reserved)
    source = glsl.cleaned(kernel.source)
    given = None if kernel.local_size is None else as_ints("local_size", kernel.local_size)
    if given is not None and (len(given) != 3 or min(given) < 1):
        raise Error(f"local_size must be three numbers above 0, such as (8, 8, 1); got {kernel.local_size}.")
    if given and glsl.declared_local_size(source) not in (None, given):
        raise Error(f"local_size is {given}, but the source declares another. Keep only one of them.")
    return {
        "source": source,
        "inputs": inputs,
        "local_size": given,
        "out_dtype": None if kernel.out_dtype is None else as_dtype(kernel.out_dtype),
        "parameters": {name: _as_default(name, value, 4) for name, value in kernel.parameters.items()},
        "constants": {name: _as_default(name, value, 1) for name, value in kernel.constants.items()},
    }


def _as_default(name: str, given: Any, most: int) -> Any:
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
