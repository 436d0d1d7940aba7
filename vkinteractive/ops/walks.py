"""Describes a tensor as rows along some of its dims, in the tables that shaders/kernels/rows/ reads."""

from __future__ import annotations

import itertools
import math
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from ..ir.index import Divisor
from ..ir.values import ParameterValue
from ..layout import LANES, MAX_RANK, Layout, N, Shape, ceil_div, row_major_strides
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


class Walk:
    """The digits of a tensor in the order of its memory, with those along `lanes` counted in fours."""

    def __init__(self, layout: Layout, digits: Sequence[Digit], lanes: int) -> None:
        self.lanes = lanes
        self.lane_digit = next((digit for digit in reversed(digits) if digit.step.axis == lanes), None)
        """None if the tensor lacks that axis. Its texels then hold one element each."""
        order = itertools.chain(*layout.stacking)
        inner_first = [digit for axis in order for digit in reversed(digits) if digit.step.axis == axis]
        self.digits = [_in_fours(digit) if digit is self.lane_digit else digit for digit in inner_first]
        self.reduced = [digit for digit in self.digits if digit.reduced]
        self.kept = [digit for digit in self.digits if not digit.reduced and digit.count != 1]

    @property
    def lanes_reduced(self) -> bool:
        return self.lane_digit is None or self.lane_digit.reduced

    @property
    def reduced_digits(self) -> int:
        """Rounded up, so that more tensors share a pipeline."""
        return 1 << max(len(self.reduced) - 1, 0).bit_length()

    def work(self, holds: bool) -> Work:
        runs = itertools.groupby((digit for digit in self.digits if digit.count != 1), lambda digit: digit.reduced)
        sizes = [(reduced, _count(run)) for reduced, run in runs]
        run = sizes[0][1] if sizes and sizes[0][0] else 1
        neighbours = next((size for reduced, size in sizes if not reduced), 1)
        return Work(_count(self.kept), _count(self.reduced), run, neighbours, holds)

    def parameters(self) -> dict[str, ParameterValue]:
        return {
            "kept_digits": len(self.kept),
            "lane_position_step": self.lane_digit.position if self.lane_digit else 0,
            "kept_radix": _table(radix(digit.count) for digit in self.kept),
            "kept_step": _table(_vector(digit.step) for digit in self.kept),
            "target_step": _table(_vector(digit.target) for digit in self.kept),
            "reduced_radix": _table(radix(digit.count, digit.position) for digit in self.reduced),
            "reduced_step": _table(_vector(digit.step) for digit in self.reduced),
        }


def _in_fours(digit: Digit) -> Digit:
    return replace(
        digit,
        count=ceil_div(digit.count, LANES),
        step=Step(digit.step.axis, LANES),
        target=Step(digit.target.axis, LANES * digit.target.length),
        position=LANES * digit.position,
    )


def _count(digits: Iterable[Digit]) -> int:
    return math.prod(digit.count for digit in digits)


def _vector(step: Step) -> list[int]:
    return [step.length * (axis == step.axis) for axis in range(4)]


def _table(rows: Iterable[Sequence[int]]) -> tuple[int, ...]:
    flat = tuple(itertools.chain(*rows))
    return flat + (0,) * (4 * MAX_RANK - len(flat))
