"""Matrix products and convolutions: every tile against PyTorch, and what a model relies on."""

import numpy as np
import pytest

import vkinteractive as vki
from vkinteractive.ops import tile_choice

from .helpers import assert_matches, gpu_limits, limits, sample, watched_limits


def weights(shape, dtype="float32"):
    return (sample(shape, seed=1) / (3 * np.prod(shape[1:]))).astype(dtype)


def check_both_products(torch, dtype):
    """Sizes that leave every tile partly full, along every axis."""
    graph = vki.ComputeGraph("auto", limits=gpu_limits())
    a, b = sample((2, 141, 70), dtype), weights((2, 70, 133), dtype)
    x, kernel, bias = sample((2, 74, 9, 11), dtype), weights((24, 37, 3, 2), dtype), sample((24,), dtype)
    (graph.input(a) @ graph.input(b)).output("product")
    graph.input(x).conv2d(graph.constant(kernel), graph.constant(bias), (1, 2), 1, groups=2).relu().output("features")
    a, b, x, kernel, bias = (torch.tensor(array).double() for array in (a, b, x, kernel, bias))
    expected = a @ b, torch.conv2d(x, kernel, bias, (1, 2), 1, groups=2).relu()
    for actual, wanted in zip(graph.run(), expected, strict=True):
        assert_matches(actual, wanted.numpy().astype(dtype))


@pytest.mark.parametrize("number", range(len(tile_choice._COOPERATIVE_TILES)))
@pytest.mark.parametrize("dtype", ["float32", "float16"])
def test_every_tile(torch, monkeypatch, dtype, number):
    """With float16 those of cooperative matrices, if the device has them."""
    tiles = tile_choice.candidate_tiles(np.dtype(dtype), gpu_limits())
    if number >= len(tiles):
        pytest.skip("the device holds fewer tiles")
    if limits().is_software and number not in {"float32": (0, 3, 6), "float16": (4, 8)}[dtype]:
        pytest.skip("the software driver takes many seconds to compile each, so it gets a sample")
    monkeypatch.setattr(tile_choice, "choose_tile", lambda *_: tiles[number])
    check_both_products(torch, dtype)


@pytest.mark.parametrize("dtype", ["float32", "float16", "int32"])
def test_a_long_sum_into_a_small_result_is_made_in_parts(dtype, compiled):
    graph = vki.ComputeGraph("auto", limits=gpu_limits())
    (graph.input((3, 20_001), dtype=dtype, name="a") @ graph.input((20_001, 5), dtype=dtype, name="b")).output("y")
    assert graph.plan().dispatches[-1].kernel.startswith("product_total")
    for rows, depth in [(3, 20_001), (70, 9), (2, 0)]:
        a, b = (np.sign(sample(shape, seed=depth)).astype(dtype) for shape in ((rows, depth), (depth, 5)))
        np.testing.assert_array_equal(graph.run(a=a, b=b)["y"], a.astype(float) @ b)
        assert rows == 3 or not compiled
        compiled.clear()


