"""Ctrl-C ends a kernel's endless loop, and the graph goes on."""

import signal

import numpy as np
import pytest

import vkinteractive as vki
from vkinteractive.glsl.spirv import Module, Op
from vkinteractive.gpu.shaderc import spirv_for

from ..helpers import gpu_limits, limits

# Each ends at once where `x` starts with 0, and never where it starts with 1.
ENDLESS = {
    "empty": "while (on == 1) {}",
    "do": "do { total += x[0]; } while (on == 1);",
    "wrong counter": "for (int i = 0, j = 0; i < on; j++) total += x[j & 3];",
    "wrong way": "for (uint i = 4u; on == 1 && i >= 0u; i--) total += x[i];",
    "counter reset": "for (int i = 0; i < 2 * on; i++) { total += x[i]; i = -1; }",
    "counter passed on": "for (int i = 0; i < 2 * on; i++) reset(i);",
    "in a function": "for (int i = 0; i < 3; i++) total += spin(on);",
    "around a counted one": "while (on == 1) for (int i = 0; i < 4; i++) total += x[i];",
    "with a barrier": "for (int s = on - 1; s >= 0; s >>= 1) { near[s] += 1.0; barrier(); }",
}


def kernel(loop):
    return vki.Kernel(f"""
        shared float near[4];
        float spin(int on) {{ float total = 0.0; while (on == 1) total += x[0]; return total; }}
        void reset(inout int i) {{ i = -1; }}
        void main() {{
          int on = int(x[0]);
          float total = 0.0;
          {loop}
          int turns = 0;
          while (turns * turns < 25000000) turns++;
          result[gl_GlobalInvocationID.x] = total + float(turns);
        }}""")


@pytest.fixture
def interrupt(software):
    """Calls a function, with Ctrl-C as soon as it is waiting for the device."""

    def during(graph, call):
        device = graph.session.device

        def press(_, frame):
            if frame.f_code.co_name == "_finish" and device.is_busy:
                signal.setitimer(signal.ITIMER_REAL, 0)
                raise KeyboardInterrupt

        earlier = signal.signal(signal.SIGALRM, press)
        signal.setitimer(signal.ITIMER_REAL, 0.01, 0.01)
        try:
            call()
            pytest.skip("older Mesa ends a long loop by itself")
        except KeyboardInterrupt:
            pass
        finally:
            signal.setitimer(signal.ITIMER_REAL, 0)
            signal.signal(signal.SIGALRM, earlier)

    return during


@pytest.mark.parametrize(("name", "as_on_gpu"), [*((name, False) for name in ENDLESS), ("in a function", True)])
def test_ctrl_c_ends_an_endless_loop(interrupt, name, as_on_gpu):
    graph = vki.ComputeGraph("buffer", limits=gpu_limits() if as_on_gpu else None)
    kernel(ENDLESS[name])(graph.input(np.zeros(1024), name="x")).output("y")
    for _ in range(2):
        assert graph.run(x=np.zeros(1024))["y"][:256].tolist() == [5000] * 256
        interrupt(graph, lambda: graph.run(x=np.ones(1024)))
    assert vki.ComputeGraph().input([4.0]).sqrt().numpy() == 2


def test_what_a_stopped_run_left_is_not_taken_for_a_result(interrupt):
    graph = vki.ComputeGraph("buffer")
    slow = vki.Kernel("""void main() {
        result[0] = -1.0;
        uint turns = 0u;
        for (uint state = 1u; turns < 30000000u && state != 0u; state = 3u * state + 2u) turns++;
        result[0] = float(turns);
    }""", grid=lambda shape: 1, local_size=(1, 1, 1))  # fmt: skip
    y = slow(graph.input([0.0])).output("y")
    expected = graph.run()["y"]
    interrupt(graph, graph.run)
    assert y.numpy() == expected


def test_an_interrupted_run_leaves_no_error_for_the_next(monkeypatch):
    graph = vki.ComputeGraph()
    graph.constant([5.0, 6.0]).index_select(0, graph.input([0], name="i")).output("y")
    graph.run()
    with monkeypatch.context() as patch:
        patch.setattr("vkinteractive.gpu.device.perf_counter", lambda: signal.raise_signal(signal.SIGINT))
        with pytest.raises(KeyboardInterrupt):
            graph.run(i=[7])
    assert graph.run(i=[1])["y"] == 6


def polls(loop, **options):
    """How many volatile loads the kernel has."""
    graph = vki.ComputeGraph("buffer", **options)
    source = f"void main() {{ int n = x_sizes.x; {loop} result[0] += x[0]; }}"
    vki.Kernel(source)(graph.input([1.0])).output("y")
    (main,) = Module(spirv_for(graph.plan().dispatches[0].shader.source)).functions
    return sum(op == Op.LOAD and len(words) > 3 for op, words in main)


@pytest.mark.parametrize(
    ("loop", "count"),
    [
        ("for (int i = 0; i < n; i++)", 0),
        ("for (uint i = 0u; i < uint(n) / 2u; i += 64u)", 0),
        ("for (int i = n; i >= 0; --i) for (int j = i; j <= n; ++j)", 0),
        ("for (int i = 0; i < n; i--)", 1),
        ("for (int i = 0; i < n; i += n)", 1),
        ("for (int i = 0; i != n; i += 2)", 1),
        ("for (int i = 0; i < 2 || n > 0; i++)", 1),
        ("for (;;) for (int j = 0; j < n; j++)", 1),
    ],
)
def test_only_a_loop_that_may_not_end_pays_for_it(loop, count):
    assert polls(loop) == count


def test_a_kernel_with_every_binding_taken_goes_without():
    assert polls("while (n > 0)", limits=limits(max_storage_buffers=2)) == 0
