"""How long a kernel's author waits: for an edit, for a check and for the tools that look at a whole graph."""

from collections.abc import Callable
from statistics import median
from time import perf_counter
from typing import Any

import numpy as np

import vkinteractive as vki
from vkinteractive.debug import first_departure, first_nan, float16_drift

from .measure import gpu_us, require_close, table

RAW = """
void main() {
  ivec3 pos = ivec3(gl_GlobalInvocationID);
  if (any(greaterThanEqual(pos, result_limits))) return;
  imageStore(result, pos, FACTOR * texelFetch(x, pos, 0));
}"""
NEUTRAL = """
void main() {
  ivec4 at;
  if (result_locate(at)) result_write(at, FACTOR * x_load(at));
}"""


def unseen(source: str) -> tuple[vki.Kernel, float]:
    """A kernel that no cache has met, and the factor that it multiplies by."""
    factor = float(np.float32(np.random.default_rng().uniform(1, 2)))
    return vki.Kernel(source.replace("FACTOR", repr(factor))), factor


def milliseconds(call: Callable[[], Any], repeats: int = 5) -> float:
    times = []
    for _ in range(repeats + 1):
        start = perf_counter()
        call()
        times.append(perf_counter() - start)
    return median(times[1:]) * 1e3


def report() -> str:
    data = np.random.default_rng(0).standard_normal((1, 6, 32, 32), np.float32)
    x = vki.ComputeGraph().input(data)

    def edit() -> None:
        kernel, factor = unseen(RAW)
        require_close(kernel(x).numpy(), factor * data, "an edited kernel")

    def check(source: str, is_right: bool = True) -> None:
        kernel, factor = unseen(source)
        assert vki.check(kernel, lambda x: factor * x).ok == is_right

    rows = [
        ("from an edited shader to its result", milliseconds(edit, 15)),
        ("check, a right texelFetch kernel", milliseconds(lambda: check(RAW))),
        ("check, a wrong one", milliseconds(lambda: check(RAW.replace("FACTOR *", "FACTOR +"), False))),
        ("check, a right kernel with accessors, in nine layouts", milliseconds(lambda: check(NEUTRAL))),
    ]
    for count in (50, 500):
        tensor = vki.ComputeGraph().input(data)
        for _ in range(count):
            tensor = tensor.tanh()
        for tool in (first_departure, first_nan, float16_drift):
            rows.append((f"{tool.__name__}, {count} nodes", milliseconds(lambda: tool(tensor.graph), 2)))  # noqa: B023

    costs = []
    for storage in ("texture3d", "buffer"):
        large = vki.ComputeGraph(storage).input(np.ones((1, 16, 512, 512), np.float32))
        built_in = large.neg()
        costs.append((storage, gpu_us(built_in), gpu_us(vki.Kernel.of(built_in)(large))))
    header = ("neg of 16 MiB", "built in, µs", "as a user's kernel, bounded, µs")
    return f"{table(('Wait', 'ms'), rows)}\n\n{table(header, costs)}"
