"""Finds the native libraries: in the runtime folder, an active conda environment, or the system."""

import os
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import platformdirs

from ..errors import DeviceError

SETUP_ADVICE = "Run `vkinteractive setup` to install it; that needs no root."

# File names by platform, most usual first.
LOADER = {"win32": ("vulkan-1.dll",), "darwin": ("libvulkan.1.dylib", "libvulkan.dylib")}.get(
    sys.platform, ("libvulkan.so.1",)
)
SHADERC = {
    "win32": ("shaderc.dll", "shaderc_shared.dll"),
    "darwin": ("libshaderc.1.dylib", "libshaderc_shared.1.dylib"),
}.get(sys.platform, ("libshaderc.so.1", "libshaderc_shared.so.1"))


def cache_folder() -> Path:
    return platformdirs.user_cache_path("vkinteractive")


def runtime_folder() -> Path:
    named = os.environ.get("VKINTERACTIVE_RUNTIME")
    return Path(named).expanduser().absolute() if named else cache_folder() / "runtime"


def _prefixes() -> Iterator[Path]:
    for prefix in filter(None, (str(runtime_folder()), os.environ.get("CONDA_PREFIX"), os.environ.get("VULKAN_SDK"))):
        yield Path(prefix)
        if sys.platform == "win32":
            yield Path(prefix, "Library")


def open_library(ffi: Any, what: str, names: tuple[str, ...]) -> tuple[Any, str]:
    """The first copy that loads, and its path."""
    folder = "bin" if sys.platform == "win32" else "lib"
    installed = [prefix / folder / name for prefix in _prefixes() for name in names]
    failures = []
    for path in (*(str(path) for path in installed if path.exists()), *names):
        try:
            return ffi.dlopen(path), path
        except OSError as error:
            failures.append(str(error).partition(".  Additionally")[0])
    raise DeviceError(f"{what} is not in {runtime_folder()} or on the system. {SETUP_ADVICE} ({failures[0]})")


def driver_manifests() -> list[Path]:
    """The Vulkan drivers that came with the runtime, which the loader would not find by itself."""
    return [path for prefix in _prefixes() for path in sorted(prefix.glob("share/vulkan/icd.d/*.json"))]
