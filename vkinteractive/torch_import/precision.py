"""Which float type each operator runs in when a model is imported as float16.

Products always take float16. Anything else takes float32 if float16 could overflow or if an operand is float32
already, so masks, positions and sums of squares keep their range until the next product.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

from ..dtypes import FLOAT16, FLOAT32, DType, value_range
from .traced import Traced, Weight

_PRODUCTS = frozenset(
    {
        "addmm",
        "bmm",
        "linear",
        "matmul",
        "mm",
        "convolution",
        "conv1d",
        "conv2d",
        "conv_transpose1d",
        "conv_transpose2d",
    }
)
_GROWING = frozenset({"cumsum", "exp", "expm1", "pow", "reciprocal", "rsqrt", "sum", "var"})
# They make floats from numbers alone, or take a position that float16 would round.
_EXACT = frozenset({"arange", "full", "grid_sampler_2d", "ones", "scalar_tensor", "zeros"})


def narrow_type(stem: str, arguments: Sequence[Any]) -> DType:
    """The type for all float operands of the operator named `stem`."""
    weights = [each.source for each in arguments if _is_float(each) and isinstance(each.source, Weight)]
    if not all(weight.fits_float16 for weight in weights):
        return FLOAT32
    if stem in _PRODUCTS:
        return FLOAT16
    squares = stem == "mul" and arguments[0] is arguments[1]
    stays_wide = squares or stem in _GROWING or stem in _EXACT or not any(map(_is_float, arguments))
    return FLOAT32 if stays_wide or any(_is_wide(each, stem) for each in arguments) else FLOAT16


def _is_float(argument: Any) -> bool:
    return isinstance(argument, Traced) and argument.fake.dtype.is_floating_point


def _is_wide(argument: Any, stem: str) -> bool:
    if isinstance(argument, float):
        return value_range(FLOAT16)[1] < abs(argument) < math.inf
    if not _is_float(argument):
        return False
    if isinstance(argument.source, Weight):  # buffers hold such things as frequencies, which rounding would spoil
        return not argument.source.is_parameter and "batch_norm" not in stem
    return bool(argument.source.dtype == FLOAT32)
