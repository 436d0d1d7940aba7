"""Translates one call of an ATen operator: directly if the graph has it, else through a decomposition."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, nullcontext
from typing import Any

import torch
from torch._decomp import decomposition_table
from torch._dispatch.python import enable_python_dispatcher
from torch._ops import OpOverload
from torch._subclasses.fake_tensor import FakeTensor, unset_fake_temporarily
from torch.utils._python_dispatch import TorchDispatchMode

from ..errors import Error
from ..ops import BY_ATEN_NAME
from .decompositions import DECOMPOSITIONS
from .identities import changes_nothing
from .mutation import out_of_place, writes_first_argument
from .recorder import Recorder
from .sizes import SYMBOLIC
from .traced import Traced, Unsupported, Weight, leaves, map_leaves


class Translator:
    def __init__(self, recorder: Recorder, fake_mode: Any) -> None:
        self._recorder = recorder
        self._fake_mode = fake_mode or nullcontext()
        self._decomposing: list[Callable[..., Any]] = []

    def call(self, op: OpOverload, args: Sequence[Any], kwargs: Mapping[str, Any], expected: Any) -> Any:
        """`expected`, PyTorch's fake results, with a `Traced` for each tensor."""
        op = out_of_place(op)
        arguments = list(leaves([args, kwargs]))
        operands = [each for each in arguments if isinstance(each, Traced)]
        is_constant = all(operand.is_constant for operand in operands)
        if changes_nothing(op, args, expected):
            return Traced(expected, args[0].source, args[0].is_constant)
        if op._schema.is_mutable:
            raise Unsupported("it writes into a tensor")
        if not self._knows(leaves(expected)) and self._knows(arguments):
            raise Unsupported("its size or value depends on a tensor's elements")
        reasons = []
        if str(op) in BY_ATEN_NAME:
            if not (all(operand.source is not None for operand in operands) and self._knows(arguments)):
                return _paired(expected, map_leaves(lambda _: None, expected), is_constant)
            try:
                return _paired(expected, self._recorder.record(str(op), args, kwargs, expected), is_constant)
            except Error as error:
                reasons.append(str(error).partition("\n")[0])
        for decomposition in self._decompositions(op):
            try:
                results = self._decompose(decomposition, args, kwargs)
            except Unsupported as error:
                reasons.append(str(error))
                continue
            if results is not NotImplemented:
                return _paired(expected, map_leaves(lambda result: result and result.source, results), is_constant)
        raise Unsupported(next(filter(None, reasons), ""))

    def _knows(self, items: Any) -> bool:
        """Whether all sizes and numbers follow from the inputs' shapes."""
        fakes = (item.fake if isinstance(item, Traced) else item for item in items)
        numbers = (n for item in fakes for n in (item.shape if isinstance(item, torch.Tensor) else [item]))
        return all(self._recorder.sizes.knows(number) for number in numbers if isinstance(number, SYMBOLIC))

    def _decompositions(self, op: OpOverload) -> Iterator[Callable[..., Any]]:
        """Ours; the one that PyTorch itself runs; the one that it compiles; and ATen's form of a primitive."""
        found = (DECOMPOSITIONS.get(op), op.decompose, decomposition_table.get(op), getattr(op, "impl_aten", None))
        return (each for each in found if each and each not in self._decomposing)

    def _decompose(self, decomposition: Callable[..., Any], args: Sequence[Any], kwargs: Mapping[str, Any]) -> Any:
        calls = _Calls(self)
        fake_args, fake_kwargs = map_leaves(calls.fake, [args, kwargs])
        self._decomposing.append(decomposition)
        try:
            # In inference mode, composite operators such as linear reach a dispatch mode whole.
            with torch.inference_mode(), enable_python_dispatcher(), _without_backends(), self._fake_mode, calls:
                results = decomposition(*fake_args, **fake_kwargs)
        except (RuntimeError, AssertionError, TypeError, ValueError) as error:
            raise Unsupported(f"PyTorch's decomposition of it failed: {str(error).partition('\n')[0]}") from error
        finally:
            self._decomposing.pop()
        return map_leaves(calls.traced, results)


class _Calls(TorchDispatchMode):
    """Runs a decomposition on fake tensors, and translates each operator that it calls."""

    def __init__(self, translator: Translator) -> None:
        super().__init__()  # type: ignore[no-untyped-call]
        self._translator = translator
        self._by_id: dict[int, Traced] = {}

    @classmethod
    def _should_skip_dynamo(cls) -> bool:
        return False  # Skipping would import the compiler, which takes seconds.

    def fake(self, argument: Any) -> Any:
        if not isinstance(argument, Traced):
            return argument
        self._by_id[id(argument.fake)] = argument
        return argument.fake

    def traced(self, argument: Any) -> Any:
        if not isinstance(argument, torch.Tensor):
            return argument
        if id(argument) in self._by_id:
            return self._by_id[id(argument)]
        if isinstance(argument, FakeTensor):
            raise Unsupported("its decomposition writes into part of a tensor")
        return Traced(argument, Weight(None, argument), is_constant=True)

    def __torch_dispatch__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        results = func(*args, **(kwargs or {}))
        asks_for_elements = torch.Tag.data_dependent_output in func.tags
        if not asks_for_elements and not any(isinstance(result, torch.Tensor) for result in leaves(results)):
            return results
        traced_args, traced_kwargs = map_leaves(self.traced, [args, kwargs or {}])
        with unset_fake_temporarily():  # weights are real
            traced = self._translator.call(func, traced_args, traced_kwargs, results)
        if writes_first_argument(func):
            written = results.untyped_storage()
            self._by_id = {key: t for key, t in self._by_id.items() if t.fake.untyped_storage() is not written}
        map_leaves(self.fake, traced)
        return results


@contextmanager
def _without_backends() -> Iterator[None]:
    """Else PyTorch hands whole LSTMs to oneDNN, and ties a convolution to the batch sizes that suit NNPACK."""
    with torch.backends.mkldnn.flags(enabled=False, allow_tf32=None), torch.backends.nnpack.flags(enabled=False):
        yield


def _paired(expected: Any, sources: Any, is_constant: bool) -> Any:
    if isinstance(expected, list | tuple):
        return [_paired(fake, source, is_constant) for fake, source in zip(expected, sources, strict=True)]
    return expected if expected is None else Traced(expected, sources, is_constant)
