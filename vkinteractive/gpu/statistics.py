"""What the driver says of a compiled pipeline, such as its registers and shared memory."""

from __future__ import annotations

from contextlib import ExitStack
from typing import Any, NamedTuple

from ..planning import Dispatch
from .adapters import PIPELINE_STATISTICS
from .api import check, checked, vk
from .device import Device
from .pipelines import Signature, create_pipeline
from .shaderc import spirv_of

# The members of VkPipelineExecutableStatisticValueKHR, by VkPipelineExecutableStatisticFormatKHR.
_MEMBERS = ("b32", "i64", "u64", "f64")


class Statistic(NamedTuple):
    """Each driver has names and units of its own."""

    name: str
    value: bool | int | float
    description: str


def statistics_of(device: Device, dispatch: Dispatch) -> list[Statistic]:
    """Empty if the driver reports none. The pipeline is compiled anew, so that runs never use one that captures."""
    if PIPELINE_STATISTICS not in device.adapter.extensions:
        return []
    shader, handle = dispatch.shader, device.handle
    spirv = spirv_of(shader)
    signature = Signature(device, [binding.descriptor for binding in shader.bindings])
    constants = b"".join(constant.data for constant in dispatch.constants)
    with checked("making a pipeline"), ExitStack() as temporary:
        module = vk.vkCreateShaderModule(handle, vk.VkShaderModuleCreateInfo(codeSize=len(spirv), pCode=spirv), None)
        temporary.callback(vk.vkDestroyShaderModule, handle, module, None)
        capture = vk.VK_PIPELINE_CREATE_CAPTURE_STATISTICS_BIT_KHR
        pipeline = create_pipeline(handle, vk.ffi.NULL, module, constants, signature.layout, capture)
        temporary.callback(vk.vkDestroyPipeline, handle, pipeline, None)
        return read_statistics(device, pipeline)


def read_statistics(device: Device, pipeline: Any) -> list[Statistic]:
    ffi = vk.ffi
    whole = ffi.new("VkPipelineInfoKHR *", {"sType": vk.VK_STRUCTURE_TYPE_PIPELINE_INFO_KHR, "pipeline": pipeline})
    count = ffi.new("uint32_t *")
    executables = device.instance.function("vkGetPipelineExecutablePropertiesKHR")
    check(executables(device.handle, whole, count, ffi.NULL), "reading a pipeline's statistics")
    query = device.instance.function("vkGetPipelineExecutableStatisticsKHR")
    found = []
    for index in range(count[0]):
        kind = vk.VK_STRUCTURE_TYPE_PIPELINE_EXECUTABLE_INFO_KHR
        info = ffi.new("VkPipelineExecutableInfoKHR *", {"sType": kind, "pipeline": pipeline, "executableIndex": index})
        check(query(device.handle, info, count, ffi.NULL), "reading a pipeline's statistics")
        blank = {"sType": vk.VK_STRUCTURE_TYPE_PIPELINE_EXECUTABLE_STATISTIC_KHR}
        statistics = ffi.new("VkPipelineExecutableStatisticKHR[]", [blank] * count[0])
        check(query(device.handle, info, count, statistics), "reading a pipeline's statistics")
        found += [_statistic(statistics[number]) for number in range(count[0])]
    return found


def _statistic(raw: Any) -> Statistic:
    member = _MEMBERS[raw.format]
    value = getattr(raw.value, member)
    name, description = (vk.ffi.string(text).decode(errors="replace") for text in (raw.name, raw.description))
    return Statistic(name, bool(value) if member == "b32" else value, description)
