"""Reductions, softmax and norms beyond their samples: every way of sharing a row, special values and resizes."""

import itertools
from dataclasses import replace

import numpy as np
import pytest

import vkinteractive as vki
from vkinteractive.ir.scope import scope
from vkinteractive.ir.values import Launch

from .helpers import LAYOUTS, assert_matches, assert_zero_padded, gpu_limits, sample

PLANS = ["this device", "a GPU", "the least device"]
# Each works alike on our tensors and PyTorch's.
ALONG_A_DIM = {
    "mean": lambda x, dim: x.mean(dim, keepdim=True),
    "var": lambda x, dim: x.var(dim, correction=0),
    "amin": lambda x, dim: x.amin(dim),
    "argmax": lambda x, dim: x.argmax(dim),
    "softmax": lambda x, dim: x.softmax(dim),
    "log_softmax": lambda x, dim: x.log_softmax(dim),
    "cumsum": lambda x, dim: x.cumsum(dim),
}
SPECIAL = np.float32([np.nan, np.inf, -np.inf, -0.0, 0.0, 2, np.finfo(np.float32).min])


def graph_for(plan, storage="buffer", packing="width"):
    """The plans differ in team sizes and batches, and in whether they use subgroups."""
    as_gpu = replace(vki.ComputeGraph().device.limits, is_software=False)
    limits = dict(zip(PLANS, (None, as_gpu, replace(vki.Limits(), preserves_nan=True)), strict=True))[plan]
    return vki.ComputeGraph(storage, packing, limits=limits)


def exactly(torch, function, x, *arguments):
    """PyTorch's result in double precision, rounded once."""
    result = function(torch.tensor(x).double(), *arguments).numpy()
    return result.astype(np.float32 if result.dtype.kind == "f" else np.int32)


def with_garbage_in_padding(x):
    source = """void main() {
      ivec4 at;
      if (result_locate(at)) imageStore(result, result_position(at), mix(vec4(NAN), x_texel(at), x_real(at)));
    }"""

    def lower(x):
        return scope().value(x.shape, x.dtype, Launch("garbage", source, {"x": x}))

    node = x.graph.ir.add("garbage", "garbage", lower, (x.ref,))
    return x.graph.tensor(node.origin.name)


@pytest.mark.filterwarnings("ignore:var")
@pytest.mark.parametrize("plan", PLANS)
@pytest.mark.parametrize("name", ["var", "argmax", "softmax", "cumsum"])
@pytest.mark.parametrize("dim", [0, 1])
@pytest.mark.parametrize("first", [(3, 5), (2, 150_001)], ids=["one pass", "two passes"])
def test_every_size_through_one_pipeline(torch, plan, name, dim, first):
    graph = graph_for(plan)
    function = ALONG_A_DIM[name]
    order = slice(None, None, 1 if dim else -1)
    function(graph.input(first[order]), dim).output("y")
    pipelines = set()
    for shape in [first, (1, 384), (300, 7), (1, 1), (36, 1028), (0, 4), (5, 9001), (2, 70_003), first]:
        x = sample(shape[order])
        assert_matches(graph.run(x)["y"], exactly(torch, function, x, dim), note=str(shape))
        pipelines.add(tuple((dispatch.shader.source, dispatch.constants) for dispatch in graph.plan().dispatches))
    assert len(pipelines) == 1


