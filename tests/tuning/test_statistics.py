import re
from types import SimpleNamespace

import pytest

import vkinteractive as vki
from vkinteractive.gpu.adapters import PIPELINE_STATISTICS
from vkinteractive.gpu.api import vk
from vkinteractive.gpu.statistics import read_statistics, statistics_of
from vkinteractive.views.inspector import GraphInspector


def test_a_driver_with_the_extension_reports_registers():
    g = vki.ComputeGraph()
    if PIPELINE_STATISTICS not in g.device.extensions:
        pytest.skip(f"{g.device.name} lacks {PIPELINE_STATISTICS}")
    g.input((64, 512)).softmax(1).output("y")
    found = statistics_of(g.session.device, g.plan().dispatches[-1])
    registers = [one for one in found if re.search("register|gpr", one.name, re.IGNORECASE) and one.value > 0]
    assert registers, found
    assert registers[0].name in GraphInspector(g).answer(["statistics", "y"])["html"]


def test_each_format_of_each_executable_is_read():
    reported = [[("b32", 1), ("i64", -5), ("u64", 2**40)], [("f64", 0.5)]]

    def executables(_device, _info, count, _properties):
        count[0] = len(reported)
        return 0

    def statistics(_device, info, count, found):
        count[0] = len(reported[info.executableIndex])
        for number, (member, value) in enumerate(reported[info.executableIndex] if found else []):
            assert found[number].sType == vk.VK_STRUCTURE_TYPE_PIPELINE_EXECUTABLE_STATISTIC_KHR
            kind = {"b": "BOOL", "i": "INT", "u": "UINT", "f": "FLOAT"}[member[0]] + member[1:]
            found[number].format = getattr(vk, f"VK_PIPELINE_EXECUTABLE_STATISTIC_FORMAT_{kind}_KHR")
            found[number].name = member.encode()
            setattr(found[number].value, member, value)
        return 0

    def function(name):
        return vk.ffi.callback(f"PFN_{name}", statistics if "Statistics" in name else executables, error=-1)

    device = SimpleNamespace(handle=vk.ffi.NULL, instance=SimpleNamespace(function=function))
    assert [one[:2] for one in read_statistics(device, vk.ffi.NULL)] == [*reported[0], *reported[1]]
