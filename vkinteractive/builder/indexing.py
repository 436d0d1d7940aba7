"""Turns t[...] into the operators that PyTorch would call."""

from __future__ import annotations

import numbers
from typing import TYPE_CHECKING, Any

import numpy as np

from ..dtypes import BOOL, Array, as_array
from ..errors import Error
from .sources import about

if TYPE_CHECKING:
    from .tensor import Tensor


def index(tensor: Tensor, key: Any) -> Tensor:
    """Whole numbers, slices and None apply first, from the left. Then all lists of positions apply together."""
    with about("indexing"):
        parts = _spelled_out([_as_part(part, tensor) for part in (key if isinstance(key, tuple) else [key])], tensor)
    positions: list[Tensor | None] = []
    for part in parts:
        dim = len(positions)
        if part is None or isinstance(part, bool):
            tensor = tensor.unsqueeze(dim)
            positions.append(None if part is None else tensor.graph.constant(np.zeros(int(part), np.int32)))
        elif isinstance(part, int):
            tensor = tensor.select(dim, part)
        elif isinstance(part, slice):
            if part != slice(None):
                tensor = tensor.slice(dim, part.start, part.stop, 1 if part.step is None else part.step)
            positions.append(None)
        elif _is_mask(part):
            positions += map(tensor.graph.constant, _positions_in(part, tensor.shape[dim : dim + part.ndim]))
        elif part.shape or part.dtype == BOOL:
            positions.append(tensor.graph.constant(part) if isinstance(part, np.ndarray) else part)
        else:
            tensor = tensor.index([*[None] * dim, part])
    return tensor.index(positions) if any(part is not None for part in positions) else tensor


def _as_part(part: Any, tensor: Tensor) -> Any:
    if part is None or part is ... or isinstance(part, slice | bool | type(tensor)):
        return part
    if isinstance(part, numbers.Integral):
        return int(part)
    if not isinstance(part, str):
        array = as_array(part)
        if array.dtype == BOOL:
            return array if array.ndim else bool(array)
        if array.dtype.kind != "f" or not array.size:
            return array.astype(np.int32) if array.ndim else int(array)
    raise Error(f"an index must be whole numbers, a slice, None, ... or a mask; got {part!r}.")


def _is_mask(part: Any) -> bool:
    return isinstance(part, np.ndarray) and part.dtype == BOOL


def _spelled_out(parts: list[Any], tensor: Tensor) -> list[Any]:
    """The parts, with whole slices in place of an ellipsis."""
    ellipses = [position for position, part in enumerate(parts) if part is ...]
    taking = [part for part in parts if not (part is None or part is ... or isinstance(part, bool))]
    left = len(tensor.shape) - sum(part.ndim if _is_mask(part) else 1 for part in taking)
    if left < 0 or len(ellipses) > 1:
        raise Error(f"shape {tensor.shape} takes at most {len(tensor.shape)} indices and one ellipsis.")
    return [each for part in parts for each in ([slice(None)] * left if part is ... else [part])]


def _positions_in(mask: Array, sizes: tuple[int, ...]) -> tuple[Array, ...]:
    if mask.shape != sizes:
        raise Error(f"indexing: a mask of shape {mask.shape} does not match axes of sizes {sizes}.")
    return mask.nonzero()
