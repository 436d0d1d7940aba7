"""The shapes and values that a check tries, aimed at where packed kernels break."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence

import numpy as np

from ..dtypes import INT32, Array, DType
from ..layout import LANES, C, N, Shape

VALUE_SETS = ("random", "all-negative", "all-positive")
SPECIAL = "NaN and infinite"

_SIZES = (1, 2, 3, 4, 5, 7, 8, 9, 12, 13, 17)
_MIXED = ((1, 1, 1, 1), (2, 1, 1, 1), (2, 3, 5, 7), (3, 6, 7, 5), (2, 8, 4, 4), (1, 4, 4, 4), (2, 5, 9, 18))
_MOST_SIZES_TRIED = 9


def default_shapes(rank: int, packed: int, local_size: Sequence[int] | None, brief: bool) -> list[Shape]:
    """Smallest first. A `brief` sweep leaves sizes along the axes that are not packed to the mixed shapes."""

    def varied(axis: int, size: int, batch: int = 1) -> Shape:
        sizes = [3, 2, 2, batch]
        sizes[packed] = LANES
        sizes[axis] = size
        return tuple(reversed(sizes))

    shapes: list[Shape] = [*_MIXED, *(varied(packed, size) for size in ((1, 2, 3, 4, 5, 8) if brief else _SIZES))]
    shapes += [varied(packed, size, 2) for size in ((4, 6) if brief else (1, 2, 3, 4, 5, 6, 8))]
    if not brief:
        shapes += [varied(axis, size) for axis in range(3) for size in _SIZES]
        shapes += [
            *(varied(N, size) for size in (3, 4, 5)),
            *(varied(C, size, 2) for size in (1, 2, 3)),
            (1, 33, 1, 33),
        ]
    for axis, local in enumerate(local_size or ()):
        # A whole workgroup and a partial one, in texels. One that is a row may also loop along the packed axis.
        for along in {axis, packed} if local > 1 else ():
            texel = LANES if along == packed else 1
            shapes += [varied(along, local * texel), varied(along, local * texel + 1)]
    return sorted({shape[4 - rank :] for shape in shapes}, key=smallness)


def neighbours(shape: Shape) -> list[Shape]:
    """The shape, and those that differ from it by one small size."""
    changed = ((*shape[:dim], size, *shape[dim + 1 :]) for dim in range(len(shape)) for size in range(1, LANES + 2))
    return sorted({shape, *changed}, key=smallness)


def smallness(shape: Sequence[int]) -> tuple[int, ...]:
    return math.prod(shape), *shape


def smaller(shape: Shape) -> Iterator[Shape]:
    """Shapes to try in place of one that fails, the boldest first."""
    for size in sorted({*range(1, _MOST_SIZES_TRIED), *(n // 2 for n in shape), *(n - 1 for n in shape)} - {0}):
        # Sizes that are equal may have to stay so.
        for equal in sorted({n for n in shape if n > size and shape.count(n) > 1}):
            yield tuple(size if n == equal else n for n in shape)
        yield from ((*shape[:dim], size, *shape[dim + 1 :]) for dim, n in enumerate(shape) if n > size)


def sample(shape: Shape, dtype: DType, values: str, rng: np.random.Generator) -> Array:
    if dtype.kind == "b":
        return np.asarray(rng.random(shape) < {"all-negative": 0, "all-positive": 1}.get(values, 0.5))
    spread = 3 if dtype.kind == "f" else 100 if dtype == INT32 else 15
    normal = spread * rng.standard_normal(shape)
    sign = {"all-negative": -1, "all-positive": 1}.get(values, np.sign(normal)) if dtype.kind != "u" else 1
    array = np.array(sign * (np.abs(normal) + (0.01 if dtype.kind == "f" else 1)), dtype)
    if values == SPECIAL and dtype.kind == "f":
        chosen = rng.random(shape) < 0.3
        array[chosen] = rng.choice([np.nan, np.inf, -np.inf, 0.0], int(np.sum(chosen)))
    return array


def poison(dtype: DType, values: str) -> float:
    """For padding: a finite value far from the real ones, which wins a max of negatives or a min of positives."""
    size = {"f": 1000, "b": 1}.get(dtype.kind, 10_000 if dtype == INT32 else 120)
    return -size if values == "all-positive" and dtype.kind in "fi" else size
