"""The outputs of one run."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence

from ..dtypes import Array
from ..errors import Error, unknown
from ..ir.nodes import Ref
from .tensor import Tensor


class Run:
    """Output arrays by name, position or tensor. They belong to the caller: later runs leave them alone."""

    __slots__ = ("_arrays", "_outputs")

    def __init__(self, outputs: Mapping[str, Ref], arrays: Sequence[Array]) -> None:
        self._outputs = outputs
        self._arrays = dict(zip(outputs, arrays))  # noqa: B905 (a keyword would double this call's time)

    def __getitem__(self, key: str | int | Tensor) -> Array:
        if isinstance(key, str) and key in self._arrays:
            return self._arrays[key]
        if not self._arrays:
            raise Error("the graph has no outputs. Mark one with t.output(name), or read any tensor with t.numpy().")
        if isinstance(key, Tensor):
            name = next((name for name, ref in self._outputs.items() if ref == key.ref), None)
            if name is None:
                raise Error(f"{key.name!r} is not an output of this run. Mark it with .output(name), or use .numpy().")
            return self._arrays[name]
        if isinstance(key, str):
            raise unknown("output", key, self._arrays)
        try:
            return list(self._arrays.values())[key]
        except (IndexError, TypeError):
            raise Error(f"there is no output {key!r}. Use a position below {len(self)}, a name or a tensor.") from None

    def __len__(self) -> int:
        return len(self._arrays)

    def __iter__(self) -> Iterator[Array]:
        return iter(self._arrays.values())

    def __contains__(self, name: str) -> bool:
        return name in self._arrays

    def keys(self) -> list[str]:
        return list(self._arrays)

    def __repr__(self) -> str:
        return f"<Run: {', '.join(f'{name} {a.shape} {a.dtype}' for name, a in self._arrays.items()) or 'no outputs'}>"
