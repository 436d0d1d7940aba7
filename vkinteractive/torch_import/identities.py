"""Operators whose result is their first argument again."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from torch._ops import OpOverload

from .exporting import training_error
from .sizes import same_elements, same_shape

_COPIES = {"alias", "alias_copy", "clone", "contiguous", "detach", "lift_fresh", "lift_fresh_copy", "resolve_conj"}
_CASTS = {"to", "_to_copy", "type_as"}
_RESHAPES = {"view", "reshape", "_unsafe_view", "flatten", "expand", "expand_as", "slice", "repeat"}
_DROPOUTS = {"dropout", "feature_dropout", "alpha_dropout", "feature_alpha_dropout"}


def changes_nothing(op: OpOverload, args: Sequence[Any], expected: Any) -> bool:
    """Whether the result is the first argument again, so needs no node."""
    stem = op.overloadpacket.__name__
    if stem in _DROPOUTS | {"native_dropout"} and args[1] and args[2]:
        raise training_error("it applies dropout")
    if stem == "as_strided":  # decompositions use it to restate the strides of axes of size 1
        return same_elements(args[0].fake, expected)
    if stem in _CASTS | _RESHAPES:
        return args[0].fake.dtype == expected.dtype and same_shape(args[0].fake, expected)
    return stem in _COPIES or stem in _DROPOUTS
