"""PyTorch on CUDA."""

from collections.abc import Callable
from functools import cache, partial
from importlib.util import find_spec
from statistics import median
from typing import Any

import numpy as np


def is_installed() -> bool:
    return find_spec("torch") is not None


@cache
def cuda() -> Any:
    """The torch module if it has a GPU, else None."""
    if not is_installed():
        return None
    import torch

    torch.set_grad_enabled(False)
    return torch if torch.cuda.is_available() else None


def compiled(function: Callable[..., Any]) -> Callable[..., Any]:
    """For fixed shapes, with a module's weights frozen into it."""
    from torch._inductor import config

    # Dynamo reads `freezing` while it traces, so it cannot be one of `compile`'s options.
    config.freezing = True
    # Several processes compile at once.
    config.compile_threads = 2
    return cuda().compile(function, dynamic=False)


def gpu_us(call: Callable[[], Any], repeats: int = 9) -> float:
    """The median time between CUDA events. Work queued beforehand hides the cost of launching."""
    torch = cuda()
    call()
    torch.cuda._sleep(2_000_000)
    events = [torch.cuda.Event(enable_timing=True) for _ in range(repeats + 1)]
    events[0].record()
    for event in events[1:]:
        call()
        event.record()
    torch.cuda.synchronize()
    return 1000 * median(events[i].elapsed_time(events[i + 1]) for i in range(repeats))


def round_trip(function: Callable[..., Any], *arrays: np.ndarray) -> Callable[[], np.ndarray] | None:
    """`function` with NumPy in and out."""
    torch = cuda()
    return torch and (lambda: function(*(torch.from_numpy(array).cuda() for array in arrays)).cpu().numpy())


def as_cuda_graph(function: Callable[..., Any], *arrays: np.ndarray) -> Callable[[], np.ndarray]:
    """`round_trip`, with the kernels captured once and replayed."""
    torch = cuda()
    inputs = [torch.from_numpy(array).cuda() for array in arrays]
    torch.cuda.synchronize()
    with torch.cuda.stream(torch.cuda.Stream()):
        for _ in range(3):
            function(*inputs)
    torch.cuda.synchronize()
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        result = function(*inputs)

    def run() -> np.ndarray:
        for tensor, array in zip(inputs, arrays, strict=True):
            tensor.copy_(torch.from_numpy(array))
        graph.replay()
        return result.cpu().numpy()

    return run


def call_us(function: Callable[..., Any], *arrays: np.ndarray) -> float | None:
    """The GPU time of a call on these arrays, or None without CUDA."""
    torch = cuda()
    return torch and gpu_us(partial(function, *(torch.from_numpy(array).cuda() for array in arrays)))
