"""The devices that Vulkan lists, and what each can do."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any

from ..limits import Limits
from .api import checked, vk
from .instance import Instance

# By VkPhysicalDeviceType.
_KINDS = ("other", "integrated GPU", "discrete GPU", "virtual GPU", "software")
_PREFERENCE = ("discrete GPU", "integrated GPU", "virtual GPU", "other", "software")
COOPERATIVE_MATRIX = "VK_KHR_cooperative_matrix"
PIPELINE_STATISTICS = "VK_KHR_pipeline_executable_properties"
_LEAST_VERSION = 1 << 22 | 2 << 12
# That of Mesa 25.2, the oldest on which they were found to pay.
_LEAST_VERSION_FOR_SHORTCUTS = 1 << 22 | 4 << 12 | 318


@dataclass(frozen=True, eq=False)
class Adapter:
    """A device that a graph can run on."""

    name: str
    kind: str
    driver: str
    limits: Limits = field(repr=False)
    handle: Any = field(repr=False)
    queue_family: int = field(repr=False)
    extensions: frozenset[str] = field(repr=False)
    api_version: int = field(repr=False)
    cache_id: str = field(repr=False)
    """Changes whenever stored pipelines would no longer be valid."""
    timestamp_ns: float = field(repr=False)
    alignment: int = field(repr=False)
    """An offset at which any buffer or image may follow any other."""

    @property
    def is_software(self) -> bool:
        return self.kind == "software"


def list_adapters(instance: Instance) -> list[Adapter]:
    """Those with Vulkan 1.2 and a compute queue, the best first."""
    with checked("listing devices"):
        found = [_describe(instance, handle) for handle in vk.vkEnumeratePhysicalDevices(instance.handle)]
    return sorted(filter(None, found), key=lambda adapter: (_PREFERENCE.index(adapter.kind), -adapter.api_version))


def _describe(instance: Instance, handle: Any) -> Adapter | None:
    families = vk.vkGetPhysicalDeviceQueueFamilyProperties(handle)
    computing = [number for number, family in enumerate(families) if family.queueFlags & vk.VK_QUEUE_COMPUTE_BIT]
    if not computing or vk.vkGetPhysicalDeviceProperties(handle).apiVersion < _LEAST_VERSION:
        return None
    since_1_2 = vk.VkPhysicalDeviceVulkan12Properties()
    since_1_1 = vk.VkPhysicalDeviceVulkan11Properties(pNext=since_1_2)
    queried = vk.VkPhysicalDeviceProperties2(pNext=since_1_1)
    vk.lib.vkGetPhysicalDeviceProperties2(handle, vk.ffi.addressof(queried))
    features_1_2 = vk.VkPhysicalDeviceVulkan12Features()
    features_1_1 = vk.VkPhysicalDeviceVulkan11Features(pNext=features_1_2)
    features = vk.VkPhysicalDeviceFeatures2(pNext=features_1_1)
    vk.lib.vkGetPhysicalDeviceFeatures2(handle, vk.ffi.addressof(features))
    memory = vk.vkGetPhysicalDeviceMemoryProperties(handle)
    properties, reported = queried.properties, queried.properties.limits
    kind = _KINDS[properties.deviceType]
    extensions = frozenset(e.extensionName for e in vk.vkEnumerateDeviceExtensionProperties(handle, None))
    may_cooperate = (
        COOPERATIVE_MATRIX in extensions
        and features_1_2.shaderFloat16
        and features_1_2.vulkanMemoryModelDeviceScope
        and features_1_1.storageBuffer16BitAccess
    )
    limits = Limits(
        max_extent_3d=reported.maxImageDimension3D,
        max_extent_2d=reported.maxImageDimension2D,
        max_buffer_bytes=reported.maxStorageBufferRange,
        max_allocation_bytes=min(since_1_1.maxMemoryAllocationSize, max(heap.size for heap in memory.memoryHeaps)),
        max_workgroups=tuple(reported.maxComputeWorkGroupCount),
        max_local_size=tuple(reported.maxComputeWorkGroupSize),
        max_invocations=reported.maxComputeWorkGroupInvocations,
        max_shared_bytes=reported.maxComputeSharedMemorySize,
        max_storage_buffers=reported.maxPerStageDescriptorStorageBuffers,
        max_sampled_images=min(reported.maxPerStageDescriptorSampledImages, reported.maxPerStageDescriptorSamplers),
        subgroup_size=since_1_1.subgroupSize,
        subgroup_arithmetic=all(
            since_1_1.subgroupSupportedOperations & feature
            for feature in (vk.VK_SUBGROUP_FEATURE_ARITHMETIC_BIT, vk.VK_SUBGROUP_FEATURE_SHUFFLE_BIT)
        ),
        cooperative_side=_cooperative_side(instance, handle) if may_cooperate else 0,
        storage_16bit=bool(features_1_1.storageBuffer16BitAccess),
        storage_8bit=bool(features_1_2.storageBuffer8BitAccess),
        preserves_nan=bool(since_1_2.shaderSignedZeroInfNanPreserveFloat32),
        timestamp_bits=families[computing[0]].timestampValidBits,
        is_software=kind == "software",
        software_shortcuts=bool(
            kind == "software"
            and properties.apiVersion >= _LEAST_VERSION_FOR_SHORTCUTS
            and features.features.shaderInt64
        ),
    )
    return Adapter(
        name=_text(properties.deviceName),
        kind=kind,
        driver=f"{_text(since_1_2.driverName)} {_text(since_1_2.driverInfo)}",
        limits=limits,
        handle=handle,
        queue_family=computing[0],
        extensions=extensions,
        api_version=properties.apiVersion,
        cache_id=f"{bytes(properties.pipelineCacheUUID).hex()} {properties.deviceID} {properties.driverVersion}",
        timestamp_ns=reported.timestampPeriod,
        alignment=max(reported.bufferImageGranularity, 256),
    )


def _cooperative_side(instance: Instance, handle: Any) -> int:
    query = instance.function("vkGetPhysicalDeviceCooperativeMatrixPropertiesKHR")
    count = vk.ffi.new("uint32_t *")
    query(handle, count, vk.ffi.NULL)
    blank = {"sType": vk.VK_STRUCTURE_TYPE_COOPERATIVE_MATRIX_PROPERTIES_KHR}
    offered = vk.ffi.new("VkCooperativeMatrixPropertiesKHR[]", [blank] * count[0])
    query(handle, count, offered)
    half, full = vk.VK_COMPONENT_TYPE_FLOAT16_KHR, vk.VK_COMPONENT_TYPE_FLOAT32_KHR
    wanted = (half, half, full, full, vk.VK_SCOPE_SUBGROUP_KHR)
    usable = [o for o in offered if (o.AType, o.BType, o.CType, o.ResultType, o.scope) == wanted]
    return max((o.MSize for o in usable if o.MSize == o.NSize == o.KSize and o.MSize in (8, 16)), default=0)


def _text(characters: Any) -> str:
    return str(vk.ffi.string(characters).decode(errors="replace"))
