import contextlib

import pytest

import vkinteractive as vki
from vkinteractive.debug import checking, worker
from vkinteractive.gpu.selection import open_device


@pytest.fixture
def software():
    """For endless loops and wild writes, which are never tried on a real GPU."""
    if not vki.ComputeGraph().device.is_software:
        pytest.skip("only on the software driver")


class InProcess(contextlib.nullcontext):
    def __init__(self, adapter):
        super().__init__(self)
        self.device = open_device(adapter)

    def run(self, job):
        return list(worker.work(self.device, job))[-1]


@pytest.fixture
def in_process(monkeypatch):
    """Checks start no child: that is quicker, and the validation layer sees the instrumented shaders."""
    monkeypatch.setattr(checking, "Worker", InProcess)
