"""The ways in which a GPU's invocations share out a formula, against NumPy."""

import itertools

import numpy as np
import pytest

import vkinteractive as vki

from .helpers import AXIS_MAPS, LAYOUTS, assert_zero_padded, gpu_limits, sample

SHAPES = [(2, 7, 9, 6), (1, 4, 8, 12), (3, 1, 1, 1), (1, 10, 3, 37)]


def check_through_resizes(graph, y, expected, compiled, dtype="float32", shapes=SHAPES):
    for turn, shape in enumerate(shapes):
        data = sample(shape, dtype)
        graph.run(x=data)
        assert_zero_padded(y, expected(data))
        assert not (turn and compiled)
        compiled.clear()


@pytest.mark.parametrize("shapes", [SHAPES, SHAPES[1:] + SHAPES[:1]], ids=["odd first", "aligned first"])
@pytest.mark.parametrize(("storage", "packing"), LAYOUTS[:3] + LAYOUTS[6:])
def test_every_change_of_layout(storage, packing, shapes, compiled):
    """The first shape decides the walk."""
    for number, (to_storage, to_packing) in enumerate(LAYOUTS[::2]):
        graph = vki.ComputeGraph(storage, packing, limits=gpu_limits())
        x = graph.input(shapes[0], name="x")
        y = x.to(storage=to_storage, packing=to_packing, axis_map=AXIS_MAPS[7 * number % 18]).output("y")
        check_through_resizes(graph, y, lambda data: data, compiled, shapes=shapes)


@pytest.mark.parametrize(
    ("shape", "walk"), [((2, 9, 7, 7), "flat"), ((2, 9, 8, 8), "squares"), ((2, 9, 70, 71), "squares")]
)
def test_short_odd_rows_are_walked_flat(shape, walk):
    graph = vki.ComputeGraph("buffer", "channels", limits=gpu_limits())
    graph.input(shape).to(packing="width").output("y")
    (dispatch,) = graph.plan().dispatches
    assert (dispatch.walk.as_row, dispatch.walk.across) == {"flat": (True, None), "squares": (False, 2)}[walk]


@pytest.mark.parametrize(("dtype", "turns"), [("float16", 2), ("uint8", 4)])
@pytest.mark.parametrize(("storage", "packing"), LAYOUTS[::4])
def test_an_invocation_takes_several_narrow_texels(storage, packing, dtype, turns, compiled):
    graph = vki.ComputeGraph(storage, packing, limits=gpu_limits())
    y = (graph.input((1, 4, 16, 8), dtype=dtype, name="x") + 1).output("y")
    (dispatch,) = graph.plan().dispatches
    owners = [dispatch.invocation_of(index) for index in np.ndindex(y.shape)]
    assert np.unique(owners, axis=0, return_counts=True)[1].max() == 4 * turns
    check_through_resizes(graph, y, lambda data: data + 1, compiled, dtype)


@pytest.mark.parametrize("packing", ["width", "height", "channels"])
def test_buffers_broadcast_across_the_ends_of_rows(packing, compiled):
    graph = vki.ComputeGraph("buffer", packing, limits=gpu_limits())
    y = (graph.input(SHAPES[0], name="a") - graph.input(SHAPES[0], name="b")).output("y")
    graph.run(a=sample(SHAPES[0]), b=sample(SHAPES[0])), y.texels()
    compiled.clear()
    for shape, kept in itertools.product(
        SHAPES, [(1, 1, 1, 1), (0, 0, 0, 1), (0, 1, 0, 0), (1, 0, 1, 0), (0, 0, 0, 0)]
    ):
        a, b = sample(shape), sample(np.where(kept, shape, 1), seed=1)
        for first, second in ((a, b), (b, a)):
            graph.run(a=first, b=second)
            assert_zero_padded(y, first - second)
    assert not compiled


@pytest.mark.parametrize("dtype", ["float32", "uint8"])
@pytest.mark.parametrize("storage", ["texture3d", "buffer"])
def test_the_shader_of_every_walk_can_be_opened_checked_and_put_back(storage, dtype, compiled):
    graph = vki.ComputeGraph(storage, fuse=False, limits=gpu_limits())
    moved = graph.input(SHAPES[0], dtype=dtype, name="x").permute(0, 3, 2, 1)
    y = moved.neg().output("y")
    for tensor in (moved, y):
        kernel = vki.Kernel.of(tensor)
        kernel.replace(tensor)
        report = vki.check(kernel, shapes=SHAPES[:2])
        assert report.ok, report
    check_through_resizes(graph, y, lambda data: -data.transpose(0, 3, 2, 1), compiled, dtype)


def test_an_opened_shader_of_rank_5_keeps_its_parameters():
    data = sample(SHAPES[0])
    y = vki.ComputeGraph("buffer", "width", limits=gpu_limits()).input(data).unsqueeze(0).flip(4)
    vki.Kernel.of(y).replace(y)
    np.testing.assert_array_equal(y.numpy(), data[None, ..., ::-1])
