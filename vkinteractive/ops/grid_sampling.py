"""Samples an image at coordinates that another tensor gives."""

from __future__ import annotations

import itertools
from typing import Any

import numpy as np

from ..dtypes import FLOAT32, FLOATS, Array
from ..errors import Error, one_of
from ..ir.scope import scope
from ..ir.values import Value
from ..layout import C
from .arguments import require_dtype, require_rank
from .interpolation import filter_weights
from .pixels import Strips, launch_over_pixels
from .registry import operator

_MODES = ("bilinear", "nearest", "bicubic")
_PADDINGS = ("zeros", "border", "reflection")


def _named(what: str, given: int | str, names: tuple[str, ...]) -> str:
    if isinstance(given, str):
        return one_of(what, given, names)
    if given not in range(len(names)):
        raise Error(f"{what} must be {', '.join(f'{n} ({name})' for n, name in enumerate(names))}; got {given}.")
    return names[given]


def _taps(given: Array, size: int, mode: str, padding: str, align_corners: bool) -> list[tuple[Array, Array]]:
    """For the reference: along one axis, each tap's pixels and weights."""
    edge = 0 if align_corners else -0.5
    span = size - 1 - 2 * edge

    def padded(at: Array) -> Array:
        if padding == "reflection":
            at = span - np.abs(np.abs(at - edge) % max(2 * span, 1) - span) + edge
        return at if padding == "zeros" else np.clip(at, 0, size - 1)

    at = (given.astype(np.float64) + 1) * span / 2 + edge
    at = at if mode == "bicubic" else padded(at)
    if mode == "nearest":
        taps = [(np.round(at), np.ones_like(at))]
    else:
        count = 4 if mode == "bicubic" else 2
        weights = filter_weights(at - np.floor(at), count)
        taps = [(padded(np.floor(at) + 1 - count // 2 + tap), weights[..., tap]) for tap in range(count)]
    return [(np.clip(at, 0, size - 1).astype(int), weight * (at >= 0) * (at < size)) for at, weight in taps]


def _reference(x: Array, grid: Array, mode: int | str, padding: int | str, align_corners: bool) -> Array:
    how = _named("mode", mode, _MODES), _named("padding_mode", padding, _PADDINGS), align_corners
    columns, rows = (_taps(grid[..., axis], x.shape[-1 - axis], *how) for axis in range(2))
    sample = np.arange(len(x))[:, None, None]
    terms = [x[sample, :, row, column] * (u * v)[..., None] for column, u in columns for row, v in rows]
    return np.moveaxis(np.sum(terms, 0), -1, 1)


def _samples(x: Array) -> list[tuple[Any, ...]]:
    # PyTorch rounds every step of a float16 sample, so is no measure for one that is rounded once.
    if x.ndim != 4 or x.dtype != FLOAT32:
        return []
    grid = np.random.default_rng(0).uniform(-1.6, 1.6, (len(x), 3, 6, 2)).astype(x.dtype)
    return [(x, grid, mode, pad, (mode + pad) % 2 == 0) for mode, pad in itertools.product(range(3), repeat=2)][::2]


@operator("grid_sampler_2d", "grid_sampler", reference=_reference, samples=_samples)
def grid_sampler_2d(
    x: Value,
    grid: Value,
    interpolation_mode: int | str = "bilinear",
    padding_mode: int | str = "zeros",
    align_corners: bool = False,
) -> Value:
    """The image at each (x, y) in a grid of shape (N, H, W, 2). From -1 to 1 spans the image.

    The modes are 0 "bilinear", 1 "nearest" and 2 "bicubic"; outside is 0 "zeros", 1 "border" or 2 "reflection".
    """
    require_rank(x, 4, axes="(N, C, H, W)")
    if grid.rank != 4 or (grid.shape[0], grid.shape[3]) != (x.shape[0], 2):
        raise Error(f"grid must have shape ({x.shape[0]}, H, W, 2) for an input of shape {x.shape}, got {grid.shape}.")
    if not all(x.shape[2:]):
        raise Error(f"H and W must be at least 1, got shape {x.shape}.")
    require_dtype(grid, FLOATS)
    shape, dtype = (*x.shape[:2], *grid.shape[1:3]), require_dtype(x, FLOATS)
    # Lanes along the channels share their taps already, and on a GPU strips would only scatter the loads.
    shares_taps = scope().layout(shape, dtype).lane_axis == C and not scope().limits.is_software
    return launch_over_pixels(
        "grid_sample",
        "grid_sample",
        {"x": x, "grid": grid},
        shape,
        dtype,
        parameters={"align_corners": align_corners},
        constants={
            "interpolation_mode": _MODES.index(_named("interpolation_mode", interpolation_mode, _MODES)),
            "padding_mode": _PADDINGS.index(_named("padding_mode", padding_mode, _PADDINGS)),
        },
        strips=Strips(C, 1 if shares_taps else 8, interleaved=True),
    )
