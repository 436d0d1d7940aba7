"""Whatever is dropped, in whatever order, gives its memory back."""

import gc
import itertools
import weakref

import numpy as np
import pytest

import vkinteractive as vki

from .helpers import run_python


def used_bytes():
    gc.collect()
    return vki.ComputeGraph().session.device.allocator.used_bytes


@pytest.mark.parametrize("order", list(itertools.permutations(["graph", "x", "y", "run"]))[::3])
def test_dropping_in_any_order(order):
    before = used_bytes()
    held = {"graph": vki.ComputeGraph()}
    held["x"] = held["graph"].input([1.0, -1.0])
    held["y"] = held["x"].relu().output("y")
    held["run"] = held["graph"].run()
    for name in order:
        del held[name]
        assert "y" not in held or held["y"].numpy().tolist() == [1, 0]
        assert "run" not in held or held["run"]["y"].tolist() == [1, 0]
    assert used_bytes() == before


def test_nodes_left_behind_hold_no_device_memory():
    graph = vki.ComputeGraph()
    left_behind, used = [], set()
    for _ in range(4):
        x = graph.input(np.ones((64, 64)))
        left_behind.append((x + graph.constant(np.ones((64, 64)))).exp().output("y"))
        graph.run()
        left_behind[0].numpy()
        used.add(used_bytes())
    assert len(used) == 1
    assert left_behind[0].numpy()[0, 0] == pytest.approx(np.exp(2))


CHURN = """
import numpy as np, psutil, vkinteractive as vki

def churn(count):
    for number in range(count):
        graph = vki.ComputeGraph()
        graph.input(np.ones((3, 16, 16)), name="x").relu().permute(0, 2, 1).output("y")
        graph.run()
        graph.run(x=np.ones((3, 16, 1 + number % 16)))
    allocator = graph.session.device.allocator
    del graph
    print(psutil.Process().memory_info().rss, allocator.used_bytes, allocator.reserved_bytes)

churn(200)
churn(1000)
"""


def test_a_thousand_graphs_leave_memory_flat():
    result = run_python("-c", CHURN)
    assert result.returncode == 0, result.stderr
    (host, *device), (host_after, *device_after) = (map(int, line.split()) for line in result.stdout.splitlines())
    assert device_after == device
    assert device[0] == 0
    assert host_after - host < 2 * 2**20


def test_the_interpreter_exits_cleanly_with_graphs_alive():
    # Imported first, this suite's conftest turns the validation layer on; it reports what was not destroyed.
    script = """
import atexit
atexit.register(lambda: print(validation_messages))
from tests.conftest import validation_messages
import vkinteractive as vki
graph = vki.ComputeGraph()
graph.cycle = graph.input([1.0]).relu().output("y")
graph.profile(repeats=1)
"""
    result = run_python("-c", script)
    assert (result.returncode, result.stdout, result.stderr) == (0, "[]\n", "")


@pytest.fixture
def no_collector():
    """The collector does not feel device memory, so a dropped graph must not wait for it."""
    gc.disable()
    yield
    gc.enable()


def test_a_dropped_graph_is_freed_at_once(no_collector):
    graph = vki.ComputeGraph()
    y = (graph.input(np.ones((2, 4)))[:, 1:] @ np.ones((3, 2), np.float32)).softmax(-1).output("y")
    graph.profile(repeats=1), y.numpy(), graph._repr_html_(), y._repr_html_()
    session = weakref.ref(graph.session)
    del graph, y
    assert session() is None


def test_a_dropped_model_is_freed_at_once(torch, no_collector):
    layer = torch.nn.TransformerEncoderLayer(8, 2, 16, batch_first=True).eval()
    graph = vki.from_torch(layer, (torch.ones(1, 3, 8),))
    graph.run()
    session = weakref.ref(graph.session)
    del graph
    assert session() is None
