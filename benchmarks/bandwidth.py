"""Operators that are bound by memory, against a device copy and PyTorch."""

import itertools
import math
from functools import cache, partial
from statistics import geometric_mean
from timeit import timeit
from typing import Any

import numpy as np

import vkinteractive as vki
from vkinteractive.layout import PACKINGS, STORAGES
from vkinteractive.ops import find

from .measure import cell, gpu_us, require_close, table, times, wall_us
from .peers import pytorch

LAYOUTS = list(itertools.product(STORAGES, PACKINGS))
UNARY = "abs neg relu exp sqrt rsqrt sin cos tanh sigmoid gelu hardsigmoid hardswish hardshrink hardtanh clamp"
CHAIN = "abs sqrt sin exp tanh gelu sigmoid hardswish"
ARGUMENTS = {"clamp": (1, 3)}
# 256 MiB of float32 that fits a texture in every layout; and about as much, with four different sizes.
SHEET = (1, 4, 4096, 4096)
BLOCK = (64, 96, 104, 108)
AWKWARD = [(3, 5, 2111, 2113), (61, 127, 93, 93), (1031, 1301, 7, 7), (1, 3, 4729, 4729), (8191, 8193)]


@cache
def numbers() -> np.ndarray:
    return np.random.default_rng(0).random(70_000_000, np.float32) * 4


