"""Sorting and scattering, at lengths that take several merges, against PyTorch."""

import numpy as np
import pytest

import vkinteractive as vki

from .helpers import assert_matches, gpu_limits, sample

SHAPES = [(3, 1030, 2), (1, 1, 1), (2, 17, 5), (0, 4, 2), (1, 70_001, 1)]


@pytest.mark.parametrize("as_on_gpu", [False, True])
@pytest.mark.parametrize("descending", [False, True])
def test_a_sort_is_stable_through_resizes(torch, compiled, descending, as_on_gpu):
    graph = vki.ComputeGraph("buffer", limits=gpu_limits() if as_on_gpu else None)
    for tensor in graph.input(SHAPES[1], name="x").sort(1, descending):
        tensor.output()
    for turn, shape in enumerate(SHAPES):
        data = sample(shape).round(1)
        data.flat[::7] = np.resize([np.nan, np.inf, -np.inf, -0.0, -np.nan], len(data.flat[::7]))
        expected = torch.tensor(data).sort(dim=1, descending=descending, stable=True)
        values, indices = graph.run(x=data)
        assert values.tobytes() == expected.values.numpy().tobytes()
        np.testing.assert_array_equal(indices, expected.indices)
        assert not (turn and compiled)
        compiled.clear()


@pytest.mark.parametrize("k", [1, 3, 4, 5, 17, 300])
def test_topk_drops_the_losers_of_each_merge(compiled, k):
    graph = vki.ComputeGraph("buffer")
    graph.input((1, k), name="x").topk(k)[1].output()
    for turn, shape in enumerate([(1, k), (3, k + 1), (2, 4 * k + 3), (0, k), (3, 1030), (1, 70_001)]):
        data = sample(shape).round(1)
        np.testing.assert_array_equal(graph.run(x=data)[0], np.argsort(-data, stable=True)[:, :k])
        assert not (turn and compiled)
        compiled.clear()
    assert graph.plan().dispatches[-2].result.shape == (2 * k,)


def test_the_extremes_of_int32_sort_both_ways():
    x = vki.ComputeGraph().input([0, 2**31 - 1, -(2**31), -1])
    assert x.argsort().numpy().tolist() == [2, 3, 0, 1]
    assert x.topk(4)[1].numpy().tolist() == [1, 0, 3, 2]


@pytest.mark.parametrize("name", ["scatter", "scatter_add"])
@pytest.mark.parametrize("as_on_gpu", [False, True])
def test_many_writes_to_one_place(torch, compiled, name, as_on_gpu):
    """Few are added in PyTorch's order. The many that go in blocks are whole numbers here, which add up exactly."""
    graph = vki.ComputeGraph("buffer", limits=gpu_limits() if as_on_gpu else None)
    x, index, src = (graph.input(SHAPES[0], dtype=dtype) for dtype in ("float32", "int32", "float32"))
    getattr(x, name)(1, index, src).output()
    for turn, shape in enumerate([*SHAPES, (3, 255, 2), (2, 600_000, 1)]):
        arrays = sample((shape[0], 9, shape[2])), np.abs(sample(shape)).astype(int) % 9, sample(shape, seed=1)
        if name == "scatter_add" and shape[1] > 255:
            arrays = [array.round() for array in arrays]
        first, *others = map(torch.tensor, arrays)
        assert_matches(graph.run(*arrays)[0], getattr(first, name)(1, *others).numpy(), exact=True)
        assert not (turn and compiled)
        compiled.clear()


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda x, at: x.topk(4), "k must be from 0 to 3"),
        (lambda x, at: x.scatter(0, at + 2, 1.0).numpy(), "index 3 is out of range"),
        (lambda x, at: x.scatter(0, at - 1, 1.0).numpy(), "index -1 is out of range"),
        (lambda x, at: x.scatter(0, x, 1.0), "indices must be int32"),
        (lambda x, at: x.scatter(0, at, at), "src must be float32"),
        (lambda x, at: x.scatter_add(0, at, x[:1]), "no smaller"),
        (lambda x, at: x.scatter(0, at[None], x), "the input's rank"),
    ],
)
def test_refusals(call, message):
    graph = vki.ComputeGraph()
    with pytest.raises(vki.Error, match=message):
        call(graph.input([1.0, 2.0, 3.0]), graph.input([0, 1]))
