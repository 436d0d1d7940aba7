"""Sorting and scattering, against PyTorch and NumPy."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

import vkinteractive as vki

from .measure import gpu_us, require_close, table, wall_us
from .peers import pytorch


def numpy_topk(x: np.ndarray, _: np.ndarray) -> np.ndarray:
    return np.sort(np.take_along_axis(x, np.argpartition(x, -5)[:, -5:], 1))[:, ::-1]


def numpy_scatter_add(x: np.ndarray, index: np.ndarray) -> np.ndarray:
    result = x.copy()
    np.add.at(result, (np.arange(len(x))[:, None], index), x)
    return result


# The call, here and in PyTorch; the same in NumPy; and how many places of a row the indices hit.
CASES: dict[str, tuple[Callable[..., Any], Callable[..., np.ndarray], int | None]] = {
    "argsort": (lambda x, _: x.argsort(stable=True), lambda x, _: x.argsort(stable=True), None),
    "topk(5)": (lambda x, _: x.topk(5)[0], numpy_topk, None),
    "scatter_add": (lambda x, index: x.scatter_add(1, index, x), numpy_scatter_add, None),
    "scatter_add to 10 places": (lambda x, index: x.scatter_add(1, index, x), numpy_scatter_add, 10),
}


def report() -> str:
    rng, rows = np.random.default_rng(0), []
    count = 2**18 if vki.ComputeGraph().device.is_software else 2**22
    for name, (call, in_numpy, places) in CASES.items():
        for shape in ((count // 1024, 1024), (1, count)):
            arrays = rng.standard_normal(shape, np.float32), rng.integers(places or shape[1], size=shape)
            ours = call(*map(vki.ComputeGraph("auto").input, arrays))
            require_close(ours.numpy(), in_numpy(*arrays), name, 1e-4)
            theirs = pytorch.call_us(call, *arrays)
            rows.append((name, shape, gpu_us(ours), theirs, wall_us(partial(in_numpy, *arrays), 0.1)))
    return table(("µs", "Shape", "Here", "PyTorch", "NumPy"), rows)
