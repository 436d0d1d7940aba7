"""A tensor of the program while it is being translated."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import torch

from ..builder.tensor import Tensor
from ..dtypes import FLOAT16, INT32, Array, DType, as_array, as_dtype, value_range

# Models write "no limit" as int64's least or greatest value. Past this, a number is taken for one of those.
_SENTINEL = 2**62


class Unsupported(Exception):
    """An operator that cannot be translated. The message, if any, says why."""


@dataclass(eq=False)
class Weight:
    """Data that becomes a constant when it is first used, in the dtype that the use needs."""

    name: str | None
    data: torch.Tensor
    is_parameter: bool = False
    constants: dict[DType, Tensor] = field(default_factory=dict)

    @cached_property
    def fits_float16(self) -> bool:
        if not self.data.numel():
            return True
        low, high = torch.aminmax(self.data)
        return bool(max(-low.item(), high.item()) <= value_range(FLOAT16)[1])


@dataclass(frozen=True, eq=False)
class Traced:
    fake: torch.Tensor
    """Its shape and dtype in PyTorch."""
    source: Tensor | Weight | None
    """None if an unsupported operator leaves even its shape unknown."""
    is_constant: bool = False


def map_leaves(function: Callable[[Any], Any], nested: Any) -> Any:
    if isinstance(nested, dict):
        return {key: map_leaves(function, item) for key, item in nested.items()}
    if isinstance(nested, list | tuple):
        return [map_leaves(function, item) for item in nested]
    return function(nested)


def leaves(nested: Any) -> Iterator[Any]:
    if isinstance(nested, dict | list | tuple):
        for item in nested.values() if isinstance(nested, dict) else nested:
            yield from leaves(item)
    else:
        yield nested


def element_type(dtype: torch.dtype) -> DType:
    return as_dtype({torch.bfloat16: "float32", torch.int16: "int32"}.get(dtype, dtype))


def within_int32(argument: Any) -> Any:
    """A sentinel of int64 as int32's; anything else as it is."""
    is_sentinel = type(argument) is int and abs(argument) >= _SENTINEL
    return int(value_range(INT32)[argument > 0]) if is_sentinel else argument


def with_sentinels_moved(data: torch.Tensor) -> torch.Tensor:
    """What is near an end of int64, as near that end of int32: where arithmetic on a sentinel leads in a graph."""
    if data.dtype != torch.int64:
        return data
    wide, narrow = torch.iinfo(torch.int64), torch.iinfo(torch.int32)
    data = data.where(data > wide.min + narrow.max, data - (wide.min - narrow.min))
    return data.where(data < wide.max - narrow.max, data - (wide.max - narrow.max))


def to_array(data: torch.Tensor, dtype: DType | None = None) -> Array:
    dtype = dtype or element_type(data.dtype)
    if data.dtype == torch.int64:
        data = data.where((data > -_SENTINEL) & (data < _SENTINEL), data.clamp(*map(int, value_range(INT32))))
    elif dtype.kind == "f" and data.dtype != torch.float64:
        data = data.to(getattr(torch, dtype.name))  # several times as fast as NumPy for float16
    return as_array(data, dtype)
