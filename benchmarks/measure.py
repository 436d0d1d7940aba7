"""How every benchmark times, checks and reports."""

from collections.abc import Callable, Iterable, Sequence
from statistics import median
from time import perf_counter
from typing import Any

import numpy as np

import vkinteractive as vki
from vkinteractive.planning import make_plan
from vkinteractive.runtime.executable import Executable
from vkinteractive.runtime.profiler import dispatch_times_us, wake_clocks


def wall_us(call: Callable[[], Any], seconds: float = 0.4) -> float:
    """The median time of a call, after a warm-up of a quarter as long."""
    for budget in (seconds / 4, seconds):
        times, deadline = [], perf_counter() + budget
        while len(times) < 3 or perf_counter() < deadline:
            start = perf_counter()
            call()
            times.append(perf_counter() - start)
    return median(times) * 1e6


def gpu_us(tensor: vki.Tensor, repeats: int = 9) -> float:
    """What `profile().total_us` gives with this tensor as the output, without the profile's other timings."""
    graph = tensor.graph

    def time(executable: Executable) -> float:
        graph.session.execute(executable)
        wake_clocks(executable)
        return float(np.median(dispatch_times_us(executable, repeats).sum(1)))

    return graph.session.borrow(make_plan([tensor.value], graph.ir.limits, graph.fuse), time)


def require_close(actual: Any, expected: Any, what: str, tolerance: float = 1e-5) -> None:
    """A wrong result must not count as a time. Large results are checked at 100,000 places."""
    actual, expected = np.asarray(actual), np.asarray(expected)
    assert actual.shape == expected.shape, f"{what}: shape {actual.shape} is not {expected.shape}"
    places = np.random.default_rng(0).integers(actual.size, size=min(actual.size, 100_000))
    ours, theirs = actual.flat[places].astype(np.float64), expected.flat[places].astype(np.float64)
    np.testing.assert_allclose(ours, theirs, tolerance, tolerance * max(np.abs(theirs).max(), 1), err_msg=what)


def cell(value: Any) -> str:
    """A peer that is not installed shows as a dash."""
    if isinstance(value, float):
        return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"
    return "–" if value is None else str(value)


def table(header: Sequence[str], rows: Iterable[Sequence[Any]]) -> str:
    """Markdown."""
    lines = [header, ["---"] * len(header), *([*map(cell, row)] for row in rows)]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def times(theirs: float | None, ours: float) -> str | None:
    """How many times as fast ours is."""
    return None if theirs is None else f"{theirs / ours:.1f}×"