@pytest.mark.filterwarnings("ignore:var")
@pytest.mark.parametrize(
    ("storage", "packing", "first"),
    [
        ("texture3d", "channels", (4, 256, 64, 64)),
        ("texture2d", "height", (2, 16, 500, 100)),
        ("buffer", "width", (2, 251, 65, 63)),
        ("buffer", "channels", (4, 64, 16, 1024)),
    ],
    ids=["strips", "strips of lanes", "other lanes", "rows held whole"],
)
@pytest.mark.parametrize(
    "function",
    [
        lambda x: x.softmax(1),
        lambda x: x.log_softmax(3),
        lambda x: x.var((2, 3)),
        lambda x: x.argmax(),
        lambda x: x.cumsum(2),
        lambda x: x.amax(0),
    ],
    ids=["softmax", "log_softmax", "var", "argmax", "cumsum", "amax"],
)
def test_kernels_for_large_tensors_at_awkward_sizes(torch, storage, packing, first, function):
    graph = graph_for("a GPU", storage, packing)
    function(graph.input(first)).output("y")
    (built,) = pipelines = {tuple((d.shader.source, d.constants) for d in graph.plan().dispatches)}
    assert any(constant.name == "batch" and constant.value > 1 for constant in built[0][1])
    for shape in [(2, 5, 37, 9), (1, 1, 1, 1), (3, 70, 3, 5), (1, 3, 141, 2), (1, 2, 9, 1101)]:
        x = sample(shape)
        assert_matches(graph.run(x)["y"], exactly(torch, function, x), note=str(shape))
        pipelines.add(tuple((d.shader.source, d.constants) for d in graph.plan().dispatches))
    assert len(pipelines) == 1


@pytest.mark.parametrize("packing", ["width", "channels"])
def test_norms_of_rows_that_straddle_texels(torch, packing):
    x, weight, bias = sample((2, 14, 13, 15)), sample((15,), seed=1), sample((14,), seed=2)
    graph = graph_for("a GPU", "buffer", packing)
    tensor, functional = graph.input(x), torch.nn.functional
    layer, group = tensor.layer_norm(15, graph.constant(weight)), tensor.group_norm(2, graph.constant(bias))
    assert_matches(layer.numpy(), exactly(torch, functional.layer_norm, x, [15], torch.tensor(weight).double()))
    assert_matches(group.numpy(), exactly(torch, functional.group_norm, x, 2, torch.tensor(bias).double()))
    layer.output()
    assert len(graph.plan().dispatches) == 1


@pytest.mark.parametrize("plan", PLANS[:2])
def test_a_running_sum_that_comes_back_to_zero(torch, plan):
    rise = np.abs(sample((3, 20_000))) * np.float32(1e4)
    x = np.concatenate([rise, -rise[:, ::-1]], 1)
    assert_matches(graph_for(plan).input(x).cumsum(1).numpy(), exactly(torch, torch.cumsum, x, 1))


@pytest.mark.parametrize("plan", PLANS)
def test_millions_of_elements(torch, plan):
    graph = graph_for(plan)
    x = graph.input(np.float32([1, 2]))
    outputs = {name: function(x, 0).output(name) for name, function in ALONG_A_DIM.items()}
    # The first is the longest row that one workgroup takes, with the most iterations in its loops.
    for large in sample((2**22 - 1,)), sample((5_000_003,)):
        run = graph.run(large)
        for name in outputs:
            assert_matches(run[name], exactly(torch, ALONG_A_DIM[name], large, 0), note=name)
    # Equal terms round the same way every time, so their errors add up.
    assert_matches(graph.run(np.full(large.shape, 1000.1, np.float32))["mean"], np.float32([1000.1]))


@pytest.mark.parametrize("plan", PLANS[:2])
@pytest.mark.parametrize("shape", [(3, 777), (2, 1_000_001)])
def test_a_large_mean_costs_no_accuracy(torch, plan, shape):
    x = sample(shape) + np.float32(1e6)
    tensor = graph_for(plan).input(x)
    assert_matches(tensor.var(1).numpy(), torch.tensor(x).var(1).numpy())
    expected = exactly(torch, torch.nn.functional.layer_norm, x, shape[1:])
    assert_matches(tensor.layer_norm(shape[1]).numpy(), expected)


