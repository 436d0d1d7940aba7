"""The `vulkan` package, loaded on first use, with its failures as `DeviceError`."""

import ctypes
import sys
from collections.abc import Iterator
from contextlib import chdir, contextmanager, nullcontext
from functools import cache
from pathlib import Path
from typing import Any

from ..errors import DeviceError
from .native import LOADER, open_library

_OUT_OF_MEMORY = "memory ran out. Drop graphs that you no longer need, or use smaller tensors."
_EXPLANATIONS = {
    "VkErrorOutOfDeviceMemory": f"device {_OUT_OF_MEMORY}",
    "VkErrorOutOfHostMemory": f"host {_OUT_OF_MEMORY}",
    "VkErrorDeviceLost": "the device was lost. The next call opens it again.",
}


class DeviceLost(DeviceError):
    """The driver gave up on the device, and on all that was made from it."""


@cache
def load() -> tuple[Any, Any, str]:
    """The package, the loader and the loader's path."""
    # The package opens the loader by its bare name. Linux and Windows then give the copy that is already
    # loaded, and macOS looks in the current folder.
    loader, path = open_library(ctypes.CDLL, LOADER)
    with chdir(Path(path).parent) if sys.platform == "darwin" else nullcontext():
        import vulkan

    return vulkan, loader, path


class _Vulkan:
    def __getattr__(self, name: str) -> Any:
        if name.startswith("__"):
            raise AttributeError(name)
        found = vars(self)[name] = getattr(load()[0], name)
        return found


vk = _Vulkan()


def check(result: int, doing: str) -> None:
    """For calls to the raw `vk.lib`, which return a code."""
    if result:
        raise _failure(vk.exception_codes[result].__name__, doing)


@contextmanager
def checked(doing: str) -> Iterator[None]:
    """For calls to the package's wrappers, which raise."""
    try:
        yield
    except vk.VkError as error:
        raise _failure(type(error).__name__, doing) from None


def _failure(name: str, doing: str) -> DeviceError:
    explanation = _EXPLANATIONS.get(name, f"Vulkan reported {name}. Run `vkinteractive doctor`.")
    return (DeviceLost if name == "VkErrorDeviceLost" else DeviceError)(f"while {doing}, {explanation}")
