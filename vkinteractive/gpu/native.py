"""Finds the native libraries: in the runtime folder, an active conda environment, the SDK, or the system."""

import os
import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import platformdirs

from ..errors import DeviceError

SETUP_ADVICE = "Run `vkinteractive setup` to install it; that needs no root."
LOADER, SHADERC = "The Vulkan loader", "The shaderc compiler"

# conda-forge's names first, then the Vulkan SDK's.
_FILE_NAMES = {
    "linux": {LOADER: ["libvulkan.so.1"], SHADERC: ["libshaderc.so.1", "libshaderc_shared.so.1"]},
    "darwin": {LOADER: ["libvulkan.1.dylib"], SHADERC: ["libshaderc.1.dylib", "libshaderc_shared.1.dylib"]},
    "win32": {LOADER: ["vulkan-1.dll"], SHADERC: ["shaderc.dll", "shaderc_shared.dll"]},
}


def cache_folder() -> Path:
    return platformdirs.user_cache_path("vkinteractive")


def runtime_folder() -> Path:
    named = os.environ.get("VKINTERACTIVE_RUNTIME")
    return Path(named).expanduser().absolute() if named else cache_folder() / "runtime"


def _prefixes(platform: str) -> Iterator[Path]:
    homebrew = "/opt/homebrew" if platform == "darwin" else None
    for prefix in filter(None, (str(runtime_folder()), *map(os.environ.get, ("CONDA_PREFIX", "VULKAN_SDK")), homebrew)):
        yield Path(prefix)
        if platform == "win32":
            yield Path(prefix, "Library")


def candidates(library: str, platform: str = sys.platform) -> list[str]:
    """The copies that are installed, best first, then the bare names for the system's own search."""
    names = _FILE_NAMES.get(platform, _FILE_NAMES["linux"])[library]
    folder = "bin" if platform == "win32" else "lib"
    paths = (prefix / folder / name for prefix in _prefixes(platform) for name in names)
    return [*(str(path) for path in paths if path.exists()), *names]


def open_library(load: Callable[[str], Any], library: str) -> tuple[Any, str]:
    """The first copy that loads, and its path."""
    failures = []
    for path in candidates(library):
        try:
            return load(path), path
        except OSError as error:
            failures.append(str(error).partition(".  Additionally")[0])
    raise DeviceError(f"{library} is not in {runtime_folder()} or on the system. {SETUP_ADVICE} ({failures[0]})")


def driver_manifests() -> list[Path]:
    """The Vulkan drivers that came with the runtime, which the loader would not find by itself."""
    return [path for prefix in _prefixes(sys.platform) for path in sorted(prefix.glob("share/vulkan/icd.d/*.json"))]
