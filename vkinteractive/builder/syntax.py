"""Python's operators and indexing on tensors, and the methods whose arguments differ from their operator's."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from typing import TYPE_CHECKING, Any, NoReturn, cast

import numpy as np

from ..errors import Error
from .indexing import index
from .methods import record_method

if TYPE_CHECKING:
    from .tensor import Tensor


def _binary(aten_name: str, reflected: bool = False) -> Callable[[Any, Any], Tensor]:
    def method(self: Any, other: Any) -> Any:
        if not (isinstance(other, Syntax | int | float | list | tuple) or hasattr(other, "__array__")):
            return NotImplemented
        other = other.item() if isinstance(other, np.generic) else other
        return record_method(self, f"aten.{aten_name}", (other, self) if reflected else (self, other), {})

    return method


def _both_ways(aten_name: str) -> tuple[Callable[[Any, Any], Tensor], Callable[[Any, Any], Tensor]]:
    return _binary(aten_name), _binary(aten_name, reflected=True)


class Syntax:
    __slots__ = ()
    # With an array on the left, NumPy leaves the operator to the tensor.
    __array_priority__ = 1000

    __add__, __radd__ = _both_ways("add.Tensor")
    __sub__, __rsub__ = _both_ways("sub.Tensor")
    __mul__, __rmul__ = _both_ways("mul.Tensor")
    __truediv__, __rtruediv__ = _both_ways("div.Tensor")
    __floordiv__, __rfloordiv__ = _both_ways("floor_divide.default")
    __mod__, __rmod__ = _both_ways("remainder.Tensor")
    __pow__, __rpow__ = _both_ways("pow.Tensor_Tensor")
    __matmul__, __rmatmul__ = _both_ways("matmul.default")
    __and__ = __rand__ = _binary("bitwise_and.Tensor")
    __or__ = __ror__ = _binary("bitwise_or.Tensor")
    __xor__ = __rxor__ = _binary("bitwise_xor.Tensor")
    __lt__ = _binary("lt.Tensor")
    __le__ = _binary("le.Tensor")
    __gt__ = _binary("gt.Tensor")
    __ge__ = _binary("ge.Tensor")
    __eq__ = _binary("eq.Tensor")  # type: ignore[assignment]
    __ne__ = _binary("ne.Tensor")  # type: ignore[assignment]
    __hash__ = object.__hash__

    @property
    def _tensor(self) -> Tensor:
        return cast("Tensor", self)

    def __neg__(self) -> Tensor:
        return self._tensor.neg()

    def __pos__(self) -> Tensor:
        return self._tensor

    def __abs__(self) -> Tensor:
        return self._tensor.abs()

    def __invert__(self) -> Tensor:
        return self._tensor.bitwise_not()

    def __bool__(self) -> NoReturn:
        raise Error(
            f"tensor {self._tensor.name!r} is neither true nor false: it is part of a graph, and each run may change "
            "it. Test t.numpy() for its current elements. In the graph, use & | ~ for and, or, not, and where for if."
        )

    def __getitem__(self, key: Any) -> Tensor:
        return index(self._tensor, key)

    def __setitem__(self, key: Any, value: Any) -> NoReturn:
        raise Error("a tensor never changes, so t[...] cannot be set. Make a new one with where, masked_fill or cat.")

    def __len__(self) -> int:
        if not self._tensor.shape:
            raise TypeError("a tensor with no axes has no length")
        return self._tensor.shape[0]

    def __iter__(self) -> Iterator[Tensor]:
        return map(self.__getitem__, range(len(self)))

    @property
    def T(self) -> Tensor:
        """The axes in reverse order."""
        return self._tensor.permute(range(len(self._tensor.shape))[::-1])

    def where(self, condition: Tensor, other: Tensor | float) -> Tensor:
        """This tensor where `condition` holds, else `other`.\n\nATen: aten.where.self"""
        return record_method(self._tensor, "aten.where.self", (condition, self, other), {})

    def cat(self, others: Tensor | Sequence[Tensor], dim: int = 0) -> Tensor:
        """This tensor and then `others`, along an axis that they have.\n\nATen: aten.cat.default"""
        return record_method(self._tensor, "aten.cat.default", (self._followed_by(others), dim), {})

    def stack(self, others: Tensor | Sequence[Tensor], dim: int = 0) -> Tensor:
        """This tensor and then `others`, along a new axis.\n\nATen: aten.stack.default"""
        return record_method(self._tensor, "aten.stack.default", (self._followed_by(others), dim), {})

    def _followed_by(self, others: Any) -> list[Any]:
        return [self, *others] if isinstance(others, list | tuple) else [self, others]
