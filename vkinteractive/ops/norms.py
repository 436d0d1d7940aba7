"""Layer, group and batch normalization."""

from __future__ import annotations

import math
from dataclasses import replace
from typing import Any

import numpy as np

from ..dtypes import FLOAT32, FLOATS, Array, DType
from ..errors import Error
from ..ir.index import axes
from ..ir.scope import scope
from ..ir.values import Read, Value
from ..layout import LANES, C, H, Layout, Shape, W
from .arguments import Ints, require_dtype
from .fill import full
from .primitives import formula, result_type
from .reductions import MOMENTS
from .registry import operator
from .rows import Reduction, along_rows, launch_rows, reduce_rows
from .walks import Digit, RowWalk, Step, choose_lanes, digits_of

_NORMALIZED = "(element - tally.value) * common_term"
_LACKED_AXIS = C
_STATISTICS = {"mean": "tally.value + pivot", "rstd": "inverse_deviation(tally, eps)"}


def _moments(name: str, answer: str, eps: float) -> Reduction:
    return replace(MOMENTS, name=name, answer=answer, common=_STATISTICS["rstd"], parameters={"eps": eps})


def _require_shapes(shape: Shape, **tensors: Value | None) -> None:
    for name, tensor in tensors.items():
        if tensor and tensor.shape != shape:
            raise Error(f"{name} must have shape {shape}, got {tensor.shape}.")


def _unrounded_type(x: Value, weight: Value | None, bias: Value | None) -> DType:
    """float32 if a weight or bias follows, so that float16 is rounded once, unless that would not fit."""
    dtype = require_dtype(x, FLOATS)
    if dtype == FLOAT32 or not (weight or bias):
        return dtype
    layout = x.layout
    wide = Layout(x.shape, layout.storage, layout.packing, layout.axis_map, FLOAT32)
    return dtype if scope().limits.obstacle(wide) else FLOAT32


def _scaled(
    expression: str, terms: list[Any], x: Value, weight: Value | Read | None, bias: Value | Read | None
) -> Value:
    """`expression` of `terms`, times the weight, plus the bias. It runs inside a kernel before it."""
    for sign, read in (("*", weight), ("+", bias)):
        if read:
            expression, terms = f"{expression} {sign} {{{len(terms)}}}", [*terms, read]
    return formula(expression, terms, x.shape, x.dtype, compute=FLOAT32)


def _by_channel(x: Value, *tensors: Value | None) -> list[Read | None]:
    channel = axes(x.rank)[1]
    return [Read(tensor, (channel,)) if tensor else None for tensor in tensors]


def _channels(x: Value) -> int:
    if x.rank < 2:
        raise Error(f"the input must have axes (N, C, ...), got shape {x.shape}. Use unsqueeze first.")
    return x.shape[1]


def _statistics_type(x: Value, weight: Value | None, bias: Value | None) -> DType:
    return result_type(*filter(None, (x, weight, bias)))


def _affine_reference(y: Array, weight: Array | None, bias: Array | None, shape: Shape) -> Array:
    return y * (1 if weight is None else weight.reshape(shape)) + (0 if bias is None else bias.reshape(shape))


def _channel_shape(x: Array) -> Shape:
    return (x.shape[1], *[1] * (x.ndim - 2))


def _normalized_reference(x: Array, dims: Ints, eps: float) -> tuple[Array, Array, Array]:
    count = math.prod(x.shape[dim] for dim in dims)
    mean = x.sum(dims, np.float64, keepdims=True) / max(count, 1)
    rstd = 1 / np.sqrt(((x - mean) ** 2).sum(dims, keepdims=True) / count + eps)
    return (x - mean) * rstd, mean, rstd


def _ramp(x: Array, shape: Shape, start: float) -> Array:
    """For samples: a weight or statistic that suits `x`."""
    return np.linspace(start, start + 1, math.prod(shape)).reshape(shape).astype(x.dtype)


def _layer_reference(x: Array, shape: Any, weight: Any, bias: Any, eps: float) -> tuple[Array, Array, Array]:
    y, mean, rstd = _normalized_reference(x, tuple(range(-np.size(shape), 0)), eps)
    return _affine_reference(y, weight, bias, shape), mean, rstd


