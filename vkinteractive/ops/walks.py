"""Describes a tensor as rows along some of its dims, in the tables that shaders/kernels/rows/ reads."""

from __future__ import annotations

import itertools
import math
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from ..dtypes import Scalar
from ..ir.index import Divisor
from ..ir.scope import scope
from ..ir.values import ParameterValue
from ..layout import LANES, MAX_RANK, C, H, Layout, N, Shape, W, ceil_div, row_major_strides
from .kernels import is_aligned
from .teams import Work


class Step(NamedTuple):
    """A move of `length` along W, H, C or N."""

    axis: int
    length: int

    @classmethod
    def along(cls, dim: int, shape: Shape) -> Step:
        from_right = len(shape) - 1 - dim
        return cls(from_right, 1) if from_right < N else cls(N, row_major_strides(shape[:-N])[dim])


_NO_STEP = Step(0, 0)
# A group norm has two digits for its channels.
_MOST_DIGITS = MAX_RANK + 1
_STRIP = 8
_TEXTURE_LINE = 4
_LINE_BYTES = 128
# Both ends of a run of single elements share a line with another run, so it must be longer.
_UNALIGNED_LINE = 64
# On a shorter axis, too many lanes may be padding.
_LEAST_FOR_LANES = 12


@dataclass(frozen=True)
class Digit:
    """One dim of a walk, or a factor of one. Rows, and the texels of a row, are numbered in these."""

    count: int
    step: Step
    reduced: bool
    target: Step = _NO_STEP
    """If it is kept: the same move in a reduced result."""
    position: int = 0
    """If it is reduced: the same move among the row's elements, in row-major order."""


def radix(count: int, extra: int = 0) -> tuple[int, int, int, int]:
    """A base as `take_digit` takes it."""
    multiplier, shift = Divisor(count).magic
    return count, multiplier - 2**32, shift, extra


def digits_of(shape: Shape, dims: Collection[int], result_shape: Shape) -> list[Digit]:
    """One for each dim. `result_shape` has all of the dims, or only those that are kept."""
    reduced = sorted(dims)
    positions = dict(zip(reduced, row_major_strides([shape[dim] for dim in reduced]), strict=True))
    targets = [dim for dim in range(len(shape)) if dim not in dims or len(result_shape) == len(shape)]
    return [
        Digit(size, Step.along(dim, shape), True, position=positions[dim])
        if dim in dims
        else Digit(size, Step.along(dim, shape), False, Step.along(targets.index(dim), result_shape))
        for dim, size in enumerate(shape)
    ]


def choose_lanes(layout: Layout, dims: Collection[int]) -> int:
    """The axis for the lanes of a kernel that stores every element.

    Where a buffer's texels straddle its rows, elements move one by one. Neighbouring invocations should then
    have neighbouring elements, so the lanes go along another axis: a reduced one, if it is long enough.
    """
    if scope().limits.is_software or layout.is_texture or scope().layout(layout.shape, layout.dtype).is_texture:
        return layout.lane_axis
    reduced = {len(layout.shape) - 1 - dim for dim in dims}
    long = [axis for axis in (W, H, C) if axis != layout.lane_axis and layout.sizes[axis] >= _LEAST_FOR_LANES]
    others = [] if is_aligned(layout) else long
    best = max(others, key=lambda axis: (axis in reduced, layout.sizes[axis]), default=layout.lane_axis)
    return scope().choose(f"lanes {layout.lane_axis} {len(layout.shape)}", best)


