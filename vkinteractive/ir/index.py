"""Integer expressions over a result's index, by which an operator says where it reads.

Every Python number in an expression reaches the shader as a parameter, never as a literal. So the
GLSL is the same at every size, and a resize compiles nothing.
"""

from __future__ import annotations

import operator
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..layout import row_major_strides


@dataclass(frozen=True)
class Divisor:
    """A positive number that a shader divides by, with `divide`."""

    value: int

    @property
    def magic(self) -> tuple[int, int]:
        """A multiplier and a shift that divide every number from 0 to 2**31 - 1 exactly."""
        value = max(self.value, 1)
        shift = (value - 1).bit_length()
        return -(-(1 << 31 + shift) // value), shift


@dataclass(frozen=True)
class Function:
    """One step of an expression, in GLSL (for `int` and `ivec4` alike) and in Python."""

    glsl: str
    python: Callable[..., int]


ADD = Function("{0} + {1}", operator.add)
SUBTRACT = Function("{0} - {1}", operator.sub)
MULTIPLY = Function("{0} * {1}", operator.mul)
DIVIDE = Function("divide({0}, {1})", lambda a, b: a // max(b.value, 1))
ABSOLUTE = Function("abs({0})", abs)
MINIMUM = Function("min({0}, {1})", min)
MAXIMUM = Function("max({0}, {1})", max)
SCALE = Function("scale_index({0}, {1})", lambda a, b: int(np.float32(a) * np.float32(b)))
WITHIN = Function("within({0}, {1})", lambda a, b: int(0 <= a < b))


class Index:
    """An integer that depends on which element of the result is being computed."""

    def __add__(self, other: Index | int) -> Index:
        return Apply(ADD, (self, other))

    def __sub__(self, other: Index | int) -> Index:
        return Apply(SUBTRACT, (self, other))

    def __rsub__(self, other: int) -> Index:
        return Apply(SUBTRACT, (other, self))

    def __mul__(self, other: Index | int) -> Index:
        return Apply(MULTIPLY, (self, other))

    def __floordiv__(self, divisor: int) -> Index:
        """Division of an index that is not negative."""
        return Apply(DIVIDE, (self, Divisor(divisor)))

    def __mod__(self, divisor: int) -> Index:
        return self - self // divisor * divisor

    def __abs__(self) -> Index:
        return Apply(ABSOLUTE, (self,))

    def at_most(self, most: int) -> Index:
        return Apply(MINIMUM, (self, most))

    def at_least(self, least: int) -> Index:
        return Apply(MAXIMUM, (self, least))

    def clamped(self, size: int) -> Index:
        """The nearest position in an axis of this size."""
        return self.at_most(size - 1).at_least(0)

    def scaled(self, factor: float) -> Index:
        """The float32 product, rounded down."""
        return Apply(SCALE, (self, float(factor)))

    def within(self, size: int) -> Index:
        """1 from 0 to size - 1, else 0."""
        return Apply(WITHIN, (self, size))


@dataclass(frozen=True, eq=False)
class Axis(Index):
    """The position along one axis of the result, counted from the right: 0 is W."""

    from_right: int


@dataclass(frozen=True, eq=False)
class Apply(Index):
    function: Function
    arguments: tuple[Index | Divisor | int | float, ...]


class Offset(Index):
    """The position in the result's row-major order."""


def axes(rank: int) -> list[Index]:
    """The index of a result of this rank, in PyTorch's order."""
    return [Axis(from_right) for from_right in reversed(range(rank))]


def unflatten(offset: Index, shape: Sequence[int]) -> list[Index]:
    """The index, in `shape`, of a row-major offset."""
    index: list[Index] = []
    for size in reversed(shape[1:]):
        outer = offset // size
        index.append(offset - outer * size)
        offset = outer
    return [offset, *reversed(index)] if shape else []


def leaves(expression: Any) -> Iterator[Index]:
    if isinstance(expression, Apply):
        for argument in expression.arguments:
            yield from leaves(argument)
    elif isinstance(expression, Index):
        yield expression


def evaluate(expression: Any, index: Sequence[int], shape: Sequence[int], look_up: Callable[[Any], int]) -> Any:
    """The expression's value at one `index` of a result of `shape`; `look_up` reads tensors of indices."""
    match expression:
        case Axis(from_right):
            return index[-1 - from_right]
        case Offset():
            return sum(map(operator.mul, index, row_major_strides(shape)))
        case Apply(function, arguments):
            return function.python(*(evaluate(argument, index, shape, look_up) for argument in arguments))
        case Index():
            return look_up(expression)
    return expression
