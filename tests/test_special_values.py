"""Values at which GLSL's own functions, or a careless shader, go wrong."""

import numpy as np
import pytest

import vkinteractive as vki

from .helpers import DTYPES, LAYOUTS, assert_matches, limits, sample

CALLS = [
    *((name, {}) for name in "abs neg relu exp sqrt rsqrt sin cos tanh sigmoid gelu".split()),  # noqa: SIM905
    *((name, {}) for name in ("hardsigmoid", "hardswish", "hardshrink", "hardtanh")),
    ("gelu", {"approximate": "tanh"}),
    ("clamp", {"min": -1.5}),
    ("clamp", {"min": -2, "max": 7}),
    ("clamp", {"min": np.nan, "max": np.nan}),
]


def hard_values(dtype):
    if dtype == "float16":
        return np.arange(2**16, dtype=np.uint16).view(np.float16).reshape(256, 256)
    named = [0, 0.5, 3, 13.24, 30, 50, 88.7, 89, 100, 1000, 8191.9, 8192, 1e-39, 3.4e38, np.inf, np.nan]
    magnitudes = np.concatenate([named, np.logspace(-38, 38, 1000), np.linspace(0, 90, 1032)])
    return np.stack([magnitudes, -magnitudes]).astype(np.float32)


@pytest.mark.parametrize("dtype", ["float32", "float16"])
@pytest.mark.parametrize(("name", "keywords"), CALLS)
def test_unary_operators_over_the_whole_range(torch, name, keywords, dtype):
    data = hard_values(dtype)
    actual = getattr(vki.ComputeGraph(packing="width").input(data), name)(**keywords).numpy()
    assert_matches(actual, getattr(torch.ops.aten, name)(torch.tensor(data), **keywords).numpy())


@pytest.mark.parametrize("approximate", ["none", "tanh"])
def test_gelu_far_from_zero(approximate):
    result = vki.ComputeGraph().input([-13.24, -30, 30]).gelu(approximate=approximate).numpy()
    np.testing.assert_allclose(result, [0, 0, 30], atol=1e-6)


@pytest.mark.parametrize("dtype", DTYPES[1:])
def test_casts_from_float32(torch, dtype):
    data = hard_values("float32")
    if dtype != "float16":
        data = data[np.abs(data) < 128]  # beyond the range, PyTorch's cast depends on the processor
    actual = vki.ComputeGraph().input(data).to(dtype=dtype).numpy()
    assert_matches(actual, torch.tensor(data).to(getattr(torch, dtype)).numpy(), exact=True)


@pytest.mark.parametrize(("storage", "packing"), LAYOUTS)
@pytest.mark.parametrize("value", [16_777_217, -(2**31), 2**31 - 1])
def test_an_integer_never_passes_through_a_float(storage, packing, value):
    filled = vki.ComputeGraph(storage, packing).full((3,), value, dtype="int32")
    assert filled.clamp(min=-(2**31)).numpy().tolist() == [value] * 3


@pytest.mark.parametrize(("size", "new", "pixels"), [(3, 4, [0, 0, 1, 2]), (6, 2, [0, 3])])
def test_nearest_pixels(size, new, pixels):
    x = vki.ComputeGraph().input(np.arange(size).reshape(1, 1, 1, size))
    assert x.upsample_nearest2d(output_size=(1, new)).numpy().ravel().tolist() == pixels


@pytest.mark.parametrize("scale", [1.7, 1.05, 2.05, 0.3, 1 / 3, 3.3])
def test_nearest_scales_follow_a_resize(torch, scale):
    graph = vki.ComputeGraph()
    graph.input((1, 2, 4, 4), name="x").upsample_nearest2d(scale_factors=scale).output("y")
    for size in [(10, 11), (7, 300), (123, 10), (4, 4)]:
        data = sample((1, 2, *size))
        expected = torch.nn.functional.interpolate(torch.tensor(data), scale_factor=scale)
        assert_matches(graph.run(x=data)["y"], expected.numpy(), exact=True)


def test_a_size_past_the_extent_limit_runs_in_a_buffer():
    data = sample((1, 84, 8400))
    x = vki.ComputeGraph(limits=limits(max_extent_3d=2048)).input(data)
    y = x.permute(0, 2, 1).relu()
    assert y.layout.storage == "buffer"
    assert "8400" in x.value.note
    assert_matches(y.numpy(), np.maximum(data, 0).transpose(0, 2, 1), exact=True)


@pytest.mark.parametrize("is_software", [False, True])
def test_a_size_past_the_workgroup_limit_runs(is_software):
    data = sample((3, 50, 301))
    graph = vki.ComputeGraph("buffer", limits=limits(max_workgroups=(7, 65535, 65535), is_software=is_software))
    graph.input(data).permute(2, 0, 1).neg().output("y")
    assert graph.plan().dispatches[0].workgroups[1] > 1
    assert_matches(graph.run()["y"], -data.transpose(2, 0, 1), exact=True)
