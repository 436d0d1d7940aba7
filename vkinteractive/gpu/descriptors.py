"""Binds dispatches to their pipelines, tensors and parameters."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from ..dtypes import Array
from ..glsl.addressing import PLACE
from ..glsl.parameters import pack
from ..glsl.shader import Shader
from ..ir.values import Value
from ..layout import ceil_div
from ..planning import Dispatch
from .api import check, checked, vk
from .device import Device
from .memory import Place
from .pipelines import Pipeline, compile_together, pipeline_for
from .resources import Buffer, Image, MappedBuffer, Resource

# No device asks for more alignment of a buffer's offset.
_ALIGNMENT = 256


class BoundDispatch(NamedTuple):
    dispatch: Dispatch
    pipeline: Pipeline
    descriptor_set: Any
    """An array of one."""
    report: Array | None
    """The shader's `bad_index`, if it has one. Its first word is set by a fault, or to stop the shader's loops."""


class BadIndex(NamedTuple):
    value: int
    size: int
    node_id: int


class Bindings:
    """Descriptor sets and parameter buffers for some dispatches. The caller keeps the tensors alive."""

    def __init__(
        self,
        device: Device,
        dispatches: Sequence[Dispatch],
        resource_of: Callable[[Value], Resource],
        spares: Sequence[Dispatch] = (),
    ) -> None:
        self._device = device
        compile_together(device, (*dispatches, *spares))
        for spare in spares:
            pipeline_for(device, spare)
        pipelines = [pipeline_for(device, dispatch) for dispatch in dispatches]
        blocks = [_parameter_block(dispatch.shader, resource_of) for dispatch in dispatches]
        sizes = [ceil_div(len(block), _ALIGNMENT) * _ALIGNMENT for block in blocks]
        self._parameters = MappedBuffer(device, sum(sizes), Place.PARAMETERS)
        contents = b"".join(block.ljust(size, b"\0") for block, size in zip(blocks, sizes, strict=True))
        self._parameters.bytes[: len(contents)] = np.frombuffer(contents, np.uint8)
        checking = [d for d in dispatches if any(binding.name == "bad_index" for binding in d.shader.bindings)]
        self._reports = MappedBuffer(device, len(checking) * _ALIGNMENT) if checking else None
        if self._reports:
            self._reports.bytes[:] = 0

        self.bound: list[BoundDispatch] = []
        sets = self._allocate(pipelines) if dispatches else []
        offset = report_offset = 0
        for dispatch, pipeline, descriptor_set, size in zip(dispatches, pipelines, sets, sizes, strict=True):
            targets: list[tuple[Resource, int, int]] = []
            report = None
            addressed = dispatch.shader.addressed
            for number, binding in enumerate(dispatch.shader.bindings):
                if number in addressed:
                    targets.append((self._parameters, offset + addressed.index(number) * _ALIGNMENT, _ALIGNMENT))
                elif binding.value:
                    targets.append((resource_of(binding.value), 0, 2**64 - 1))
                elif binding.name == "parameters":
                    start = len(addressed) * _ALIGNMENT
                    targets.append((self._parameters, offset + start, size - start))
                elif self._reports:
                    targets.append((self._reports, report_offset, _ALIGNMENT))
                    report = self._reports.bytes[report_offset:].view(np.int32)
                    report_offset += _ALIGNMENT
            offset += size
            self._write(descriptor_set, pipeline, targets)
            alone = vk.ffi.new("VkDescriptorSet[]", [descriptor_set])
            self.bound.append(BoundDispatch(dispatch, pipeline, alone, report))

    def take_bad_index(self) -> BadIndex | None:
        """The first index out of range that the last run met."""
        if not self._reports:
            return None
        reports = self._reports.bytes.view(np.int32).reshape(-1, _ALIGNMENT // 4)
        found = reports[reports[:, 0] != 0, 1:4].tolist()
        reports[:, 0] = 0
        return BadIndex(*found[0]) if found else None

    def _allocate(self, pipelines: Sequence[Pipeline]) -> list[Any]:
        handle = self._device.handle
        counts = Counter(kind for pipeline in pipelines for kind in pipeline.signature.types)
        with checked("making descriptor sets"):
            pool_info = vk.VkDescriptorPoolCreateInfo(maxSets=len(pipelines), pPoolSizes=list(counts.items()))
            pool = vk.vkCreateDescriptorPool(handle, pool_info, None)
        self._device.own(self, partial(vk.vkDestroyDescriptorPool, handle, pool, None))
        layouts = [pipeline.signature.set_layout for pipeline in pipelines]
        info = vk.VkDescriptorSetAllocateInfo(descriptorPool=pool, pSetLayouts=layouts)
        sets = vk.ffi.new("VkDescriptorSet[]", len(pipelines))
        check(vk.lib.vkAllocateDescriptorSets(handle, vk.ffi.addressof(info), sets), "making descriptor sets")
        return list(sets)

    def _write(self, descriptor_set: Any, pipeline: Pipeline, targets: Sequence[tuple[Resource, int, int]]) -> None:
        ffi = vk.ffi
        writes = ffi.new("VkWriteDescriptorSet[]", len(targets))
        infos = []
        for number, (write, (resource, offset, size)) in enumerate(zip(writes, targets, strict=True)):
            write.sType = vk.VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET
            write.dstSet, write.dstBinding = descriptor_set, number
            write.descriptorCount, write.descriptorType = 1, pipeline.signature.types[number]
            if isinstance(resource, Buffer):
                write.pBufferInfo = info = ffi.new("VkDescriptorBufferInfo *", (resource.handle, offset, size))
            else:
                image = (_sampler(resource), resource.view, vk.VK_IMAGE_LAYOUT_GENERAL)
                write.pImageInfo = info = ffi.new("VkDescriptorImageInfo *", image)
            infos.append(info)
        vk.lib.vkUpdateDescriptorSets(self._device.handle, len(targets), writes, 0, ffi.NULL)


def _parameter_block(shader: Shader, resource_of: Callable[[Value], Any]) -> bytes:
    """The addresses that the shader needs, each where a descriptor can point, and then its parameters."""
    buffers = (resource_of(value) for number in shader.addressed if (value := shader.bindings[number].value))
    places = (PLACE.pack(buffer.address, buffer.size).ljust(_ALIGNMENT, b"\0") for buffer in buffers)
    return b"".join([*places, pack(shader.parameters)])


def _sampler(image: Image) -> Any:
    """`texelFetch` ignores the sampler, but its descriptor needs one."""
    device = image.device
    if "sampler" not in device.shared:
        with checked("making a sampler"):
            sampler = device.shared["sampler"] = vk.vkCreateSampler(device.handle, vk.VkSamplerCreateInfo(), None)
        device.own(device, partial(vk.vkDestroySampler, device.handle, sampler, None))
    return device.shared["sampler"]
