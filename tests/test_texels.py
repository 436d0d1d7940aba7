"""The device's memory against `vki.Layout`, padding included."""

import numpy as np
import pytest

import vkinteractive as vki

from .helpers import AXIS_MAPS, DTYPES, LAYOUTS, assert_zero_padded, gpu_limits, sample

SHAPE = (2, 3, 5, 7)


@pytest.mark.parametrize(("storage", "packing"), LAYOUTS)
def test_a_shader_puts_each_element_where_the_layout_says(storage, packing):
    data = np.arange(1, 211, dtype=np.float32).reshape(SHAPE)
    tensor = vki.ComputeGraph("buffer", "width").input(data).to(storage=storage, packing=packing)
    texels = tensor.texels()
    assert texels.shape == (*reversed(tensor.layout.extents), 4)
    for z, y, x, lane in np.ndindex(texels.shape):
        index = tensor.layout.index_at(x, y, z, lane)
        assert texels[z, y, x, lane] == (0 if index is None else data[index])


@pytest.mark.parametrize("on_gpu", [False, True])
@pytest.mark.parametrize(("storage", "packing"), LAYOUTS)
def test_any_layout_converts_to_any_other(storage, packing, on_gpu):
    data = sample((2, 6, 9, 37))
    x = vki.ComputeGraph(storage, packing, limits=gpu_limits() if on_gpu else None).input(data)
    assert_zero_padded(x, data)
    for other_storage, other_packing in LAYOUTS:
        converted = x.to(storage=other_storage, packing=other_packing)
        assert (converted.layout.storage, converted.layout.packing) == (other_storage, other_packing)
        assert_zero_padded(converted, data)
    np.testing.assert_array_equal(x.numpy(), data)


@pytest.mark.parametrize("axis_map", AXIS_MAPS)
def test_every_axis_map(axis_map):
    data = sample((2, 6, 5, 7))
    turn = AXIS_MAPS.index(axis_map)
    for storage, packing in LAYOUTS[turn % 2 : 6 : 2]:
        graph = vki.ComputeGraph(fuse=False, limits=gpu_limits() if turn % 4 > 1 else None)
        mapped = graph.input(data).to(storage=storage, packing=packing, axis_map=axis_map)
        assert_zero_padded(mapped, data)
        assert_zero_padded(mapped.permute(1, 0, 3, 2), data.transpose(1, 0, 3, 2))


@pytest.mark.parametrize("storage", ["texture3d", "texture2d", "buffer"])
@pytest.mark.parametrize("dtype", DTYPES)
def test_every_bit_survives_a_trip(dtype, storage):
    data = np.frombuffer(sample((840,), "uint8").tobytes(), dtype)[:210].reshape(SHAPE)
    data = data.view(np.uint8) > 127 if dtype == "bool" else np.where(data == data, data, data.dtype.type(0))
    if data.dtype.kind == "f":
        data.flat[:3] = -0.0, np.finfo(dtype).smallest_subnormal, -np.inf
    moved = vki.ComputeGraph(storage, limits=gpu_limits()).input(data).permute(3, 2, 1, 0)
    assert moved.numpy().tobytes() == data.T.tobytes()


@pytest.mark.parametrize(("storage", "packing"), LAYOUTS)
def test_padding_is_zero_in_reused_memory_and_after_a_resize(storage, packing):
    graph = vki.ComputeGraph(storage, packing, fuse=False)
    y = graph.input(np.ones((2, 8, 8, 8), np.float32), name="x").exp().cos().sigmoid().ones_like().exp().output("y")
    graph.run()
    assert_zero_padded(y, graph.run(x=sample(SHAPE))["y"])
