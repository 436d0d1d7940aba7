"""The process's Vulkan instance, with the validation layer on request."""

import atexit
import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

from ..errors import DeviceError
from .api import checked, vk
from .native import SETUP_ADVICE, driver_manifests, runtime_folder

_VALIDATION_LAYER = "VK_LAYER_KHRONOS_validation"
_PORTABILITY = "VK_KHR_portability_enumeration"

validation_messages: list[str] = []
"""What Khronos's validation layer has reported, if VKINTERACTIVE_VALIDATE=1 turned it on."""


def after_fork(callback: Callable[[], None]) -> None:
    if sys.platform != "win32":
        os.register_at_fork(after_in_child=callback)


class Instance:
    def __init__(self) -> None:
        self.validates = os.environ.get("VKINTERACTIVE_VALIDATE") == "1"
        self.is_inherited = False
        """Whether this is a forked child, in which the driver has lost its threads."""
        self._messenger = None
        layers = runtime_folder() / "share/vulkan/explicit_layer.d"
        with (
            _added_to_path("VK_ADD_DRIVER_FILES", list(map(str, driver_manifests()))),
            _added_to_path("VK_ADD_LAYER_PATH", [str(layers)] if self.validates else []),
        ):
            self.handle = self._create()
        if self.validates:
            self._listen()
        atexit.register(self._destroy)
        after_fork(partial(setattr, self, "is_inherited", True))

    def refuse_if_inherited(self) -> None:
        if self.is_inherited:
            raise DeviceError(
                "this process was forked after Vulkan was started, and drivers do not survive that. "
                'Start child processes with multiprocessing.get_context("spawn").'
            )

    def function(self, name: str) -> Any:
        """An extension's entry point, raw."""
        return vk.ffi.cast(f"PFN_{name}", vk.lib.vkGetInstanceProcAddr(self.handle, name.encode()))

    def _create(self) -> Any:
        # MoltenVK is listed only to those who ask for portability drivers.
        portable = any(e.extensionName == _PORTABILITY for e in vk.vkEnumerateInstanceExtensionProperties(None))
        # Without the second, synchronization validation ignores what shaders read and write.
        names = [vk.ffi.new("char[]", name) for name in (b"validate_sync", b"syncval_shader_accesses_heuristic")]
        layer, on = vk.ffi.new("char[]", _VALIDATION_LAYER.encode()), vk.ffi.new("VkBool32 *", True)
        synchronization = vk.VkLayerSettingsCreateInfoEXT(
            settingCount=len(names),
            pSettings=[(layer, name, vk.VK_LAYER_SETTING_TYPE_BOOL32_EXT, 1, on) for name in names],
        )
        validation = ["VK_EXT_debug_utils", "VK_EXT_layer_settings"] if self.validates else []
        application = vk.VkApplicationInfo(pEngineName="vkinteractive", apiVersion=vk.VK_MAKE_VERSION(1, 3, 0))
        info = vk.VkInstanceCreateInfo(
            pNext=synchronization if self.validates else None,
            flags=vk.VK_INSTANCE_CREATE_ENUMERATE_PORTABILITY_BIT_KHR if portable else 0,
            pApplicationInfo=application,
            ppEnabledLayerNames=[_VALIDATION_LAYER] if self.validates else [],
            ppEnabledExtensionNames=validation + ([_PORTABILITY] if portable else []),
        )
        with checked("starting Vulkan"):
            try:
                return vk.vkCreateInstance(info, None)
            except vk.VkErrorIncompatibleDriver:
                raise DeviceError(f"no Vulkan driver was found, not even the software one. {SETUP_ADVICE}") from None
            except vk.VkErrorLayerNotPresent:
                raise DeviceError(
                    "VKINTERACTIVE_VALIDATE is set, but the validation layer did not load. "
                    "Run `vkinteractive setup --validation`, and see docs/troubleshooting.md."
                ) from None

    def _listen(self) -> None:
        def record(_severity: int, _kinds: int, data: Any, _user: Any) -> int:
            validation_messages.append(vk.ffi.string(data.pMessage).decode(errors="replace"))
            return 0

        self._callback = vk.ffi.callback("PFN_vkDebugUtilsMessengerCallbackEXT", record)
        info = vk.VkDebugUtilsMessengerCreateInfoEXT(
            messageSeverity=vk.VK_DEBUG_UTILS_MESSAGE_SEVERITY_WARNING_BIT_EXT
            | vk.VK_DEBUG_UTILS_MESSAGE_SEVERITY_ERROR_BIT_EXT,
            messageType=vk.VK_DEBUG_UTILS_MESSAGE_TYPE_VALIDATION_BIT_EXT,
        )
        info.pfnUserCallback = self._callback
        messenger = vk.ffi.new("VkDebugUtilsMessengerEXT *")
        self.function("vkCreateDebugUtilsMessengerEXT")(self.handle, vk.ffi.addressof(info), vk.ffi.NULL, messenger)
        self._messenger = messenger[0]

    def _destroy(self) -> None:
        if self.is_inherited:
            return
        if self._messenger:
            self.function("vkDestroyDebugUtilsMessengerEXT")(self.handle, self._messenger, vk.ffi.NULL)
        vk.vkDestroyInstance(self.handle, None)


@contextmanager
def _added_to_path(variable: str, entries: list[str]) -> Iterator[None]:
    """The loader takes extra drivers and layers only from the environment."""
    before = os.environ.get(variable)
    if entries:
        os.environ[variable] = os.pathsep.join([*entries, *filter(None, [before])])
    try:
        yield
    finally:
        os.environ.pop(variable, None)
        if before is not None:
            os.environ[variable] = before