def _layer_samples(x: Array) -> list[tuple[Any, ...]]:
    last, three = x.shape[-1:], x.shape[-3:]
    weighted = (x, last, _ramp(x, last, 0.5), _ramp(x, last, -1), 1e-5)
    return [weighted, (x, three, None, None, 0.1)] if x.ndim == 4 else [weighted]


def _layer_dims(x: Value, normalized_shape: Ints) -> range:
    if not normalized_shape or x.shape[-len(normalized_shape) :] != normalized_shape:
        raise Error(f"normalized_shape must be the last sizes of shape {x.shape}, got {list(normalized_shape)}.")
    return range(x.rank - len(normalized_shape), x.rank)


@operator("layer_norm", reference=lambda *call: _layer_reference(*call[:5])[0], samples=_layer_samples)
def layer_norm(
    x: Value,
    normalized_shape: Ints,
    weight: Value | None = None,
    bias: Value | None = None,
    eps: float = 1e-5,
    cudnn_enable: bool = True,
) -> Value:
    """Gives the last dims, of `normalized_shape`, mean 0 and variance 1, then applies the weight and bias."""
    dims = _layer_dims(x, normalized_shape)
    _require_shapes(normalized_shape, weight=weight, bias=bias)
    y = along_rows(_moments("layer_norm", _NORMALIZED, eps), "normalize", x, dims, _unrounded_type(x, weight, bias))
    return _scaled("{0}", [y], x, weight, bias) if weight or bias else y


@operator("native_layer_norm", reference=_layer_reference, samples=_layer_samples)
def native_layer_norm(
    x: Value, normalized_shape: Ints, weight: Value | None, bias: Value | None, eps: float
) -> tuple[Value, ...]:
    """`layer_norm`, with each row's mean and 1 / standard deviation."""
    y = layer_norm(x, normalized_shape, weight, bias, eps)
    dims, dtype = _layer_dims(x, normalized_shape), _statistics_type(x, weight, bias)
    return y, *(reduce_rows(_moments(*named, eps), x, dims, True, dtype) for named in _STATISTICS.items())


def _group_walk(x: Value, groups: int) -> RowWalk:
    """Rows are the groups of each sample. A reduced result has shape (N, groups)."""
    channels = _channels(x)
    if groups < 1 or channels % groups:
        raise Error(f"the number of groups must divide the {channels} channels of shape {x.shape}, got {groups}.")
    size = channels // groups
    sample, channel, *rest = digits_of(x.shape, range(1, x.rank), x.shape[:1])
    group = Digit(groups, Step(channel.step.axis, channel.step.length * size), False, Step(W, 1))
    lanes, whole_texels = choose_lanes(x.layout, range(2, x.rank)), size % LANES == 0
    if lanes == channel.step.axis and not (scope().choose("whole texels", whole_texels) and whole_texels):
        # A texel would straddle two groups, so four elements are gathered along another axis.
        lanes = W if rest else H
    return RowWalk(x.layout, [replace(sample, target=Step(H, 1)), group, replace(channel, count=size), *rest], lanes)


