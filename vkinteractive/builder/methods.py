"""Makes a tensor method of each operator. methods.pyi, which `make generate` writes, lists them."""

import inspect
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np

from ..ir.placement import INHERITED, Placement
from ..ops import OPERATORS, Operator, find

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
        spread = parameters[0]
        parameters[0] = spread.replace(kind=spread.KEYWORD_ONLY, default=None if spread.default is None else ())
        parameters.insert(0, inspect.Parameter("each", spread.VAR_POSITIONAL, annotation=_PUBLIC_TYPES["Ints"]))
    this = first.replace(name="self", annotation=first.empty)
    return inspect.Signature([this, *parameters], return_annotation=_public(operator.signature.return_annotation))


def record_method(tensor: Any, aten_name: str, args: Sequence[Any], kwargs: Mapping[str, Any]) -> Any:
    """Calls an operator for `tensor`, whose layout the result keeps. Data in place of a tensor becomes a constant."""
    graph = tensor.graph
    parameters = find(aten_name).signature.parameters
    kinds = {name: parameter.annotation for name, parameter in parameters.items()}
    converted = [*map(partial(_as_tensors, graph), args, kinds.values()), *args[len(kinds) :]]
    keywords = {name: _as_tensors(graph, given, kinds.get(name, "")) for name, given in kwargs.items()}
    follows_another = isinstance(converted[0], OperatorMethods) and converted[0] is not tensor
    placement = Placement.of(tensor.layout) if follows_another and not graph.ir.auto else INHERITED
    return graph.record(aten_name, converted, keywords, placement)


def _as_tensors(graph: Any, given: Any, kind: str) -> Any:
    is_list = isinstance(given, list | tuple)
    if kind.endswith("Values") and is_list:
        return [_as_tensors(graph, item, "Value") for item in given]
    is_array = hasattr(given, "__array__") and not isinstance(given, OperatorMethods | np.generic)
    return graph.constant(given) if "Value" in kind and (is_list or is_array) else given


def _method(operator: Operator) -> Callable[..., Any]:
    def method(self: Any, *args: Any, **kwargs: Any) -> Any:
        if operator.variadic and len(args) > 1:
            args = (args,)
        return record_method(self, operator.aten_names[0], (self, *args), kwargs)

    method.__name__, method.__qualname__ = operator.name, f"Tensor.{operator.name}"
    method.__doc__ = f"{inspect.getdoc(operator.rule)}\n\nATen: {', '.join(operator.aten_names)}"
    vars(method)["__signature__"] = method_signature(operator)
    return method


class OperatorMethods:
    __slots__ = ()


for _operator in OPERATORS:
    if _operator.method:
        setattr(OperatorMethods, _operator.name, _method(_operator))
