"""Picks a device, and opens each once for the whole process."""

from __future__ import annotations

import os
import threading
from functools import cache

from ..errors import DeviceError, Error
from .adapters import Adapter, list_adapters
from .device import Device
from .instance import Instance
from .native import SETUP_ADVICE

_lock = threading.Lock()
_opened: dict[Adapter, Device] = {}


@cache
def _started() -> tuple[Instance, list[Adapter]]:
    instance = Instance()
    return instance, list_adapters(instance)


def devices() -> list[Adapter]:
    """The Vulkan devices that graphs can run on, the best first."""
    with _lock:
        return list(_started()[1])


def choose(wanted: Adapter | int | str | None = None) -> Adapter:
    """By position in `devices()` or part of a name; else by VKINTERACTIVE_DEVICE; else the best."""
    if isinstance(wanted, Adapter):
        return wanted
    found = devices()
    if not found:
        raise DeviceError(f"no device has Vulkan 1.2, and the software driver is missing. {SETUP_ADVICE}")
    text = os.environ.get("VKINTERACTIVE_DEVICE", "") if wanted is None else str(wanted)
    if text.isdecimal() and int(text) < len(found):
        return found[int(text)]
    # Longer numbers are model names, such as 4090.
    if not (text.isdecimal() and len(text) < 3):
        for adapter in found:
            if text.lower() in adapter.name.lower():
                return adapter
    listed = "; ".join(f"{number}: {adapter.name}" for number, adapter in enumerate(found))
    raise Error(f"no device matches {text!r}. Give a number or part of a name from: {listed}.")


def open_device(adapter: Adapter) -> Device:
    with _lock:
        if adapter not in _opened or _opened[adapter].is_lost:
            _opened[adapter] = Device(adapter, _started()[0])
        return _opened[adapter]