def _group_reference(x: Array, groups: int, weight: Any, bias: Any, eps: float) -> tuple[Array, Array, Array]:
    y, mean, rstd = _normalized_reference(x.reshape(len(x), groups, math.prod(x.shape[1:]) // groups), (2,), eps)
    return _affine_reference(y.reshape(x.shape), weight, bias, _channel_shape(x)), mean[..., 0], rstd[..., 0]


def _group_samples(x: Array) -> list[tuple[Any, ...]]:
    channels = x.shape[1:2]
    if not channels or not x.size:
        return []
    groups = channels[0] if channels[0] % 2 else 2
    return [(x, groups, _ramp(x, channels, 0.5), _ramp(x, channels, -1), 0.1), (x, 1, None, None, 1e-5)]


@operator("group_norm", reference=lambda *call: _group_reference(*call[:5])[0], samples=_group_samples)
def group_norm(
    x: Value,
    num_groups: int,
    weight: Value | None = None,
    bias: Value | None = None,
    eps: float = 1e-5,
    cudnn_enabled: bool = True,
) -> Value:
    """Gives each sample's groups of channels mean 0 and variance 1, then applies each channel's weight and bias."""
    walk, dtype = _group_walk(x, num_groups), _unrounded_type(x, weight, bias)
    _require_shapes(x.shape[1:2], weight=weight, bias=bias)
    y = launch_rows(_moments("group_norm", _NORMALIZED, eps), "normalize", x, walk, x.shape, dtype, walk.lanes)
    return _scaled("{0}", [y], x, *_by_channel(x, weight, bias)) if weight or bias else y


@operator(
    "native_group_norm",
    reference=lambda x, weight, bias, n, c, area, groups, eps: _group_reference(x, groups, weight, bias, eps),
    samples=lambda x: [
        (x, weight, bias, *x.shape[:2], math.prod(x.shape[2:]), groups, eps)
        for _, groups, weight, bias, eps in _group_samples(x)
    ],
)
def native_group_norm(
    x: Value, weight: Value | None, bias: Value | None, N: int, C: int, HxW: int, group: int, eps: float
) -> tuple[Value, ...]:
    """`group_norm`, with each group's mean and 1 / standard deviation. N and HxW follow a resize."""
    if _channels(x) != C:
        raise Error(f"C must be the {x.shape[1]} channels of shape {x.shape}, got {C}.")
    y = group_norm(x, group, weight, bias, eps)
    walk, shape, dtype = _group_walk(x, group), (x.shape[0], group), _statistics_type(x, weight, bias)
    lanes = _LACKED_AXIS if walk.lanes_reduced else H
    return y, *(launch_rows(_moments(*n, eps), "reduce", x, walk, shape, dtype, lanes) for n in _STATISTICS.items())


def _batch_reference(call: tuple[Any, ...], eps: float) -> Array:
    x, weight, bias, mean, variance, *_ = call
    mean, variance = (statistic.astype(np.float64).reshape(_channel_shape(x)) for statistic in (mean, variance))
    return _affine_reference((x - mean) / np.sqrt(variance + eps), weight, bias, _channel_shape(x))


def _batch_samples(x: Array) -> list[tuple[Any, ...]]:
    weight, bias, mean, variance = (_ramp(x, x.shape[1:2], start) for start in (-0.5, 1, -2, 0.25))
    return [(x, weight, bias, mean, variance), (x, None, None, mean, variance)] if x.size else []


@operator(
    "batch_norm",
    reference=lambda *call: _batch_reference(call, call[7]),
    samples=lambda x: [(*sample, False, 0.1, 1e-3, False) for sample in _batch_samples(x)],
)
def batch_norm(
    x: Value,
    weight: Value | None,
    bias: Value | None,
    running_mean: Value,
    running_var: Value,
    training: bool = False,
    momentum: float = 0.1,
    eps: float = 1e-5,
    cudnn_enabled: bool = True,
) -> Value:
    """Normalizes each channel by its running statistics. The arguments are in the order of `torch.batch_norm`."""
    if training:
        raise Error("training must be False: running statistics are never updated. Call .eval() on the model.")
    require_dtype(x, FLOATS)
    _require_shapes((_channels(x),), weight=weight, bias=bias, running_mean=running_mean, running_var=running_var)
    mean, variance, *affine = _by_channel(x, running_mean, running_var, weight, bias)
    return _scaled("({0} - {1}) * inverse_root({2} + {3})", [x, mean, variance, eps], x, *affine)


@operator(
    "_native_batch_norm_legit_no_training",
    reference=lambda *call: (_batch_reference(call, call[6]), np.empty(0), np.empty(0)),
    samples=lambda x: [(*sample, 0.1, 1e-5) for sample in _batch_samples(x)],
    method=False,
)
def _native_batch_norm_legit_no_training(
    x: Value,
    weight: Value | None,
    bias: Value | None,
    running_mean: Value,
    running_var: Value,
    momentum: float,
    eps: float,
) -> tuple[Value, ...]:
    """`batch_norm` as exported models call it. The second and third results are empty."""
    y = batch_norm(x, weight, bias, running_mean, running_var, eps=eps)
    return y, full((0,), 0, dtype=running_mean.dtype), full((0,), 0, dtype=running_mean.dtype)
