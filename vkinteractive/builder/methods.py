"""Makes a tensor method of each operator. methods.pyi, which `make generate` writes, lists them."""

import inspect
from collections.abc import Callable
from typing import Any

from ..ops import OPERATORS, Operator

# How a rule's annotations read for those who call the method.
_PUBLIC_TYPES = {
    "Value": "Tensor",
    "Values": "Sequence[Tensor]",
    "OptionalValues": "Sequence[Tensor | None]",
    "Ints": "int | Sequence[int]",
    "Floats": "float | Sequence[float]",
    "Scalar": "float",
    "DType": "DTypeLike",
}


def _public(annotation: str) -> str:
    if annotation.startswith("tuple"):
        return "tuple[Tensor, ...]"
    return " | ".join(_PUBLIC_TYPES.get(kind, kind) for kind in annotation.split(" | "))


def method_signature(operator: Operator) -> inspect.Signature:
    first, *rest = operator.signature.parameters.values()
    parameters = [parameter.replace(annotation=_public(parameter.annotation)) for parameter in rest]
    if operator.variadic:
        last = parameters.pop()
        parameters.append(inspect.Parameter("each", last.VAR_POSITIONAL, annotation=_PUBLIC_TYPES["Ints"]))
        parameters.append(last.replace(kind=last.KEYWORD_ONLY, default=None if last.default is None else ()))
    this = first.replace(name="self", annotation=first.empty)
    return inspect.Signature([this, *parameters], return_annotation=_public(operator.signature.return_annotation))


def _method(operator: Operator) -> Callable[..., Any]:
    def method(self: Any, *args: Any, **kwargs: Any) -> Any:
        if operator.variadic and len(args) > 1:
            args = (args,)
        return self.graph.call(operator.aten_names[0], self, *args, **kwargs)

    method.__name__, method.__qualname__ = operator.name, f"Tensor.{operator.name}"
    method.__doc__ = f"{inspect.getdoc(operator.rule)}\n\nATen: {', '.join(operator.aten_names)}"
    vars(method)["__signature__"] = method_signature(operator)
    return method


class OperatorMethods:
    __slots__ = ()


for _operator in OPERATORS:
    if _operator.method:
        setattr(OperatorMethods, _operator.name, _method(_operator))
