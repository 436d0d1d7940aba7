"""Command buffers, recorded once and replayed."""

from __future__ import annotations

import math
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from enum import IntEnum
from functools import partial
from typing import Any

import numpy as np

from ..dtypes import Array
from .api import check, checked, vk
from .descriptors import BoundDispatch
from .device import Device
from .resources import Image, Resource, whole_image


class Stage(IntEnum):
    """By VkPipelineStageFlagBits."""

    COMPUTE = 0x800
    TRANSFER = 0x1000
    HOST = 0x4000


# The VkAccessFlagBits by which each stage reads and writes tensors.
_READS = {Stage.COMPUTE: 0x20, Stage.TRANSFER: 0x800, Stage.HOST: 0x2000}
_WRITES = {Stage.COMPUTE: 0x40, Stage.TRANSFER: 0x1000, Stage.HOST: 0}
_SMALL_DISPATCH = 2048


class Timestamps:
    def __init__(self, device: Device, count: int) -> None:
        self._device, self.count = device, count
        info = vk.VkQueryPoolCreateInfo(queryType=vk.VK_QUERY_TYPE_TIMESTAMP, queryCount=count)
        with checked("making timestamps"):
            self.handle = vk.vkCreateQueryPool(device.handle, info, None)
        device.own(self, partial(vk.vkDestroyQueryPool, device.handle, self.handle, None))

    def read_us(self) -> Array:
        """Microseconds since the first, from the last run."""
        ticks = np.empty(self.count, np.uint64)
        flags = vk.VK_QUERY_RESULT_64_BIT | vk.VK_QUERY_RESULT_WAIT_BIT
        result = vk.lib.vkGetQueryPoolResults(
            self._device.handle, self.handle, 0, self.count, ticks.nbytes, vk.ffi.from_buffer(ticks), 8, flags
        )
        check(result, "reading timestamps")
        adapter = self._device.adapter
        unwrapped = (ticks - ticks[0]) & np.uint64(2**adapter.limits.timestamp_bits - 1)
        return unwrapped * (adapter.timestamp_ns / 1000)


class Commands:
    """The caller keeps alive whatever it records."""

    def __init__(self, device: Device) -> None:
        self._device = device
        self._pipeline = None
        with checked("making a command buffer"):
            pool_info = vk.VkCommandPoolCreateInfo(queueFamilyIndex=device.adapter.queue_family)
            pool = vk.vkCreateCommandPool(device.handle, pool_info, None)
            device.own(self, partial(vk.vkDestroyCommandPool, device.handle, pool, None))
            info = vk.VkCommandBufferAllocateInfo(commandPool=pool, commandBufferCount=1)
            self._handles = vk.vkAllocateCommandBuffers(device.handle, info)
        self._handle = self._handles[0]
        self._submit_info = vk.VkSubmitInfo(commandBufferCount=1, pCommandBuffers=self._handles)
        self._submission = vk.ffi.addressof(self._submit_info)
        self._dispatch_count = 0
        self._all_are_small = True
        self._poll_seconds = 0.0
        self._reports: list[Array] = []

    def execute(self) -> None:
        self._device.execute(self._submission, self._poll_seconds, self._reports)

    @contextmanager
    def recording(self) -> Iterator[Commands]:
        with checked("recording commands"):
            vk.vkBeginCommandBuffer(self._handle, vk.VkCommandBufferBeginInfo())
            yield self
            vk.vkEndCommandBuffer(self._handle)
        self._poll_seconds = _poll_seconds(self._device.adapter.is_software, self._dispatch_count, self._all_are_small)

    def barrier(self, before: Collection[Stage], after: Collection[Stage], discarding: Sequence[Resource] = ()) -> None:
        """Orders all memory between stages. The images among `discarding` start afresh, out of UNDEFINED."""
        ffi = vk.ffi
        access = {
            "srcAccessMask": sum(_WRITES[stage] for stage in before),
            "dstAccessMask": sum(_READS[stage] | _WRITES[stage] for stage in after),
        }
        memory = ffi.new("VkMemoryBarrier *", {"sType": vk.VK_STRUCTURE_TYPE_MEMORY_BARRIER, **access})
        images = [
            {
                "sType": vk.VK_STRUCTURE_TYPE_IMAGE_MEMORY_BARRIER,
                **access,
                "newLayout": vk.VK_IMAGE_LAYOUT_GENERAL,
                "image": image.handle,
                "subresourceRange": whole_image(),
            }
            for image in discarding
            if isinstance(image, Image)
        ]
        transitions = ffi.new("VkImageMemoryBarrier[]", images)
        vk.lib.vkCmdPipelineBarrier(
            self._handle, sum(before), sum(after), 0, 1, memory, 0, ffi.NULL, len(images), transitions
        )

    def dispatch(self, bound: BoundDispatch) -> None:
        if 0 in bound.dispatch.workgroups:
            return
        lib, compute, pipeline = vk.lib, vk.VK_PIPELINE_BIND_POINT_COMPUTE, bound.pipeline
        if pipeline.handle != self._pipeline:
            self._pipeline = pipeline.handle
            lib.vkCmdBindPipeline(self._handle, compute, pipeline.handle)
        layout = pipeline.signature.layout
        lib.vkCmdBindDescriptorSets(self._handle, compute, layout, 0, 1, bound.descriptor_set, 0, vk.ffi.NULL)
        lib.vkCmdDispatch(self._handle, *bound.dispatch.workgroups)
        self._dispatch_count += 1
        if bound.report is not None:
            self._reports.append(bound.report)
        # A kernel with a grid of its own may do any amount of work in one invocation.
        self._all_are_small &= bound.dispatch.walk is not None and math.prod(bound.dispatch.grid) <= _SMALL_DISPATCH

    def copy(self, source: Resource, target: Resource) -> None:
        """All texels, untouched. At most one side is an image."""
        general = vk.VK_IMAGE_LAYOUT_GENERAL
        if isinstance(source, Image):
            vk.lib.vkCmdCopyImageToBuffer(self._handle, source.handle, general, target.handle, 1, _region(source))
        elif isinstance(target, Image):
            vk.lib.vkCmdCopyBufferToImage(self._handle, source.handle, target.handle, general, 1, _region(target))
        else:
            region = vk.ffi.new("VkBufferCopy *", {"size": min(source.size, target.size)})
            vk.lib.vkCmdCopyBuffer(self._handle, source.handle, target.handle, 1, region)

    def reset(self, timestamps: Timestamps) -> None:
        vk.lib.vkCmdResetQueryPool(self._handle, timestamps.handle, 0, timestamps.count)

    def stamp(self, timestamps: Timestamps, number: int) -> None:
        """Notes the time at which all earlier commands have finished."""
        vk.lib.vkCmdWriteTimestamp(self._handle, vk.VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT, timestamps.handle, number)


def _poll_seconds(is_software: bool, dispatch_count: int, all_are_small: bool) -> float:
    if not is_software:
        return 5e-3
    # Polling takes a core from the software driver. Small dispatches gain by that: its threads then
    # hand over on one core, and need not wake another from sleep.
    return 1e-4 * (1 + (dispatch_count if all_are_small else 0))


def _region(image: Image) -> Any:
    subresource = {"aspectMask": vk.VK_IMAGE_ASPECT_COLOR_BIT, "layerCount": 1}
    return vk.ffi.new("VkBufferImageCopy *", {"imageSubresource": subresource, "imageExtent": image.extents})
