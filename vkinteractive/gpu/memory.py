"""Suballocates device memory: a device may allow as few as 4,096 allocations."""

from __future__ import annotations

from bisect import bisect
from dataclasses import dataclass
from enum import Enum
from typing import Any

from ..errors import DeviceError
from ..layout import ceil_div
from .adapters import Adapter
from .api import checked, vk

_BLOCK_BYTES = 16 * 2**20
_DEVICE_LOCAL, _HOST_VISIBLE, _HOST_COHERENT, _HOST_CACHED = 1, 2, 4, 8
_MAPPED = _HOST_VISIBLE | _HOST_COHERENT


class Place(Enum):
    """The memory properties that a use needs, and those that it would like."""

    DEVICE = (0, _DEVICE_LOCAL)
    STAGING = (_MAPPED, _HOST_CACHED)
    PARAMETERS = (_MAPPED, _DEVICE_LOCAL)


@dataclass(eq=False)
class Block:
    handle: Any
    memory_type: int
    size: int
    address: Any
    gaps: list[tuple[int, int]]
    """The free (start, end) ranges, in order."""

    @property
    def is_empty(self) -> bool:
        return self.gaps == [(0, self.size)]

    def take(self, size: int, alignment: int) -> int | None:
        for position, (start, end) in enumerate(self.gaps):
            offset = ceil_div(start, alignment) * alignment
            if offset + size <= end:
                self.gaps[position : position + 1] = [g for g in ((start, offset), (offset + size, end)) if g[0] < g[1]]
                return offset
        return None

    def give_back(self, start: int, end: int) -> None:
        position = bisect(self.gaps, (start, end))
        if position < len(self.gaps) and self.gaps[position][0] == end:
            end = self.gaps.pop(position)[1]
        if position and self.gaps[position - 1][1] == start:
            position -= 1
            start = self.gaps.pop(position)[0]
        self.gaps.insert(position, (start, end))


@dataclass(frozen=True)
class Allocation:
    block: Block
    offset: int
    size: int


class Allocator:
    """First fit within blocks. Callers hold the device's lock."""

    def __init__(self, device: Any, adapter: Adapter) -> None:
        self._device = device
        self._alignment = adapter.alignment
        self._has_addresses = adapter.limits.software_shortcuts
        memory = vk.vkGetPhysicalDeviceMemoryProperties(adapter.handle)
        self._flags = [memory.memoryTypes[number].propertyFlags for number in range(memory.memoryTypeCount)]
        self._blocks: list[Block] = []
        self.used_bytes = 0

    @property
    def reserved_bytes(self) -> int:
        return sum(block.size for block in self._blocks)

    def memory_type(self, allowed_types: int, place: Place) -> int:
        needed, liked = place.value
        usable = [n for n, flags in enumerate(self._flags) if allowed_types >> n & 1 and flags & needed == needed]
        if not usable:
            raise DeviceError(f"the device has no memory that can serve as {place.name.lower()} memory.")
        return min(usable, key=lambda number: not self._flags[number] & liked)

    def allocate(self, size: int, alignment: int, memory_type: int) -> Allocation:
        size = ceil_div(size, self._alignment) * self._alignment
        alignment = max(alignment, self._alignment)
        for block in self._blocks:
            if block.memory_type == memory_type and (offset := block.take(size, alignment)) is not None:
                break
        else:
            block, offset = self._new_block(max(size, _BLOCK_BYTES), memory_type), 0
            block.take(size, alignment)
        self.used_bytes += size
        return Allocation(block, offset, size)

    def free(self, allocation: Allocation) -> None:
        block = allocation.block
        block.give_back(allocation.offset, allocation.offset + allocation.size)
        self.used_bytes -= allocation.size
        if not block.is_empty:
            return
        # One spare block of each type saves small graphs a trip to the driver.
        spares = sum(other.is_empty and other.memory_type == block.memory_type for other in self._blocks)
        if block.size > _BLOCK_BYTES or spares > 1:
            self._blocks.remove(block)
            vk.vkFreeMemory(self._device, block.handle, None)

    def close(self) -> None:
        while self._blocks:
            vk.vkFreeMemory(self._device, self._blocks.pop().handle, None)

    def _new_block(self, size: int, memory_type: int) -> Block:
        with checked(f"allocating {size:,} bytes"):
            flags = vk.VkMemoryAllocateFlagsInfo(flags=vk.lib.VK_MEMORY_ALLOCATE_DEVICE_ADDRESS_BIT)
            info = vk.VkMemoryAllocateInfo(
                pNext=flags if self._has_addresses else None, allocationSize=size, memoryTypeIndex=memory_type
            )
            handle = vk.vkAllocateMemory(self._device, info, None)
            is_mapped = self._flags[memory_type] & _MAPPED == _MAPPED
            address = vk.vkMapMemory(self._device, handle, 0, size, 0) if is_mapped else None
        self._blocks.append(Block(handle, memory_type, size, address, [(0, size)]))
        return self._blocks[-1]
