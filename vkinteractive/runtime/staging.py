"""The host's side of a transfer: texels in mapped memory, written and read as arrays."""

from __future__ import annotations

import numpy as np

from ..dtypes import Array
from ..gpu.device import Device
from ..gpu.resources import Buffer, MappedBuffer
from ..layout import LANES, Layout
from ..threads import THREADS, in_threads

# One core cannot fill the memory bus, nor fault in fresh pages as fast as several.
_LEAST_SHARED_BYTES = 8 * 2**20


class Staging:
    def __init__(self, device: Device, layout: Layout, buffer: Buffer | None = None) -> None:
        self.layout = layout
        self.buffer = buffer or MappedBuffer(device, layout.nbytes)
        self.texels: Array = self.buffer.bytes[: layout.nbytes].view(layout.dtype).reshape(layout.texels_shape)
        self._pieces = layout.pieces(self.texels)
        is_large = layout.nbytes >= _LEAST_SHARED_BYTES
        self._copy = _copy_in_threads if is_large else np.copyto
        self._whole = self._pieces[0][1] if self._pieces and not (layout.is_texture or is_large) else None

    def fill(self, array: Array) -> None:
        """The first write, which also clears the padding."""
        if self.layout.padding_lanes:
            self.texels.reshape(-1)[0 if self.layout.is_texture else -LANES :] = 0
        self.write(array)

    def write(self, array: Array) -> None:
        if self._whole is not None:
            self._whole[...] = array
            return
        for index, view in self._pieces:
            self._copy(view, array[index].reshape(view.shape))

    def read(self) -> Array:
        if self._whole is not None:
            return self._whole.copy()
        array = np.empty(self.layout.shape, self.layout.dtype)
        for index, view in self._pieces:
            self._copy(array[index].reshape(view.shape), view)
        return array

    def read_texels(self) -> Array:
        texels = np.empty_like(self.texels)
        self._copy(texels.reshape(-1), self.texels.reshape(-1))
        return texels


def owned_copy(array: Array) -> Array:
    copy = np.empty(array.shape, array.dtype)
    (_copy_in_threads if array.nbytes >= _LEAST_SHARED_BYTES else np.copyto)(copy, array)
    return copy


def _copy_in_threads(target: Array, source: Array) -> None:
    axis = next((axis for axis, size in enumerate(target.shape) if size >= THREADS), 0)
    in_threads(_copy_part, np.array_split(target, THREADS, axis), np.array_split(source, THREADS, axis))


def _copy_part(target: Array, source: Array) -> None:
    if target.shape[-1] > LANES:
        np.copyto(target, source)
        return
    # NumPy's inner loop would be one texel long.
    for lane in range(target.shape[-1]):
        np.copyto(target[..., lane], source[..., lane])
