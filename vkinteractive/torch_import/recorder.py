"""Adds a program's operators and weights to the graph, with their dtypes, modules and source lines."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

import torch

from ..builder.graph import ComputeGraph
from ..builder.sources import about
from ..builder.tensor import Tensor
from ..dtypes import FLOAT16, DType
from ..errors import Error
from ..ops import find
from ..ops.overflow import CAN_OVERFLOW, refusing_overflow
from ..source_lines import SourceLine
from .precision import Precision
from .sizes import SYMBOLIC, Sizes
from .traced import Traced, Weight, element_type, leaves, map_leaves, to_array, within_int32


class Site(NamedTuple):
    """Where in the model an operator is called."""

    module: str = ""
    line: SourceLine | None = None


class Recorder:
    def __init__(self, graph: ComputeGraph, sizes: Sizes, floats: DType | None) -> None:
        self.graph = graph
        self.sizes = sizes
        self.floats = floats
        """The float type that the user asked for."""
        self.site = Site()
        self._precision = Precision()

    def record(self, aten_name: str, args: Sequence[Any], kwargs: Mapping[str, Any], expected: Any) -> Any:
        """The result, or a list of them. `expected` has their dtypes in PyTorch."""
        stem, arguments = aten_name.split(".")[1], list(leaves([args, kwargs]))
        floats = self._precision.choose(stem, arguments) if self.floats == FLOAT16 else self.floats
        if not _involves_floats(arguments, expected):
            args, kwargs = map_leaves(within_int32, [args, kwargs])
        args, kwargs = map_leaves(lambda argument: self._argument(argument, floats), [args, kwargs])
        operator = find(aten_name)
        if operator.name in CAN_OVERFLOW and expected.dtype == torch.int64:
            operator = refusing_overflow(operator)
        made = self.graph.record(aten_name, args, kwargs, operator=operator)
        if isinstance(made, Tensor):
            made = self._in_type_of(expected, self.placed(made))
            if expected.dtype == torch.int16 and operator.name in CAN_OVERFLOW:
                made = self._wrapped_to_int16(made)
        results = list(map(self.placed, leaves(made)))
        self._precision.note(results, arguments)
        return made if isinstance(made, Tensor) else results

    def tensor(self, traced: Traced, floats: DType | None) -> Tensor:
        """In the graph, and in the type `floats` if it holds floats."""
        source = traced.source
        assert source is not None
        dtype = floats if traced.fake.dtype.is_floating_point else None
        if isinstance(source, Weight):
            return self._constant(source, dtype or element_type(source.data.dtype))
        return source if dtype is None or dtype == source.dtype else self.placed(source.to(dtype))

    def output(self, result: Any) -> Tensor:
        """What the model returns, as a tensor: a size or another number has no axes."""
        self.site = Site()
        if isinstance(result, Traced):
            return self.tensor(result, self.floats)
        return self.graph.full((), self._argument(within_int32(result), None))

    def stand_in(self, fake: Any) -> Any:
        """Zeros for the result of an unsupported operator, so that those after it can still be tried."""
        if not isinstance(fake, torch.Tensor):
            return fake
        if all(map(self.sizes.knows, fake.shape)):
            with suppress(Error):
                shape = [self._argument(size, None) for size in fake.shape]
                return Traced(fake, self.graph.zeros(shape, dtype=element_type(fake.dtype)))
        return Traced(fake, None)

    def placed(self, tensor: Tensor) -> Tensor:
        origin = tensor.ref.node.origin
        origin.module, origin.line = self.site.module, self.site.line or origin.line
        return tensor

    def _in_type_of(self, expected: torch.Tensor, made: Tensor) -> Tensor:
        """An in-place operator keeps its first argument's type, where the one that stands in for it promotes."""
        dtype = element_type(expected.dtype)
        return made if made.dtype == dtype or (self.floats and dtype.kind == "f") else self.placed(made.to(dtype))

    def _wrapped_to_int16(self, made: Tensor) -> Tensor:
        shifted = self.placed(made.add(2**15))
        return self.placed(shifted.bitwise_and(2**16 - 1)).sub(2**15)

    def _argument(self, argument: Any, floats: DType | None) -> Any:
        if isinstance(argument, Traced):
            return self.tensor(argument, floats)
        if isinstance(argument, SYMBOLIC):
            return self.sizes.argument(argument)
        if isinstance(argument, torch.dtype):
            return (argument.is_floating_point and floats) or element_type(argument)
        return argument

    def _constant(self, weight: Weight, dtype: DType) -> Tensor:
        if dtype not in weight.constants:
            name = f"{weight.name}.{dtype}" if weight.name and weight.constants else weight.name
            with about(f"weight {name!r}"):
                constant = self.placed(self.graph.constant(to_array(weight.data, dtype), name=name))
            if weight.name and "." in weight.name:
                constant.ref.node.origin.module = weight.name.rpartition(".")[0]
            weight.constants[dtype] = constant
        return weight.constants[dtype]


def _involves_floats(arguments: Sequence[Any], expected: Any) -> bool:
    """Beside floats, a huge whole number means itself, and is no sentinel."""
    fakes = [*(each.fake for each in arguments if isinstance(each, Traced)), *leaves(expected)]
    return any(fake.dtype.is_floating_point for fake in fakes)