@pytest.mark.parametrize(("dtype", "packing"), [("float16", "channels"), ("float32", "width")])
@pytest.mark.parametrize("groups", [1, 2, 6])
def test_a_convolution_without_bias_in_any_packing(torch, dtype, packing, groups):
    x, kernel = sample((1, 6, 7, 5), dtype), weights((6, 6 // groups, 3, 3), dtype)
    graph = vki.ComputeGraph(packing=packing, limits=vki.Limits(storage_16bit=True))
    y = graph.input(x).conv2d(graph.constant(kernel), padding=1, groups=groups)
    assert (y.layout.storage, y.layout.packing) == ("texture3d", packing)
    assert_matches(y.numpy(), torch.conv2d(torch.tensor(x), torch.tensor(kernel), padding=1, groups=groups).numpy())


def test_bias_residual_and_activation_fuse_into_the_convolution():
    graph = vki.ComputeGraph()
    x = graph.input((1, 8, 5, 5))
    (x.conv2d(graph.constant(weights((8, 8, 3, 3))), graph.constant(sample((8,))), padding=1) + x).relu().output("y")
    assert [dispatch.kernel for dispatch in graph.plan().dispatches] == ["convolution_add_relu_texture3d_float32"]


def test_a_resize_compiles_nothing_and_leaves_weights_packed(torch, compiled):
    graph = vki.ComputeGraph("auto")
    kernel = weights((8, 3, 3, 3))
    features = graph.input(sample((1, 3, 8, 8)), name="x").conv2d(graph.constant(kernel), stride=2).flatten(2)
    (features @ features.transpose(1, 2)).output("y")
    graph.run()
    packed = [value for value in graph.plan().sources if not value.varies]
    compiled.clear()
    for shape in [(2, 3, 9, 5), (1, 3, 3, 3), (0, 3, 5, 5), (3, 3, 20, 33)]:
        expected = torch.conv2d(torch.tensor(sample(shape)), torch.tensor(kernel), stride=2).flatten(2)
        assert_matches(graph.run(x=sample(shape))["y"], (expected @ expected.mT).numpy())
    assert not compiled
    assert [value for value in graph.plan().sources if not value.varies] == packed


@pytest.mark.parametrize("dtype", ["float32", "float16"])
@pytest.mark.parametrize("depths", [(16, 13, 24), (13, 16, 5)])
def test_rows_of_whole_texels_are_not_repacked(compiled, depths, dtype):
    graph = vki.ComputeGraph("auto", limits=watched_limits())
    a, b = graph.input((2, 3, depths[0]), dtype=dtype), graph.input((depths[0], 5), dtype=dtype)
    (a.softmax(-1).flatten(0, 1).sign() @ b).output(), (a.flatten(0, 1) @ b).output(), (a @ b).output()
    counts = {}
    for turn, depth in enumerate(depths):
        a, b = (np.sign(sample(shape, seed=depth)).astype(dtype) for shape in ((2, 3, depth), (depth, 5)))
        for actual, left in zip(graph.run(a, b), (np.ones((6, depth)), a.reshape(6, -1), a), strict=True):
            np.testing.assert_array_equal(actual, left @ b)
        assert not (turn and compiled)
        compiled.clear()
        counts[depth] = len(graph.plan().dispatches)
    assert counts[16] < counts[13]


def test_an_infinity_stays_in_its_own_row():
    a = np.ones((3, 5), np.float32)
    a[1, 4] = np.inf
    graph = vki.ComputeGraph("buffer", "width")
    assert (graph.input(a) @ graph.ones((5, 2))).numpy().tolist() == [[5, 5], [np.inf, np.inf], [5, 5]]


def test_a_sum_longer_than_old_software_drivers_loop():
    graph = vki.ComputeGraph("auto")
    assert (graph.input(np.ones(300_000)) @ graph.input(np.ones(300_000))).numpy() == 300_000


@pytest.mark.parametrize(
    ("message", "mistake"),
    {
        "rows of 6 meet columns of 5": lambda g, x: x @ g.ones((5, 2)),
        "one dtype, got float32, int32": lambda g, x: x @ g.ones((6, 2), dtype="int32"),
        "takes 3 channels": lambda g, x: x.conv2d(g.ones((2, 3, 1, 1))),
        "leaves no pixel": lambda g, x: x.conv2d(g.ones((2, 4, 9, 9))),
        "stride must be one number or 2, each at least 1": lambda g, x: x.conv2d(g.ones((2, 4, 1, 1)), stride=0),
        "bias must have one value for each of 2": lambda g, x: x.conv2d(g.ones((2, 4, 1, 1)), g.ones(3)),
    }.items(),
    ids=lambda given: given if isinstance(given, str) else "",
)
def test_mistakes(message, mistake):
    graph = vki.ComputeGraph()
    with pytest.raises(vki.Error, match=message):
        mistake(graph, graph.input((1, 4, 5, 6)))
