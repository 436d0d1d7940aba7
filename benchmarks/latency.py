"""Small operators, NumPy in and out, against wgpu-py, PyTorch and NumPy."""

from functools import partial
from statistics import median
from typing import Any

import numpy as np

import vkinteractive as vki

from .measure import require_close, table, times, wall_us
from .peers import pytorch, wgpu_py

SHAPE = (1, 4, 16, 16)


def relus(x: Any, length: int) -> Any:
    for _ in range(length):
        x = x.relu()
    return x


def numpy_relus(x: np.ndarray, length: int) -> np.ndarray:
    for _ in range(length):
        x = np.maximum(x, 0)
    return x


def ours(data: np.ndarray, length: int, fuse: bool, storage: str) -> Any:
    graph = vki.ComputeGraph(storage, fuse=fuse)
    relus(graph.input(data, name="x"), length).output("y")
    return lambda: graph.run(x=data)["y"]


def report() -> str:
    data = np.random.default_rng(0).standard_normal(SHAPE, np.float32)
    rows = []
    for work, length, fuse in (("1 operator", 1, True), ("100, fused", 100, True), ("100, unfused", 100, False)):
        runs = [
            ours(data, length, fuse, "texture3d"),
            ours(data, length, fuse, "buffer"),
            wgpu_py.relu_chain(data, length),
            pytorch.round_trip(partial(relus, length=length), data),
            partial(numpy_relus, data, length),
        ]
        for run in filter(None, runs):
            require_close(run(), np.maximum(data, 0), work)
        # In turns, because where the system puts a driver's threads moves these times by half.
        rounds = [[run and wall_us(run, 0.1) for run in runs] for _ in range(9)]
        texture, buffer, wgpu, *others = (each[0] and median(each) for each in zip(*rounds, strict=True))
        rows.append((work, texture, buffer, wgpu, *others, times(wgpu, texture)))
    peers = "wgpu-py", "PyTorch eager", "NumPy"
    header = (f"relu on {SHAPE}, µs", "default (texture3d)", "buffer", *peers, "Against wgpu-py")
    return table(header, rows)
