"""Pointwise and moving operators at the edges: special values, bad indices, small devices and resizes."""

import numpy as np
import pytest

import vkinteractive as vki

from .helpers import LAYOUTS, assert_matches, sample

SPECIAL = np.float32([np.nan, np.inf, -np.inf, 0.0, -0.0, 1, -1, 0.1, -0.5, 2.5, -7, 2, 3, 37, 1e-20, -1e20, 3e30])
UNARY = (
    "log log2 log10 log1p expm1 erf tan atan reciprocal sign floor ceil trunc round silu relu6 leaky_relu elu softplus"
)
BINARY = "add sub mul div floor_divide remainder fmod pow minimum maximum eq ne lt le gt ge atan2 logical_and"


@pytest.mark.parametrize("name", UNARY.split())
def test_special_values(torch, name):
    actual = getattr(vki.ComputeGraph().input(SPECIAL), name)().numpy()
    expected = getattr(torch.ops.aten, name)(torch.tensor(SPECIAL)).numpy()
    np.testing.assert_allclose(actual, expected, rtol=1e-5, atol=1e-37)


@pytest.mark.parametrize("name", BINARY.split())
def test_every_pair_of_special_values(torch, name):
    actual = getattr(vki.ComputeGraph().input(SPECIAL[:, None]), name)(SPECIAL).numpy()
    # Element by element, since PyTorch's vectorised fmod overflows where its own scalar one does not.
    function = getattr(torch, name)
    expected = np.array([[function(torch.tensor(a), torch.tensor(b)).item() for b in SPECIAL] for a in SPECIAL])
    np.testing.assert_allclose(actual, expected, rtol=1e-5, atol=1e-37)


def test_division_of_negatives():
    graph = vki.ComputeGraph()
    x, y = graph.input([-7, 7, -7, 7, -(2**31)]), graph.input([2, -2, -2, 2, 3])
    assert x.div(y, rounding_mode="trunc").numpy().tolist() == [-3, -3, 3, 3, -715827882]
    assert x.div(y, rounding_mode="floor").numpy().tolist() == [-4, -4, 3, 3, -715827883]
    assert (x % y).numpy().tolist() == [1, -1, -1, 1, 1]
    assert x.fmod(y).numpy().tolist() == [-1, 1, -1, 1, -2]


def test_whole_results_are_exact():
    graph = vki.ComputeGraph()
    whole = np.arange(1, 2000, dtype=np.float32)
    assert_matches((graph.input(whole[:, None] * whole[:50]) / whole[:50])[:, -1].numpy(), whole, exact=True)
    assert_matches((graph.input(whole) / whole[::-1]).numpy(), whole / whole[::-1], exact=True)
    assert (2 ** graph.input([10.0, 30.0, -3.0])).numpy().tolist() == [1024, 2**30, 0.125]
    assert graph.input(10.0 ** np.arange(11)).log10().numpy().tolist() == list(range(11))
    assert (graph.input([16_777_216]) + 1).numpy().tolist() == [16_777_217]


def test_integer_division_by_zero_is_an_error():
    graph = vki.ComputeGraph()
    (graph.input([4, 5, 6]) // graph.input([1, 0, 2], name="divisor")).output("y")
    with pytest.raises(vki.Error, match="floor_divide: integer division by zero"):
        graph.run()
    assert graph.run(divisor=[1, 2, 4])["y"].tolist() == [4, 2, 1]
    with pytest.raises(vki.Error, match="division by zero"):
        graph.input([1]) % 0


LOOKUPS = {
    "gather": lambda x, index: x.gather(0, index.unsqueeze(1)),
    "embedding": lambda x, index: x.embedding(index),
    "index_select": lambda x, index: x.index_select(1, index),
    "index": lambda x, index: x[index, index * 0],
}


@pytest.mark.parametrize("name", LOOKUPS)
@pytest.mark.parametrize("storage", ["texture3d", "buffer"])
def test_an_index_out_of_range_is_an_error(name, storage):
    graph = vki.ComputeGraph(storage, "width", limits=vki.Limits())
    LOOKUPS[name](graph.input(sample((5, 5))), graph.input([1, 2, 3], name="index") - 1).output("y")
    good = graph.run()["y"]
    for bad in (5, -6, 2**30):
        with pytest.raises(vki.Error, match=f"{name}: index {bad} is out of range for an axis of size 5"):
            graph.run(index=[1, bad + 1, 3])
    assert_matches(graph.run(index=[1, 2, 3])["y"], good, exact=True)


def assert_within_limits(graph):
    for dispatch in graph.plan().dispatches:
        descriptors = [binding.descriptor for binding in dispatch.shader.bindings]
        assert descriptors.count("storage buffer") <= 4
        assert descriptors.count("sampled image") <= 16


@pytest.mark.parametrize("storage", ["texture2d", "buffer"])
def test_hundreds_of_tensors_join_on_the_least_device(storage):
    graph = vki.ComputeGraph(storage, "width", limits=vki.Limits())
    parts = [sample((2, seed % 4), seed=seed) for seed in range(300)]
    graph.call("aten.cat.default", [graph.input(part) for part in parts], 1).output("y")
    assert_matches(graph.run()["y"], np.concatenate(parts, 1), exact=True)
    assert_within_limits(graph)


def test_many_index_tensors_fit_the_least_device():
    graph = vki.ComputeGraph("buffer", limits=vki.Limits())
    x, key = sample((3, 4, 5, 6)), ([0, 2], [3, -1], [4, 1], [5, 0])
    graph.input(x)[key].output("y")
    assert_matches(graph.run()["y"], x[key], exact=True)
    assert_within_limits(graph)


def moved_about(x, cat, pad):
    """Fuses pads, joins, broadcasts and lookups into one another."""
    y = cat([pad(x, [2, -1, 0, 1], value=0.5)[:, :, 1:], x[..., :1].expand(-1, -1, -1, 3), x.flip(-1)], -1)
    y = (y + y[:, :1].flip(-1)).transpose(1, 3).repeat(1, 2, 1, 1)
    return y.repeat_interleave(2, 2)[:, [0, -1, 3]].unfold(2, 2, 1) * x[0, 0, 0, 0]


@pytest.mark.parametrize(("storage", "packing"), LAYOUTS)
def test_fused_moves_follow_a_resize_with_the_same_shaders(torch, storage, packing):
    graph = vki.ComputeGraph(storage, packing)
    moved_about(
        graph.input((2, 3, 4, 8)), lambda tensors, dim: tensors[0].cat(tensors[1:], dim), vki.Tensor.pad
    ).output("y")
    shaders = set()
    for shape in [(2, 3, 4, 8), (1, 1, 1, 1), (3, 6, 5, 7)]:
        x = sample(shape)
        assert_matches(graph.run(x)["y"], moved_about(torch.tensor(x), torch.cat, torch.nn.functional.pad).numpy())
        shaders.add(tuple(dispatch.shader.source for dispatch in graph.plan().dispatches))
    assert len(shaders) == 1


def test_float_remainders_are_exact_near_multiples():
    rng = np.random.default_rng(0)
    b = (rng.standard_normal(20_000) * 2.0 ** rng.integers(-60, 60, 20_000)).astype(np.float32)
    multiples = b * (rng.standard_normal(len(b)) * 2.0 ** np.linspace(0, 26, len(b))).round().astype(np.float32)
    graph = vki.ComputeGraph("buffer")
    for a in (multiples, np.nextafter(multiples, 0), multiples + b / 3):
        assert_matches(graph.input(a).fmod(graph.input(b)).numpy(), np.fmod(a, b), exact=True)
