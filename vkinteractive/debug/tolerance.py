"""When a result counts as different from its reference."""

from __future__ import annotations

import numpy as np

from ..dtypes import FLOAT16, Array

_FLOAT32_TOLERANCE, _FLOAT16_TOLERANCE = 1e-4, 4e-3


def departures(actual: Array, expected: Array, tolerance: float | None = None) -> Array:
    """Where two arrays of one shape differ.

    Floats may be off by `tolerance` times the sum of the element's size and the array's typical size, which is
    at least 1: a sum that nearly cancels keeps the rounding errors of its terms.
    """
    if actual.dtype.kind != "f":
        return np.asarray(actual != expected)
    if tolerance is None:
        tolerance = _FLOAT16_TOLERANCE if actual.dtype == FLOAT16 else _FLOAT32_TOLERANCE
    with np.errstate(all="ignore"):
        wide, wanted = actual.astype(np.float64), expected.astype(np.float64)
        sizes = np.abs(wanted[np.isfinite(wanted)])
        # The median, so that a few huge elements do not excuse the others.
        typical = max(float(np.median(sizes)), 1.0) if sizes.size else 1.0
        near = (np.abs(wide - wanted) <= tolerance * (np.abs(wanted) + typical)) & np.isfinite(wanted)
    return np.asarray(~(near | (wide == wanted) | (np.isnan(wide) & np.isnan(wanted))))


def first_index(mask: Array) -> tuple[int, ...]:
    return tuple(map(int, np.unravel_index(mask.argmax(), mask.shape)))
