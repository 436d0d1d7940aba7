"""A bad kernel harms neither other tensors nor the process."""

import os
import signal

import numpy as np
import psutil
import pytest

import vkinteractive as vki
from vkinteractive.debug.worker import Worker

from ..helpers import sample
from .planted import DOUBLE, GUARD, PLANTED

WILD = {
    "buffer": "for (int i = -3000; i < 3000; i++) if (i < 0 || i > 63) result[i * FAR] = x[i * FAR] + 9.0;",
    "texels": "for (int i = 16; i < 3000; i++) result_texels[i * FAR] = x_texels[-i * FAR] + 9.0;",
    "accessor": "for (int i = 16; i < 3000; i++) result_write(ivec4(0, 0, 0, i * FAR), x_load(ivec4(-i * FAR)));",
    "shared": "for (int i = 4; i < 3000; i++) near[i * FAR] = near[-i * FAR] + 9.0;",
    "local": "float own[40]; for (int i = 40; i < 3000; i++) own[i * FAR] = own[-i * FAR] + 9.0; near[0] = own[FAR];",
    "texture": """for (int i = 64; i < 3000; i++) {
        imageStore(result, ivec3(i * FAR), texelFetch(x, ivec3(-i * FAR), i) + 9.0); }""",
}


@pytest.mark.parametrize("name", WILD)
def test_wild_accesses_change_no_other_tensor(software, name):
    data = sample((64,))
    graph = vki.ComputeGraph("texture3d" if name == "texture" else "buffer", fuse=False)
    x = graph.input(data)
    x.neg().output("before")
    wild = vki.Kernel(f"shared float near[4];\nvoid main() {{ {WILD[name]} }}", parameters={"FAR": 1})
    wild(x).output("near")
    wild(x, FAR=300_007).output("far")
    x.abs().output("after")
    for _ in range(2):
        run = graph.run()
        np.testing.assert_array_equal([run["before"], run["after"], x.numpy()], [-data, np.abs(data), data])


def test_outside_a_read_gives_zero_and_a_write_is_dropped():
    data = sample((1, 4, 2, 3))
    shifted = DOUBLE.edit(GUARD, "").edit("(x, pos,", "(x, pos + ivec3(1, 0, 0),")
    expected = 2 * np.concatenate([data[..., 1:], np.zeros_like(data[..., :1])], -1)
    np.testing.assert_array_equal(shifted(vki.ComputeGraph().input(data)).numpy(), expected)


@pytest.fixture
def no_child_left():
    before = set(psutil.Process().children(recursive=True))
    yield
    assert set(psutil.Process().children(recursive=True)) <= before


def test_check_runs_in_a_child_that_ends_with_it(no_child_left):
    assert vki.check(DOUBLE, lambda x: 2 * x).ok
    assert vki.check(DOUBLE, lambda x: 2 * x, storage="texture2d").ok
    assert vki.check(DOUBLE, lambda x: 3 * x).findings[0].kind == "mismatch"


@pytest.mark.parametrize("name", ["empty endless loop", "wild write"])
def test_loops_and_wild_writes_end_as_findings(software, no_child_left, name):
    planted = PLANTED[name]
    assert vki.check(planted.kernel, **planted.options).findings[0].kind == planted.kind


def test_driver_that_goes_down_is_a_crash(software, no_child_left, monkeypatch):
    run = Worker.run

    def run_then_die(worker, job):
        outcomes = run(worker, job)
        os.kill(worker._child.pid, signal.SIGKILL)
        return outcomes

    monkeypatch.setattr(Worker, "run", run_then_die)
    (finding,) = vki.check(DOUBLE).findings
    assert finding.kind == "crash"
    assert "signal 9" in finding.message


def test_grid_too_large_to_end_in_time_is_a_timeout(software, no_child_left, monkeypatch):
    monkeypatch.setattr("vkinteractive.debug.worker._SECONDS_OF_GRACE", 0.2)
    (finding,) = vki.check(DOUBLE.edit(grid=lambda shape: (60_000, 60_000, 1)), timeout=0.01).findings
    assert finding.kind == "timeout"


def test_interrupt_leaves_no_child(no_child_left):
    def interrupted(x):
        if x.size > 300:
            raise KeyboardInterrupt
        return 2 * x

    with pytest.raises(KeyboardInterrupt):
        vki.check(DOUBLE, interrupted)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"reference": 2}, "must be a function"),
        ({"reference": lambda x, y: x}, "the reference raised TypeError"),
        ({"reference": lambda x: None}, "must return an array"),
        ({"reference": lambda x: np.stack([x, x])}, "out_shape"),
        ({"shapes": (1, 4, 2, 2)}, "list of shapes"),
        ({"shapes": []}, "empty"),
        ({"shapes": [((2,), (3,))]}, "2 shapes for 1"),
        ({"shapes": [(4000, 4000)]}, "over the limit"),
        ({"storage": "texture"}, "Did you mean"),
        ({"storage": "buffer"}, "line 5"),
        ({"timeout": 0}, "above 0"),
        ({"parameters": {"by": 2}}, "unknown argument"),
    ],
)
def test_check_refuses_clearly(no_child_left, options, message):
    with pytest.raises(vki.Error, match=message):
        vki.check(DOUBLE, **options)