def data(shape: tuple[int, ...], dtype: str = "float32") -> np.ndarray:
    """The software driver gets a quarter of each of the last two axes."""
    if vki.ComputeGraph().device.is_software:
        shape = (*shape[:-2], *(-(-size // 4) for size in shape[-2:]))
    return numbers()[: math.prod(shape)].reshape(shape).astype(dtype, copy=False)


@cache
def copy_rate() -> float:
    """GB/s, read plus written: CUDA's copy if there is one, else the fastest clone."""
    array = data(SHEET)
    if torch := pytorch.cuda():
        source = torch.from_numpy(array).cuda()
        return 2 * array.nbytes / pytorch.gpu_us(partial(torch.empty_like(source).copy_, source)) / 1000
    return 2 * array.nbytes / gpu_us(vki.ComputeGraph("buffer").input(array).clone()) / 1000


def share(moved_bytes: int, microseconds: float) -> str:
    return f"{moved_bytes / microseconds / 1000 / copy_rate():.0%}"


def timed(tensor: vki.Tensor, expected: Any) -> float:
    require_close(tensor.numpy(), expected, tensor.name, 1e-3 if tensor.dtype == np.float16 else 1e-5)
    return gpu_us(tensor)


def reference(array: np.ndarray, names: str) -> np.ndarray:
    for name in names.split():
        operator = find(f"aten.{name}.default")
        array = operator.reference(*operator.arguments(array, *ARGUMENTS.get(name, ())).values())
    return array


def applied(x: vki.Tensor, names: str) -> vki.Tensor:
    for name in names.split():
        x = getattr(x, name)(*ARGUMENTS.get(name, ()))
    return x


def unary(x: vki.Tensor, array: np.ndarray, names: str) -> float:
    """The time of some unary operators in a row, checked on the first sample's first rows."""
    y = applied(x, names).output("y")
    require_close(y.graph.run()["y"][0, :, :8], reference(array[0, :, :8], names), names)
    return gpu_us(y)


def torch_chain(x: Any) -> Any:
    import torch

    for name in CHAIN.split():
        x = getattr(torch.ops.aten, name)(x)
    return x


def numpy_chain(x: np.ndarray) -> np.ndarray:
    """NumPy has no erf, so its gelu is the one with tanh."""
    x = np.tanh(np.exp(np.sin(np.sqrt(np.abs(x)))))
    x = 0.5 * x * (1 + np.tanh(math.sqrt(2 / math.pi) * (x + 0.044715 * x * x * x)))
    x = 1 / (1 + np.exp(-x))
    return x * np.clip(x + 3, 0, 6) / 6


def pointwise() -> str:
    array, rows = data(SHEET), []
    theirs = pytorch.call_us(torch_chain, array)
    require_close(numpy_chain(array[0, :, :8]), reference(array[0, :, :8], CHAIN), "NumPy's chain", 1e-3)
    numpy = 1e6 * timeit(partial(numpy_chain, array), number=1)
    for storage, packing in LAYOUTS:
        x = vki.ComputeGraph(storage, packing).input(array, storage=storage)
        slowest, name = max((unary(x, array, name), name) for name in UNARY.split())
        clone, chain = unary(x, array, "clone"), unary(x, array, CHAIN)
        full = timed(x.full_like(2.5), np.broadcast_to(2.5, array.shape))
        both = 2 * array.nbytes
        cells = share(both, clone), share(array.nbytes, full), f"{share(both, slowest)} ({name})"
        rows.append((f"{storage}/{packing}", *cells, chain, times(theirs, chain), times(numpy, chain)))
    against = "Against PyTorch eager", "Against NumPy"
    header = (f"{array.shape}", "clone", "full", "Slowest of 16 unary", "Chain of 8, µs", *against)
    chain_note = f" For the chain NumPy takes {numpy:,.0f} µs{f', and PyTorch eager {theirs:,.0f}' if theirs else ''}."
    return f"A device copy moves {cell(copy_rate())} GB/s.{chain_note}\n\n{table(header, rows)}"


def layout_changes() -> str:
    array, rows = data(BLOCK), []
    layouts = [layout for layout in LAYOUTS if layout[0] != "texture2d"]
    for layout in layouts:
        x = vki.ComputeGraph(*layout).input(array).output("x")
        x.graph.run()
        changes = [share(2 * array.nbytes, timed(x.to(storage=s, packing=p), array)) for s, p in layouts]
        quarter = vki.ComputeGraph(*layout).input(array[:16])
        doubled = timed(quarter.upsample_nearest2d(scale_factors=2), array[:16].repeat(2, 2).repeat(2, 3))
        rows.append(("/".join(layout), *changes, share(5 * array[:16].nbytes, doubled)))
    return table((f"{array.shape}, from", *(f"to {s}/{p}" for s, p in layouts), "upsample by 2"), rows)


def permutes() -> str:
    array, rows = data(BLOCK), []
    orders = list(itertools.permutations(range(4)))[1:]
    theirs = [pytorch.call_us(lambda x, order=order: x.permute(order).contiguous(), array) for order in orders]
    for layout in (("texture3d", "channels"), ("buffer", "width")):
        x = vki.ComputeGraph(*layout).input(array).output("x")
        x.graph.run()
        ours = [timed(x.permute(order), array.transpose(order)) for order in orders]
        slowest, order = max(zip(ours, orders, strict=True))
        mean = geometric_mean(ours)
        against = times(theirs[0] and geometric_mean(theirs), mean)
        rows.append(
            ("/".join(layout), share(2 * array.nbytes, mean), f"{share(2 * array.nbytes, slowest)} {order}", against)
        )
    return table((f"23 orders of {array.shape}", "Geometric mean", "Slowest", "Mean against PyTorch eager"), rows)


def awkward() -> str:
    rows = []
    default, plain = ("texture3d", "channels"), ("buffer", "width")
    for shape, dtype in (*((shape, "float32") for shape in AWKWARD), (BLOCK, "float16"), (BLOCK, "uint8")):
        array = data(shape, dtype)
        if array.itemsize < 4:
            array = np.concatenate([array] * (4 // array.itemsize))
        for layout, other in ((default, plain), (plain, default)):
            rows.append((f"{dtype} {array.shape}", "/".join(layout), *awkward_cells(array, layout, other)))
    header = ("In brackets, with padding counted", "Layout", "neg", "add a row", "to the other layout", "upsample")
    return table(header, rows)


def awkward_cells(array: np.ndarray, layout: tuple[str, str], other: tuple[str, str]) -> list[str | None]:
    def cell(source: vki.Tensor, y: vki.Tensor, expected: np.ndarray) -> str:
        microseconds = timed(y, expected)
        real, padded = (source.layout.numel + y.layout.numel) * array.itemsize, source.layout.nbytes + y.layout.nbytes
        return share(real, microseconds) + f" ({share(padded, microseconds)})" * (padded > 1.05 * real)

    graph = vki.ComputeGraph(*layout)
    x = graph.input(array).output("x")
    graph.run()
    row = array.reshape(-1)[: array.shape[-1]]
    # A storage that is named may refuse a shape, where the graph's own would fall back to a buffer.
    fits = graph.ir.limits.obstacle(vki.Layout(array.shape, *other, dtype=array.dtype)) is None
    moved = x.to(storage=other[0] if fits else "buffer", packing=other[1])
    cells = [cell(x, x.neg(), -array), cell(x, x + graph.constant(row), array + row), cell(x, moved, array)]
    if array.ndim < 4:
        return [*cells, None]
    small = array[..., ::2, ::2]
    source, size = graph.input(small), array.shape[2:]
    expected = find("aten.upsample_nearest2d.vec").reference(small, size, None)
    return [*cells, cell(source, source.upsample_nearest2d(size), expected)]


def round_trip() -> str:
    array = data(SHEET)
    graph = vki.ComputeGraph()
    graph.input(array, name="x").neg().output("y")
    require_close(graph.run()["y"], -array, "neg")
    ours = wall_us(lambda: graph.run(x=array)["y"])
    peer = pytorch.round_trip(lambda x: -x, array)
    theirs = peer and wall_us(peer)
    numpy = wall_us(lambda: -array)
    milliseconds = (each and each / 1000 for each in (ours, theirs, numpy))
    row = (f"neg on {array.nbytes >> 20} MiB", *milliseconds, times(theirs, ours))
    return table(("From NumPy and back, ms", "Here", "PyTorch", "NumPy alone", "Against PyTorch"), [row])
