"""`vkinteractive doctor`."""

from collections.abc import Callable

import numpy as np

from ..builder.graph import ComputeGraph
from ..errors import Error
from ..gpu import api, shaderc
from ..gpu.native import runtime_folder
from ..gpu.selection import devices


def doctor() -> None:
    folder = runtime_folder()
    print(f"{'runtime':9}{folder}{'' if folder.is_dir() else ' (not there)'}")
    has_compiler = _report("shaderc", _compile)
    has_devices = _report("loader", lambda: api.load()[2]) and _report("devices", _list_devices)
    if not (has_compiler and has_devices and _report("shader", _run_a_shader)):
        raise Error("no shader ran. The lines above say what to do.")


def _report(subject: str, find: Callable[[], str]) -> bool:
    try:
        print(f"{subject:9}{find()}")
    except Error as error:
        print(f"{subject:9}PROBLEM: {error}")
        return False
    return True


def _compile() -> str:
    shaderc.compile_glsl("#version 450\nvoid main() {}")
    return shaderc.compiler().path


def _list_devices() -> str:
    lines = [f"{number}: {found.name} ({found.kind}; {found.driver})" for number, found in enumerate(devices())]
    return f"\n{'':9}".join(lines) or "none"


def _run_a_shader() -> str:
    graph = ComputeGraph()
    data = np.arange(-3, 3, dtype=np.float32)
    result = graph.input(data).neg().numpy()
    if not np.array_equal(result, -data):
        raise Error(f"{graph.device.name} negated {data} to {result}. Update its driver, or choose another device.")
    caveat = ", the software driver: results are right, and times are a CPU's" if graph.device.is_software else ""
    return f"ran on {graph.device.name}{caveat}"
