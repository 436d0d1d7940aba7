"""Whether memory stays flat over many runs at changing sizes, and many explorers."""

import gc
from collections.abc import Callable
from time import perf_counter

import numpy as np
import psutil

import vkinteractive as vki

from .measure import table


def report() -> str:
    graph = vki.ComputeGraph()
    graph.input(np.ones((3, 8, 8)), name="x").permute(0, 2, 1).sigmoid().output("y")
    arrays = [np.ones((3, 8, width), np.float32) for width in range(1, 98)]

    def memory() -> np.ndarray:
        gc.collect()
        return np.array([psutil.Process().memory_info().rss, graph.session.device.allocator.reserved_bytes]) / 2**20

    def row(work: str, count: int, step: Callable[[int], object]) -> tuple[str, float, float, float]:
        for number in range(count // 10):
            step(number)
        before, start = memory(), perf_counter()
        for number in range(count):
            step(number)
        return f"{count:,} {work}", 1000 * (perf_counter() - start) / count, *(memory() - before).tolist()

    rows = [
        row("runs, each at a new size", 100_000, lambda number: graph.run(x=arrays[number % len(arrays)])),
        row("explorers opened and closed", 1000, lambda _: graph.explore().close()),
    ]
    return table(("After a tenth as many to warm up", "ms each", "Host growth, MiB", "Device growth, MiB"), rows)
