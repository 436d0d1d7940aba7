"""Waking an idle GPU before it is timed."""

import itertools

import pytest

import vkinteractive as vki
from vkinteractive.tuning import clocks
from vkinteractive.tuning.timer import Timer


class Sleeper:
    """A GPU that is five times slower until it has had 30 ms of work. Each probe is 1 ms of that."""

    def __init__(self):
        self.now = self.worked = 0

    def probe_us(self):
        self.now, self.worked = self.now + 1, self.worked + 1
        return 50.0 if self.worked > 30 else 250.0


@pytest.fixture
def gpu(monkeypatch):
    sleeper = Sleeper()
    monkeypatch.setattr(clocks, "perf_counter", lambda: sleeper.now / 1000)
    return sleeper


def test_a_wake_lasts_until_the_gpu_is_fast_again(gpu):
    waker = clocks.Clocks(gpu.probe_us)
    waker.wake()
    assert gpu.worked > 100
    for worked, probes in ((0, 31), (1000, 1), (20, 11)):
        gpu.worked = worked
        waker.wake()
        assert gpu.worked == worked + probes


def test_a_gpu_that_stays_slower_costs_one_long_wake(gpu):
    slowdown = [1]
    waker = clocks.Clocks(lambda: slowdown[0] * gpu.probe_us())
    waker.wake()
    slowdown[0] = 2
    waker.wake()
    start = gpu.now
    waker.wake()
    assert gpu.now == start + 1


def test_every_timing_follows_a_wake(monkeypatch):
    graph = vki.ComputeGraph()
    y = graph.input((1, 4, 8, 8)).relu().output("y")
    events, samples_us = [], Timer.samples_us
    monkeypatch.setattr(Timer, "wake", lambda _: events.append("wake"))
    monkeypatch.setattr(Timer, "samples_us", lambda *args: (samples_us(*args), events.append("timed"))[0])
    graph.what_ifs(y)
    assert events
    assert set(itertools.batched(events, 2)) == {("wake", "timed")}
