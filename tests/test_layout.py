"""Layout arithmetic, with no device."""

import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import vkinteractive as vki
from vkinteractive.ir.index import Divisor

from .helpers import AXIS_MAPS, LAYOUTS


@pytest.mark.parametrize(
    ("shape", "packing", "extents"),
    [
        ((7,), "width", (2, 1, 1)),
        ((13,), "width", (4, 1, 1)),
        ((7,), "channels", (7, 1, 1)),
        ((5, 7), "width", (2, 5, 1)),
        ((3, 5, 7), "channels", (7, 5, 1)),
        ((2, 3, 5, 7), "height", (7, 2, 6)),
        ((), "channels", (1, 1, 1)),
    ],
)
def test_extents(shape, packing, extents):
    assert vki.Layout(shape, packing=packing).extents == extents


@pytest.mark.parametrize(
    ("packing", "hashed", "place"),
    [
        ("width", 0x02210, lambda n, c, h, w: (w // 4, h, n * 6 + c, w % 4)),
        ("height", 0x12210, lambda n, c, h, w: (w, h // 4, n * 6 + c, h % 4)),
        ("channels", 0x22210, lambda n, c, h, w: (w, h, n * 2 + c // 4, c % 4)),
    ],
)
def test_where_each_element_is(packing, hashed, place):
    volume, sheet = (vki.Layout((2, 6, 5, 7), storage, packing) for storage in ("texture3d", "texture2d"))
    assert volume.hashed == hashed
    width, height, depth = volume.extents
    assert sheet.extents == (width, height * depth, 1)
    for index in np.ndindex(volume.shape):
        x, y, z, lane = place(*index)
        assert volume.locate(index) == (x, y, z, lane)
        assert sheet.locate(index) == (x, z * height + y, 0, lane)


def test_an_axis_map_moves_axes_and_batches():
    layout = vki.Layout((2, 3, 5, 7), packing="width", axis_map=(2, 0, 1, 0))
    assert layout.extents == (5, 3, 4)
    assert layout.locate((1, 2, 4, 6)) == (4, 2, 3, 2)
    assert layout.hashed == 0x00102


@pytest.mark.parametrize(
    ("shape", "packing", "strides"),
    [
        ((3, 5, 7), "channels", (1, 21, 3)),
        ((2, 3, 5, 7), "height", (105, 35, 1, 5)),
        ((5, 7), "channels", (7, 1)),
        ((2, 4, 3, 5, 7), "channels", (420, 105, 1, 21, 3)),
    ],
)
def test_a_buffer_is_dense(shape, packing, strides):
    layout = vki.Layout(shape, "buffer", packing)
    assert layout.strides == strides
    assert layout.extents == (-(-layout.numel // 4), 1, 1)
    assert layout.padding_lanes == -layout.numel % 4


def test_bytes_count_padding():
    layout = vki.Layout((2, 3, 5, 7), packing="height", dtype="float16")
    assert (layout.padding_lanes, layout.nbytes, layout.strides) == (126, 672, None)


@given(st.lists(st.integers(0, 6), max_size=5), st.sampled_from(LAYOUTS), st.sampled_from(AXIS_MAPS))
def test_locate_index_at_and_pack_agree(shape, storage_and_packing, axis_map):
    storage, packing = storage_and_packing
    layout = vki.Layout(shape, "buffer" if len(shape) > 4 else storage, packing, axis_map, "int32")
    numbered = np.arange(1, layout.numel + 1, dtype=np.int32).reshape(shape)
    texels = layout.pack(numbered)
    for z, y, x, lane in np.ndindex(texels.shape):
        index = layout.index_at(x, y, z, lane)
        assert texels[z, y, x, lane] == (0 if index is None else numbered[index])
        assert index is None or layout.locate(index) == (x, y, z, lane)
    assert np.count_nonzero(texels == 0) == layout.padding_lanes
    np.testing.assert_array_equal(layout.unpack(texels), numbered)


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        (lambda: vki.Layout((2, -1)), "negative"),
        (lambda: vki.Layout((2.5,)), "whole numbers"),
        (lambda: vki.Layout((1,) * 5), 'Use storage="buffer"'),
        (lambda: vki.Layout((1,) * 9, "buffer"), "at most 8 axes"),
        (lambda: vki.Layout((2,), packing="channel"), "Did you mean 'channels'"),
        (lambda: vki.Layout((2,), axis_map=(0, 0, 1, 2)), "an order of 0, 1, 2"),
        (lambda: vki.Layout((2,), dtype="complex64"), "unknown dtype"),
        (lambda: vki.Layout((2, 3)).locate((2, 0)), "outside shape"),
        (lambda: vki.Layout((2, 3)).index_at(0, 0, 0, 4), "outside extents"),
    ],
)
def test_mistakes(mistake, message):
    with pytest.raises(vki.Error, match=message):
        mistake()


@given(st.integers(1, 2**30))
def test_a_shader_divides_exactly(divisor):
    multiplier, shift = Divisor(divisor).magic
    assert multiplier < 2**32
    last_multiple = (2**31 - 1) // divisor * divisor
    for near, step in itertools.product((1, divisor, last_multiple, 2**31 - 1), (-1, 0)):
        assert (2 * (near + step) * multiplier >> 32) >> shift == (near + step) // divisor
