"""Compute pipelines, cached in memory and on disk."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from contextlib import ExitStack, suppress
from functools import lru_cache, partial
from typing import Any
from weakref import WeakKeyDictionary, WeakValueDictionary

from ..errors import Error
from ..ir.origin import Origin
from ..planning import Dispatch
from ..threads import in_threads
from . import disk_cache
from .api import checked, vk
from .device import Device
from .shaderc import spirv_of

type _Key = tuple[str, bytes, bool]

# By VkDescriptorType.
DESCRIPTOR_TYPES = {"sampled image": 1, "storage image": 3, "uniform buffer": 6, "storage buffer": 7}
_MOST_UNUSED = 256
# So that a resize finds every pipeline that it needs, however large the graph.
_held_by_nodes: WeakKeyDictionary[Origin, set[Pipeline]] = WeakKeyDictionary()
_keys: WeakKeyDictionary[Dispatch, _Key] = WeakKeyDictionary()


class Signature:
    """The descriptor set layout and pipeline layout for one list of descriptor types."""

    def __init__(self, device: Device, descriptors: Sequence[str]) -> None:
        self.types = [DESCRIPTOR_TYPES[descriptor] for descriptor in descriptors]
        bindings = [
            {"binding": n, "descriptorType": kind, "descriptorCount": 1, "stageFlags": vk.VK_SHADER_STAGE_COMPUTE_BIT}
            for n, kind in enumerate(self.types)
        ]
        with checked("making a pipeline layout"):
            self.set_layout = vk.vkCreateDescriptorSetLayout(
                device.handle, vk.VkDescriptorSetLayoutCreateInfo(pBindings=bindings), None
            )
            device.own(self, partial(vk.vkDestroyDescriptorSetLayout, device.handle, self.set_layout, None))
            self.layout = vk.vkCreatePipelineLayout(
                device.handle, vk.VkPipelineLayoutCreateInfo(pSetLayouts=[self.set_layout]), None
            )
            device.own(self, partial(vk.vkDestroyPipelineLayout, device.handle, self.layout, None))


class Pipeline:
    def __init__(self, device: Device, dispatch: Dispatch) -> None:
        source, constants, shortcuts = _key(dispatch)
        spirv = spirv_of(dispatch.shader)
        self.signature = Signature(device, [binding.descriptor for binding in dispatch.shader.bindings])
        key = f"pipeline {device.adapter.cache_id} {constants.hex()} {shortcuts} {source}"
        stored = disk_cache.load(key)
        handle = device.handle
        with checked("making a pipeline"), ExitStack() as temporary:
            module_info = vk.VkShaderModuleCreateInfo(codeSize=len(spirv), pCode=spirv)
            module = vk.vkCreateShaderModule(handle, module_info, None)
            temporary.callback(vk.vkDestroyShaderModule, handle, module, None)
            initial = vk.ffi.from_buffer(stored) if stored else None
            cache_info = vk.VkPipelineCacheCreateInfo(initialDataSize=len(stored or b""), pInitialData=initial)
            cache = vk.vkCreatePipelineCache(handle, cache_info, None)
            temporary.callback(vk.vkDestroyPipelineCache, handle, cache, None)
            self.handle = create_pipeline(handle, cache, module, constants, self.signature.layout)
            device.own(self, partial(vk.vkDestroyPipeline, handle, self.handle, None))
            if stored is None:
                disk_cache.store(key, _contents(handle, cache))


def compile_together(device: Device, dispatches: Iterable[Dispatch]) -> None:
    """Makes the missing pipelines on several cores. One that fails is left for `pipeline_for` to report."""
    missing = {key: dispatch for dispatch in dispatches if (key := _key(dispatch)) not in _in_use(device)}
    if len(missing) < 2:
        return

    def make(key: _Key) -> Pipeline | None:
        with suppress(Error):
            return Pipeline(device, missing[key])
        return None

    for key, pipeline in zip(missing, in_threads(make, missing), strict=True):
        if pipeline:
            _held_by_nodes.setdefault(missing[key].result.origin, set()).add(_in_use(device).setdefault(key, pipeline))


def _key(dispatch: Dispatch) -> _Key:
    if dispatch not in _keys:
        constants = b"".join(constant.data for constant in dispatch.constants)
        _keys[dispatch] = dispatch.shader.source, constants, dispatch.shader.shortcuts
    return _keys[dispatch]


def _in_use(device: Device) -> WeakValueDictionary[_Key, Pipeline]:
    return device.shared.setdefault(Pipeline, WeakValueDictionary())


def pipeline_for(device: Device, dispatch: Dispatch) -> Pipeline:
    key, in_use = _key(dispatch), _in_use(device)
    pipeline = in_use.get(key) or in_use.setdefault(key, Pipeline(device, dispatch))
    _held_by_nodes.setdefault(dispatch.result.origin, set()).add(pipeline)
    return _keep_recent(pipeline)


@lru_cache(maxsize=_MOST_UNUSED)
def _keep_recent(pipeline: Pipeline) -> Pipeline:
    """Holds pipelines for a while after their graphs are gone."""
    return pipeline


def create_pipeline(device: Any, cache: Any, module: Any, constants: bytes, layout: Any, flags: int = 0) -> Any:
    data = vk.ffi.from_buffer(constants)
    entries = [(number, 4 * number, 4) for number in range(len(constants) // 4)]
    specialization = vk.VkSpecializationInfo(pMapEntries=entries, dataSize=len(constants), pData=data)
    # `info` copies `stage` without keeping its strings alive, so `stage` needs a name here.
    stage = vk.VkPipelineShaderStageCreateInfo(
        stage=vk.VK_SHADER_STAGE_COMPUTE_BIT, module=module, pName="main", pSpecializationInfo=specialization
    )
    info = vk.VkComputePipelineCreateInfo(flags=flags, stage=stage, layout=layout)
    return vk.vkCreateComputePipelines(device, cache, 1, [info], None)[0]


def _contents(device: Any, cache: Any) -> bytes:
    size = vk.ffi.new("size_t *")
    vk.lib.vkGetPipelineCacheData(device, cache, size, vk.ffi.NULL)
    data = vk.ffi.new("char[]", size[0])
    vk.lib.vkGetPipelineCacheData(device, cache, size, data)
    return bytes(vk.ffi.buffer(data, size[0]))
