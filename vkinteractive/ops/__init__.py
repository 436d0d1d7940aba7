"""The operators. Importing a module here adds its operators to the registry."""

from . import arithmetic, fill, joining, layouts, logic, lookups, repeating, reshape, slicing, unary, upsample
from .registry import BY_ATEN_NAME, OPERATORS, Operator, find

__all__ = [
    "BY_ATEN_NAME",
    "OPERATORS",
    "Operator",
    "arithmetic",
    "fill",
    "find",
    "joining",
    "layouts",
    "logic",
    "lookups",
    "repeating",
    "reshape",
    "slicing",
    "unary",
    "upsample",
]
