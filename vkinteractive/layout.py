"""Where each element of a tensor sits in memory. All layout arithmetic is here; none needs a device.

Python sees axes in PyTorch's order. Shaders see them from the right, as W, H, C, N, numbered 0 to 3.
"""

from __future__ import annotations

import math
import operator
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from .drawable import Drawable
from .dtypes import Array, DType, as_dtype
from .errors import Error, one_of

type Shape = tuple[int, ...]
type Triple = tuple[int, int, int]

STORAGES = ("texture3d", "texture2d", "buffer")
PACKINGS = ("width", "height", "channels")
W, H, C, N = range(4)
LANES = 4
DEFAULT_AXIS_MAP = (0, 1, 2, 2)
MAX_TEXTURE_RANK = 4
MAX_RANK = 8


def ceil_div(value: int, divisor: int) -> int:
    return -(-value // divisor)


def as_ints(what: str, given: Any) -> tuple[int, ...]:
    """One whole number or several, as a tuple of Python ints."""
    try:
        return tuple(map(operator.index, given if np.iterable(given) else [given]))
    except TypeError:
        raise Error(f"{what} must be whole numbers, got {given!r}.") from None


def as_shape(given: Any) -> Shape:
    shape = as_ints("a shape", given)
    if any(size < 0 for size in shape):
        raise Error(f"sizes cannot be negative, got shape {shape}.")
    if len(shape) > MAX_RANK:
        raise Error(f"a tensor has at most {MAX_RANK} axes, got shape {shape}. Merge some with reshape.")
    return shape


def as_axis_map(given: Any) -> tuple[int, ...]:
    axis_map = as_ints("axis_map", given)
    if len(axis_map) != 4 or sorted(axis_map[:3]) != [0, 1, 2] or axis_map[3] not in (W, H, C):
        raise Error(
            "axis_map must be an order of 0, 1, 2 (the texture axes of W, H and C) followed by the axis "
            f"that batches lie along (0 = W, 1 = H, 2 = C), such as {DEFAULT_AXIS_MAP}; got {axis_map}."
        )
    return axis_map


def whcn(shape: Shape) -> tuple[int, int, int, int]:
    """Sizes as shaders see them. Missing axes have size 1, and axes beyond the fourth merge into N."""
    *batch, c, h, w = (1, 1, 1, *shape)
    return w, h, c, math.prod(batch)


def row_major_strides(shape: Sequence[int]) -> tuple[int, ...]:
    return tuple(math.prod(max(size, 1) for size in shape[dim + 1 :]) for dim in range(len(shape)))


@dataclass(frozen=True, init=False, repr=False)
class Layout(Drawable):
    """How a tensor of one shape and dtype is laid out in texels of four lanes."""

    shape: Shape
    storage: str
    packing: str
    axis_map: tuple[int, ...]
    dtype: DType

    def __init__(
        self,
        shape: Sequence[int] | int,
        storage: str = "texture3d",
        packing: str = "channels",
        axis_map: Sequence[int] = DEFAULT_AXIS_MAP,
        dtype: Any = "float32",
    ) -> None:
        vars(self).update(
            shape=as_shape(shape),
            storage=one_of("storage", storage, STORAGES),
            packing=one_of("packing", packing, PACKINGS),
            axis_map=as_axis_map(axis_map),
            dtype=as_dtype(dtype),
        )
        if self.is_texture and len(self.shape) > MAX_TEXTURE_RANK:
            raise Error(
                f"a {storage} has at most {MAX_TEXTURE_RANK} axes, but shape {self.shape} has "
                f'{len(self.shape)}. Use storage="buffer".'
            )

    def __repr__(self) -> str:
        axis_map = "" if self.axis_map == DEFAULT_AXIS_MAP else f", axis_map={self.axis_map}"
        return (
            f"Layout({self.shape}, storage={self.storage!r}, packing={self.packing!r}{axis_map}, "
            f"dtype={self.dtype.name!r})"
        )

    @property
    def is_texture(self) -> bool:
        return self.storage != "buffer"

    @cached_property
    def numel(self) -> int:
        return math.prod(self.shape)

    @cached_property
    def sizes(self) -> tuple[int, int, int, int]:
        """The shape as shaders see it: W, H, C, N."""
        return whcn(self.shape)

    @cached_property
    def packed_axis(self) -> int:
        """0 for width, 1 for height, 2 for channels."""
        return PACKINGS.index(self.packing)

    @cached_property
    def lane_axis(self) -> int:
        """The axis along which neighbouring lanes run: W for a buffer that lacks its packed axis."""
        return self.packed_axis if self.is_texture or self.packed_axis < len(self.shape) else W

    @cached_property
    def texel_counts(self) -> tuple[int, ...]:
        """`sizes`, with the lane axis counted in fours."""
        return tuple(ceil_div(n, LANES) if axis == self.lane_axis else n for axis, n in enumerate(self.sizes))

    @cached_property
    def stacking(self) -> tuple[tuple[int, ...], ...]:
        """For x, y and z, the tensor axes that lie along it, innermost first."""
        if not self.is_texture:
            return (self.lane_axis, *(axis for axis in (W, H, C, N) if axis != self.lane_axis)), (), ()
        along = [(self.axis_map.index(texture_axis),) for texture_axis in range(3)]
        x, y, z = ((*axes, N) if self.axis_map[3] in axes else axes for axes in along)
        return (x, y, z) if self.storage == "texture3d" else (x, y + z, ())

    @cached_property
    def extents(self) -> Triple:
        """Texels along x, y and z."""
        if not self.is_texture:
            return ceil_div(self.numel, LANES), 1, 1
        x, y, z = (math.prod(self.texel_counts[axis] for axis in axes) for axes in self.stacking)
        return x, y, z

    @cached_property
    def steps(self) -> tuple[int, ...]:
        """For W, H, C and N, how far one step moves: texels along its texture axis, or a buffer's elements."""
        counts = self.texel_counts if self.is_texture else self.sizes
        steps = {
            axis: math.prod(max(counts[inner], 1) for inner in axes[:depth])
            for axes in self.stacking
            for depth, axis in enumerate(axes)
        }
        return steps[W], steps[H], steps[C], steps[N]

    @property
    def strides(self) -> tuple[int, ...] | None:
        """A buffer's strides in elements, in the order of `shape`. None for a texture."""
        if self.is_texture:
            return None
        batch = [stride * self.steps[N] for stride in row_major_strides(self.shape[:-3])]
        return (*batch, *reversed(self.steps[: min(len(self.shape), 3)]))

    @property
    def memory_order(self) -> list[int]:
        """A buffer's axes, counted from the right, innermost first."""
        return sorted(range(len(self.shape)), key=lambda axis: axis != self.lane_axis)

    @property
    def is_row_major(self) -> bool:
        """Whether the memory is in NumPy's default order at every size."""
        return not self.is_texture and self.lane_axis == W

    @property
    def padding_lanes(self) -> int:
        return math.prod(self.extents) * LANES - self.numel

    @cached_property
    def nbytes(self) -> int:
        """Bytes of all texels, padding included."""
        return math.prod(self.extents) * LANES * self.dtype.itemsize

    @property
    def hashed(self) -> int:
        """The axis map and the packed axis, four bits each: the constant that shaders receive."""
        return sum(digit << 4 * place for place, digit in enumerate((*self.axis_map, self.packed_axis)))

    @property
    def texels_shape(self) -> Shape:
        """The shape of the array that holds all texels: (z, y, x, 4)."""
        return (*reversed(self.extents), LANES)

    def coordinates(self, index: Sequence[int] | int) -> tuple[int, ...]:
        """An element's index as shaders see it: w, h, c, n."""
        given = as_ints("an index", index)
        if len(given) != len(self.shape) or any(not -n <= i < n for i, n in zip(given, self.shape, strict=True)):
            raise Error(f"index {given} is outside shape {self.shape}. Give one position for each axis.")
        inside = [i % n for i, n in zip(given, self.shape, strict=True)]
        *_, c, h, w = (0, 0, 0, *inside)
        return w, h, c, sum(map(operator.mul, inside[:-3], row_major_strides(self.shape[:-3])))

    def locate(self, index: Sequence[int] | int) -> tuple[int, int, int, int]:
        """The texel and lane that hold an element: x, y, z, lane."""
        return self.locate_coordinates(self.coordinates(index))

    def locate_coordinates(self, coordinates: Sequence[Any]) -> tuple[Any, Any, Any, Any]:
        """`locate` for w, h, c, n, unchecked. They may be arrays, to find many elements at once."""
        at = list(coordinates)
        if not self.is_texture:
            texel, lane = divmod(sum(map(operator.mul, at, self.steps)), LANES)
            return texel, 0, 0, lane
        at[self.lane_axis], lane = divmod(at[self.lane_axis], LANES)
        x, y, z = (sum(at[axis] * self.steps[axis] for axis in axes) for axes in self.stacking)
        return x, y, z, lane

    def index_at(self, x: int, y: int, z: int, lane: int) -> Shape | None:
        """The index of the element in a lane of a texel, or None for padding."""
        *position, lane = place = as_ints("a texel and lane", (x, y, z, lane))
        if any(not 0 <= i < n for i, n in zip(place, (*self.extents, LANES), strict=True)):
            raise Error(f"texel {tuple(position)}, lane {lane} is outside extents {self.extents} of 4 lanes.")
        if not self.is_texture:
            position[0] = position[0] * LANES + lane
            if position[0] >= self.numel:
                return None
        counts = self.texel_counts if self.is_texture else self.sizes
        at = [0] * 4
        for coordinate, axes in zip(position, self.stacking, strict=True):
            for axis in axes:
                at[axis] = coordinate // self.steps[axis] % counts[axis]
        if self.is_texture:
            at[self.lane_axis] = at[self.lane_axis] * LANES + lane
            if at[self.lane_axis] >= self.sizes[self.lane_axis]:
                return None
        batch = np.unravel_index(at[N], self.shape[:-3]) if len(self.shape) > 3 else ()
        return (*map(int, batch), *reversed(at[: min(len(self.shape), 3)]))

    def pieces(self, texels: Array) -> list[tuple[Any, Array]]:
        """The elements within C-contiguous `texels`, as writable views, each with the index it covers.

        `array[index].reshape(view.shape)` lines up with `view` and copies nothing. A texture needs two
        pieces when its last texels are partly padding: no one set of strides reaches both.
        """
        if not self.numel:
            return []

        def view(shape: Sequence[int], strides: Sequence[int], offset: int = 0) -> Array:
            size = self.dtype.itemsize
            return np.ndarray(shape, self.dtype, texels, offset * size, [stride * size for stride in strides])

        if self.strides is not None:
            return [(..., view(self.shape, self.strides))]
        pitches = [LANES * pitch for pitch in reversed(row_major_strides(self.extents[::-1]))]
        stride = {a: self.steps[a] * p for axes, p in zip(self.stacking, pitches, strict=True) for a in axes}
        whole, left = divmod(self.sizes[self.lane_axis], LANES)
        pieces: list[tuple[Any, Array]] = []
        for first, count, lanes in ((0, whole, LANES), (whole, 1, left)):
            if count * lanes == 0:
                continue
            axes = [(self.sizes[axis], stride[axis]) for axis in (N, C, H, W)]
            split = N - self.lane_axis
            axes[split : split + 1] = [(count, stride[self.lane_axis]), (lanes, 1)]
            covered = slice(first * LANES, first * LANES + count * lanes)
            index = (..., covered, *[slice(None)] * self.lane_axis) if whole and left else ...
            shape, strides = zip(*axes, strict=True)
            pieces.append((index, view(shape, strides, first * stride[self.lane_axis])))
        return pieces

    def pack(self, array: Array, padding: Any = 0) -> Array:
        """The texels that hold `array`, as (z, y, x, 4)."""
        texels = np.full(self.texels_shape, padding, self.dtype)
        for index, view in self.pieces(texels):
            view[...] = array[index].reshape(view.shape)
        return texels

    def real_lanes(self) -> Array:
        """As (z, y, x, 4): True where an element is, and False in the padding."""
        return self.pack(np.ones(self.shape, bool)) != 0

    def unpack(self, texels: Array) -> Array:
        """The tensor that `texels` hold."""
        array = np.empty(self.shape, self.dtype)
        for index, view in self.pieces(np.ascontiguousarray(texels)):
            array[index].reshape(view.shape, copy=False)[...] = view
        return array
