"""A user's kernel as a node."""

import re
import subprocess
import sys

import numpy as np
import pytest

import vkinteractive as vki
from vkinteractive.debug import first_departure, probes_of
from vkinteractive.gpu import pipelines

from ..helpers import LAYOUTS, assert_matches, gpu_limits, sample
from .planted import ADD, DOUBLE, GUARD, NEUTRAL, PLANTED, ROW_SUM, SIGMOID, SUM

DATA = sample((2, 5, 3, 4))


def tensor(data=DATA, *layout):
    return vki.ComputeGraph(*layout).input(data, name="x")


@pytest.fixture
def compiled(monkeypatch):
    made, create = [], pipelines.Pipeline.__init__
    monkeypatch.setattr(pipelines.Pipeline, "__init__", lambda *args: (made.append(1), create(*args))[1])
    return made


@pytest.mark.parametrize(("storage", "packing"), LAYOUTS[:6])
def test_three_coordinates_serve_both_textures(storage, packing):
    assert_matches(DOUBLE(tensor(DATA, storage, packing)).numpy(), 2 * DATA)


def test_two_coordinates_serve_a_texture2d():
    flat = DOUBLE.edit("result, pos,", "result, pos.xy,").edit("(x, pos,", "(x, pos.xy,")
    assert_matches(flat(tensor(DATA, "texture2d")).numpy(), 2 * DATA)


def test_resizes_and_is_timed(compiled):
    x = tensor()
    SUM(x.relu()).neg().output("y")
    x.graph.run()
    compiled.clear()
    other = sample((3, 9, 7, 2))
    assert_matches(x.graph.run(other)["y"], -np.maximum(other, 0).sum(1, keepdims=True))
    assert not compiled
    assert [timing.op for timing in x.graph.profile(1).nodes][1] == "kernel"


def test_parameters_change_without_compiling(compiled):
    a = tensor(DATA, "buffer")
    y = ADD(a, b=a, alpha=2).output("y")
    assert_matches(a.graph.run()["y"], 3 * DATA)
    compiled.clear()
    ADD.replace(y, alpha=-3.5)
    assert_matches(a.graph.run()["y"], -2.5 * DATA)
    assert not compiled
    ADD.edit("a[i] +", "").replace(y)
    assert_matches(a.graph.run()["y"], -3.5 * DATA)


def test_constants_vectors_and_another_dtype():
    kernel = NEUTRAL.edit(
        "cos(x_load(at) / 8.0)",
        "ivec4(x_load(at) * line.x + line.y) * (FLIP ? -TIMES : TIMES)",
        parameters={"line": (1.0, 0.0)},
        constants={"TIMES": 2, "FLIP": False},
        out_dtype="int32",
    )
    y = kernel(tensor([1.5, 2.0]), line=[4, 1], TIMES=3, FLIP=True)
    assert_matches(y.numpy(), np.int32([-21, -27]))


def test_shared_memory_and_a_workgroup_declared_in_glsl():
    source = "#version 450\nlayout(local_size_x = 8) in;" + ROW_SUM.source
    assert_matches(ROW_SUM.edit(source=source, local_size=None)(tensor()).numpy(), DATA.sum(3, keepdims=True))


def test_file_with_a_bom_and_crlf(tmp_path):
    (path := tmp_path / "twice.glsl").write_bytes(DOUBLE.source.replace("\n", "\r\n").encode("utf-8-sig"))
    y = vki.Kernel.from_file(path, ["x"])(tensor())
    assert (y.name, vki.Kernel.of(y).source) == ("twice", DOUBLE.source)
    with pytest.raises(vki.Error, match="cannot read"):
        vki.Kernel.from_file(tmp_path / "missing.glsl")


def test_magic():
    from IPython.core.interactiveshell import InteractiveShell

    shell = InteractiveShell.instance()
    try:
        shell.run_line_magic("load_ext", "vkinteractive")
        shell.run_cell_magic("kernel", "twice x", DOUBLE.source)
        shell.run_cell_magic("kernel", 'add a b parameters={"alpha": 2.0}, local_size=(8, 1, 1)', ADD.source)
        twice, add = shell.user_ns["twice"], shell.user_ns["add"]
        with pytest.raises(vki.Error, match="%%kernel NAME"):
            shell.run_cell_magic("kernel", "", DOUBLE.source)
    finally:
        InteractiveShell.clear_instance()
    x = twice(tensor()).to(storage="buffer")
    assert_matches(add(x, x).numpy(), 6 * DATA)


