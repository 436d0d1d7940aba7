"""Buffers and images, and the memory behind them."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping
from functools import cached_property, partial
from typing import Any

import numpy as np

from ..dtypes import Array
from ..layout import Layout
from .api import checked, vk
from .device import Device
from .memory import Allocation, Place

_FORMATS = {
    "float32": "R32G32B32A32_SFLOAT",
    "float16": "R16G16B16A16_SFLOAT",
    "int32": "R32G32B32A32_SINT",
    "int8": "R8G8B8A8_SINT",
    "uint8": "R8G8B8A8_UINT",
    "bool": "R8G8B8A8_UINT",
}
# Vulkan has no empty buffers or images, so an empty tensor gets one texel.
_LEAST_BYTES = 16


class Memory:
    """An allocation that is freed when the last resource in it is dropped."""

    def __init__(self, device: Device, size: int, alignment: int, memory_type: int) -> None:
        with device.exclusive():
            self.allocation: Allocation = device.allocator.allocate(size, alignment, memory_type)
            device.own(self, partial(device.allocator.free, self.allocation))


class Buffer:
    def __init__(self, device: Device, size: int) -> None:
        self.device = device
        self.size = max(size, _LEAST_BYTES)
        usage = (
            vk.VK_BUFFER_USAGE_STORAGE_BUFFER_BIT
            | vk.VK_BUFFER_USAGE_UNIFORM_BUFFER_BIT
            | vk.VK_BUFFER_USAGE_TRANSFER_SRC_BIT
            | vk.VK_BUFFER_USAGE_TRANSFER_DST_BIT
            | vk.lib.VK_BUFFER_USAGE_SHADER_DEVICE_ADDRESS_BIT * device.adapter.limits.software_shortcuts
        )
        with checked("making a buffer"):
            self.handle = vk.vkCreateBuffer(device.handle, vk.VkBufferCreateInfo(size=self.size, usage=usage), None)
        device.own(self, partial(vk.lib.vkDestroyBuffer, device.handle, self.handle, vk.ffi.NULL))
        self.needs = vk.vkGetBufferMemoryRequirements(device.handle, self.handle)

    def bind(self, memory: Memory, offset: int) -> None:
        self.memory = memory
        with checked("binding a buffer"):
            vk.vkBindBufferMemory(
                self.device.handle, self.handle, memory.allocation.block.handle, memory.allocation.offset + offset
            )
        self._start = memory.allocation.offset + offset

    @property
    def is_mapped(self) -> bool:
        return self.memory.allocation.block.address is not None

    @cached_property
    def address(self) -> int:
        """As shaders see it."""
        info = vk.ffi.new("VkBufferDeviceAddressInfo *", {"sType": vk.lib.VK_STRUCTURE_TYPE_BUFFER_DEVICE_ADDRESS_INFO})
        info.buffer = self.handle
        return vk.lib.vkGetBufferDeviceAddress(self.device.handle, info)

    @cached_property
    def bytes(self) -> Array:
        """If it is mapped, the host reads and writes it through this, for as long as it holds the buffer."""
        return np.frombuffer(self.memory.allocation.block.address, np.uint8, self.size, self._start)


class MappedBuffer(Buffer):
    def __init__(self, device: Device, size: int, place: Place = Place.STAGING) -> None:
        super().__init__(device, size)
        bind_together({self: 0}, place)


class Image:
    """Always in the GENERAL layout, once a barrier has taken it out of UNDEFINED."""

    def __init__(self, device: Device, layout: Layout) -> None:
        self.device = device
        self.extents = layout.extents if layout.numel else (1, 1, 1)
        self._is_3d = layout.storage == "texture3d"
        self._format = getattr(vk, f"VK_FORMAT_{_FORMATS[layout.dtype.name]}")
        info = vk.VkImageCreateInfo(
            imageType=vk.VK_IMAGE_TYPE_3D if self._is_3d else vk.VK_IMAGE_TYPE_2D,
            format=self._format,
            extent=self.extents,
            mipLevels=1,
            arrayLayers=1,
            samples=vk.VK_SAMPLE_COUNT_1_BIT,
            usage=vk.VK_IMAGE_USAGE_STORAGE_BIT
            | vk.VK_IMAGE_USAGE_SAMPLED_BIT
            | vk.VK_IMAGE_USAGE_TRANSFER_SRC_BIT
            | vk.VK_IMAGE_USAGE_TRANSFER_DST_BIT,
        )
        with checked("making an image"):
            self.handle = vk.vkCreateImage(device.handle, info, None)
        device.own(self, partial(vk.lib.vkDestroyImage, device.handle, self.handle, vk.ffi.NULL))
        self.needs = vk.vkGetImageMemoryRequirements(device.handle, self.handle)

    def bind(self, memory: Memory, offset: int) -> None:
        self.memory, device = memory, self.device
        info = vk.VkImageViewCreateInfo(
            image=self.handle,
            viewType=vk.VK_IMAGE_VIEW_TYPE_3D if self._is_3d else vk.VK_IMAGE_VIEW_TYPE_2D,
            format=self._format,
            subresourceRange=whole_image(),
        )
        with checked("binding an image"):
            vk.vkBindImageMemory(
                device.handle, self.handle, memory.allocation.block.handle, memory.allocation.offset + offset
            )
            self.view = vk.vkCreateImageView(device.handle, info, None)
        device.own(self, partial(vk.lib.vkDestroyImageView, device.handle, self.view, vk.ffi.NULL))


type Resource = Buffer | Image


def whole_image() -> dict[str, Any]:
    return {"aspectMask": vk.VK_IMAGE_ASPECT_COLOR_BIT, "levelCount": 1, "layerCount": 1}


def resource_key(layout: Layout) -> tuple[Any, ...]:
    """Layouts with one key can use one resource in turn."""
    return (layout.storage, layout.extents, layout.dtype) if layout.is_texture else (layout.nbytes,)


def unbound_resource(device: Device, layout: Layout) -> Resource:
    return Image(device, layout) if layout.is_texture else Buffer(device, layout.nbytes)


def new_resource(device: Device, layout: Layout) -> Resource:
    """A tensor's buffer or image, in memory of its own."""
    resource = unbound_resource(device, layout)
    bind_together({resource: 0})
    return resource


def bind_together(offsets: Mapping[Resource, int], place: Place = Place.DEVICE) -> None:
    """Gives the resources one piece of memory to share, each at its offset, as far as their memory types allow."""
    by_type: defaultdict[int, list[Resource]] = defaultdict(list)
    for resource in offsets:
        by_type[resource.device.allocator.memory_type(resource.needs.memoryTypeBits, place)].append(resource)
    for memory_type, sharing in by_type.items():
        size = max(offsets[resource] + resource.needs.size for resource in sharing)
        alignment = max(resource.needs.alignment for resource in sharing)
        memory = Memory(sharing[0].device, size, alignment, memory_type)
        for resource in sharing:
            resource.bind(memory, offsets[resource])
