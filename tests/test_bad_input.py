"""Each mistake is a `vki.Error` that names its cause, and leaves the graph as it was."""

import numpy as np
import pytest

import vkinteractive as vki

from .helpers import assert_matches, limits, run_python, sample

DATA = sample((1, 2, 3, 4))
MISTAKES = {
    r"permute: dim 1 is repeated in \[0, 1, -3, 2\]": lambda g, x: x.permute(0, 1, -3, 2),
    "permute: dim 4 is out of range for 4 axes. Use a dim from -4 to 3": lambda g, x: x.permute(0, 1, 2, 4),
    "permute: dims must name each of the 4 axes": lambda g, x: x.permute(1, 0),
    "unsqueeze: dim 6 is out of range": lambda g, x: x.unsqueeze(6),
    "unsqueeze: dim must be a whole number, got 1.5": lambda g, x: x.unsqueeze(1.5),
    "upsample_nearest2d: give exactly one .* None and None": lambda g, x: x.upsample_nearest2d(),
    r"exactly one .* \(4,\) and \(2.0,\)": lambda g, x: x.upsample_nearest2d(4, 2),
    "scale_factors must be positive": lambda g, x: x.upsample_nearest2d(scale_factors=-1),
    r"view: the 24 elements .* do not fill shape \(5, -1\)": lambda g, x: x.view(5, -1),
    "clamp: min and max are both None": lambda g, x: x.clamp(),
    "unknown argument 'mn'. Did you mean 'min'": lambda g, x: x.clamp(mn=0),
    "relu: too many positional": lambda g, x: x.relu(1),
    "gelu: unknown approximate 'tan'. Did you mean 'tanh'": lambda g, x: x.gelu(approximate="tan"),
    "gelu: the input must be float32 or float16": lambda g, x: x.to(dtype="int32").gelu(),
    "relu: tensor 'input' belongs to another graph": lambda g, x: g.call(
        "aten.relu.default", vki.ComputeGraph().input((1,))
    ),
    "relu: x must be a tensor, got 3": lambda g, x: g.call("aten.relu.default", 3),
    "unknown operator 'aten.rleu.default'. Did you mean 'aten.relu.default'": lambda g, x: g.call("aten.rleu.default"),
    "unknown operator 'permute'. Did you mean 'aten.permute.default'": lambda g, x: g.call("permute", x),
    "to: unknown storage 'texture3D'. Did you mean 'texture3d'": lambda g, x: x.to(storage="texture3D"),
    r'to: .* Write .to\(packing="width"\)': lambda g, x: x.to("width"),
    "load_photo: it takes a path": lambda g, x: vki.load_photo(200),
    "input: unknown dtype 'float33'. Did you mean 'float32'": lambda g, x: g.input((1,), dtype="float33"),
    "run: unknown input 'xx'. Did you mean 'x'": lambda g, x: g.run(xx=DATA),
    "unknown output 'yy'. Did you mean 'y'": lambda g, x: g.run()["yy"],
    "got 3 values for the 2 inputs": lambda g, x: g.run(DATA, [1], [1]),
    "given twice": lambda g, x: g.run(DATA, x=DATA),
    "input 'x' has 4 axes.* has 3": lambda g, x: g.run(x=DATA[0]),
    "input 'x' has 4 axes.* has 1": lambda g, x: g.input([1], name="x"),
    r"(?s)view: the 12 elements.*node 'y' made at test_bad_input.py, line \d+: .*x.view": lambda g, x: g.run(
        x=DATA[:, :1], k=[9]
    ),
    "view: the 8 elements": lambda g, x: g.input(DATA[:, :, :1], name="x"),
    r"input 'k': 300 at index \(1,\) does not fit int8": lambda g, x: g.run(x=-DATA, k=[1, 300]),
    "1.5 at index .* does not fit int8": lambda g, x: g.run(k=[1.5]),
    "nan at index .* does not fit int8": lambda g, x: g.run(k=[np.nan]),
    "2147483648 at index .* does not fit int32": lambda g, x: g.constant([2**31]),
    r"1e\+300 at index .* does not fit float32": lambda g, x: g.input([1e300]),
    "full: 256 does not fit uint8": lambda g, x: g.full((1,), 256, dtype="uint8"),
    "full: 70000.0 does not fit float16": lambda g, x: g.full((1,), 7e4, dtype="float16"),
    "rectangular": lambda g, x: g.input([[1], [1, 2]]),
    "real numbers": lambda g, x: g.constant(["one"]),
    "masked elements": lambda g, x: g.constant(np.ma.masked_equal([1, 2], 1)),
    "a tuple is taken as a shape": lambda g, x: g.input((1.0, 2.5)),
    "limits must be a vki.Limits": lambda g, x: vki.ComputeGraph(limits=256),
    "a name must be a string": lambda g, x: x.output(3),
    "over the limit .* too large for this device in every layout": lambda g, x: g.zeros((10**5, 10**5)),
    "upsample_nearest2d: .* too large": lambda g, x: x.upsample_nearest2d(scale_factors=1e5),
    "extent 300 .* limit of 256. These layouts .* would fit: texture3d/width, .* buffer/channels": lambda g, x: g.input(
        (300,), storage="texture3d"
    ),
    "rank 5 .* would fit: buffer/width": lambda g, x: x.unsqueeze(0).to(storage="texture2d"),
}


@pytest.mark.parametrize("message", MISTAKES)
def test_a_mistake_loses_nothing(message):
    graph = vki.ComputeGraph(limits=limits(max_extent_3d=256))
    x = graph.input(DATA, name="x")
    y = x.view(6, 4).output("y")
    graph.input([7], dtype="int8", name="k").output("z")
    with pytest.raises(vki.Error, match=message) as caught:
        MISTAKES[message](graph, x)
    del caught  # its frames hold the tensors that the mistake was made on
    assert (x.shape, y.shape, list(graph.inputs), list(graph.outputs)) == (DATA.shape, (6, 4), ["x", "k"], ["y", "z"])
    run = graph.run()
    assert_matches(run["y"], DATA.reshape(6, 4), exact=True)
    assert run["z"].tolist() == [7]


def test_an_input_with_no_value():
    graph = vki.ComputeGraph()
    a, b = graph.input([1.0], name="a"), graph.input((2,), name="b")
    graph.input((3,), name="unused")
    y = b.neg().output("y")
    for attempt in (graph.run, y.numpy, graph.profile, lambda: graph.run(a=[2, 3])):
        with pytest.raises(vki.Error, match=r"input 'b' of shape \(2,\) has no value yet.*g.run\(b=data\)"):
            attempt()
    assert a.numpy().tolist() == [1]
    assert graph.run(b=[1, 2])["y"].tolist() == [-1, -2]


def test_a_notebook_shows_the_users_lines_and_not_the_librarys():
    script = """
from IPython.core.interactiveshell import InteractiveShell
shell = InteractiveShell.instance()
shell.run_cell("import vkinteractive as vki\\ndef swap(x): return x.permute(0, 0)", store_history=True)
shell.run_cell("swap(vki.ComputeGraph().ones((2, 3)))", store_history=True)
"""
    lines = run_python("-c", script).stdout.splitlines()
    assert lines[0] == "Cell In[2], line 1: swap(vki.ComputeGraph().ones((2, 3)))"
    assert lines[1] == "Cell In[1], line 2: def swap(x): return x.permute(0, 0)"
    assert "permute: dim 0 is repeated" in lines[2]
