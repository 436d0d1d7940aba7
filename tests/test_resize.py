"""A new input size gives what a new graph would, and compiles nothing."""

import numpy as np
import pytest

import vkinteractive as vki

from .helpers import LAYOUTS, assert_matches, assert_zero_padded, gpu_limits, limits, sample


def build(graph, data):
    x = graph.input(data, name="x")
    y = x.permute(0, 1, 3, 2).upsample_nearest2d(scale_factors=(1.5, 2)).exp().output("y")
    y.view(-1, 2).unsqueeze(0).sigmoid().output("flat")
    x.full_like(3).output("filled")
    return y


@pytest.mark.parametrize(("storage", "packing"), LAYOUTS)
@pytest.mark.parametrize("as_on_gpu", [False, True])
def test_each_size_is_as_from_a_new_graph(storage, packing, as_on_gpu, compiled):
    graph = vki.ComputeGraph(storage, packing, fuse=as_on_gpu, limits=gpu_limits() if as_on_gpu else None)
    y = build(graph, sample((1, 1, 2, 256)))
    graph.run()
    assert_zero_padded(y, y.numpy())
    for shape in [(1, 2, 2, 7), (1, 1, 2, 256), (2, 1, 1, 300), (3, 5, 1, 1), (0, 3, 4, 4)]:
        data = sample(shape)
        compiled.clear()
        run = graph.run(x=data)
        assert y.shape == run["y"].shape
        assert_zero_padded(y, run["y"])
        assert not compiled
        fresh = vki.ComputeGraph("buffer", "width")
        build(fresh, data)
        for actual, expected in zip(run, fresh.run(), strict=True):
            assert_matches(actual, expected, exact=True)


def test_pipelines_outlast_a_resize_even_if_no_cache_has_room(monkeypatch):
    from vkinteractive.gpu import pipelines

    graph = vki.ComputeGraph(limits=gpu_limits())
    graph.input([1.0, 2.0], name="x").linear(graph.constant([[1.0, 1.0]])).exp().output("y")
    graph.input([1.0], name="z").neg().output("w")
    graph.run()
    pipelines._keep_recent.cache_clear()
    monkeypatch.setattr(pipelines, "create_pipeline", None)
    assert graph.run(z=[1, 2, 3])["w"].tolist() == [-1, -2, -3]


def test_a_texture_becomes_a_buffer_and_back():
    graph = vki.ComputeGraph(limits=limits(max_extent_3d=256))
    y = graph.input((4,), name="x").neg().output("y")
    for size, storage in [(4, "texture3d"), (257, "buffer"), (256, "texture3d")]:
        assert_matches(graph.run(x=sample((size,)))["y"], -sample((size,)))
        assert y.layout.storage == storage


def test_a_node_that_no_output_needs_does_not_block_a_resize():
    graph = vki.ComputeGraph()
    x = graph.input(np.ones(6), name="x")
    left_behind = x.view(2, 3)
    x.neg().output("y")
    assert graph.run(x=np.ones(7))["y"].shape == (7,)
    with pytest.raises(vki.Error, match="node 'view'"):
        left_behind.numpy()
    graph.run(x=np.arange(6))
    assert left_behind.numpy().tolist() == [[0, 1, 2], [3, 4, 5]]


def test_squeeze_follows_the_sizes():
    graph = vki.ComputeGraph()
    graph.input((1, 3, 1), name="x").squeeze().output("y")
    for shape in [(1, 3, 1), (2, 3, 1), (2, 1, 5), (1, 1, 1)]:
        assert_matches(graph.run(x=sample(shape))["y"], sample(shape).squeeze(), exact=True)
