"""The bandwidth of reductions, softmax, norms and pools, worst first, and their latency at models' sizes."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

import vkinteractive as vki
from vkinteractive.limits import MIB
from vkinteractive.ops import find

from .measure import gpu_us, require_close, table

LAYOUTS = [("buffer", "width"), ("buffer", "channels"), ("texture3d", "channels")]
# Each has 256 MiB of float32, or a little less. The software driver gets a sixteenth.
SHAPES = {
    "wide": (16, 64, 64, 1024),
    "deep": (16, 1024, 64, 64),
    "short": (16, 256, 512, 32),
    "odd": (16, 251, 129, 127),
}
# The shape, the operator and its arguments. Where N is kept, only the last sample is checked.
CASES: list[tuple[str, str, tuple[Any, ...]]] = [
    ("wide", "sum.dim_IntList", ([3], True)),
    ("wide", "sum.dim_IntList", ([0], True)),
    ("wide", "sum.dim_IntList", ([0, 1, 2, 3], True)),
    ("wide", "argmax.default", (3, True)),
    ("wide", "softmax.int", (3,)),
    ("wide", "layer_norm.default", ([1024],)),
    ("wide", "cumsum.default", (3,)),
    ("deep", "mean.dim", ([2, 3], True)),
    ("deep", "var.dim", ([1], True, True)),
    ("deep", "amax.default", ([1, 2, 3], True)),
    ("deep", "softmax.int", (1,)),
    ("deep", "group_norm.default", (256,)),
    ("deep", "layer_norm.default", ([1024, 64, 64],)),
    ("deep", "max_pool2d.default", (3, 2, 1)),
    ("deep", "avg_pool2d.default", (2,)),
    ("short", "sum.dim_IntList", ([3], True)),
    ("short", "log_softmax.int", (3,)),
    ("odd", "var.dim", ([3], True, True)),
    ("odd", "softmax.int", (1,)),
]
# ResNet-50's pools and classes, and MiniLM's attention and norm at 128 tokens.
MODEL_CASES: list[tuple[tuple[int, ...], str, str, tuple[Any, ...]]] = [
    ((1, 64, 112, 112), "channels", "max_pool2d.default", (3, 2, 1)),
    ((1, 2048, 7, 7), "channels", "mean.dim", ([2, 3], True)),
    ((1, 1000), "width", "softmax.int", (-1,)),
    ((1, 12, 128, 128), "width", "softmax.int", (-1,)),
    ((1, 128, 384), "width", "layer_norm.default", ([384],)),
]


def reference(name: str, array: np.ndarray, arguments: tuple[Any, ...]) -> np.ndarray:
    operator = find(f"aten.{name}")
    return np.asarray(operator.reference(*operator.arguments(array, *arguments).values()))


def checker(name: str, array: np.ndarray, arguments: tuple[Any, ...]) -> Callable[[vki.Tensor], None]:
    """NumPy would take longer over the whole of a large tensor than everything else together."""
    across_samples = name.startswith("sum") and 0 in arguments[0]
    expected = reference(name, array if across_samples else array[-1:], arguments)
    return lambda y: require_close((y if across_samples else y[-1:]).numpy(), expected, f"{name}{arguments}")


def bandwidths(shrink: int) -> list[list[Any]]:
    rows = []
    numbers = np.random.default_rng(0).random(64 * MIB // shrink, np.float32)
    for shape_name, (samples, *rest) in SHAPES.items():
        shape = (samples // shrink, *rest)
        array = numbers[: math.prod(shape)].reshape(shape)
        cases = [(op, args, checker(op, array, args)) for of, op, args in CASES if of == shape_name]
        for storage, packing in LAYOUTS:
            graph = vki.ComputeGraph(storage, packing)
            x = graph.input(array)
            copy_rate = 2 * array.nbytes / gpu_us(x.clone()) / 1000
            for op, arguments, check in cases:
                y = graph.call(f"aten.{op}", x, *arguments)
                check(y)
                rate = (array.nbytes + 4 * y.layout.numel) / gpu_us(y) / 1000
                layout = f"{x.layout.storage}/{packing}"
                rows.append([f"{op.split('.')[0]}{arguments}", shape, layout, rate, f"{rate / copy_rate:.0%}"])
    return sorted(rows, key=lambda row: row[3])


def latencies() -> list[list[Any]]:
    rows = []
    for shape, packing, op, arguments in MODEL_CASES:
        array = np.random.default_rng(0).standard_normal(shape, np.float32)
        graph = vki.ComputeGraph("buffer", packing)
        y = graph.call(f"aten.{op}", graph.input(array), *arguments).output("y")
        require_close(y.numpy(), reference(op, array, arguments), op)
        profile = graph.profile()
        rows.append([f"{op.split('.')[0]}{arguments}", shape, len(profile.dispatches), profile.total_us])
    return rows


def report() -> str:
    rows = bandwidths(16 if vki.ComputeGraph().device.is_software else 1)
    rates = table(["Operator", "Shape", "Layout", "GB/s", "Of a clone in that layout"], rows)
    return f"{rates}\n\n{table(['Operator', 'Shape', 'Dispatches', 'µs'], latencies())}"
