"""The operators. Importing a module here adds its operators to the registry."""

from . import (
    activations,
    arithmetic,
    elementary,
    fill,
    joining,
    layouts,
    logic,
    lookups,
    ranges,
    repeating,
    reshape,
    slicing,
    unary,
    upsample,
)
from .registry import BY_ATEN_NAME, OPERATORS, Operator, find

__all__ = [
    "BY_ATEN_NAME",
    "OPERATORS",
    "Operator",
    "activations",
    "arithmetic",
    "elementary",
    "fill",
    "find",
    "joining",
    "layouts",
    "logic",
    "lookups",
    "ranges",
    "repeating",
    "reshape",
    "slicing",
    "unary",
    "upsample",
]
