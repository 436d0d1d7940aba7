"""The caches on disk are used, and are disposable."""

from dataclasses import replace
from threading import get_ident

import pytest

import vkinteractive as vki
from vkinteractive.gpu import pipelines
from vkinteractive.gpu.native import runtime_folder

from .helpers import run_python

SCRIPT = """
import vkinteractive as vki
from vkinteractive.gpu import shaderc
print(vki.ComputeGraph().input([2.0]).neg().numpy(), bool(shaderc.compiler.cache_info().currsize))
"""


@pytest.fixture
def compiles(tmp_path):
    def run(cache=tmp_path):
        result = run_python("-c", SCRIPT, XDG_CACHE_HOME=cache, VKINTERACTIVE_RUNTIME=runtime_folder())
        value, has_compiled = result.stdout.split()
        assert (value, result.returncode) == ("[-2.]", 0), result.stderr
        return has_compiled == "True"

    return run


def test_a_second_process_compiles_nothing_until_the_cache_is_damaged(compiles, tmp_path):
    assert compiles()
    assert not compiles()
    entries = list(tmp_path.glob("vkinteractive/shaders/*"))
    assert len(entries) >= 2  # the SPIR-V and the pipeline
    for entry in entries:
        entry.write_bytes(entry.read_bytes()[:-7])
    assert compiles()
    assert not compiles()


def test_a_cache_that_cannot_be_written(compiles, tmp_path):
    (tmp_path / "vkinteractive").write_text("a file where the folder should be")
    assert compiles()
    assert compiles()


def test_pipelines_compile_together_and_once(monkeypatch):
    made, create = [], pipelines.Pipeline.__init__
    monkeypatch.setattr(pipelines.Pipeline, "__init__", lambda *args: (made.append(get_ident()), create(*args))[1])
    graph = vki.ComputeGraph(fuse=False)
    y = graph.input([4.0]).erf().atan().erf().mul(0)
    # A workgroup that no other test uses makes every pipeline new.
    dispatches = [replace(d, local_size=(3, 1, 7)) for d in y.output().graph.plan().dispatches]
    for _ in range(2):
        pipelines.compile_together(graph.session.device, dispatches)
    assert len({pipelines.pipeline_for(graph.session.device, d) for d in dispatches}) == len(made) == 3
    assert get_ident() not in made