def test_registered_under_a_new_or_a_built_in_name():
    x = tensor()
    try:
        DOUBLE.register("my.double.default").register("aten.relu.default")
        assert "my.double.default" in vki.operators()
        assert_matches(x.graph.call("my.double.default", x).relu().numpy(), 4 * DATA)
    finally:
        DOUBLE.unregister()
    assert "my.double.default" not in vki.operators()
    assert_matches(x.relu().numpy(), np.maximum(DATA, 0))


@pytest.mark.parametrize("storage", ["texture3d", "texture2d", "buffer", "auto"])
def test_built_in_shader_is_edited_in_place_and_still_resizes(storage):
    x = tensor(DATA, storage)
    moved = x.permute(0, 1, 3, 2)
    y = moved.relu()
    y.neg().output("z")
    vki.Kernel.of(moved).replace(moved)
    edited = vki.Kernel.of(y).edit("relu(", "abs(")
    edited.replace(y)
    other = sample((1, 6, 2, 7))
    assert_matches(x.graph.run(other)["z"], -np.abs(other).swapaxes(2, 3))
    assert vki.Kernel.of(y) is edited
    assert first_departure(x.graph).first.name == "relu"


def test_kernel_that_does_not_compile_leaves_the_node_as_it_was():
    y = tensor().relu().output("y")
    with pytest.raises(vki.Error, match="line 5"):
        vki.Kernel.of(y).edit("relu(", "rellu(").replace(y)
    assert_matches(y.graph.run()["y"], np.maximum(DATA, 0))


@pytest.mark.parametrize("storage", ["texture3d", "texture2d"])
def test_compile_error_points_at_the_users_line(storage):
    with pytest.raises(vki.Error) as caught:
        DOUBLE.edit("result_limits", "result_limit")(tensor(DATA, storage))
    assert "line 4: 'result_limit' : undeclared" in str(caught.value)
    assert "4 | if (any(greaterThanEqual(pos, result_limit))) return;" in str(caught.value)
    assert "Did you mean 'result_limits'" in str(caught.value)


@pytest.mark.parametrize(
    ("source", "advice"),
    [
        ("void main() { int i = 0\n}", "Is a ; missing"),
        ("layout(binding = 1) uniform sampler3D x;\nvoid main() {}", "library declares"),
    ],
)
def test_compile_error_advises_on_first_mistakes(source, advice):
    with pytest.raises(vki.Error, match=advice):
        vki.Kernel(source)(vki.ComputeGraph().ones((2,)))


def test_declarations():
    assert "uniform sampler3D x;" in DOUBLE.edit("2.0", "oops").declarations()
    assert "ivec4 x_sizes;" in DOUBLE.declarations()
    assert "float b[];" in ADD.declarations(*[tensor(DATA, "buffer")] * 2)


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"source": "double.glsl"}, "from_file"),
        ({"inputs": []}, "at least one"),
        ({"inputs": ["x", "x"]}, "taken"),
        ({"inputs": ["result"]}, "taken"),
        ({"inputs": ["x; //"]}, "cannot be a name"),
        ({"inputs": ["input"]}, "reserved word"),
        ({"inputs": ["y"]}, "tensors are result, y"),
        ({"parameters": {"x_sizes": 1}}, "taken"),
        ({"parameters": {"by": "two"}}, "must be a number"),
        ({"parameters": {"by": 2**40}}, "does not fit"),
        ({"local_size": (8, 8)}, "three numbers"),
        ({"local_size": (8, 0, 1)}, "three numbers"),
        ({"local_size": (64, 64, 64)}, "over the device's limit"),
        ({"out_shape": (1, 2)}, "must be a function"),
        ({"out_shape": lambda a, b: a}, "one shape per input"),
        ({"grid": lambda shape: shape}, "up to three"),
        ({"source": ROW_SUM.source.replace("partial[8]", "partial[1 << 20]")}, "shared memory"),
    ],
)
def test_mistakes_are_clear_errors(fields, message):
    with pytest.raises(vki.Error, match=message):
        DOUBLE.edit(**fields)(tensor())


