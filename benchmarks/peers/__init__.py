"""The same work in other libraries. Each module says whether its library is there, on the same device."""

import os
from importlib.util import find_spec

import vkinteractive as vki
from vkinteractive.gpu.native import driver_manifests


def has_vulkan_peer(name: str) -> bool:
    """Also lets the peer find the runtime's loader and drivers."""
    vki.devices()
    if manifests := driver_manifests():
        os.environ["VK_ADD_DRIVER_FILES"] = os.pathsep.join(map(str, manifests))
    return find_spec(name) is not None
