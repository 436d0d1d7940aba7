"""Against torch.compile on CUDA: operators that memory bounds, and frozen models replayed as CUDA graphs."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

import vkinteractive as vki

from .bandwidth import BLOCK, CHAIN, SHEET, applied, data, torch_chain
from .measure import gpu_us, require_close, table, times, wall_us
from .models import MODELS, Model, dtypes
from .peers import pytorch
from .workers import in_turns

type Measurement = Callable[[], list[tuple[Any, ...]]]


def operators() -> Measurement:
    torch = pytorch.cuda()
    orders = (0, 2, 3, 1), (0, 1, 3, 2)
    works = [
        ("a chain of 8", data(SHEET), partial(applied, names=CHAIN), torch_chain),
        (
            "nearest upsampling by 2",
            data(BLOCK)[:16],
            lambda x: x.upsample_nearest2d(scale_factors=2),
            lambda x: torch.nn.functional.interpolate(x, scale_factor=2.0),
        ),
        *(
            (f"permute {o}", data(BLOCK), lambda x, o=o: x.permute(o), lambda x, o=o: x.permute(o).contiguous())
            for o in orders
        ),
    ]

    def prepared(work: str, array: np.ndarray, ours: Any, theirs: Any) -> tuple[Any, ...]:
        x = torch.from_numpy(array).cuda()
        compiled, expected = partial(pytorch.compiled(theirs), x), theirs(x).cpu().numpy()
        tensor = ours(vki.ComputeGraph().input(array))
        for result in (compiled().cpu().numpy(), tensor.numpy()):
            require_close(result, expected, work)
        return f"{work}, {array.shape}", tensor, compiled

    ready = [prepared(*work) for work in works]
    return lambda: [row(work, "float32", gpu_us(tensor), pytorch.gpu_us(peer)) for work, tensor, peer in ready]


def model(name: str, dtype: str) -> Measurement:
    ready = Model(name, dtype)
    peer = ready.checked(pytorch.as_cuda_graph(ready.on_cuda(pytorch.compiled), ready.data))
    return lambda: [row(name, dtype, wall_us(ready.run), wall_us(peer))]


def row(work: str, dtype: str, ours: float, theirs: float) -> tuple[Any, ...]:
    return work, dtype, ours, theirs, times(theirs, ours)


def report() -> str:
    if not pytorch.is_installed() or vki.ComputeGraph().device.is_software:
        return "This needs PyTorch and a GPU."
    found = in_turns([operators, *(partial(model, name, dtype) for name in MODELS for dtype in dtypes())])
    header = ("µs", "dtype", "Here", "torch.compile", "Against torch.compile")
    return table(header, [each for rows in found for each in rows])
