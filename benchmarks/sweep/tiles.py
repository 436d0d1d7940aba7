"""Large calls whose right results are cheap to know.

Along an axis that an operator does not mix, a repeated input gives a repeated result. So the device repeats a thin
input, and NumPy computes only the thin result. Which axes those are is found by trying them on one tile.
"""

import math
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np

from tests.helpers import sample
from tests.operator_cases import Case, as_list
from vkinteractive.ops import Operator

from .calls import Size, cases_for

# A prime, so that no axis repeats by accident.
_MOST_DRAWN = 500_009


class TiledCase(NamedTuple):
    thin: Case
    factors: list[int]
    """For each axis of each array and each whole number among the arguments, how many times as large it really is."""
    shape: tuple[int, ...]
    repeated_axes: list[int]

    def arguments(self, repeat: Callable[[np.ndarray, list[int]], Any]) -> list[Any]:
        factors = iter(self.factors)

        def grown(argument: Any) -> Any:
            if isinstance(argument, np.ndarray):
                return repeat(argument, [next(factors) for _ in argument.shape])
            if isinstance(argument, list | tuple):
                return list(map(grown, argument))
            return argument * next(factors) if type(argument) is int else argument

        return grown(self.thin.args)


def tiled_case(operator: Operator, number: int, size: Size, dtype: str, needs_axis: int | None) -> TiledCase | None:
    """None if there is no such call, or it cannot repeat along `needs_axis`."""
    tile = _numbers(size.tile, dtype)
    if not (once := cases_for(operator, tile)[number : number + 1]):
        return None
    factors, thin_shape, repeated_axes = np.ones(len(_sizes(once[0])), int), list(size.tile), []
    for axis, count in enumerate(size.counts):
        if count > 1 and _repeats(once[0], twice := cases_for(operator, np.concatenate([tile, tile], axis))[number]):
            factors[np.not_equal(_sizes(once[0]), _sizes(twice))] *= count
            repeated_axes.append(axis)
        else:
            thin_shape[axis] *= count
    if needs_axis not in (None, *repeated_axes):
        return None
    thin = cases_for(operator, _numbers(thin_shape, dtype))[number]
    return TiledCase(thin, factors.tolist(), tuple(np.multiply(size.tile, size.counts).tolist()), repeated_axes)


def _numbers(shape: Any, dtype: str) -> np.ndarray:
    """Integers are small enough that their sums fit."""
    numbers = np.resize(sample(min(math.prod(shape), _MOST_DRAWN), dtype), shape)
    return np.fmod(numbers, 1000) if dtype == "int32" else numbers


def _leaves(argument: Any) -> Iterator[Any]:
    if isinstance(argument, list | tuple):
        for item in argument:
            yield from _leaves(item)
    elif isinstance(argument, np.ndarray) or type(argument) is int:
        yield argument


def _sizes(case: Case) -> list[int]:
    return [size for leaf in _leaves(case.args) for size in getattr(leaf, "shape", [leaf])]


def _results(case: Case) -> list[np.ndarray]:
    with np.errstate(all="ignore"):
        results = case.operator.reference(*case.operator.arguments(*case.args, **case.kwargs).values())
    return [np.asarray(result) for result in as_list(results)]


def _repeats(once: Case, twice: Case) -> bool:
    """Whether doubling the input repeats every argument, and doubles the results by repeating them."""
    if not all(map(_is_repeat, _leaves(once.args), _leaves(twice.args))):
        return False
    before, after = _results(once), _results(twice)
    return len(before) == len(after) and after[0].size == 2 * before[0].size and all(map(_is_repeat, before, after))


def _is_repeat(once: Any, twice: Any) -> bool:
    if type(once) is int:
        return twice in (once, 2 * once)
    if once.ndim != twice.ndim or any(b not in (a, 2 * a) for a, b in zip(once.shape, twice.shape, strict=True)):
        return False
    counts = [1 + (a != b) for a, b in zip(once.shape, twice.shape, strict=True)]
    return np.allclose(np.tile(once, counts), twice, 1e-9, 1e-9, equal_nan=True)
