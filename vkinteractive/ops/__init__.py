"""The operators. Importing a module here adds its operators to the registry."""

from . import fill, layouts, reshape, unary, upsample
from .registry import BY_ATEN_NAME, OPERATORS, Operator, find

__all__ = ["BY_ATEN_NAME", "OPERATORS", "Operator", "fill", "find", "layouts", "reshape", "unary", "upsample"]
