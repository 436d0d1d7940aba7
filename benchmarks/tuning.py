"""What `g.tune()` gains, and how long it takes."""

from collections.abc import Callable
from time import perf_counter

import numpy as np

import vkinteractive as vki

from .measure import require_close, table, times


def numbers(*shape: int) -> np.ndarray:
    return np.random.default_rng(0).standard_normal(shape, np.float32)


def picture(side: int) -> vki.Tensor:
    x = vki.ComputeGraph().input(numbers(1, 3, 8 * side, 8 * side))
    return x.permute(0, 1, 3, 2).upsample_bilinear2d(scale_factors=2).avg_pool2d(3, 2, 1).hardswish()


def attention(side: int) -> vki.Tensor:
    graph = vki.ComputeGraph("auto")
    queries, keys, values = map(graph.input, numbers(3, 12, 2 * side, 64))
    return (queries @ keys.transpose(1, 2) / 8).softmax(-1) @ values


def convolutions(side: int) -> vki.Tensor:
    x = vki.ComputeGraph("auto").input(numbers(1, 64, side // 4, side // 4))
    return x.conv2d(numbers(64, 1, 3, 3), padding=1, groups=64).relu().conv2d(numbers(64, 64, 3, 3) / 24, padding=1)


GRAPHS: dict[str, Callable[[int], vki.Tensor]] = {
    "permute, upsample and pool": picture,
    'attention, storage="auto"': attention,
    'two convolutions, storage="auto"': convolutions,
}


def report() -> str:
    rows = []
    for name, build in GRAPHS.items():
        y = build(64 if vki.ComputeGraph().device.is_software else 256).output("y")
        graph = y.graph
        expected, before = graph.run()["y"], graph.profile().total_us
        start = perf_counter()
        tuning = graph.tune(again=True)
        seconds = perf_counter() - start
        require_close(graph.run()["y"], expected, name, 1e-4)
        after = graph.profile().total_us
        work = f"{name}, to {y.shape}"
        rows.append((work, before, after, times(tuning.before_us, tuning.after_us), len(tuning.changes), seconds))
    header = ("Graph", "Dispatches before, µs", "After, µs", "Gain with transfers", "Nodes changed", "Tuning, s")
    return table(header, rows)
