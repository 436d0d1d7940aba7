"""Pools, filters and grid sampling beyond their samples."""

import itertools
from dataclasses import replace

import numpy as np
import pytest

import vkinteractive as vki
from vkinteractive.ops import pixels

from .helpers import LAYOUTS, assert_matches, gpu_limits, sample

PACKINGS = ["width", "channels"]


@pytest.mark.parametrize("packing", PACKINGS)
@pytest.mark.parametrize(
    ("shape", "window"),
    [((1, 5, 9, 11), (3, 2, 1)), ((2, 2, 300, 310), ((290, 280), 15, 4))],
    ids=["small", "in parts"],
)
def test_max_pool_keeps_the_first_tie_and_the_last_nan(torch, packing, shape, window):
    x = np.random.default_rng(0).integers(-3, 0, shape).astype(np.float32)
    x[0, 0] = -np.inf
    x[0, 1, 2::5, 1::4] = np.nan
    results = vki.ComputeGraph(packing=packing).input(x).max_pool2d_with_indices(*window)
    values, indices = torch.nn.functional.max_pool2d(torch.tensor(x), *window, return_indices=True)
    assert_matches(results[0].numpy(), values.numpy(), exact=True)
    assert_matches(results[1].numpy(), indices.int().numpy())


@pytest.mark.parametrize(
    ("name", "shape", "arguments"),
    [
        ("avg_pool2d", (2, 3, 300, 310), ((290, 280), 15, 4)),
        ("avg_pool2d", (3, 1, 150_000), ((1, 70_000),)),
        ("adaptive_avg_pool2d", (1, 2, 601, 523), (2,)),
        ("adaptive_avg_pool2d", (1, 1, 1, 100_003), ((1, 70_001),)),
    ],
)
def test_large_windows_and_images(torch, name, shape, arguments):
    x = sample(shape) + np.float32(5)
    expected = getattr(torch.nn.functional, name)(torch.tensor(x).double(), *arguments).float().numpy()
    assert_matches(getattr(vki.ComputeGraph().input(x), name)(*arguments).numpy(), expected)


@pytest.mark.parametrize("storage", ["texture3d", "buffer"])
@pytest.mark.parametrize("packing", PACKINGS)
def test_a_resize_keeps_the_pipelines(torch, storage, packing):
    graph = vki.ComputeGraph(storage, packing, limits=replace(vki.ComputeGraph().device.limits, is_software=False))
    calls = {
        "max_pool2d": (3, 2, 1, 1, True),
        "avg_pool2d": (3, 2, 1, True, False),
        "adaptive_avg_pool2d": ([3, 5],),
        "upsample_bilinear2d": (None, False, [1.7, 2.0]),
        "upsample_bicubic2d": ([6, 9], True, None),
    }
    x = graph.input((1, 3, 8, 256))
    for name, arguments in calls.items():
        getattr(x, name)(*arguments).output(name)
    pipelines = set()
    for shape in [(1, 3, 8, 256), (2, 5, 1, 7), (1, 3, 8, 256), (1, 4, 13, 300)]:
        x = sample(shape)
        run = graph.run(x)
        for name, arguments in calls.items():
            assert_matches(run[name], getattr(torch.ops.aten, name)(torch.tensor(x), *arguments).numpy(), note=name)
        pipelines.add(tuple((dispatch.shader.source, dispatch.constants) for dispatch in graph.plan().dispatches))
    assert len(pipelines) == 1


@pytest.mark.parametrize("mode", ["bilinear", "bicubic"])
@pytest.mark.parametrize("dtype", ["float32", "uint8"])
def test_filters_pick_pytorchs_coordinates(torch, mode, dtype):
    """Far from the origin, one more rounding of a coordinate would show."""
    if torch.__version__ < "2.16" and (mode, dtype) != ("bicubic", "float32"):
        pytest.skip("PyTorch 2.11 rounds these coordinates another way, and fails on uint8 results one pixel wide")
    x = sample((1, 3, 37, 1500), dtype)
    tensor = vki.ComputeGraph().input(x)
    resizings = [((50, 2057), None), ((37, 331), None), ((1, 1), None), (None, (1.01, 0.75)), (None, (1.3, 1.0))]
    for (size, scales), align in itertools.product(resizings, (False, True)):
        actual = getattr(tensor, f"upsample_{mode}2d")(size, align, scales).numpy()
        expected = torch.nn.functional.interpolate(torch.tensor(x), size, scales, mode, align).numpy()
        assert_matches(actual, expected, note=f"{size} {scales} {align}")