def test_wrong_arguments():
    with pytest.raises(vki.Error, match="takes tensors"):
        DOUBLE(DATA)
    with pytest.raises(vki.Error, match="x is a buffer"):
        DOUBLE(tensor(DATA, "buffer"))
    with pytest.raises(vki.Error, match="another graph"):
        ADD(tensor(), tensor())
    with pytest.raises(vki.Error, match="no shader"):
        vki.Kernel.of(tensor())


def test_departure_names_the_kernel_that_dirtied_the_padding():
    dirty = PLANTED["sigmoid of padding"].kernel.edit(name="dirty")
    y = PLANTED["sum of padding"].kernel(dirty(tensor())).output("y")
    assert "An earlier kernel, 'dirty', left its padding dirty" in first_departure(y.graph).first.message
    SIGMOID.replace(y.graph.tensor("dirty"))
    assert first_departure(y.graph).ok


def test_probes():
    probes = 'PROBE(pos, pos); PROBE("first lane", texelFetch(x, pos, 0).x); PROBE(odd, pos.x % 2 == 1);'
    x = tensor()
    y = DOUBLE.edit(GUARD, f"{GUARD} {probes} if (pos.y == 1) PROBE(some, 7u); // PROBE(no, 1)\n")(x)
    found = probes_of(y)
    assert list(found) == ["pos", "first lane", "odd", "some"]
    np.testing.assert_array_equal(found["pos"], np.moveaxis(np.indices((4, 3, 4))[::-1], 0, -1))
    np.testing.assert_array_equal(found["first lane"], x.texels()[..., 0])
    assert found["odd"][0, 0].tolist() == [False, True, False, True]
    np.testing.assert_array_equal(found["some"][0, :, 0], [np.nan, 7, np.nan])
    assert_matches(y.numpy(), 2 * DATA)
    assert probes_of(x) == probes_of(x.relu()) == probes_of(DOUBLE(x)) == {}


def test_probe_in_a_built_in_shader():
    y = tensor(DATA, "buffer", "width").relu()
    vki.Kernel.of(y).edit("  result_write", "  PROBE(before, v0);\n  result_write").replace(y)
    np.testing.assert_array_equal(probes_of(y)["before"].ravel(), DATA.ravel())


def test_importing_the_package_leaves_the_tools_unloaded():
    code = "import sys, vkinteractive as v; assert 'vkinteractive.debug' not in sys.modules; v.Kernel, v.debug.check"
    subprocess.run([sys.executable, "-c", code], check=True)


WITH_PACKED_WEIGHTS = {
    "product": lambda x: x @ x.graph.constant(sample((6, 3))),
    "convolution": lambda x: x.conv2d(x.graph.constant(sample((8, 8, 2, 2)))),
    "depthwise": lambda x: x.conv2d(x.graph.constant(sample((8, 1, 2, 2))), groups=8),
}


@pytest.mark.parametrize("step", [0, 1])
@pytest.mark.parametrize("name", WITH_PACKED_WEIGHTS)
@pytest.mark.parametrize("as_on_gpu", [False, True])
def test_an_edit_to_a_packing_shader_takes_effect_and_can_be_undone(name, step, as_on_gpu):
    """Packed weights outlast a resize, and stay on the device between runs."""
    graph = vki.ComputeGraph(packing="height", limits=gpu_limits() if as_on_gpu else None)
    y = WITH_PACKED_WEIGHTS[name](graph.input(sample((1, 8, 3, 6)), name="x")).output("y")
    graph.run()
    right = graph.run(x=sample((2, 8, 5, 6)))["y"]
    kernel = vki.Kernel.of(y, step)
    (stored,) = re.findall(r"result_write\w*\(\S+ ", kernel.source)
    kernel.edit(stored, f"{stored}-").replace(y)
    np.testing.assert_array_equal(graph.run()["y"], -right)
    kernel.replace(y)
    np.testing.assert_array_equal(graph.run()["y"], right)
