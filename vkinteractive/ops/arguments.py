"""Checks an operator's arguments against its annotations, and the rules that many operators share."""

import numbers
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from ..dtypes import DType, Scalar, as_dtype
from ..errors import Error
from ..ir.values import Value

type Ints = tuple[int, ...]
type Floats = tuple[float, ...]
type Values = tuple[Value, ...]
type OptionalValues = tuple[Value | None, ...]


class _WrongKind(Exception):
    pass


def _instance_of(kind: Any, convert: Callable[[Any], Any] = lambda given: given) -> Callable[[Any], Any]:
    def check(given: Any) -> Any:
        if not isinstance(given, kind):
            raise _WrongKind
        return convert(given)

    return check


def _one_or_more(convert: Callable[[Any], Any]) -> Callable[[Any], Any]:
    return lambda given: tuple(map(convert, given if isinstance(given, tuple) else [given]))


_int = _instance_of(numbers.Integral, int)
_float = _instance_of(numbers.Real, float)

# For each annotation: how a message names it, and what converts an argument to it.
_KINDS: dict[str, tuple[str, Callable[[Any], Any]]] = {
    "None": ("None", _instance_of(type(None))),
    "bool": ("True or False", _instance_of(int, bool)),
    "int": ("a whole number", _int),
    "float": ("a number", _float),
    "Scalar": ("a number", _instance_of(int | float)),
    "str": ("a string", _instance_of(str)),
    "DType": ("a dtype", as_dtype),
    "Ints": ("one or more whole numbers", _one_or_more(_int)),
    "Floats": ("one or more numbers", _one_or_more(_float)),
    "Value": ("a tensor", _instance_of(Value)),
    "Values": ("a list of tensors", _one_or_more(_instance_of(Value))),
    "OptionalValues": ("a list of tensors", _one_or_more(_instance_of(Value | None))),
}


def convert(name: str, given: Any, annotation: str) -> Any:
    """`given` as the first of the annotation's alternatives that it can be."""
    kinds = annotation.split(" | ")
    if given is None and "None" in kinds:
        return None
    for kind in kinds:
        try:
            return _KINDS[kind][1](given)
        except _WrongKind:
            continue
    shown = "a tensor" if isinstance(given, Value) else repr(given)
    raise Error(f"{name} must be {' or '.join(_KINDS[kind][0] for kind in kinds)}, got {shown}.")


def wrap_dim(dim: int, rank: int) -> int:
    """`dim` counted from the left. As in PyTorch, rank 0 takes 0 and -1."""
    span = max(rank, 1)
    if not -span <= dim < span:
        raise Error(f"dim {dim} is out of range for {rank} axes. Use a dim from {-span} to {span - 1}.")
    return dim % span


def existing_dim(dim: int, x: Value) -> int:
    """`wrap_dim` for an operator that needs an axis to work along."""
    if not x.rank:
        raise Error("the input must have at least one axis, got shape (). Use unsqueeze first.")
    return wrap_dim(dim, x.rank)


def replaced[T](items: Sequence[T], position: int, *new: T) -> tuple[T, ...]:
    """`items` with the one at `position` swapped for `new`, which may be nothing."""
    return (*items[:position], *new, *items[position + 1 :])


def wrap_dims(dims: Sequence[int], rank: int) -> tuple[int, ...]:
    wrapped = tuple(wrap_dim(dim, rank) for dim in dims)
    if repeated := [dim for dim in wrapped if wrapped.count(dim) > 1]:
        raise Error(f"dim {repeated[0]} is repeated in {list(dims)}. Name each dim once.")
    return wrapped


def pair[T: Scalar](name: str, given: Sequence[T]) -> tuple[T, T]:
    """(H, W) from one number or two."""
    if len(given) not in (1, 2):
        raise Error(f"{name} must be one number or (H, W), got {list(given)}.")
    return given[0], given[-1]


def require_dtype(x: Value, allowed: Sequence[np.dtype[Any]]) -> DType:
    if x.dtype not in allowed:
        raise Error(
            f"the input must be {' or '.join(dtype.name for dtype in allowed)}, as in PyTorch; got "
            f'{x.dtype}. Convert it first with .to(dtype="{allowed[0]}").'
        )
    return x.dtype


def require_rank(x: Value, *ranks: int, axes: str) -> None:
    if x.rank not in ranks:
        raise Error(f"the input must have axes {axes}, got shape {x.shape}. Use unsqueeze or reshape first.")
