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

CAN_OVERFLOW = frozenset({"abs", "add", "mul", "neg", "pow", "sub"})


@cache
def refusing_overflow(operator: Operator) -> Operator:
    """Wrapping moves a result by a multiple of 2**32, which the same arithmetic in floats shows."""

    def lower(arguments: dict[str, Any]) -> Value:
        result = operator.rule(**arguments)
        assert isinstance(result, Value)
        return result

    @wraps(operator.rule)
    def rule(**arguments: Any) -> Value:
        floats = {key: copy(a, dtype=FLOAT32) if isinstance(a, Value) else a for key, a in arguments.items()}
        expression = "-ivec4(greaterThan(abs({0} - {1}), vec4(2147483648.0)))"
        wrapped = pointwise(expression, lower(floats), lower(arguments), dtype=INT32, compute=FLOAT32, exact=True)
        check = Operand(Lookup(Read(wrapped), OVERFLOW_CHECK, scope().origin), INT32)
        return pointwise("{0}", lower(arguments), check, dtype=INT32, exact=True)

    return replace(operator, rule=rule)
