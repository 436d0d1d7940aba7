"""What a device can do, as plain data, so that a graph can be planned for a device that is not there."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any

from .dtypes import MAX_ELEMENTS
from .layout import MAX_TEXTURE_RANK, PACKINGS, STORAGES, Layout, Triple

MIB = 2**20


@dataclass(frozen=True)
class Limits:
    """A device's limits and optional features. The defaults are the least that Vulkan allows."""

    max_extent_3d: int = 256
    max_extent_2d: int = 4096
    max_buffer_bytes: int = 128 * MIB
    max_allocation_bytes: int = 1024 * MIB
    max_workgroups: Triple = (65535, 65535, 65535)
    max_local_size: Triple = (128, 128, 64)
    max_invocations: int = 128
    max_shared_bytes: int = 16384
    max_storage_buffers: int = 4
    max_sampled_images: int = 16
    subgroup_size: int = 1
    subgroup_arithmetic: bool = False
    cooperative_side: int = 0
    """The size of the square float16 matrices that a subgroup multiplies into float32 sums, if it can."""
    storage_16bit: bool = False
    storage_8bit: bool = False
    preserves_nan: bool = False
    timestamp_bits: int = 0
    is_software: bool = False
    software_shortcuts: bool = False
    """Whether it is a software driver that fills its subgroups in order, and has 64-bit addresses of buffers."""

    def within(self, other: Limits) -> Limits:
        """The lesser of each limit. What says how the device behaves stays this one's."""
        lesser: dict[str, Any] = {
            name: tuple(map(min, ours, theirs)) if isinstance(ours, tuple) else min(ours, theirs)
            for (name, ours), theirs in zip(vars(self).items(), vars(other).values(), strict=True)
            if name not in ("subgroup_size", "preserves_nan")
        }
        lesser["cooperative_side"] = self.cooperative_side if other.cooperative_side else 0
        return replace(self, **lesser)

    def obstacle(self, layout: Layout) -> str | None:
        """Why `layout` does not fit the device, or None if it does."""
        if layout.numel > MAX_ELEMENTS:
            return f"{layout.numel:,} elements are over the limit of {MAX_ELEMENTS:,}"
        most_bytes = self.max_allocation_bytes
        if layout.is_texture:
            most = self.max_extent_3d if layout.storage == "texture3d" else self.max_extent_2d
            if max(layout.extents) > most:
                return (
                    f"extent {max(layout.extents)} of {layout.extents} is over the device's "
                    f"{layout.storage} limit of {most}"
                )
        elif not {1: self.storage_8bit, 2: self.storage_16bit, 4: True}[layout.dtype.itemsize]:
            return f"the device has no {8 * layout.dtype.itemsize}-bit storage for a {layout.dtype} buffer"
        else:
            most_bytes = min(most_bytes, self.max_buffer_bytes)
        if layout.nbytes > most_bytes:
            return f"{layout.nbytes:,} bytes are over the device's {layout.storage} limit of {most_bytes:,}"
        return None

    def fitting(self, layout: Layout) -> list[Layout]:
        """Those of the nine layouts of `layout`'s shape and dtype that fit the device."""
        storages = STORAGES if len(layout.shape) <= MAX_TEXTURE_RANK else ("buffer",)
        candidates = (Layout(layout.shape, s, p, dtype=layout.dtype) for s in storages for p in PACKINGS)
        return [candidate for candidate in candidates if not self.obstacle(candidate)]


SMALLEST = Limits()
