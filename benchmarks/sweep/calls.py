"""The sizes and calls at which each operator is swept."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from tests.helpers import sample
from tests.operator_cases import Case
from vkinteractive.ops import Operator
from vkinteractive.ops.samples import partner

type Calls = list[tuple[Any, ...]]


class Size(NamedTuple):
    """A shape, as a tile and how often it repeats along each axis."""

    tile: tuple[int, ...]
    counts: tuple[int, ...]
    stretch: int = 0
    """The axis that is longer for a narrow dtype, so that there are as many bytes."""


SMALL = Size((1, 8, 14, 18), (1, 1, 1, 1))
# About 190 MiB each. Only the sheet fits a texture2d.
BANDWIDTH_SIZES = {
    "small": SMALL,
    "large": Size((2, 12, 12, 36), (20, 8, 10, 3)),
    "awkward": Size((3, 9, 37, 23), (13, 11, 3, 5)),
    "sheet": Size((2, 4, 20, 12), (1, 2, 100, 128), stretch=3),
}
PRODUCT_SIZES = {
    "small": Size((2, 24, 32), (1, 1, 1)),
    "large": Size((2, 12, 1024), (4, 86, 1)),
    "awkward": Size((3, 9, 1001), (3, 111, 1)),
}
CONVOLUTION_SIZES = {
    "small": SMALL,
    "large": Size((2, 64, 56, 56), (16, 1, 1, 1)),
    "awkward": Size((3, 61, 55, 57), (11, 1, 1, 1)),
}
_OWN_SIZES = {
    "embedding": {
        "small": Size((50, 24), (1, 1)),
        "large": Size((16_000, 12), (1, 256), stretch=1),
        "awkward": Size((15_001, 9), (1, 357), stretch=1),
    },
    "arange": {"small": SMALL, "large": Size((1, 1000), (1, 30_000))},
    "scalar_tensor": {"small": SMALL},
}
_ARITHMETIC_SIZES = {"matrix_products": PRODUCT_SIZES, "convolutions": CONVOLUTION_SIZES}


def family(operator: Operator) -> str:
    return operator.rule.__module__.rpartition(".")[2]


def is_arithmetic(operator: Operator) -> bool:
    return family(operator) in _ARITHMETIC_SIZES


def sizes_for(operator: Operator) -> dict[str, Size]:
    return _OWN_SIZES.get(operator.name) or _ARITHMETIC_SIZES.get(family(operator), BANDWIDTH_SIZES)


def cases_for(operator: Operator, x: np.ndarray) -> list[Case]:
    calls = _GROWING_CALLS.get(operator.name, operator.samples)(x)
    split = ((call[:-1], call[-1]) if isinstance(call[-1], dict) else (call, {}) for call in calls)
    return [Case(operator, list(args), kwargs) for args, kwargs in split]


def multiplications(case: Case, result_numel: int, numel_of_first: int) -> int | None:
    """For the operators that arithmetic bounds."""
    arrays = [argument for argument in case.args if isinstance(argument, np.ndarray)]
    if family(case.operator) == "matrix_products":
        return result_numel * arrays[1].shape[-1 if case.operator.name in ("addmm", "baddbmm", "linear") else -2]
    if family(case.operator) == "convolutions":
        return (numel_of_first if "transpose" in case.operator.name else result_numel) * arrays[1][0].size
    return None


def _weights(x: np.ndarray, *shape: int) -> np.ndarray:
    return sample(shape, x.dtype, seed=1)


def _square(x: np.ndarray) -> np.ndarray:
    return _weights(x, x.shape[-1], x.shape[-1])


def _batch_of_squares(x: np.ndarray) -> np.ndarray:
    return np.broadcast_to(_square(x), (len(x), x.shape[-1], x.shape[-1]))


def _convolutions(axes: int, *rest: Any) -> Callable[[np.ndarray], Calls]:
    def calls(x: np.ndarray) -> Calls:
        x, channels = x.reshape(*x.shape[: axes + 1], -1), x.shape[1]
        filters = [(_weights(x, channels, channels, *[side] * axes), side // 2) for side in (3, 1)]
        return [(x, weight, _weights(x, channels), [1] * axes, [edge] * axes, *rest) for weight, edge in filters]

    return calls


def _shuffled(size: int) -> np.ndarray:
    return np.random.default_rng(0).permutation(size)


def _rotations(x: np.ndarray) -> Calls:
    v, u = np.meshgrid(*(np.linspace(-1, 1, size) for size in x.shape[2:]), indexing="ij")
    grid = np.broadcast_to(np.stack([0.98 * u + 0.17 * v, 0.98 * v - 0.17 * u], -1), (len(x), *u.shape, 2))
    return [(x, grid.astype(np.float32), mode, mode, False) for mode in range(3)]


def _resizings(*align_corners: bool) -> Callable[[np.ndarray], Calls]:
    return lambda x: [(x, None, *align_corners, scales) for scales in ([2.0, 2.0], [0.75, 0.75], [1.7, 1.1])]


def _views(x: np.ndarray) -> Calls:
    n, c, h, w = x.shape
    return [(x, [-1]), (x, [n, c, h * w]), (x, [n, w, h, c]), (x, [n * c, 1, h, w])]


# In place of samples whose results stay tiny however large the input is, fall into many pieces, or repeat nowhere.
_GROWING_CALLS: dict[str, Callable[[np.ndarray], Calls]] = {
    "mm": lambda x: [(x[0], _square(x))],
    "matmul": lambda x: [(x, _square(x)), (x, _batch_of_squares(x))],
    "bmm": lambda x: [(x, _batch_of_squares(x))],
    "addmm": lambda x: [(_weights(x, x.shape[-1]), x[0], _square(x))],
    "baddbmm": lambda x: [(partner(x), x, _batch_of_squares(x))],
    "linear": lambda x: [(x, _square(x), _weights(x, x.shape[-1]))],
    "convolution": _convolutions(2, [1, 1], False, [0, 0], 1),
    "conv1d": _convolutions(1),
    "conv2d": _convolutions(2),
    "conv_transpose1d": _convolutions(1),
    "conv_transpose2d": _convolutions(2),
    "upsample_nearest2d": _resizings(),
    "upsample_bilinear2d": _resizings(False),
    "upsample_bicubic2d": _resizings(False),
    "grid_sampler_2d": _rotations,
    "gather": lambda x: [(x, dim, np.argsort(x, dim, kind="stable")) for dim in (1, 3)],
    "index_select": lambda x: [(x, dim, _shuffled(x.shape[dim])) for dim in range(4)],
    "index": lambda x: [
        (x, [_shuffled(len(x))]),
        (x, [None, None, _shuffled(x.shape[2])[:, None], _shuffled(x.shape[3])]),
    ],
    "embedding": lambda x: [(x, _shuffled(len(x)))],
    "select": lambda x: [(np.stack([x, partner(x)], dim), dim, 1) for dim in (0, 2, 4)],
    "split": lambda x: [(x, -(-x.shape[dim] // 3), dim) for dim in (0, 1, 3)],
    "unbind": lambda x: [(np.stack([x, partner(x)], dim), dim) for dim in (0, 4)],
    "pixel_shuffle": lambda x: [(x[:, : x.shape[1] // n**2 * n**2], n) for n in (2, 3)],
    "arange": lambda x: [(x.size,), (0.5, x.size / 4, 0.25)],
    "var": lambda x: [(x, [-1]), (x, [0]), (x, [1, 2, 3])],
    "view": _views,
    "reshape": _views,
}
