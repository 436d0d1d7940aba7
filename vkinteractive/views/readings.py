"""A tensor's memory as read from the device, and what can be said about its values."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from ..dtypes import Array
from ..layout import LANES, Layout, ceil_div
from .theme import NOT_FINITE, channels_of

_BINS = 32
_MOST_BINNED = 2**17
_MOST_NANS_PLACED = 200
_SMALLEST_PICTURE = 16
_CHUNK = 2**22


class Summary(NamedTuple):
    low: float
    """The least finite value."""
    high: float
    nans: int
    infinities: int
    nan_indices: list[list[int]]
    """The first NaN, and others spread evenly among the rest."""
    histogram: list[int]
    is_sampled: bool
    """Whether the histogram counts only some elements."""


@dataclass(frozen=True, eq=False)
class Reading:
    layout: Layout
    texels: Array

    def at(self, w: Any, h: Any, plane: Any) -> Array:
        """Elements by column, row and H × W plane, without unpacking the rest."""
        n, c = np.divmod(plane, self.layout.sizes[2])
        x, y, z, lane = self.layout.locate_coordinates((w, h, c, n))
        return self.texels[z, y, x, lane]

    @cached_property
    def summary(self) -> Summary:
        layout = self.layout
        ends = [float(end) for part in self._parts() for end in (part.min(), part.max())]
        nans = infinities = 0
        nan_indices: list[list[int]] = []
        if not np.isfinite(ends).all():
            ends, nans, infinities, nan_indices = self._scan_not_finite()
        # Adding zero turns -0 into 0.
        low, high = min(ends, default=0) + 0, max(ends, default=0) + 0
        is_sampled = layout.numel > _MOST_BINNED
        chosen = np.random.default_rng(0).integers(layout.numel, size=_MOST_BINNED) if is_sampled else None
        width, height, *_ = (max(size, 1) for size in layout.sizes)
        rows, w = np.divmod(np.arange(layout.numel) if chosen is None else chosen, width)
        values = self.at(w, rows % height, rows // height).astype(float)
        histogram = _histogram(values[np.isfinite(values)] - low, high - low)
        return Summary(low, high, nans, infinities, nan_indices, histogram, is_sampled)

    def picture(self, longest_side: int) -> Array | None:
        """The first image of the batch as RGB bytes, if the tensor has the shape of a picture."""
        width, height, channels, batch = self.layout.sizes
        if channels not in (1, 3, 4) or not batch or min(width, height) < _SMALLEST_PICTURE:
            return None
        if max(width, height) > 8 * min(width, height):
            return None
        step = ceil_div(max(width, height), longest_side)
        planes = np.arange(3) if channels > 1 else np.zeros(3, int)
        values = self.at(np.arange(0, width, step)[:, None], np.arange(0, height, step)[:, None, None], planes)
        low, high = self.summary.low, self.summary.high
        if low >= 0 and high <= 1:
            low, high = 0, 1
        elif self.layout.dtype == np.uint8:
            low, high = 0, 255
        shares = np.nan_to_num((values.astype(float) - low) / (high - low or 1)).clip(0, 1)
        pixels = np.rint(255 * shares).astype(np.uint8)
        pixels[~np.isfinite(values).all(-1)] = channels_of(NOT_FINITE)
        return pixels

    def _parts(self) -> Iterator[Array]:
        """Views that cover the elements. A part-filled texel goes lane by lane, or NumPy's loops would be tiny."""
        for _, view in self.layout.pieces(self.texels):
            short = [a for a, stride in enumerate(view.strides) if stride == view.itemsize and view.shape[a] < LANES]
            yield from np.moveaxis(view, short[-1], 0) if short and self.layout.is_texture else [view]

    def _scan_not_finite(self) -> tuple[list[float], int, int, list[list[int]]]:
        elements = self.layout.unpack(self.texels).reshape(-1)
        ends, nans, infinities, places = [], 0, 0, []
        for first in range(0, elements.size, _CHUNK):
            chunk = elements[first : first + _CHUNK]
            finite, found = chunk[np.isfinite(chunk)], np.flatnonzero(np.isnan(chunk))
            ends += [float(finite.min()), float(finite.max())] if finite.size else []
            nans, infinities = nans + found.size, infinities + chunk.size - finite.size - found.size
            places += (first + found[:: ceil_div(found.size, _MOST_NANS_PLACED) or 1]).tolist()
        places = places[:: ceil_div(len(places), _MOST_NANS_PLACED) or 1]
        return ends, nans, infinities, [list(map(int, np.unravel_index(p, self.layout.shape))) for p in places]


def _histogram(values: Array, span: float) -> list[int]:
    """Of values from 0 to `span`. Each bin has room for as many whole numbers, or an even spread would look spiky."""
    width, bins = span / _BINS, _BINS
    if not (span % 1 or (values % 1).any()):
        width = 1 if span < 2 * _BINS else span // _BINS + 1
        bins = int(span // width) + 1
    return np.bincount((values / width).astype(int).clip(0, bins - 1), minlength=bins).tolist()
