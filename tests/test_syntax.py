"""Python's operators and indexing on tensors."""

import operator

import numpy as np
import pytest
from hypothesis import given
from hypothesis.extra.numpy import basic_indices

import vkinteractive as vki

from .helpers import assert_matches, sample

ARITHMETIC = ["add", "sub", "mul", "truediv", "floordiv", "mod", "pow", "eq", "ne", "lt", "le", "gt", "ge"]
DATA = sample((3, 4, 5, 6))


@pytest.mark.parametrize("name", ARITHMETIC)
def test_operators_take_tensors_arrays_and_numbers_on_either_side(name):
    function = getattr(operator, name)
    x, y = abs(sample((3, 5))) + 0.5, np.float32([1, 2, 0.75, 3, 2.5])
    graph = vki.ComputeGraph()
    t = graph.input(x, storage="buffer", packing="height")
    for other, data in [(graph.input(y), y), (y, y), (y.tolist(), y), (2, 2), (np.float64(1.5), 1.5)]:
        for result, expected in [(function(t, other), function(x, data)), (function(other, t), function(data, x))]:
            assert_matches(result.numpy(), expected)
            if not isinstance(other, vki.Tensor):
                assert (result.layout.storage, result.layout.packing) == ("buffer", "height")


@pytest.mark.parametrize("dtype", ["bool", "int32"])
def test_bitwise_and_unary_operators(dtype):
    x, y = sample((7,), dtype), sample((7,), dtype, seed=1)
    t = vki.ComputeGraph().input(x)
    assert_matches((~(y & t) | (y ^ t) & (True | t)).numpy(), ~(y & x) | (y ^ x) & (True | x))
    assert_matches(abs(-(+t * 2)).numpy(), abs(-(x * np.int32(2))))


def test_matrix_product_with_an_array_on_either_side():
    x, y = sample((3, 5)), sample((5, 3), seed=1)
    t = vki.ComputeGraph().input(x)
    assert_matches((t @ y).numpy(), x @ y)
    assert_matches((y @ t).numpy(), y @ x)
    assert_matches((t @ t.T).numpy(), x @ x.T)


def test_a_pytorch_tensor_can_be_the_other_side(torch):
    t = vki.ComputeGraph().input([1.0, 2.0])
    assert (t * torch.tensor([3.0, 4.0])).numpy().tolist() == [3, 8]
    assert (torch.tensor([3.0, 4.0]) - t).numpy().tolist() == [2, 2]


def test_tensors_stay_hashable_and_have_no_truth():
    t = vki.ComputeGraph().input([1.0, 2.0])
    assert {t: "found", t.relu(): "other"}[t] == "found"
    assert operator.ne(t, None) is True
    with pytest.raises(vki.Error, match="neither true nor false"):
        bool(t > 0)
    with pytest.raises(vki.Error, match="never changes"):
        t[0] = 1
    with pytest.raises(TypeError):
        t + "text"


def test_methods_take_data_in_place_of_tensors():
    t = vki.ComputeGraph().input([1.0, 2.0, 3.0], packing="width")
    assert t.where([True, False, True], 9).numpy().tolist() == [1, 9, 3]
    assert t.where([True, False, True], 9).layout.packing == "width"
    assert t.cat([np.float32([4]), t]).numpy().tolist() == [1, 2, 3, 4, 1, 2, 3]
    assert t.stack(-t, 1).numpy().tolist() == [[1, -1], [2, -2], [3, -3]]
    assert t.index_select(0, index=[2, 0]).expand(2, -1).numpy().tolist() == [[3, 1], [3, 1]]
    assert [float(element.numpy()) for element in t] == [1, 2, 3]


@given(basic_indices(DATA.shape, allow_newaxis=True, max_dims=6))
def test_basic_indexing(key):
    parts = key if isinstance(key, tuple) else (key,)
    t = vki.ComputeGraph().input(DATA)
    if any(isinstance(part, slice) and (part.step or 1) < 0 for part in parts):
        with pytest.raises(vki.Error, match="Use flip"):
            t[key]
    else:
        assert_matches(t[key].numpy(), np.asarray(DATA[key]), exact=True)


@pytest.mark.parametrize(
    "key",
    [
        np.s_[[2, 0, -1]],
        np.s_[:, [1, 3], [0, 4]],
        np.s_[[[0], [2]], :, [1, 2, 3]],
        np.s_[1, :, [0, 4]],
        np.s_[..., np.array([5, 0]), None],
        np.s_[None, 1:, [0, 1], ::2, [3, 3]],
        np.s_[DATA[:, :, 0, 0] > 0],
        np.s_[..., DATA[0, 0, 0] > 0],
        np.s_[True, 0],
        np.s_[[], 1],
    ],
    ids=range(10),
)
def test_advanced_indexing(torch, key):
    expected = torch.tensor(DATA)[key if isinstance(key, tuple) else (key,)].numpy()
    assert_matches(vki.ComputeGraph().input(DATA)[key].numpy(), expected, exact=True)


def test_indexing_follows_its_inputs():
    graph = vki.ComputeGraph()
    x, row, columns = graph.input(DATA), graph.input(np.array(1)), graph.input([0, 2])
    x[row, 1:-1, -1, columns].output("y")
    larger = sample((4, 7, 2, 9))
    assert_matches(graph.run(larger, -1, [8, 0, 3])["y"], larger[-1][1:-1, -1][:, [8, 0, 3]], exact=True)


@pytest.mark.parametrize(
    ("key", "message"),
    [
        (3, "index 3 is out of range"),
        ((0, 0, 0, 0, 0), "at most 4 indices"),
        (1.5, "must be whole numbers"),
        ("a", "must be whole numbers"),
        ([True, False], "does not match"),
    ],
)
def test_bad_indices(key, message):
    with pytest.raises(vki.Error, match=message):
        vki.ComputeGraph().input(DATA)[key]


def test_a_tensor_mask_is_refused_with_the_alternative():
    t = vki.ComputeGraph().input(DATA)
    with pytest.raises(vki.Error, match="use where or masked_fill"):
        t[t > 0]


def test_call_takes_the_schemas_keywords():
    graph = vki.ComputeGraph()
    t = graph.input([[1.0, -2.0]])
    assert graph.call("aten.where.self", condition=t > 0, self=t, other=-t).numpy().tolist() == [[1, 2]]
    assert graph.call("aten.linear.default", input=t, weight=t).numpy().tolist() == [[5]]
