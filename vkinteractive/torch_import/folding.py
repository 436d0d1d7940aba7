"""Folds a batch norm into the weight and bias of the convolution or product before it."""

from __future__ import annotations

import operator
from collections.abc import Sequence
from typing import Any, NamedTuple

from torch.fx import Node

from ..dtypes import FLOAT16, FLOAT32, DType
from ..ir.index import axes
from ..ir.nodes import Ref
from ..ir.values import Read, Value
from ..ops.primitives import formula
from .recorder import Recorder
from .traced import Traced, Weight, element_type

_SCALE = "{1} * inverse_root({2} + {3})"


class Product(NamedTuple):
    """Where an operator takes its weight and bias, and how the weight's axes map to the result's channels."""

    weight: int
    bias: int
    groups: int | None
    """None if axis 0 is the channel. Else axis 1 is, within each of this many groups along axis 0."""


class BatchNorm(NamedTuple):
    node: Node
    statistics: Sequence[Node | None]
    """The weight, bias, mean and variance."""
    eps: float


def arguments_of(node: Node) -> list[Any]:
    """Every argument of the schema, by position."""
    later = node.target._schema.arguments[len(node.args) :]  # type: ignore[union-attr]
    return [*node.args, *(node.kwargs.get(argument.name, argument.default_value) for argument in later)]


def foldable_product(node: Node) -> Product | None:
    name, fake = str(node.target), node.meta.get("val")
    stem = name.split(".")[1] if name.startswith("aten.") else ""
    if stem in ("linear", "addmm") and fake.ndim == 2 and not node.kwargs:  # type: ignore[union-attr]
        return Product(1, 2, None) if stem == "linear" else Product(2, 0, 1)
    if stem not in ("conv1d", "conv2d", "convolution", "conv_transpose1d", "conv_transpose2d"):
        return None
    args = arguments_of(node)
    if fake.ndim != args[1].meta["val"].ndim:  # type: ignore[union-attr]
        return None  # With no batch axis, the norm's channels are not the convolution's.
    if stem == "convolution":
        return Product(1, 2, args[8] if args[6] else None)
    return Product(1, 2, args[6] if "transpose" in stem else None)


def batch_norm_after(node: Node) -> BatchNorm | None:
    """The batch norm with running statistics that is the node's only user."""
    user = next(iter(node.users)) if len(node.users) == 1 else None
    if user is None or user.args[:1] != (node,):
        return None
    if str(user.target) == "aten.batch_norm.default" and not user.args[5]:
        return BatchNorm(user, arguments_of(user)[1:5], arguments_of(user)[7])
    takes_only_the_result = all(each.target is operator.getitem and each.args[1] == 0 for each in user.users)
    if str(user.target) == "aten._native_batch_norm_legit_no_training.default" and takes_only_the_result:
        return BatchNorm(user, arguments_of(user)[1:5], arguments_of(user)[6])
    return None


def fold(
    recorder: Recorder, product: Product, args: list[Any], statistics: Sequence[Traced | None], eps: float
) -> list[Any] | None:
    """The product's arguments with a new weight and bias, or None if they are not all constant."""
    weight, bias, mean = args[product.weight], args[product.bias], statistics[2]
    operands = [weight, bias, *statistics]
    if not all(each.is_constant and each.source is not None for each in operands if each):
        return None
    if mean is None or (bias and bias.fake.shape != mean.fake.shape):
        return None
    # Folded in float32 and rounded once: a variance can be too large or too small for float16.
    wide = recorder.floats == FLOAT16 and isinstance(weight.source, Weight) and not weight.source.fits_float16
    dtype = FLOAT32 if wide else recorder.floats or element_type(weight.fake.dtype)
    refs = tuple(each and recorder.tensor(each, None).ref for each in operands)
    graph = recorder.graph
    node = graph.ir.add("fold_batch_norm", "fold_batch_norm", _lower, (*refs, eps, product.groups, dtype))
    folded = list(args)
    for result, (position, like) in enumerate([(product.weight, weight), (product.bias, mean)]):
        folded[position] = Traced(like.fake, recorder.placed(graph.tensor(Ref(node, result))), is_constant=True)
    return folded


def _lower(
    weight: Value,
    bias: Value | None,
    gain: Value | None,
    shift: Value | None,
    mean: Value,
    variance: Value,
    eps: float,
    groups: int | None,
    dtype: DType,
) -> tuple[Value, Value]:
    first, second, *_ = axes(weight.rank)
    channel = first if groups is None else first // (weight.shape[0] // groups) * weight.shape[1] + second
    terms: list[Any] = [weight, Read(gain, (channel,)) if gain else 1.0, Read(variance, (channel,)), eps]
    new_weight = formula(f"{{0}} * ({_SCALE})", terms, weight.shape, dtype, compute=FLOAT32)
    terms = [bias or 0.0, gain or 1.0, variance, eps, mean, shift or 0.0]
    return new_weight, formula(f"({{0}} - {{4}}) * {_SCALE} + {{5}}", terms, mean.shape, dtype, compute=FLOAT32)
