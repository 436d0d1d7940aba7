"""from_torch as users meet it: names, sizes, errors and the comparison with PyTorch."""

import io
import subprocess
import sys

import numpy as np
import pytest

import vkinteractive as vki
from vkinteractive.runtime import sources

from .helpers import assert_like_pytorch, module_of, with_statistics


@pytest.fixture
def network(nn):
    block = nn.Sequential(nn.Conv2d(3, 8, 3, 2), nn.BatchNorm2d(8), nn.ReLU(inplace=True))
    return with_statistics(nn.Sequential(block, nn.AdaptiveAvgPool2d(1), nn.Flatten(), nn.Linear(8, 5)))


def test_importing_the_library_does_not_import_pytorch():
    code = "import sys, vkinteractive; vkinteractive.from_torch; sys.exit('torch' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


def test_inputs_and_outputs_are_named_as_in_forward(torch, nn):
    class Model(nn.Module):
        def forward(self, X, pair, count, *, mask=None):
            return {"total": (X + pair[0] - pair[1]) * count, "rest": (X, None, mask.sum(), X.shape[0])}

    x, mask = torch.arange(3.0), torch.tensor([True, False, True])
    graph = vki.from_torch(Model().eval(), {"X": x, "pair": [x, x], "count": 2, "mask": mask})
    assert list(graph.inputs) == ["X", "pair_0", "pair_1", "mask"]
    run = graph.run(pair_1=[1, 1, 1])
    results = {name: run[name].tolist() for name in graph.outputs}
    assert results == {"total": [-2, 2, 6], "rest_0": [0, 1, 2], "rest_2": 2, "rest_3": 3}


def test_examples_as_users_make_them(torch, network):
    x = torch.randn(1, 3, 9, 9)
    expected = network(x).detach().numpy()
    reversed_view = x.numpy().astype(np.float64)[..., ::-1].copy()[..., ::-1]
    for example in (x, [x.clone().requires_grad_()], (reversed_view,), x.to(memory_format=torch.channels_last)):
        np.testing.assert_allclose(vki.from_torch(network, example).run()["output"], expected, atol=1e-5)


@pytest.mark.parametrize(
    "options", [{"storage": "texture3d"}, {"storage": "buffer", "packing": "height"}, {"fuse": False}]
)
def test_graph_options(torch, network, options):
    x = torch.randn(2, 3, 9, 9)
    graph = vki.from_torch(network, (x,), **options)
    assert_like_pytorch(graph, network, x)
    assert all(getattr(graph, name) == value for name, value in options.items())


def test_nodes_know_their_module_and_line(torch, nn, network):
    model = module_of(lambda x, body: body(x).exp(), body=network)
    graph = vki.from_torch(model, (torch.randn(1, 3, 9, 9),))
    origins = {node.origin.name: node.origin for node in graph.ir.nodes}
    modules = [origins[name].module for name in ("conv2d", "fold_batch_norm", "relu", "body.3.weight", "output")]
    assert modules == ["body.0.0", "body.0.1", "body.0.2", "body.3", ""]
    assert "body(x).exp()" in origins["output"].line.text


def test_a_line_is_the_innermost_also_outside_forward(torch):
    def helper(x):
        return x.sin()

    graph = vki.from_torch(module_of(lambda x: helper(x).exp()), (torch.ones(3),))
    assert graph.tensor("sin").ref.node.origin.line.text == "return x.sin()"


def test_tied_weights_are_one_constant_and_the_graph_owns_it(torch, nn):
    model, ids = nn.Sequential(nn.Embedding(7, 4), nn.Linear(4, 7, bias=False)).eval(), torch.tensor([3, 6])
    model[1].weight = model[0].weight
    expected = model(ids).detach().numpy()
    graph = vki.from_torch(model, (ids,))
    model[0].weight.data.zero_()
    assert sum(node.origin.op == "constant" for node in graph.ir.nodes) == 1
    np.testing.assert_allclose(graph.run()[0], expected, atol=1e-5)
    with pytest.raises(vki.Error, match="index 7 is out of range"):
        graph.run([0, 7])


def test_weights_go_up_once_with_a_progress_bar(torch, network, monkeypatch, capsys):
    monkeypatch.setattr(sources, "_LEAST_BYTES_WITH_PROGRESS", 1)
    graph = vki.from_torch(network, (torch.randn(2, 3, 9, 9),), dynamic_shapes="auto")
    graph.run()
    assert "uploading weights" in capsys.readouterr().err
    for shape in [(1, 3, 20, 7), (3, 3, 3, 3), (2, 3, 9, 9)]:
        assert_like_pytorch(graph, network, torch.randn(shape))
    assert not capsys.readouterr().err


