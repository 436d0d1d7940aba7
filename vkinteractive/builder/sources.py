"""The rules of the two kinds of node that are not operators: inputs and constants."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from ..dtypes import FLOAT32, Array, DType, as_array, as_dtype
from ..errors import Error
from ..ir.nodes import Node
from ..ir.scope import scope
from ..ir.values import Constant, Input, Value
from ..layout import Shape, as_shape


def lower_input(shape: Shape, dtype: DType, *, dtype_is_named: bool) -> Value:
    return scope().value(as_shape(shape), dtype, Input())


def lower_constant(data: Array) -> Value:
    return scope().value(as_shape(data.shape), data.dtype, Constant(data))


def read_input(data: Any, dtype: Any, earlier: Node | None) -> tuple[Array | None, Shape, DType, bool]:
    """The value, if `data` is more than a shape; the shape; the dtype; and whether the user named it."""
    if dtype is None and earlier and (earlier.kwargs["dtype_is_named"] or isinstance(data, tuple)):
        dtype = earlier.args[1]
    named = None if dtype is None else as_dtype(dtype)
    if isinstance(data, tuple):
        with about("a tuple is taken as a shape, so give data as a list"):
            return None, as_shape(data), named or FLOAT32, named is not None
    array = as_array(data, named)
    return array, array.shape, array.dtype, named is not None


def require_same_rank(node: Node, shape: Shape) -> None:
    old = node.args[0]
    if len(shape) != len(old):
        raise Error(
            f"input {node.origin.name!r} has {len(old)} axes, shape {old}, but the new value has {len(shape)}, "
            f"shape {shape}. A resize keeps the rank: reshape the value, or make a new graph."
        )


@contextmanager
def about(subject: str) -> Iterator[None]:
    """Starts any error's message with what it is about."""
    try:
        yield
    except Error as error:
        raise type(error)(f"{subject}: {error}") from None
