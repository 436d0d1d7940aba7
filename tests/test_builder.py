"""The builder as a notebook uses it."""

import inspect
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import vkinteractive as vki

from .helpers import assert_matches, run_python, sample


def test_outputs_by_name_position_and_tensor():
    graph = vki.ComputeGraph()
    a, b = graph.input([1.0, -2.0], name="a"), graph.input([3.0], name="b")
    y, z = a.relu().output("y"), b.neg().output("z")
    run = graph.run()
    assert run["y"].tolist() == run[0].tolist() == run[y].tolist() == [1, 0]
    assert run["z"].tolist() == run[-1].tolist() == run[z].tolist() == [-3]
    assert (y.name, len(run), list(dict(run))) == ("y", 2, ["y", "z"])


def test_inputs_left_out_keep_their_last_value():
    graph = vki.ComputeGraph()
    graph.input([1.0], name="a").neg().output("y")
    graph.input([2.0], name="b").neg().output("z")
    assert [r.tolist() for r in graph.run([5], [6])] == [[-5], [-6]]
    assert [r.tolist() for r in graph.run(b=[7, 8])] == [[-5], [-7, -8]]
    assert [r.tolist() for r in graph.run([9])] == [[-9], [-7, -8]]


def test_arrays_are_never_shared_with_the_caller():
    data = np.ones(5, np.float32)
    graph = vki.ComputeGraph("buffer")
    graph.input(data, name="x").output("y")
    graph.constant(data).output("c")
    data[:] = 2
    first = graph.run()
    graph.run(x=data)
    data[:] = 3
    first["c"][:] = 4
    assert (first["y"][0], graph.run()["y"][0], graph.run()["c"][0]) == (1, 2, 1)


def test_a_tensor_that_was_fused_away_can_be_looked_at():
    graph = vki.ComputeGraph()
    middle = graph.input([1.0, -2.0], name="x").neg()
    middle.relu().output("y")
    graph.run(x=[3, -4, 5])
    assert len(graph.plan().dispatches) == 1
    assert middle.numpy().tolist() == np.asarray(middle).tolist() == [-3, 4, -5]
    assert graph.run()["y"].tolist() == [0, 4, 0]


def test_running_a_cell_again_replaces_its_nodes():
    graph = vki.ComputeGraph()
    first = graph.input([0.0], name="x")
    for value, packing in ((1.0, "width"), (2.0, "height")):
        x = graph.input([value] * 3, name="x", packing=packing)
        (x.neg() * graph.constant([value], name="scale")).output("y")
        assert x is first
        assert x.layout.packing == packing
        assert graph.run()["y"].tolist() == [-(value**2)] * 3
    assert len(graph.ir.nodes) == 4


def test_a_result_keeps_its_first_inputs_layout():
    x = vki.ComputeGraph().input((2, 3, 4), storage="texture2d", packing="height", dtype="int8")
    for result in (x.exp(), x.permute(2, 0, 1), x.view(-1), x.zeros_like(), x.to(dtype="bool")):
        assert (result.layout.storage, result.layout.packing) == ("texture2d", "height")


def test_fills_take_the_four_keywords():
    graph = vki.ComputeGraph()
    ones = graph.ones((2, 3), dtype="uint8", name="ones", storage="buffer", packing="height")
    assert (ones.name, ones.layout) == ("ones", vki.Layout((2, 3), "buffer", "height", dtype="uint8"))
    assert [graph.full((), value).dtype.name for value in (1.0, 1, True)] == ["float32", "int32", "bool"]
    assert graph.zeros(3).numpy().tolist() == [0, 0, 0]


FORMS = {
    "Fortran order": np.asfortranarray,
    "strided": lambda a: np.repeat(a, 2, axis=-1)[..., ::2],
    "reversed": lambda a: a[::-1].copy()[::-1],
    "big-endian": lambda a: a.astype(">f4"),
    "float64": lambda a: a.astype(np.float64),
    "read-only": lambda a: np.broadcast_to(a, a.shape),
    "masked, with nothing hidden": np.ma.masked_invalid,
    "list": np.ndarray.tolist,
}