@pytest.mark.parametrize(("storage", "packing"), [("buffer", "width"), ("buffer", "channels")])
@pytest.mark.parametrize("shape", [(2, 3, 2, 5, 3), (2, 3, 1, 2, 2, 3, 2, 5)])
def test_any_set_of_dims(storage, packing, shape):
    x = sample(shape, "int32") % 1000
    tensor = vki.ComputeGraph(storage, packing).input(x)
    every_set = [dims for size in range(1, 9) for dims in itertools.combinations(range(len(shape)), size)]
    for number, dims in enumerate(every_set[:: len(every_set) // 31]):
        keepdim = number % 2 == 0
        assert_matches(tensor.sum(dims, keepdim).numpy(), x.sum(dims, np.int32, keepdims=keepdim), note=str(dims))
    for dim in [None, *range(len(shape))]:
        assert_matches(tensor.argmin(dim).numpy(), np.int32(x.argmin(dim)))


@pytest.mark.parametrize("plan", PLANS[:2])
@pytest.mark.parametrize("packing", ["width", "height"])
@pytest.mark.parametrize("name", ["amin", "argmax", "softmax", "log_softmax", "cumsum", "mean"])
def test_special_values_and_ties(torch, plan, packing, name):
    # One largest float at most: the sum of two overflows or not by the order in which they are added.
    rows = np.array([row for row in itertools.product(SPECIAL, repeat=3) if row.count(SPECIAL[-1]) < 2])
    x = np.concatenate([rows[:, :1], np.full((len(rows), 4), -np.inf if "softmax" in name else 2), rows[:, 1:]], 1)
    x = x.astype(np.float32)
    function = ALONG_A_DIM[name]
    actual = function(graph_for(plan, "buffer", packing).input(x), 1).numpy()
    assert_matches(actual, exactly(torch, function, x, 1))


def test_variance_of_special_values(torch):
    x = np.array(list(itertools.product(SPECIAL[:-1], repeat=3)))
    assert_matches(vki.ComputeGraph().input(x).var(1).numpy(), torch.tensor(x).var(1).numpy())


def test_sum_of_one_long_row():
    x = np.arange(384, dtype=np.float32)[None]
    for plan in PLANS:
        assert graph_for(plan, "texture3d", "channels").input(x).sum(-1).numpy().tolist() == [73536]


@pytest.mark.parametrize(("storage", "packing"), LAYOUTS)
def test_softmax_far_below_zero(storage, packing):
    y = vki.ComputeGraph(storage, packing).full((1, 5), -200.0).softmax(-1)
    assert_matches(y.numpy(), np.full((1, 5), 0.2, np.float32))


@pytest.mark.parametrize("packing", ["width", "height", "channels"])
def test_padding_takes_no_part(torch, packing):
    x = sample((2, 6, 5, 7)) - np.float32(20)
    tensor = with_garbage_in_padding(vki.ComputeGraph(packing=packing).input(x))
    assert np.isnan(tensor.texels()).any()
    dim = {"width": 3, "height": 2, "channels": 1}[packing]
    calls = [(function(tensor, dim), exactly(torch, function, x, dim)) for function in ALONG_A_DIM.values()]
    for name, *arguments in [("group_norm", 2), ("layer_norm", [5, 7]), ("max_pool2d", 3, 2, 1), ("avg_pool2d", 2)]:
        expected = exactly(torch, getattr(torch.nn.functional, name), x, *arguments)
        calls.append((getattr(tensor, name)(*arguments), expected))
    for result, expected in calls:
        assert_matches(result.numpy(), expected, note=result.name)
        assert_zero_padded(result, result.numpy())


@pytest.mark.parametrize("packing", ["width", "height", "channels"])
@pytest.mark.parametrize("shape", [(3, 16), (2, 16, 5), (2, 20, 3, 5), (2, 16, 3, 5), (2, 16, 2, 3, 2)])
def test_groups_that_do_and_do_not_fill_texels(torch, packing, shape):
    x, weight = sample(shape), sample(shape[1:2], seed=1)
    graph = vki.ComputeGraph(packing=packing)
    arguments = *shape[:2], int(np.prod(shape[2:])), 2, 1e-5
    results = graph.input(x).native_group_norm(graph.constant(weight), None, *arguments)
    expected = torch.native_group_norm(torch.tensor(x), torch.tensor(weight), None, *arguments)
    for result, wanted in zip(results, expected, strict=True):
        assert_matches(result.numpy(), wanted.numpy())


@pytest.mark.parametrize("plan", PLANS)
def test_a_long_layer_norm_with_weights(torch, plan):
    x, weight, bias = sample((2, 300_000)), sample((300_000,), seed=1), sample((300_000,), seed=2)
    graph = graph_for(plan)
    y = graph.input(x).layer_norm(300_000, graph.constant(weight), graph.constant(bias))
    affine = (torch.tensor(array).double() for array in (weight, bias))
    assert_matches(y.numpy(), exactly(torch, torch.nn.functional.layer_norm, x, [300_000], *affine))


@pytest.mark.parametrize("plan", PLANS[:2])
def test_a_sum_of_integers_that_does_not_fit_is_an_error(plan):
    graph = graph_for(plan)
    x = graph.input([2**31 - 1, 5, -(2**31), -(2**31), 2**31 - 1] * 3)
    assert x.sum().numpy() == 9
    with pytest.raises(vki.Error, match="cumsum: a sum does not fit int32"):
        x.cumsum(0).numpy()
    bright = graph.full((3, 2160, 1300), 255, dtype="uint8")
    with pytest.raises(vki.Error, match="sum: a sum does not fit int32"):
        bright.sum().numpy()
    assert bright.sum(dtype="int32").numpy() == 255 * 3 * 2160 * 1300 - 2**32


def test_a_graph_made_for_long_rows_takes_many_short_ones():
    graph = vki.ComputeGraph("buffer", "width", limits=vki.Limits(max_buffer_bytes=2**21))
    graph.input((1, 300_000)).amax(1).output()
    x = sample((100_000, 3))
    assert_matches(graph.run(x)[0], x.max(1))


def test_rows_of_nothing():
    x = vki.ComputeGraph().input(np.zeros((2, 0), np.float32))
    assert x.sum(1).numpy().tolist() == [0, 0]
    assert np.isnan([x.mean(1).numpy(), x.var(1).numpy()]).all()
    assert (x.any().numpy(), x.all().numpy()) == (False, True)
    with pytest.raises(vki.Error, match=r"amax: there is no element .* \(2, 0\)"):
        x.amax(1)


@pytest.mark.parametrize("plan", PLANS[:2])
def test_layers_of_models_are_one_dispatch_each(plan):
    graph = graph_for(plan)
    weight = graph.constant(np.ones(384))
    image = graph.input((1, 2048, 7, 7), packing="channels")
    graph.input((1, 128, 384)).native_layer_norm(384, weight, weight, 1e-12)[0].gelu().output()
    graph.input((1, 12, 512, 512)).softmax(-1).output()
    image.adaptive_avg_pool2d(1).output()
    image.max_pool2d_with_indices(3, 2, 1)[0].output()
    assert len(graph.plan().dispatches) == 4


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda x: x.sum([0, -3]), "dim 0 is repeated"),
        (lambda x: x.softmax(3), "dim 3 is out of range"),
        (lambda x: x.to("int32").mean(), "must be float32 or float16"),
        (lambda x: x.var(0, True, correction=1), "not both"),
        (lambda x: x.layer_norm([6]), r"last sizes of shape \(2, 6, 5\)"),
        (lambda x: x.layer_norm(5, x), r"weight must have shape \(5,\)"),
        (lambda x: x.group_norm(4), "must divide the 6 channels"),
        (lambda x: x.batch_norm(None, None, x, x, training=True), r"\.eval\(\)"),
    ],
)
def test_bad_arguments(call, message):
    with pytest.raises(vki.Error, match=message):
        call(vki.ComputeGraph().input((2, 6, 5)))


@pytest.mark.parametrize("empty", range(4))
def test_an_empty_row_has_an_answer_on_a_gpu_too(empty):
    shape = [0 if dim == empty else size for dim, size in enumerate((2, 5, 9, 3))]
    x = vki.ComputeGraph(limits=gpu_limits()).input(np.zeros(shape, np.float32))
    assert (x.sum() + 1).numpy() == 1
    assert np.isnan(x.var(empty).numpy()).all()
