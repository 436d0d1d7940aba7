"""The software driver's shortcuts, against the same shaders without them."""

import itertools
import sys

import numpy as np
import pytest

import vkinteractive as vki
from vkinteractive.ops import tile_choice

from .helpers import DTYPES, assert_matches, limits, run_python, sample

pytestmark = pytest.mark.skipif(not limits().software_shortcuts, reason="the device takes no shortcuts")


def both_ways(build, storage="buffer"):
    """The outputs, which must be the same to the bit."""
    runs = []
    for shortcuts in (True, False):
        graph = vki.ComputeGraph(storage, limits=limits(software_shortcuts=shortcuts))
        for tensor in build(graph):
            tensor.output()
        assert {dispatch.shader.shortcuts for dispatch in graph.plan().dispatches} == {shortcuts}
        runs.append(list(graph.run()))
    for fast, plain in zip(*runs, strict=True):
        assert_matches(fast, plain, exact=True)
    return runs[0]


@pytest.mark.parametrize("local_size", [(1, 1, 1), (3, 5, 2), (16, 4, 1), (1, 7, 3), (13, 1, 1)])
def test_invocations_keep_their_ids_and_subgroups(local_size):
    ids = vki.Kernel(
        """#extension GL_KHR_shader_subgroup_basic : require
        void main() {
          uvec3 local = gl_LocalInvocationID;
          uvec4 ids = uvec4(local.x + 16 * local.y + 256 * local.z, gl_LocalInvocationIndex, gl_SubgroupID, 1);
          imageStore(result, ivec3(gl_GlobalInvocationID), vec4(ids));
        }""",
        local_size=local_size,
    )
    (written,) = both_ways(lambda graph: [ids(graph.input(np.zeros((5, 4, 11, 17))))], "texture3d")
    assert written[:, 3].all()


@pytest.mark.parametrize("dtype", DTYPES)
def test_every_view_of_a_buffer(dtype):
    """Rows of 35 start at every offset within a texel, so they are stored as scalars, pairs and texels."""
    data = sample((2, 35, 3, 5), dtype)

    def build(graph):
        x = graph.input(data)
        return x.flip(1), x.permute(0, 3, 2, 1), x.clone(), x.amax(1)

    assert_matches(both_ways(build)[0], data[:, ::-1], exact=True)


def test_an_access_by_address_stays_inside_its_buffer(monkeypatch):
    monkeypatch.setattr("vkinteractive.debug.source.BOUNDED", "")
    wild = vki.Kernel(
        "void main() { int far = -900000000 * int(1u + gl_LocalInvocationIndex); result[far] = x[x_numel << 24]; }"
    )
    graph = vki.ComputeGraph("buffer")
    y = wild(graph.input(np.arange(8.0))).output()
    assert graph.plan().dispatches[0].shader.addressed
    assert graph.run()[y][-1] == 7


@pytest.mark.parametrize(("tile", "dtype"), [*zip(tile_choice.candidate_tiles(None, limits()), DTYPES, strict=False)])
def test_every_tile_at_every_depth(monkeypatch, tile, dtype):
    monkeypatch.setattr(tile_choice, "choose_tile", lambda *_: tile)
    sizes = list(itertools.product([1, 37], [0, 3, 4, 13], [1, 70]))
    pairs = [[np.sign(sample(shape)).astype(dtype) for shape in ((2, m, k), (2, k, n))] for m, k, n in sizes]
    products = both_ways(lambda graph: [graph.input(a) @ graph.input(b) for a, b in pairs])
    for product, (a, b) in zip(products, pairs, strict=True):
        assert_matches(product, a @ b, exact=True)


def test_the_terms_that_only_fill_a_step_add_nothing():
    a = np.array([[1, 2, 3, np.inf]], np.float32)
    (product,) = both_ways(lambda graph: [graph.constant(a) @ graph.input(np.ones((4, 1)))])
    assert product == np.inf


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux lets a thread be placed")
def test_the_drivers_threads_share_out_the_cores_and_leave_the_users_alone():
    script = """if True:
        import os, vkinteractive as vki
        cores, before = os.sched_getaffinity(0), set(os.listdir("/proc/self/task"))
        vki.ComputeGraph().input([1.0]).neg().numpy()
        hands = {frozenset(os.sched_getaffinity(int(thread))) for thread in set(os.listdir("/proc/self/task")) - before}
        print(os.sched_getaffinity(0) == cores == set().union(*hands), len(hands) > (len(cores) > 1))
    """
    assert run_python("-c", script).stdout.split() == ["True", "True"]
