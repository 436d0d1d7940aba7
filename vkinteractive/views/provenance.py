"""Where one element of a result came from, and which invocation wrote it."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from ..ir.index import Index, evaluate
from ..ir.values import Formula, Launch, Lookup, Read, Value
from ..layout import Shape
from ..planning import Dispatch

type ElementReader = Callable[[Value, Shape], Any]


def sources_of(
    value: Value, index: Shape, inputs: Mapping[str, Value | None], element: ElementReader
) -> tuple[dict[str, list[Shape]], list[str]]:
    """The elements of each of a node's `inputs` that are read for one of its result, `value`.

    The second result names the kernels on the way that decide for themselves what they read.
    """
    names = {operand: name for name, operand in inputs.items()}
    found: dict[str, list[Shape]] = {}
    kernels: dict[str, None] = {}
    waiting = [(value, index)]
    seen = set(waiting)
    for current, at in waiting:
        if current in names:
            found.setdefault(names[current], []).append(at)
        elif isinstance(current.recipe, Launch):
            kernels[current.recipe.name] = None
        elif isinstance(current.recipe, Formula):
            for step in _reads(current.recipe, at, current.shape, element):
                if step not in seen:
                    seen.add(step)
                    waiting.append(step)
    return found, list(kernels)


def _reads(formula: Formula, at: Shape, shape: Shape, element: ElementReader) -> Iterator[tuple[Value, Shape]]:
    def look_up(lookup: Lookup) -> int:
        position = int(element(lookup.read.value, index_of(lookup.read)))
        position += lookup.size if lookup.wraps and position < 0 else 0
        return position if 0 <= position < lookup.size else 0

    def index_of(read: Read) -> Shape:
        sizes = read.value.shape
        if read.index is None:
            return tuple(i if n > 1 else 0 for i, n in zip(at[len(at) - len(sizes) :], sizes, strict=True))
        if isinstance(read.index, Index):
            return tuple(map(int, np.unravel_index(evaluate(read.index, at, shape, look_up), sizes)))
        return tuple(int(evaluate(part, at, shape, look_up)) for part in read.index)

    for read in formula.reads:
        if read.value.layout.numel and (read.when is None or evaluate(read.when, at, shape, look_up)):
            yield read.value, index_of(read)


def writer_of(dispatch: Dispatch, index: Sequence[int]) -> str:
    """Names the invocation of `dispatch` that writes an element of its result."""
    invocation = dispatch.invocation_of(index)
    if invocation is None:
        return "an invocation that the kernel chooses, in"
    workgroup, local = zip(*map(divmod, invocation, dispatch.local_size), strict=True)
    return f"invocation {invocation}, which is {local} of workgroup {workgroup}, in"
