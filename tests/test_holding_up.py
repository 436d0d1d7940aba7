"""Whatever goes wrong around the library ends in a right result or a clear error, and the next call works."""

import errno
import gc
import multiprocessing
import os
import signal
import threading
import weakref
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

import vkinteractive as vki
from vkinteractive.gpu import disk_cache, install, native, shaderc
from vkinteractive.gpu.api import vk
from vkinteractive.ir import graph as graph_data

from .helpers import assert_matches, run_python, sample


@pytest.fixture
def graph():
    graph = vki.ComputeGraph()
    (graph.input([1.0, 2.0], name="x") + graph.input([10.0], name="kept")).output("y")
    graph.run()
    return graph


def raising(error):
    def fail(*_):
        raise error

    return fail


class Intercepted:
    """The raw Vulkan library, with some functions replaced."""

    def __init__(self, **functions):
        vars(self).update(functions, _lib=vk.lib)

    def __getattr__(self, name):
        return getattr(self._lib, name)


def test_device_memory_runs_out(graph, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(vk, "vkAllocateMemory", raising(vk.VkErrorOutOfDeviceMemory))
        with pytest.raises(vki.Error, match="device memory ran out"):
            graph.run(x=np.ones(5_000_000))
    assert graph.run(x=[3])["y"].tolist() == [13]


def test_the_device_is_lost(graph, monkeypatch):
    lost = graph.session.device
    with monkeypatch.context() as patch:
        patch.setattr(vk, "lib", Intercepted(vkQueueSubmit=lambda *_: vk.VK_ERROR_DEVICE_LOST))
        with pytest.raises(vki.Error, match="device was lost"):
            graph.run(x=[3, 4])
    assert graph.run()["y"].tolist() == [13, 14]
    assert graph.session.device is not lost


def test_ctrl_c_during_a_run(graph, monkeypatch):
    with monkeypatch.context() as patch:
        interrupt = lambda *_: signal.raise_signal(signal.SIGINT)  # noqa: E731
        patch.setattr(vk, "lib", Intercepted(vkGetFenceStatus=interrupt))
        with pytest.raises(KeyboardInterrupt):
            graph.run(x=[3, 4])
    assert graph.session._device.is_busy
    assert graph.run(x=[5, 6, 7])["y"].tolist() == [15, 16, 17]


@pytest.mark.parametrize("step", ["vkCreateShaderModule", "vkCreateComputePipelines"])
def test_ctrl_c_during_a_compile(graph, monkeypatch, step):
    y = vki.Kernel(f"void main() {{ imageStore(result, ivec3(0), vec4(7, 0, 0, 0)); }} // {step}", inputs=["x"])(
        graph.inputs["kept"]
    )
    with monkeypatch.context() as patch:
        patch.setattr(vk, step, raising(KeyboardInterrupt))
        with pytest.raises(KeyboardInterrupt):
            y.numpy()
    assert y.numpy().tolist() == [7]


@pytest.mark.parametrize("reason", [errno.ENOSPC, errno.EROFS])
def test_a_cache_that_is_full_or_read_only(tmp_path, monkeypatch, reason):
    def write_half(path, data):
        path.touch()
        raise OSError(reason, os.strerror(reason))

    monkeypatch.setattr(disk_cache, "cache_folder", lambda: tmp_path)
    monkeypatch.setattr(Path, "write_bytes", write_half)
    assert shaderc.spirv_for(f"#version 450\nvoid main() {{}} // {reason}").startswith(b"\x03\x02\x23\x07")
    assert not list(tmp_path.glob("shaders/*"))


def test_two_processes_fill_one_cache(tmp_path):
    script = "import vkinteractive as vki; print(vki.ComputeGraph(fuse=False).input([4.0]).sqrt().neg().numpy())"
    variables = {"XDG_CACHE_HOME": tmp_path, "VKINTERACTIVE_RUNTIME": native.runtime_folder()}
    with ThreadPoolExecutor() as pool:
        results = list(pool.map(lambda _: run_python("-c", script, **variables), range(2)))
    assert [result.stdout for result in results] == ["[-2.]\n"] * 2


def test_two_setups_at_once_install_once(tmp_path, monkeypatch):
    both_started, attempts = threading.Barrier(2), []

    async def download(folder, packages):
        attempts.append(folder)

    monkeypatch.setattr(install, "_solve_and_install", download)
    with ThreadPoolExecutor() as pool:
        list(pool.map(lambda _: (both_started.wait(), install.install(tmp_path, install.PACKAGES)), range(2)))
    assert attempts == [tmp_path]


def test_a_shared_runtime_is_never_written_to(tmp_path):
    def state():
        return {path: path.lstat().st_mtime_ns for path in native.runtime_folder().rglob("*")}

    before = state()
    variables = {"XDG_CACHE_HOME": tmp_path, "VKINTERACTIVE_RUNTIME": native.runtime_folder()}
    for command in ("setup", "doctor"):
        assert run_python("-m", "vkinteractive", command, **variables).returncode == 0
    assert state() == before


@pytest.mark.parametrize(
    ("platform", "path"),
    [("linux", "lib/libvulkan.so.1"), ("darwin", "lib/libvulkan.1.dylib"), ("win32", "Library/bin/vulkan-1.dll")],
)
def test_libraries_are_sought_where_each_platform_keeps_them(tmp_path, monkeypatch, platform, path):
    for variable in ("VKINTERACTIVE_RUNTIME", "CONDA_PREFIX"):
        monkeypatch.setenv(variable, str(tmp_path / variable))
        (tmp_path / variable / path).parent.mkdir(parents=True)
        (tmp_path / variable / path).touch()
    found = native.candidates(native.LOADER, platform)
    assert found[:2] == [str(tmp_path / variable / path) for variable in ("VKINTERACTIVE_RUNTIME", "CONDA_PREFIX")]
    assert found[-1] == Path(path).name


def test_a_spawned_child_runs_graphs(graph):
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        assert (
            pool.submit(eval, "__import__('vkinteractive').ComputeGraph().ones(2).neg().numpy()").result().sum() == -2
        )


FORKING = """
import atexit, os, sys, vkinteractive as vki
graph = vki.ComputeGraph()
y = graph.input([1.0], name="x").neg().output("y")
graph.run()
if not os.fork():
    for attempt in (lambda: graph.run(x=[2]), graph.run, y.numpy, lambda: vki.ComputeGraph().ones(1).numpy()):
        try:
            attempt()
        except vki.Error as error:
            print("spawn" in str(error))
    del graph, y
    # Python's part of exiting only, as in multiprocessing: NVIDIA's own exit handlers crash in a forked child.
    atexit._run_exitfuncs()
    sys.stdout.flush()
    os._exit(0)
print(os.wait()[1], graph.run()["y"])
"""


def test_a_forked_child_gets_a_clear_error_and_leaves_its_parent_alone():
    result = run_python("-c", FORKING)
    assert result.stdout == "True\n" * 4 + "0 [-1.]\n", result.stderr


def test_runs_at_changing_sizes_leave_device_memory_flat(graph):
    gc.collect()
    used = set()
    for _ in range(6):
        for size in range(1, 50):
            graph.run(x=np.ones(size))
        used.add(graph.session.device.allocator.used_bytes)
    assert len(used) == 1


def test_closed_explorers_are_freed(graph):
    explorers = []
    for _ in range(20):
        explorer = graph.explore()
        explorers.append(weakref.ref(explorer))
        explorer.close()
    del explorer
    gc.collect()
    assert not any(explorer() for explorer in explorers)


@pytest.mark.parametrize("dtype", ["float16", "int8", "bool"])
def test_the_least_device_keeps_narrow_types_in_textures(dtype):
    graph = vki.ComputeGraph(limits=vki.Limits())
    data = sample((2, 5, 9, 33), dtype)
    with pytest.raises(vki.Error, match=r"no (8|16)-bit storage.*would fit: texture3d/width"):
        graph.input(data, storage="buffer")
    assert_matches(graph.input(data).permute(3, 1, 0, 2).numpy(), data.transpose(3, 1, 0, 2), exact=True)


def test_stated_limits_are_refused(graph, monkeypatch):
    with pytest.raises(vki.Error, match="at most 8 axes"):
        graph.input((1,) * 9)
    with pytest.raises(vki.Error, match="over the limit of 1,073,741,824"):
        graph.input((2**30 + 1,), dtype="uint8")
    with pytest.raises(vki.Error, match="over the limit of 1,048,576"):
        vki.Kernel("void main() {}" + " " * 2**20, inputs=["x"])(graph.inputs["x"]).numpy()
    with monkeypatch.context() as patch:
        patch.setattr(graph_data, "MAX_NODES", 3)
        with pytest.raises(vki.Error, match="at most 3 nodes"):
            graph.outputs["y"].neg()
    assert graph.outputs["y"].neg().numpy().tolist() == [-11, -12]


def test_an_array_past_the_limit_is_refused_before_it_is_copied(graph):
    huge = np.broadcast_to(np.float64(1), (2**20, 2**20))
    for attempt in (graph.input, graph.constant):
        with pytest.raises(vki.Error, match="over the limit of 1,073,741,824"):
            attempt(huge)
