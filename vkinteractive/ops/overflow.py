"""Makes integer arithmetic fail where int32 would wrap, for results that PyTorch holds in 64 bits."""

from __future__ import annotations

from dataclasses import replace
from functools import cache, wraps
from typing import Any

from ..dtypes import FLOAT32, INT32
from ..ir.scope import scope
from ..ir.values import OVERFLOW_CHECK, Lookup, Operand, Read, Value
from .primitives import copy, pointwise
from .registry import Operator

CAN_OVERFLOW = frozenset({"abs", "add", "mul", "neg", "pow", "scatter_add", "sub", "to"})
# Wrapping moves a result by a multiple of 2**32, which the same arithmetic in floats shows.
_WRAPPED = "-ivec4(greaterThan(abs({0} - {1}), vec4(2147483648.0)))"
# What does not fit int64 either becomes its least value in PyTorch, for which int32's least stands.
_CAST_DOES_NOT_FIT = (
    "-ivec4(lessThan(abs({0}), vec4(9223372036854775808.0)))"
    " * ivec4(greaterThanEqual(abs({0}), vec4(2147483648.0))) * ivec4(notEqual({0}, vec4(-2147483648.0)))"
)


@cache
def refusing_overflow(operator: Operator) -> Operator:
    def lower(arguments: dict[str, Any]) -> Value:
        result = operator.rule(**arguments)
        assert isinstance(result, Value)
        return result

    @wraps(operator.rule)
    def rule(**arguments: Any) -> Value:
        if operator.name == "to":
            if arguments["x"].dtype != FLOAT32:
                return lower(arguments)
            expression, terms = _CAST_DOES_NOT_FIT, [arguments["x"]]
        else:
            numbers = {key: a for key, a in arguments.items() if isinstance(a, Value) and key != "index"}
            floats = arguments | {key: copy(a, dtype=FLOAT32) for key, a in numbers.items()}
            expression, terms = _WRAPPED, [lower(floats), lower(arguments)]
        wrapped = pointwise(expression, *terms, dtype=INT32, compute=FLOAT32, exact=True)
        check = Operand(Lookup(Read(wrapped), OVERFLOW_CHECK, scope().origin), INT32)
        return pointwise("{0}", lower(arguments), check, dtype=INT32, exact=True)

    return replace(operator, rule=rule)
