"""Which float type each operator runs in when a model is imported as float16.

Products take float16. Anything else takes float32 if float16 could overflow or if an operand is float32
already, so masks, positions and sums of squares keep their range until the next product.
"""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from ..builder.tensor import Tensor
from ..dtypes import FLOAT16, FLOAT32, DType
from ..ir.nodes import Node
from .sizes import SYMBOLIC
from .traced import Traced, Weight

_PRODUCTS = frozenset(
    {"addmm", "bmm", "linear", "matmul", "mm"}
    | {"convolution", "conv1d", "conv2d", "conv_transpose1d", "conv_transpose2d"}
)
_GROWING = frozenset({"cumsum", "exp", "expm1", "pow", "reciprocal", "rsqrt", "sum", "var"})
# They make floats from numbers alone, or take a position that float16 would round.
_EXACT = frozenset({"arange", "full", "grid_sampler_2d", "ones", "scalar_tensor", "zeros"})
# Their numbers stand for elements. Those of other operators may be sizes, or an eps that is added in float32.
_TAKE_ELEMENTS = frozenset({"add", "clamp", "div", "full_like", "hardtanh", "masked_fill", "mul", "sub", "where"})
_LEAST, _MOST = float(np.finfo(FLOAT16).smallest_normal), float(np.finfo(FLOAT16).max)


class Precision:
    def __init__(self) -> None:
        self._tables: set[Node] = set()
        """Nodes that no parameter and no input of floats has gone into: positions, frequencies and the like."""

    def choose(self, stem: str, arguments: Sequence[Any]) -> DType:
        """The type for all float operands of the operator named `stem`."""
        floats = list(filter(_is_float, arguments))
        if not all(each.source.fits_float16 for each in floats if isinstance(each.source, Weight)):
            return FLOAT32
        if all(map(self._is_table, floats)):
            return FLOAT32
        if stem in _PRODUCTS:
            adds_a_mask = stem == "addmm" and isinstance(floats[0].source, Tensor) and _is_wide(floats[0], stem)
            return FLOAT32 if adds_a_mask else FLOAT16
        squares = stem == "mul" and arguments[0] is arguments[1]
        stays_wide = squares or stem in _GROWING or stem in _EXACT
        return FLOAT32 if stays_wide or any(_is_wide(each, stem) for each in arguments) else FLOAT16

    def note(self, results: Iterable[Tensor], arguments: Sequence[Any]) -> None:
        """Remembers what the results were made from."""
        if all(map(self._is_table, filter(_is_float, arguments))):
            self._tables.update(result.ref.node for result in results)

    def _is_table(self, operand: Traced) -> bool:
        source = operand.source
        return source.ref.node in self._tables if isinstance(source, Tensor) else _is_buffer(source)


def _is_float(argument: Any) -> bool:
    return isinstance(argument, Traced) and argument.fake.dtype.is_floating_point


def _is_buffer(source: Any) -> bool:
    return isinstance(source, Weight) and not source.is_parameter


def _is_wide(argument: Any, stem: str) -> bool:
    if stem in _TAKE_ELEMENTS and isinstance(argument, SYMBOLIC):
        return True  # a size may grow
    if stem in _TAKE_ELEMENTS and isinstance(argument, int | float):
        return 0 < abs(argument) < _LEAST or _MOST < abs(argument) < math.inf
    if isinstance(argument, float):
        return _MOST < abs(argument) < math.inf
    if not _is_float(argument):
        return False
    if isinstance(argument.source, Weight):  # buffers hold such things as frequencies, which rounding would spoil
        return _is_buffer(argument.source) and "batch_norm" not in stem
    return bool(argument.source.dtype == FLOAT32)
