"""Runs the whole suite under Khronos's validation layer, and fails any test that it complains about."""

import ctypes
import os
import signal
from pathlib import Path

import platformdirs

os.environ.setdefault("VKINTERACTIVE_VALIDATE", "1")
# A shell's background job starts with Ctrl-C ignored, and some tests press it.
signal.signal(signal.SIGINT, signal.default_int_handler)

# The layer needs a newer libstdc++ than the system's, which NumPy would load first.
_runtime = os.environ.get("VKINTERACTIVE_RUNTIME") or platformdirs.user_cache_path("vkinteractive") / "runtime"
if (_libstdcxx := Path(_runtime, "lib/libstdc++.so.6")).exists():
    ctypes.CDLL(str(_libstdcxx))

import pytest  # noqa: E402
from hypothesis import HealthCheck, settings  # noqa: E402

from vkinteractive.gpu import descriptors, selection  # noqa: E402
from vkinteractive.gpu.instance import validation_messages  # noqa: E402

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, max_examples=50, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")

# Start Vulkan now, so that the processes which tests start run as a user's would: without the layer.
selection.devices()
VALIDATES = os.environ.pop("VKINTERACTIVE_VALIDATE") == "1"


@pytest.fixture(autouse=True)
def no_validation_messages():
    yield
    messages = validation_messages.copy()
    validation_messages.clear()
    assert not messages, "\n\n".join(messages[:3])


@pytest.fixture
def torch():
    """PyTorch, with its own CPU kernels: oneDNN's gelu turns infinity into NaN."""
    import torch

    with torch.backends.mkldnn.flags(enabled=False, allow_tf32=None):
        yield torch


@pytest.fixture
def compiled(monkeypatch):
    """The sources of the pipelines that are asked for from now on and were not asked for before."""
    seen, sources = set(), []
    pipeline_for = descriptors.pipeline_for

    def spy(device, dispatch):
        key = dispatch.shader.source, dispatch.constants
        if key not in seen:
            seen.add(key)
            sources.append(dispatch.shader.source)
        return pipeline_for(device, dispatch)

    monkeypatch.setattr(descriptors, "pipeline_for", spy)
    return sources


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if "torch" in item.fixturenames:
            item.add_marker(pytest.mark.large_download)