@pytest.mark.parametrize(("storage", "packing"), LAYOUTS)
def test_strips_give_what_single_texels_give(monkeypatch, storage, packing):
    def results(limits):
        graph = vki.ComputeGraph(storage, packing, limits=limits)
        x, grid = graph.input(sample((2, 22, 27, 9))), graph.input(sample((2, 5, 7, 2)) / 3)
        resized = [x.upsample_bicubic2d((height, 11)) for height in (3, 19, 70)]
        narrow = graph.input(sample((1, 3, 27, 9), "uint8")).upsample_bilinear2d((45, 6))
        return [tensor.texels() for tensor in (*resized, narrow, x.grid_sampler_2d(grid))]

    # Tensors this small get strips of one texel.
    expected = results(gpu_limits())
    for enough, limits in [(1, None), (100, gpu_limits())]:
        monkeypatch.setattr(pixels, "_ENOUGH_ON_A_CPU", enough)
        monkeypatch.setattr(pixels, "_ENOUGH_ON_A_GPU", enough)
        for actual, wanted in zip(results(limits), expected, strict=True):
            assert_matches(actual, wanted)


@pytest.mark.parametrize("mode", ["bilinear", "nearest", "bicubic"])
@pytest.mark.parametrize("padding", ["zeros", "border", "reflection"])
def test_grid_sampling_in_and_around_the_image(torch, mode, padding):
    graph = vki.ComputeGraph()
    grid = np.random.default_rng(0).uniform(-3, 3, (2, 9, 17, 2)).astype(np.float32)
    grid[:, 0] = np.linspace(-2, 2, 17)[:, None]
    for shape, align in itertools.product([(2, 5, 4, 8), (2, 1, 1, 1), (2, 3, 200, 301)], (False, True)):
        x = sample(shape)
        actual = graph.input(x).grid_sampler_2d(graph.input(grid), mode, padding, align).numpy()
        expected = torch.nn.functional.grid_sample(torch.tensor(x), torch.tensor(grid), mode, padding, align)
        assert_matches(actual, expected.numpy(), note=f"{shape} {align}")


@pytest.mark.parametrize("storage", ["buffer", "texture3d"])
def test_grid_sampling_in_float16_and_far_outside(torch, storage):
    graph = vki.ComputeGraph(storage)
    x, grid = sample((1, 5, 6, 7), "float16"), sample((1, 4, 9, 2), "float16") / 3
    grid[0, 0, :2] = [[6e4, 0], [0, -6e4]]
    expected = torch.nn.functional.grid_sample(*(torch.tensor(a).float() for a in (x, grid)), align_corners=False)
    assert_matches(graph.input(x).grid_sampler_2d(graph.input(grid)).numpy(), expected.half().numpy())


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda x: x.max_pool2d(6), "does not fit an image of"),
        (lambda x: x.max_pool2d(2, padding=2), "at most half of kernel_size"),
        (lambda x: x.avg_pool2d(2, 0), "stride must be at least 1"),
        (lambda x: x.avg_pool2d(2, divisor_override=0), "cannot be 0"),
        (lambda x: x.upsample_bilinear2d(), "exactly one of"),
        (lambda x: x.grid_sampler_2d(x), r"grid must have shape \(1, H, W, 2\)"),
        (lambda x: x.grid_sampler_2d(x[..., :2], 3), r"0 \(bilinear\)"),
    ],
)
def test_bad_arguments(call, message):
    with pytest.raises(vki.Error, match=message):
        call(vki.ComputeGraph().input((1, 3, 5, 5)))


@pytest.mark.parametrize(("storage", "packing"), LAYOUTS[::2])
@pytest.mark.parametrize("dtype", ["float32", "float16"])
def test_large_adaptive_windows_are_averaged_by_columns(torch, storage, packing, dtype, compiled):
    graph = vki.ComputeGraph(storage, packing)
    graph.input((2, 5, 47, 50), dtype=dtype, name="x").adaptive_avg_pool2d((3, 4)).output("y")
    assert len(graph.plan().dispatches) == 2
    for shape in [(2, 5, 47, 50), (1, 3, 2, 9)]:
        data = sample(shape, dtype)
        compiled.clear()
        expected = torch.nn.functional.adaptive_avg_pool2d(torch.tensor(data).double(), (3, 4))
        assert_matches(graph.run(x=data)["y"], expected.numpy().astype(dtype))
    assert not compiled
