"""An open device: its queue, and the safe destruction of all that is made from it."""

from __future__ import annotations

import atexit
import threading
import weakref
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, nullcontext
from time import perf_counter
from typing import Any

from ..dtypes import Array
from .adapters import COOPERATIVE_MATRIX, PIPELINE_STATISTICS, Adapter
from .api import DeviceLost, check, checked, vk
from .driver_threads import give_way, spreading_new_threads
from .instance import Instance
from .memory import Allocator

# Waiting in slices lets Ctrl-C through.
_WAIT_SLICE_NS = 50_000_000


class Device:
    """Work is submitted and awaited under one lock, so whoever holds it has an idle device."""

    def __init__(self, adapter: Adapter, instance: Instance) -> None:
        instance.refuse_if_inherited()
        self.adapter = adapter
        self.instance = instance
        self.is_lost = False
        self.shared: dict[Any, Any] = {}
        """Objects that live as long as the device, under keys of their makers' choosing."""
        self._lock = threading.Lock()
        self._doomed: deque[Callable[[], None]] = deque()
        self._owned: dict[object, Callable[[], None]] = {}
        self.is_busy = False
        """Whether submitted work may still be running."""
        self._shares_cores = adapter.is_software
        self._abandoned: Sequence[Array] = ()
        with checked(f"opening {adapter.name}"), spreading_new_threads() if adapter.is_software else nullcontext():
            self.handle = _create(adapter)
            self._queue = vk.vkGetDeviceQueue(self.handle, adapter.queue_family, 0)
            fences = [vk.vkCreateFence(self.handle, vk.VkFenceCreateInfo(), None) for _ in range(2)]
        # They take turns, so that one is reset while the device is busy anyway.
        self._fence, self._spare = (vk.ffi.new("VkFence[]", [fence]) for fence in fences)
        self.allocator = Allocator(self.handle, adapter)
        atexit.register(self.close)

    @contextmanager
    def exclusive(self) -> Iterator[None]:
        """Holds off other threads, and the destruction of dropped objects."""
        self.instance.refuse_if_inherited()
        try:
            with self._lock:
                yield
        finally:
            self._collect()

    def own(self, owner: object, destroy: Callable[[], None]) -> None:
        """Calls `destroy` once `owner` is gone and the device is idle. `destroy` must not refer to `owner`."""
        key = object()
        self._owned[key] = destroy
        weakref.finalize(owner, self._discard, key).atexit = False

    def execute(self, submission: Any, poll_seconds: float, reports: Sequence[Array]) -> None:
        """Submits a `VkSubmitInfo` and waits for it: first by polling, which answers sooner, then asleep.

        If the wait is interrupted, the `reports` of its dispatches are set until it has ended, to stop their loops.
        """
        self.instance.refuse_if_inherited()
        with self._lock:
            if self.is_busy:
                self._finish()
            self.is_busy = True
            try:
                if result := vk.lib.vkQueueSubmit(self._queue, 1, submission, self._fence[0]):
                    self.is_busy = False
                    self._check(result)
                self._finish(poll_seconds)
            except BaseException:
                self._abandoned = reports if self.is_busy else ()
                for report in reports:
                    report[0] = self.is_busy
                raise
        if self._doomed:
            self._collect()

    def settle(self) -> None:
        """Waits for the work that an interrupted `execute` left running."""
        if self.is_busy or self.instance.is_inherited:
            with self.exclusive():
                self._finish()

    def close(self) -> None:
        if self.instance.is_inherited or self.handle is None:
            return
        with self._lock:
            vk.lib.vkDeviceWaitIdle(self.handle)
            self.is_busy = False
        for key in reversed(list(self._owned)):
            self._discard(key)
        self.allocator.close()
        for fence in (self._fence, self._spare):
            vk.vkDestroyFence(self.handle, fence[0], None)
        vk.vkDestroyDevice(self.handle, None)
        self.handle, self.is_lost = None, True

    def _finish(self, poll_seconds: float = 0) -> None:
        if not self.is_busy:
            return
        lib, handle, fence = vk.lib, self.handle, self._fence[0]
        lib.vkResetFences(handle, 1, self._spare)
        status, not_ready, deadline = (lib.vkGetFenceStatus, vk.VK_NOT_READY, perf_counter() + poll_seconds)
        while (result := status(handle, fence)) == not_ready and perf_counter() < deadline:
            if self._shares_cores:
                give_way()
        while result > 0:
            result = lib.vkWaitForFences(handle, 1, self._fence, True, _WAIT_SLICE_NS)
        for report in self._abandoned:
            report[0] = 0
        self._fence, self._spare, self.is_busy, self._abandoned = self._spare, self._fence, False, ()
        if result:
            self._check(result)

    def _check(self, result: int) -> None:
        try:
            check(result, "running the graph")
        except DeviceLost:
            self.is_lost = True
            raise

    def _discard(self, key: object) -> None:
        if destroy := self._owned.pop(key, None):
            self._doomed.append(destroy)
            self._collect()

    def _collect(self) -> None:
        # The garbage collector may call this anywhere, even under the lock. Its holder then collects later.
        if self.is_busy or self.instance.is_inherited or not self._lock.acquire(blocking=False):
            return
        try:
            while self._doomed and not self.is_busy:
                self._doomed.popleft()()
        finally:
            self._lock.release()


def _create(adapter: Adapter) -> Any:
    limits = adapter.limits
    cooperates = bool(limits.cooperative_side)
    matrices = vk.VkPhysicalDeviceCooperativeMatrixFeaturesKHR(cooperativeMatrix=True)
    features_1_2 = vk.VkPhysicalDeviceVulkan12Features(
        pNext=matrices if cooperates else None,
        storageBuffer8BitAccess=limits.storage_8bit,
        bufferDeviceAddress=limits.software_shortcuts,
        shaderFloat16=cooperates,
        vulkanMemoryModel=cooperates,
        vulkanMemoryModelDeviceScope=cooperates,
    )
    features_1_1 = vk.VkPhysicalDeviceVulkan11Features(
        pNext=features_1_2, storageBuffer16BitAccess=limits.storage_16bit
    )
    # Every driver with the extension has this feature. It costs nothing until a pipeline asks to capture.
    statistics = vk.VkPhysicalDevicePipelineExecutablePropertiesFeaturesKHR(
        pNext=features_1_1, pipelineExecutableInfo=True
    )
    features = statistics if PIPELINE_STATISTICS in adapter.extensions else features_1_1
    wanted = {"VK_KHR_portability_subset", PIPELINE_STATISTICS, *([COOPERATIVE_MATRIX] if cooperates else [])}
    queue = vk.VkDeviceQueueCreateInfo(queueFamilyIndex=adapter.queue_family, queueCount=1, pQueuePriorities=[1.0])
    info = vk.VkDeviceCreateInfo(
        pNext=features,
        pQueueCreateInfos=[queue],
        ppEnabledExtensionNames=sorted(adapter.extensions & wanted),
        pEnabledFeatures=vk.VkPhysicalDeviceFeatures(shaderInt64=True) if limits.software_shortcuts else None,
    )
    return vk.vkCreateDevice(adapter.handle, info, None)
