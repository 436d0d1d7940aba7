"""What the sample calls and NumPy references of many operators share."""

from __future__ import annotations

from typing import Any

import numpy as np

from ..dtypes import Array


def partner(x: Array) -> Array:
    """The same elements in another order, so that a few meet their equal."""
    return x.ravel()[::-1].reshape(x.shape).copy()


def pairs(x: Array) -> list[tuple[Any, ...]]:
    """x with a tensor of its shape, a whole number, one that broadcasts, a float, and a tensor of another type."""
    other = partner(x)
    thinned = np.array(other[tuple(slice(None if axis % 2 else 1) for axis in range(x.ndim))])
    row = (np.arange(x.shape[-1] if x.ndim else 1) % 5 - 2).astype(np.int32)
    return [(x, other), (x, 3), (thinned, x), (x, -1.5), (x, row)]


def promoted(*terms: Any) -> list[Array]:
    """For references: the values that PyTorch would start from, as float64 if any is a float, else int64."""
    arrays = [np.asarray(term) for term in terms]
    if not any(array.dtype.kind == "f" for array in arrays):
        return [array.astype(np.int64) for array in arrays]
    return [array.astype(np.float32).astype(np.float64) for array in arrays]


def indices_below(size: int, *shape: int) -> Array:
    """Indices into an axis, out of order and with repeats."""
    return (np.arange(np.prod(shape, dtype=int)) * 5 + 2).reshape(shape) % max(size, 1)