class RowWalk:
    """The digits of a tensor in the order of its memory, with those along `lanes` counted in fours."""

    def __init__(self, layout: Layout, digits: Sequence[Digit], lanes: int) -> None:
        self.lanes = lanes
        self.lane_digit = next((digit for digit in reversed(digits) if digit.step.axis == lanes), None)
        """None if the tensor lacks that axis. Its texels then hold one element each."""
        order = itertools.chain(*layout.stacking)
        inner_first = [digit for axis in order for digit in reversed(digits) if digit.step.axis == axis]
        walked = [_in_groups(digit, LANES) if digit is self.lane_digit else digit for digit in inner_first]
        self._row_end = tuple(sum((d.count - 1) * _vector(d.step)[a] for d in walked if d.reduced) for a in range(4))
        buffer_line = _LINE_BYTES // (LANES * layout.dtype.itemsize) if lanes == layout.lane_axis else _UNALIGNED_LINE
        self._line = _TEXTURE_LINE if layout.is_texture else buffer_line

        self._in_memory, self._strip_axis = walked, -1
        along_y = [digit for digit in walked if (digit.step.axis,) == layout.stacking[1][:1]]
        if len(along_y) == 1 and not scope().limits.is_software:
            (y,) = along_y
            self._in_memory = _in_strips(walked, y)
            # Otherwise the two halves of the digit would follow one another anyway.
            if walked[0] is not y and walked[0].reduced == y.reduced:
                walked, self._strip_axis = self._in_memory, y.step.axis

        self.kept = [digit for digit in walked if not digit.reduced]
        self.reduced = [digit for digit in walked if digit.reduced] or [Digit(1, Step(N, 1), True)]
        longest = max(reversed(range(len(self.reduced))), key=lambda place: self.reduced[place].count)
        self._batched = scope().choose(f"batched digit {[digit.step.axis for digit in self.reduced]}", longest)

    @property
    def lanes_reduced(self) -> bool:
        return self.lane_digit is None or self.lane_digit.reduced

    def work(self, main: str) -> Work:
        moving = (digit for digit in self._in_memory if digit.count != 1)
        sizes = [(reduced, _count(run)) for reduced, run in itertools.groupby(moving, lambda digit: digit.reduced)]
        run = sizes[0][1] if sizes and sizes[0][0] else 1
        neighbours = next((size for reduced, size in sizes if not reduced), 1)
        rows, length, batched = _count(self.kept), _count(self.reduced), self.reduced[self._batched].count
        return Work(main, rows, length, batched, run, neighbours, self._line, self.lanes_reduced)

    def constants(self) -> dict[str, Scalar]:
        return {
            "kept_digits": len(self.kept),
            "reduced_digits": len(self.reduced),
            "digit_axes": sum(digit.step.axis << 2 * place for place, digit in enumerate(self.kept + self.reduced)),
            "batched_digit": len(self.kept) + self._batched,
            "strip_axis": self._strip_axis,
            "lanes_reduced": self.lanes_reduced,
        }

    def parameters(self, batch: int, in_order: bool) -> dict[str, ParameterValue]:
        """A batch's texels are neighbours if `in_order`. Otherwise neighbouring batches' are, so loads coalesce."""
        reduced, whole = [*self.reduced], self.reduced[self._batched]
        count = ceil_div(whole.count, batch)
        reduced[self._batched] = _in_groups(whole, batch) if in_order else replace(whole, count=count)
        gap = 1 if in_order else count
        targets = [_vector(digit.target) for digit in self.kept] + [[digit.position] * 4 for digit in reduced]
        return {
            "batch_step": gap * whole.step.length,
            "batched_length": whole.count * whole.step.length,
            "batch_position_step": gap * whole.position,
            "lane_position_step": self.lane_digit.position if self.lane_digit else 0,
            "row_end": self._row_end,
            "digits": _table(radix(digit.count, digit.step.length) for digit in self.kept + reduced),
            "digit_targets": _table(targets),
        }


def _in_strips(digits: Sequence[Digit], y: Digit) -> list[Digit]:
    """A GPU stores a few texels along y side by side, and only then moves along x."""
    height = _STRIP if y.count > 4 * _STRIP or y.count % _STRIP == 0 else y.count
    return [replace(y, count=height), *(_in_groups(y, height) if digit is y else digit for digit in digits)]


def _in_groups(digit: Digit, size: int) -> Digit:
    return replace(
        digit,
        count=ceil_div(digit.count, size),
        step=Step(digit.step.axis, size * digit.step.length),
        target=Step(digit.target.axis, size * digit.target.length),
        position=size * digit.position,
    )


def _count(digits: Iterable[Digit]) -> int:
    return math.prod(digit.count for digit in digits)


def _vector(step: Step) -> list[int]:
    return [step.length * (axis == step.axis) for axis in range(4)]


def _table(rows: Iterable[Sequence[int]]) -> tuple[int, ...]:
    flat = tuple(itertools.chain(*rows))
    return flat + (0,) * (4 * _MOST_DIGITS - len(flat))