@pytest.mark.parametrize("as_made", FORMS.values(), ids=FORMS)
@pytest.mark.parametrize("storage", ["texture3d", "buffer"])
def test_data_as_users_make_it(as_made, storage):
    data = sample((2, 6, 3, 5))
    graph = vki.ComputeGraph(storage)
    graph.input(as_made(-data), name="x").neg().output("y")
    assert_matches(graph.run()["y"], data, exact=True)
    assert_matches(graph.run(x=as_made(data))["y"], -data, exact=True)
    assert_matches(graph.constant(as_made(data)).numpy(), data, exact=True)


@pytest.mark.parametrize(
    ("storage", "packing"), [("texture3d", "channels"), ("texture2d", "width"), ("buffer", "height")]
)
def test_an_array_large_enough_to_be_copied_in_threads(storage, packing):
    data = sample((2, 6, 421, 423))
    assert_matches(vki.ComputeGraph(storage, packing).input(data).neg().numpy(), -data, exact=True)


def test_pytorch_tensors_as_data(torch):
    data = torch.arange(6.0, requires_grad=True).reshape(2, 3).T
    graph = vki.ComputeGraph()
    assert graph.input(data).numpy().tolist() == graph.constant(data.bfloat16()).numpy().tolist() == data.tolist()
    assert graph.input(data.shape, dtype=torch.int64).layout == vki.Layout((3, 2), dtype="int32")


def test_wide_data_is_stored_in_32_bits():
    graph = vki.ComputeGraph()
    stored = [graph.input(np.ones(2, dtype)).numpy().dtype.name for dtype in ("f8", "i8", "u2")]
    assert stored == ["float32", "int32", "int32"]


def test_methods_have_signatures_and_docstrings():
    assert list(inspect.signature(vki.Tensor.clamp).parameters) == ["self", "min", "max"]
    assert "aten.clamp.default" in vki.Tensor.clamp.__doc__
    x = vki.ComputeGraph().input((2, 3))
    assert x.permute(1, 0).shape == x.permute((1, 0)).shape == x.permute(dims=[-1, -2]).shape == (3, 2)


def test_choosing_a_device(monkeypatch):
    best = vki.devices()[0]
    assert vki.ComputeGraph().device is vki.ComputeGraph(device=0).device is best
    assert vki.ComputeGraph(device=best.name[1:5].upper()).device is best
    monkeypatch.setenv("VKINTERACTIVE_DEVICE", "no such card")
    with pytest.raises(vki.Error, match="no device matches 'no such card'"):
        vki.ComputeGraph()


def test_importing_opens_no_device_and_loads_no_heavy_library():
    heavy = "{'vulkan', 'cffi', 'matplotlib', 'ipywidgets', 'torch', 'rattler'}"
    result = run_python("-c", f"import sys, vkinteractive as v; v.Layout((3,)); print({heavy} & set(sys.modules))")
    assert result.stdout.strip() == "set()", result.stderr


@pytest.mark.skipif(sys.version_info < (3, 15), reason="imports are lazy from Python 3.15")
def test_the_devices_layers_load_with_the_first_graph():
    layers = "{'vkinteractive.planning', 'vkinteractive.gpu.device', 'vkinteractive.runtime.session', 'numpy.ma'}"
    count = f"print(len({layers} & set(sys.modules)))"
    result = run_python("-c", f"import sys, vkinteractive as v; {count}; v.ComputeGraph().input([1]).numpy(); {count}")
    assert result.stdout.split() == ["0", "3"], result.stderr


def test_graphs_run_from_several_threads():
    shared = vki.ComputeGraph()
    shared.input((1,), name="x").neg().output("y")

    def work(number):
        data = np.full(1 + number % 5, number, np.float32)
        own = vki.ComputeGraph().input(data).abs()
        return shared.run(x=data)["y"].tolist() == (-data).tolist() and own.numpy().tolist() == data.tolist()

    with ThreadPoolExecutor(4) as pool:
        assert all(pool.map(work, range(100)))


def test_a_look_never_starts_from_a_stale_output():
    graph = vki.ComputeGraph()
    y = graph.input([1.0], name="x").neg().output("y")
    z = y.exp().log()
    for value in (2.0, 3.0):
        graph.run(x=[value])
        assert z.numpy() == pytest.approx(-value)
        graph.input([10 * value], name="x")
        assert (y.numpy(), z.numpy()) == (-10 * value, pytest.approx(-10 * value))
