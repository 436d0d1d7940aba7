"""Matrix products against PyTorch and NumPy."""

from functools import partial

import numpy as np

import vkinteractive as vki

from .measure import gpu_us, require_close, table, wall_us
from .peers import pytorch


def report() -> str:
    rows = []
    rng = np.random.default_rng(0)
    sizes = [(512, 512, 512)] if vki.ComputeGraph().device.is_software else [(4096,) * 3, (1000, 3001, 2050)]
    for m, k, n in sizes:
        for dtype, tolerance in (("float32", 1e-5), ("float16", 1e-3)):
            a, b = (rng.standard_normal(shape, np.float32).astype(dtype) for shape in ((m, k), (k, n)))
            graph = vki.ComputeGraph()
            product = graph.input(a) @ graph.input(b)
            require_close(product.numpy()[-64:], a[-64:].astype(np.float64) @ b, "mm", tolerance)
            auto = vki.ComputeGraph("auto")
            microseconds = [gpu_us(product), gpu_us(auto.input(a) @ auto.input(b)), None]
            # NumPy has no fast float16 product: this one would take it minutes.
            microseconds.append(wall_us(partial(np.matmul, a, b), 0.2) if dtype == "float32" else None)
            microseconds[2] = pytorch.call_us(lambda left, right: left.mm(right), a, b)
            rows.append((f"{m} × {k} × {n}", dtype, *(us and 2 * m * k * n / us / 1e6 for us in microseconds)))
    return table(("TFLOP/s", "dtype", "default (texture3d)", 'storage="auto"', "PyTorch", "NumPy"), rows)