@pytest.mark.parametrize("saved", [False, True])
def test_sizes_are_worked_out_anew_for_each_run(torch, saved):
    def forward(x):
        length = x.shape[1]
        return x.view(-1, length // 2, 2)[:, : length // 4] / length**0.5 + torch.arange(length)[-2:]

    model, half = module_of(forward), torch.export.Dim("half", min=4, max=20)
    program = torch.export.export(model, (torch.randn(3, 12),), dynamic_shapes=({1: 2 * half},))
    if saved:
        torch.export.save(program, file := io.BytesIO())
        program = torch.export.load(file)
    graph = vki.from_torch(program)
    shaders = set()
    for length in (12, 40, 10):
        x = torch.randn(3, length)
        assert_like_pytorch(graph, model, x)
        shaders.add(tuple(dispatch.shader.source for dispatch in graph.plan().dispatches))
    assert len(shaders) == 1
    for shape, rule in [
        ((3, 42), "dim 1 at most 40"),
        ((3, 6), "dim 1 at least 8"),
        ((3, 11), "dim 1 equal to 2"),
        ((2, 12), "dim 0 equal to 3"),
    ]:
        with pytest.raises(vki.Error, match=rule):
            graph.run(torch.randn(shape))
    np.testing.assert_allclose(graph.run()[0], model(x), atol=1e-5)


def test_a_dynamic_size_of_one_can_be_squeezed(torch):
    model = module_of(lambda x: x.squeeze(0).sum(0))
    assert_like_pytorch(vki.from_torch(model, (torch.randn(2, 8),), dynamic_shapes="auto"), model, torch.randn(1, 8))


def test_an_exported_programs_module_imports(torch, network):
    x = torch.randn(1, 3, 9, 9)
    assert_like_pytorch(vki.from_torch(torch.export.export(network, (x,)).module(), (x,)), network, x)


def test_sizes_that_export_wrote_into_the_program_cannot_change(torch):
    model = module_of(lambda x: x / x.shape[0])
    with pytest.raises(vki.Error, match=r"shape \(5,\), but the model was exported with dim 0 equal to 4"):
        vki.from_torch(model, (torch.ones(4),)).run(torch.ones(5))


@pytest.mark.parametrize("saved", [False, True])
def test_sizes_that_would_take_another_branch_are_refused(torch, saved):
    model = module_of(lambda x: x + 1 if x.shape[0] % 3 else x - 1)
    program = torch.export.export(model, (torch.ones(6),), dynamic_shapes=({0: torch.export.Dim.AUTO},))
    if saved:
        torch.export.save(program, file := io.BytesIO())
        program = torch.export.load(file)
    graph = vki.from_torch(program)
    assert_like_pytorch(graph, model, torch.randn(9))
    for size in (7, 1):
        with pytest.raises(vki.Error, match="exported for sizes with"):
            graph.run(torch.ones(size))


def test_a_branch_on_whether_a_computed_size_is_one_is_checked(torch):
    model = module_of(lambda x: x + 1 if x.shape[0] // 4 == 1 else x)
    with pytest.raises(vki.Error, match="exported for sizes with"):
        vki.from_torch(model, (torch.ones(8),), dynamic_shapes="auto").run(torch.ones(5))


def test_arguments_that_are_not_tensors_are_fixed(torch, nn):
    class Model(nn.Module):
        def forward(self, x, count):
            return x[:count], "a label"

    model, x = Model().eval(), torch.randn(4)
    program = torch.export.export(model, (x, 2))
    assert_like_pytorch(vki.from_torch(program, (x, 2)), lambda x: model(x, 2), x)
    with pytest.raises(vki.Error, match="exported with count=2, got 3"):
        vki.from_torch(program, (x, 3))
    with pytest.raises(vki.Error, match="'x' must be a tensor"):
        vki.from_torch(program, (1.0, 2))
    with pytest.raises(vki.Error, match="'count' is a dynamic number"):
        vki.from_torch(model, (x, 2), dynamic_shapes=(None, torch.export.Dim.DYNAMIC))


def test_tensors_without_dense_elements_are_refused(torch):
    adjacency = torch.eye(2).to_sparse()
    with pytest.raises(vki.Error, match="to_dense"):
        vki.from_torch(module_of(lambda x: adjacency @ x), (torch.ones(2, 2),))
    with pytest.raises(vki.Error, match="'x' is on the meta device"):
        vki.from_torch(module_of(lambda x: x + 1), (torch.ones(2, device="meta"),))


def test_unsupported_operators_are_reported_together(torch, nn):
    model = module_of(
        lambda x, volume, head: head(volume(x).relu()),
        volume=nn.Sequential(module_of(torch.lgamma), nn.Tanh(), module_of(torch.lgamma)),
        head=module_of(lambda x: x.cummax(0)[0].erfinv() + x.nonzero().sum() * x.sum().item()),
    )
    with pytest.raises(vki.Error) as caught:
        vki.from_torch(model, (torch.randn(1, 1, 2, 2, 2),))
    lines = [line.strip().partition(" (")[0] for line in str(caught.value).splitlines()[1:-1]]
    others = [f"aten.{name}.default in head" for name in ("cummax", "erfinv", "nonzero", "item")]
    assert lines == ["aten.lgamma.default in volume.0, volume.2", *others]


@pytest.mark.parametrize("stage", ["module", "exported", "decomposed"])
@pytest.mark.parametrize("layer", ["Dropout", "BatchNorm1d"])
def test_training_mode_is_an_error(torch, nn, layer, stage):
    model, x = nn.Sequential(nn.Dropout() if layer == "Dropout" else nn.BatchNorm1d(3)).eval(), torch.randn(2, 3)
    model[0].train()
    if stage != "module":
        model = torch.export.export(model, (x,))
    with pytest.raises(vki.Error, match=r"training mode.*\.eval\(\)"):
        vki.from_torch(model.run_decompositions() if stage == "decomposed" else model, (x,))


def test_a_model_with_state_is_refused(torch, nn):
    class Counter(nn.Module):
        def __init__(self):
            super().__init__()
            self.register_buffer("total", torch.zeros(2))

        def forward(self, x):
            return self.total.add_(x) * 2

    with pytest.raises(vki.Error, match="changes 'total'"):
        vki.from_torch(Counter().eval(), (torch.ones(2),))


def test_bad_arguments(torch, network):
    x = torch.randn(1, 3, 9, 9)
    program = torch.export.export(network, (x,))
    for args, kwargs, message in [
        ((print, (x,)), {}, "must be a torch.nn.Module"),
        ((network,), {}, "needs example inputs"),
        ((network, (x, x)), {}, "cannot trace"),
        ((program, (x, x)), {}, "takes 1 inputs"),
        ((program, (x[0],)), {}, "axes"),
        ((program,), {"dtype": "int8"}, "dtype must be"),
        ((program,), {"dynamic_shapes": "auto"}, "are settled"),
    ]:
        with pytest.raises(vki.Error, match=message):
            vki.from_torch(*args, **kwargs)


@pytest.mark.parametrize("dtype", [None, "float16"])
def test_compare_shows_the_first_node_that_departs(torch, network, dtype):
    graph = vki.from_torch(network, (torch.randn(1, 3, 9, 9),), dtype=dtype)
    graph.run(torch.randn(1, 3, 9, 9))
    comparison = graph.compare()
    assert comparison.ok
    assert sum(row.error is not None and row.op != "input" for row in comparison.rows) == 5
    network[0][1].running_mean += 1  # PyTorch's own copy: the graph keeps the old one
    first = graph.compare().first
    assert (first.name, first.made_at.split()[:2]) == ("conv2d", ["in", "0.0"])


def test_compare_ignores_what_uninitialized_memory_held(torch):
    graph = vki.from_torch(module_of(lambda x: torch.empty_like(x).copy_(x) + 1), (torch.randn(64),))
    torch.use_deterministic_algorithms(True)  # which fills it with NaN
    try:
        assert graph.compare().ok
    finally:
        torch.use_deterministic_algorithms(False)


def test_compare_follows_arithmetic_on_sentinels(torch):
    def buckets(x):  # as in T5, where the logarithm of 0 is computed and then not used
        most = torch.full_like(x, torch.iinfo(torch.int64).max)
        return torch.where(x < 2, x, 2 + x.float().log().long()), most - x

    assert vki.from_torch(module_of(buckets), (torch.arange(5),)).compare().ok
